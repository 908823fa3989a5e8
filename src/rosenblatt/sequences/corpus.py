"""Reading sentences from files and pipes: in columns, or a line each."""

import codecs
import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.streams import File, LineBlock, find_files
from rosenblatt.phrases import count, shown
from rosenblatt.sequences.corpus_layout import (
    ROW_ID,
    CorpusLayout,
    Label,
    TagColumn,
    find_layout,
    first_rows,
    has_corpus_suffix,
    is_corpus,
    is_tabbed,
)
from rosenblatt.sequences.sentences import LONGEST, Examples

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

BLOCK_BYTES = 1 << 18
_SAMPLE_BYTES = 1 << 16


class Passage(NamedTuple):
    """A sentence with the comments before it and the blank line after it."""

    lines: list[str]
    places: list[int]
    """Which of the lines are tokens."""
    rows: list[list[str]]
    first_line: int


@dataclass
class Corpus:
    """One input, which is read once. Without a layout, each of its lines is a sentence."""

    name: str
    blocks: Iterator[LineBlock]
    layout: CorpusLayout | None
    is_empty: bool = False

    @classmethod
    def of(cls, name: str, blocks: Iterator[LineBlock], in_columns: bool) -> "Corpus":
        """`in_columns` says that the lines can't be sentences, so that no proof is needed."""
        head, sample = [], ""
        for block in blocks:  # A live pipe may have sent nothing but a comment so far.
            head.append(block)
            sample += block.text[: block.text.find(b"\n", _SAMPLE_BYTES) + 1 or None].decode()
            if first_rows(sample) or len(sample) > _SAMPLE_BYTES:
                break
        is_sure = in_columns or has_corpus_suffix(name) or is_tabbed(sample) or is_corpus(sample)
        return cls(
            name,
            chain(head, blocks),
            find_layout(sample) if is_sure else None,
            is_empty=not first_rows(sample),
        )

    @property
    def description(self) -> str:
        if self.layout is None:
            return "a sentence a line"
        return "CoNLL-U" if self.layout.is_conllu else count(len(self.layout.names), "column")

    def lines(self) -> Iterator[list[str]]:
        for block in self.blocks:
            yield block.text.decode().split("\n")[:-1]

    def passages(self, layout: CorpusLayout) -> Iterator[list[Passage]]:
        """The sentences that each block completes."""
        width, separator, is_numbered = len(layout.names), layout.separator, layout.is_numbered
        lines, places, rows, first = passage = Passage([], [], [], 1)
        for block in self.lines():
            done = []
            for line in block:
                lines.append(line)
                if not line.strip(" \t"):
                    done.append(passage)
                    lines, places, rows, first = passage = Passage([], [], [], first + len(lines))
                    continue
                if line[0] in "#-" and layout.is_note(line, not rows):
                    continue
                cells = line.split(separator)
                if (len(cells) != width or not cells[-1]) and len(
                    cells := layout.cells(line)
                ) != width:
                    raise InputError(
                        f"{self.name}, line {first + len(lines) - 1} has "
                        f"{count(len(cells), 'column')}, but the other lines have {width}."
                    )
                if not is_numbered or cells[0].isdigit():
                    places.append(len(lines) - 1)
                    rows.append(cells)
                elif not ROW_ID.fullmatch(cells[0]):  # 3-4 repeats two words, and 8.1 is unspoken.
                    raise InputError(
                        f"{self.name}, line {first + len(lines) - 1} starts with "
                        f"{shown(cells[0])}, but the other lines start with a token's number."
                    )
            if len(lines) > LONGEST:
                raise InputError(
                    f"{self.name}, line {first}: this sentence is longer than the limit of "
                    f"{LONGEST:,} tokens. Put a blank line after each sentence."
                )
            yield done
        yield [passage]

    def words(self) -> Iterator[Examples]:
        if (layout := self.layout) is None:
            for lines in self.lines():
                yield Examples([words for line in lines if (words := line.split())])
            return
        for passages in self.passages(layout):
            yield Examples([[row[layout.word] for row in p.rows] for p in passages if p.rows])

    def tag_column(self, label: Label, trained: TagColumn | None) -> TagColumn:
        column = self.layout and self.layout.tag_column(label, trained, self.name)
        if not column:
            raise InputError(
                f"{self.name} has no tags. It needs a token and its tag on each line, and a blank "
                "line after each sentence. To learn where words end, use --task segment."
            )
        return column

    def tagged(self, column: TagColumn) -> Iterator[Examples]:
        assert self.layout is not None
        word, place = self.layout.word, column.place
        for passages in self.passages(self.layout):
            passages = [passage for passage in passages if passage.rows]
            tags = [
                [sys.intern(row[place].strip()) for row in passage.rows] for passage in passages
            ]
            for passage, own in zip(passages, tags, strict=True):
                if "" in own:
                    line = passage.first_line + passage.places[own.index("")]
                    raise InputError(f"{self.name}, line {line} has no tag.")
            yield Examples([[row[word] for row in passage.rows] for passage in passages], tags)


@contextmanager
def open_corpora(
    paths: Paths, reading: ReadOptions | None, in_columns: bool = False, is_live: bool = False
) -> Iterator[Iterable[Corpus]]:
    """`is_live` has standard input give its lines as they arrive."""
    reading = reading or ReadOptions()
    in_columns |= reading.separator is not None
    if is_live and paths == ["-"] and sys.stdin and not sys.stdin.seekable():
        yield [Corpus.of("standard input", _arriving(reading.encoding or "utf-8"), in_columns)]
        return
    with ExitStack() as cleanup:
        files = find_files([paths] if isinstance(paths, str | os.PathLike) else paths, cleanup)
        yield (_opened(file, reading, in_columns, cleanup) for file in files)
        for note in chain.from_iterable(file.notes.values() for file in files):
            warnings.warn(note, stacklevel=1)


def _opened(file: File, reading: ReadOptions, in_columns: bool, cleanup: ExitStack) -> Corpus:
    file.encoding = reading.encoding
    blocks = file.blocks(reading.skip_rows or 0, BLOCK_BYTES)
    cleanup.callback(blocks.close)
    return Corpus.of(file.name, blocks, in_columns)


def _arriving(encoding: str) -> Iterator[LineBlock]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    rest, line, piece = "", 1, b" "
    while piece:
        piece = os.read(sys.stdin.fileno(), BLOCK_BYTES)
        try:
            rest += decoder.decode(piece, final=not piece)
        except UnicodeError:
            raise InputError(
                f"Standard input, after line {line - 1}: the text isn't valid {encoding}. "
                "Name its encoding with --encoding."
            ) from None
        text, end, rest = (rest + "\n" * bool(rest and not piece)).rpartition("\n")
        if end:
            yield LineBlock((text + end).removeprefix("\ufeff").encode(), line)
            line += text.count("\n") + 1
