"""A tagger or a segmenter as users meet it, whether it was trained on files or on lists."""

import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.registry import SEQUENCE_KIND
from rosenblatt.errors import InputError
from rosenblatt.files.model_file import write_model
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.phrases import listed
from rosenblatt.sequences.chain_model import (
    TRAINING_BATCH,
    ChainModel,
    ChainSettings,
    tags_of_words,
)
from rosenblatt.sequences.corpus_layout import Label, TagColumn
from rosenblatt.sequences.sentences import Examples, as_lists, as_strings, packed, tagged
from rosenblatt.sequences.tag_scores import TaggingScores, TagTally
from rosenblatt.sequences.tag_set import Tag
from rosenblatt.sequences.templates import GivenFeatures
from rosenblatt.sequences.word_list import Lexicon, read_lexicon

if TYPE_CHECKING:  # The readers import Polars, which lists don't need.
    from rosenblatt.sequences.corpus import Corpus, Paths


@dataclass(repr=False)
class SequenceModel:
    """A tagger takes lists of tokens and gives lists of tags. A segmenter splits strings."""

    chain: ChainModel
    settings: ChainSettings
    column: TagColumn | None = None
    report: dict[str, Any] = field(default_factory=dict)
    """What `rosenblatt train --json` printed."""

    @property
    def task(self) -> str:
        return "segment" if self.chain.splits else "tag"

    @property
    def classes_(self) -> list[Any]:
        """The tags, sorted."""
        return sorted(self.chain.tags.spellings.tolist())

    def __repr__(self) -> str:
        return f"<SequenceModel to {self.task}, with {self.chain.features.table.width:,} features>"

    def predict(self, sentences: Any) -> list[list[Any]]:
        """A list of tags for each list of tokens, or a list of words for each string."""
        if self.chain.splits:
            return self.chain.split(as_strings(sentences))
        return self.chain.tag(as_lists(sentences))

    def partial_fit(self, sentences: Any, tags: Any = None) -> Self:
        """Learn once from each tagged sentence, or from each list of words."""
        self.chain.learn(self.examples(sentences, tags), self.settings)
        return self

    def add_words(self, words: Lexicon) -> Self:
        """Have a segmenter keep these words whole. Give a list, or a file in jieba's format."""
        if not self.chain.splits:
            raise InputError("A list of words is for a segmenter, but this model is a tagger.")
        self.chain.add_words(read_lexicon(words))
        return self

    def examples(self, sentences: Any, tags: Any) -> Examples:
        return (
            Examples(as_lists(sentences, "words")) if self.chain.splits else tagged(sentences, tags)
        )

    def measure(
        self, batches: Iterable[Examples], name: str = "The data", is_checked: bool = True
    ) -> TaggingScores:
        """`is_checked` takes tags that the model doesn't know for a sign of the wrong column."""
        tally = TagTally(self.chain.tags)
        for batch in batches:
            if batch.tags is not None:
                tally.add(batch.tags, self.chain.tag(batch.sentences))
                continue
            truth = self._as_tags(batch)
            answers = self.chain.split(["".join(words) for words in batch.sentences])
            tally.add(truth, self._as_tags(Examples(answers)))
        if not (true := tally.by_tag[-1]).total():
            raise InputError(f"{name} has no sentences.")
        known = self.chain.tags.tags
        if is_checked and (unknown := tally.tags.tags[len(known) :]):
            message = f"{name} has tags that the model doesn't know: {listed(unknown, 6)}."
            if 2 * sum(true[tag] for tag in unknown) > true.total():
                raise InputError(f"{message} Its own are {listed(known, 6)}. Is --label right?")
            warnings.warn(f"{message} They count as wrong.", stacklevel=1)
        return tally.scores()

    def _as_tags(self, words: Examples) -> list[list[Tag]]:
        text = packed(self.chain.features, words, 1)
        tags = self.chain.tags.spellings.take(tags_of_words(text.strings.starts)).tolist()
        return [tags[start:stop] for start, stop in pairwise(text.bounds.tolist())]

    def score(self, sentences: Any, tags: Any = None) -> float:
        """A tagger's share of right tags, or a segmenter's F1 on these lists of words."""
        scores = self.measure(
            self.examples(sentences, tags).batches(TRAINING_BATCH), is_checked=False
        )
        return scores.f1 or 0.0 if self.chain.splits else scores.accuracy

    def evaluate(
        self, data: "Paths", label: Label = None, reading: ReadOptions | None = None
    ) -> TaggingScores:
        """Measure the model on files in CoNLL-U or in columns, or with spaces between words."""
        from rosenblatt.sequences.corpus import open_corpora

        name = os.fspath(data) if isinstance(data, str | os.PathLike) else listed(data, 3, str)
        with open_corpora(data, reading, in_columns=not self.chain.splits) as corpora:
            return self.measure((b for corpus in corpora for b in self.read(corpus, label)), name)

    def read(self, corpus: "Corpus", label: Label) -> Iterator[Examples]:
        self.check_reads_files()
        if corpus.is_empty:
            raise InputError(f"{corpus.name} has no sentences.")
        if self.chain.splits:
            return corpus.words()
        return corpus.tagged(corpus.tag_column(label, self.column))

    def check_reads_files(self) -> None:
        if isinstance(self.chain.features, GivenFeatures):
            raise InputError(
                "This tagger was trained on dictionaries of features, which a file doesn't have. "
                "Use it from Python."
            )

    def summary(self, top: int = 10) -> dict[str, Any]:
        """What `rosenblatt inspect` shows: the strongest features and transitions."""
        sizes = {"classes": self.classes_, "features": self.chain.features.table.width}
        return {"task": self.task, **sizes, "training": self.report, **self.chain.strongest(top)}

    def save(self, path: str | os.PathLike[str], **more: Any) -> None:
        """Write the model to a file that `rosenblatt.load` reads."""
        chain, arrays = self.chain.snapshot()
        header = {"chain": chain, "settings": asdict(self.settings), "column": self.column}
        write_model(path, {"kind": SEQUENCE_KIND, **header, "report": self.report, **more}, arrays)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        settings = dict(header["settings"])
        settings["schedule"] = Schedule(**settings["schedule"])
        column = None
        if header["column"] is not None:
            name, place, width = header["column"]
            column = TagColumn(str(name), abs(int(place)), int(width))
        chain = ChainModel.restore(header["chain"], arrays)
        return cls(chain, ChainSettings(**settings), column, _checked_report(header["report"]))


_REPORTED: dict[str, Any] = {
    **dict.fromkeys(("task", "format", "stop_reason", "measured_on"), str),
    **dict.fromkeys(("sentences", "tokens", "features", "epochs", "measured_sentences"), int),
    **dict.fromkeys(("accuracy", "baseline"), float),
    **dict.fromkeys(("precision", "recall", "f1"), float | None),
    "label": str | None,
    "classes": list,
    "resumed": bool,
}


def _checked_report(report: dict[str, Any]) -> dict[str, Any]:
    if report and not all(isinstance(report[key], kind) for key, kind in _REPORTED.items()):
        raise ValueError("the training report is damaged")
    return {key: report[key] for key in _REPORTED} if report else {}
