"""Counting the labels of batches by their spelling."""

import warnings
from collections.abc import Iterable

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading import Batch
from rosenblatt.labels.classes import NO_LABEL, Classes

MAX_LABEL_SPELLINGS = 200_000


class LabelTally:
    """Numbers each spelling of a label as it first appears, and counts it. "" is no label."""

    def __init__(self, missing: Iterable[str] = ()) -> None:
        self._blanks = dict.fromkeys(missing, "")
        self.codes: dict[str, int] = {}
        self.counts = np.zeros(0, np.int64)
        self.weights = np.zeros((2, 0))
        """The sum of the rows' weights, and of their squares."""
        self.places: dict[str, str] = {}

    def add(self, batch: Batch) -> np.ndarray:
        """Count a batch's labels, and return their codes."""
        assert batch.labels is not None
        labels = batch.labels.fill_null("") if batch.labels.has_nulls() else batch.labels
        labels = labels.replace(self._blanks) if self._blanks else labels
        known = labels.cast(pl.Enum(list(self.codes)), strict=False)
        if known.has_nulls():
            self._learn(labels, batch)
            known = labels.cast(pl.Enum(list(self.codes)))
        codes = known.to_physical().to_numpy().astype(np.int32)
        counts = np.bincount(codes, minlength=len(self.codes))
        if batch.weights is None:
            self._count(slice(None), counts, counts)
        else:
            sums = [np.bincount(codes, batch.weights**power, len(counts)) for power in (1, 2)]
            self._count(slice(None), counts, np.array(sums))
        return codes

    def _learn(self, labels: pl.Series, batch: Batch) -> None:
        firsts = labels.arg_unique()
        for spelling, row in zip(labels.gather(firsts).to_list(), firsts.to_list(), strict=True):
            if spelling not in self.codes:
                self.codes[spelling], self.places[spelling] = len(self.codes), batch.place(row)
        if len(self.codes) > MAX_LABEL_SPELLINGS:
            raise InputError(
                f"{batch.file} has more than {MAX_LABEL_SPELLINGS:,} different labels, which is "
                "the limit. Is --label the right column?"
            )

    def merge(self, other: "LabelTally") -> None:
        codes = [self.codes.setdefault(spelling, len(self.codes)) for spelling in other.codes]
        self.places = other.places | self.places
        self._count(codes, other.counts, other.weights)

    def _count(self, codes: slice | list[int], counts: np.ndarray, weights: np.ndarray) -> None:
        if new := len(self.codes) - len(self.counts):
            self.counts = np.pad(self.counts, (0, new))
            self.weights = np.pad(self.weights, ((0, 0), (0, new)))
        self.counts[codes] += counts
        self.weights[:, codes] += weights

    def by_spelling(self) -> dict[str, int]:
        return dict(zip(self.codes, self.counts.tolist(), strict=True))

    def warn_of_unlabelled(self, classes: Classes) -> None:
        counts = self.by_spelling()
        blank = [] if classes.multilabel else [s for s in counts if classes.find(s) == NO_LABEL]
        if total := sum(counts[spelling] for spelling in blank):
            warnings.warn(
                f"{total:,} row{'s have' if total > 1 else ' has'} no label and "
                f"{'are' if total > 1 else 'is'} left out, starting at {self.places[blank[0]]}.",
                stacklevel=1,
            )
