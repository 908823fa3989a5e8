"""Writing a model's answers in the format of its input."""

from collections.abc import Iterator

from rosenblatt.sequences.corpus import Corpus, Passage
from rosenblatt.sequences.corpus_layout import CorpusLayout, Label
from rosenblatt.sequences.sequence_model import SequenceModel


def answered(model: SequenceModel, corpus: Corpus, label: Label) -> Iterator[str]:
    """The output, a piece for each piece that is read."""
    model.check_reads_files()
    layout = corpus.layout
    if model.chain.splits and (layout is None or len(layout.names) == 1):
        for lines in corpus.lines():
            yield "".join(_spaced(words) + "\n" for words in model.chain.split(lines))
    elif layout is None:
        for lines in corpus.lines():
            sentences = [line.split() for line in lines]
            pairs = zip(sentences, model.chain.tag(sentences), strict=True)
            yield "".join(" ".join(map("{}/{}".format, *pair)) + "\n" for pair in pairs)
    else:
        place = None if model.chain.splits else _place_for_tags(model, layout, label, corpus.name)
        for passages in corpus.passages(layout):
            tokens = [[row[layout.word] for row in passage.rows] for passage in passages]
            if place is None:
                for passage, words in zip(
                    passages, model.chain.split(list(map("".join, tokens))), strict=True
                ):
                    _write_words(passage, [word for word in words if not word.isspace()], layout)
            else:
                for (lines, places, rows, _), tags in zip(
                    passages, model.chain.tag(tokens), strict=True
                ):
                    for at, row, tag in zip(places, rows, tags, strict=True):
                        row[place : place + 1] = [str(tag)]
                        lines[at] = layout.separator.join(row)
            yield "".join(f"{line}\n" for passage in passages for line in passage.lines)


def _place_for_tags(model: SequenceModel, layout: CorpusLayout, label: Label, file: str) -> int:
    """The column of tags, or a new one at the end if the file has left it out."""
    trained, width = model.column, len(layout.names)
    is_left_out = label is None and trained and width == trained.place == trained.width - 1
    column = None if is_left_out else layout.tag_column(label, trained, file)
    return column.place if column else width


def _write_words(passage: Passage, words: list[str], layout: CorpusLayout) -> None:
    """Replace the tokens. What the other columns said of the old ones is lost."""
    if passage.places:
        blanks = ["_"] * (len(layout.names) - layout.word - 1)
        rows = [[str(k)] * layout.word + [word, *blanks] for k, word in enumerate(words, 1)]
        notes = [line for line in passage.lines[: passage.places[0]] if line[0] in "#-"]
        ending = [] if passage.lines[-1].strip() else [""]
        passage.lines[:] = [*notes, *map(layout.separator.join, rows), *ending]


def _spaced(words: list[str]) -> str:
    return " ".join([word for word in words if word.strip(" ")])
