"""Which rows are held out. Copies of a row stay together, or the measure would reward memory."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from rosenblatt.features.block import draws
from rosenblatt.features.statistics import Statistics, is_sampled
from rosenblatt.pipeline.dataset import Choice, Dataset
from rosenblatt.pipeline.job import Job

FOLDS = 5
_DEALT_ROWS = 25_000  # With more, chance alone spreads each class evenly enough.
# A row this common will come again among new ones, so its copies are split like any other rows.
_COMMON_SHARE, _COMMON_COPIES = 0.03, 5
_FEW_POSSIBLE = 4096


@dataclass(frozen=True)
class Splitter:
    """Gives each row a place in [0, 1), from its tags alone, and so the same on any back end."""

    seed: int
    recurring: np.ndarray
    """The groups whose rows are placed one by one."""
    dealt: tuple[np.ndarray, np.ndarray] | None = None
    """For small data: every key, sorted, and its place."""

    @classmethod
    def of(cls, job: Job, data: Dataset) -> Self:
        tags = data.tags(partial(is_sampled, _DEALT_ROWS / job.rows))
        groups, copies = np.unique(tags["group"], return_counts=True)
        if not _has_few_possible_rows(job, data, len(groups), len(tags)):
            groups = groups[copies >= max(_COMMON_COPIES, _COMMON_SHARE * len(tags))]
        splitter = cls(job.settings.seed, groups)
        if job.rows > _DEALT_ROWS:
            return splitter
        keys, firsts = np.unique(splitter._keys(tags), return_index=True)
        targets = job.targets(tags[firsts])
        strata = targets if targets.ndim == 1 else np.zeros(len(keys))
        places = np.empty(len(keys))
        places[np.lexsort((draws(keys, splitter.seed), strata))] = np.arange(len(keys)) % FOLDS
        return cls(splitter.seed, groups, (keys, (places + draws(keys, splitter.seed)) / FOLDS))

    def between(self, low: float, high: float) -> Choice:
        return partial(self._is_between, low, high, True)

    def outside(self, low: float, high: float) -> Choice:
        return partial(self._is_between, low, high, False)

    def _is_between(self, low: float, high: float, wanted: bool, tags: np.ndarray) -> np.ndarray:
        keys = self._keys(tags)
        if self.dealt is None:
            places = draws(keys, self.seed)
        else:  # Rows without a label were dealt no place, and may take any.
            places = self.dealt[1].take(self.dealt[0].searchsorted(keys), mode="clip")
        return ((low <= places) & (places < high)) == wanted

    def _keys(self, tags: np.ndarray) -> np.ndarray:
        if not len(self.recurring):
            return tags["group"]
        is_alone = np.isin(tags["group"], self.recurring)
        return np.where(is_alone, tags["serial"] + np.int64(1 << 32), tags["group"])


def _has_few_possible_rows(job: Job, data: Dataset, distinct: int, rows: int) -> bool:
    """As in XOR repeated: most rows that could come are there already."""
    encoder = job.first_pass.encoder
    if distinct <= min(len(job.classes), rows / 1.5):
        return True
    if encoder.texts or distinct > min(_FEW_POSSIBLE, rows / 1.5):
        return False
    numbers, entries, _ = data.total(job.new_statistics, Statistics.add).sample
    values = [len(np.unique(column)) for column in numbers.T]
    if encoder.libsvm:
        values += [2] * len(np.unique(entries.ids))
    else:
        values += Counter(column for column, _ in encoder.categories).values()
    return math.prod(values) <= 4 * distinct
