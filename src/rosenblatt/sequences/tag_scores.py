"""Comparing tags with the truth: token by token, and span by span as conlleval does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from typing import Any

import numpy as np

from rosenblatt.sequences.alphabet import offsets
from rosenblatt.sequences.spans import Scheme
from rosenblatt.sequences.tag_set import Tag, TagSet


@dataclass(frozen=True)
class Retrieval:
    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, right: int, found: int, support: int) -> "Retrieval":
        f1 = 2 * right / max(1, found + support)
        return cls(right / max(1, found), right / max(1, support), f1, support)


@dataclass(frozen=True)
class TaggingScores:
    """`accuracy` is the share of right tags, and `baseline` that of the commonest.

    `precision`, `recall` and `f1` count whole spans or words, and are None if the tags mark none.
    `types` has them for each type of span, or else for each tag.
    """

    sentences: int
    tokens: int
    accuracy: float
    baseline: float
    precision: float | None
    recall: float | None
    f1: float | None
    types: dict[Tag, Retrieval]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class TagTally:
    """Adds up the scores batch by batch."""

    def __init__(self, tags: TagSet) -> None:
        self.tags, self.sentences = tags, 0
        self.by_tag: list[Counter[Tag]] = [Counter(), Counter(), Counter()]
        """How many were right, found and true."""
        self._by_span: list[Counter[Tag]] = [Counter(), Counter(), Counter()]

    def add(self, truth: Sequence[Sequence[Tag]], answers: Sequence[Sequence[Tag]]) -> None:
        self.tags = tags = self.tags.with_tags(truth)
        true, found, bounds = tags.encode(truth), tags.encode(answers), offsets(truth)
        self.sentences += len(truth)
        for tally, codes in zip(self.by_tag, (true[true == found], found, true), strict=True):
            tally.update(dict(zip(tags.tags, np.bincount(codes).tolist(), strict=False)))
        if scheme := tags.scheme:
            self._add_spans(scheme, true, found, bounds)

    def _add_spans(
        self, scheme: Scheme, true: np.ndarray, found: np.ndarray, bounds: np.ndarray
    ) -> None:
        true_spans, found_spans = scheme.spans(true, bounds), scheme.spans(found, bounds)
        every = true_spans & found_spans, found_spans, true_spans
        for tally, spans in zip(self._by_span, every, strict=True):
            tally.update(kind for _, _, kind in spans)

    def scores(self) -> TaggingScores:
        tallies = self._by_span if self.tags.scheme else self.by_tag
        kinds = sorted(set(chain.from_iterable(+tally for tally in tallies)), key=str)
        types = {kind: Retrieval.of(*(tally[kind] for tally in tallies)) for kind in kinds}
        whole = Retrieval.of(*(tally.total() for tally in tallies))
        precision, recall, f1 = (
            (whole.precision, whole.recall, whole.f1) if self.tags.scheme else (None, None, None)
        )
        right, _, true = self.by_tag
        tokens = true.total()
        accuracy, baseline = right.total() / tokens, max(true.values()) / tokens
        return TaggingScores(
            self.sentences, tokens, accuracy, baseline, precision, recall, f1, types
        )
