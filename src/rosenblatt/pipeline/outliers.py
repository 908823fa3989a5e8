"""Counting the cells that lie far from the rest of their column, for the report."""

from functools import partial
from typing import Self

import numpy as np

from rosenblatt.features.block import Block
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.statistics import Statistics
from rosenblatt.pipeline.dataset import Dataset


class _OutlierCount:
    def __init__(self, scaling: Scaling) -> None:
        self._scaling, self.counts = scaling, np.zeros(scaling.width, np.int64)

    def add(self, block: Block) -> None:
        self.counts += np.count_nonzero(self._scaling.are_outliers(block.numbers), axis=0)

    def merge(self, other: Self) -> None:
        self.counts += other.counts


def count_outliers(scaling: Scaling, statistics: Statistics, data: Dataset) -> np.ndarray | None:
    """The rows are read again only if there is something to count."""
    is_present = statistics.moments[0] > 0
    if not (scaling.are_outliers(statistics.ends) & is_present).any():
        return None
    return data.total(partial(_OutlierCount, scaling), _OutlierCount.add).counts
