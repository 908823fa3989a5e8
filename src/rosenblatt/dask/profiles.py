"""How large the shards are, and whether they look like samples of the same data."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rosenblatt.dask.shards import Shard
from rosenblatt.engine.matrices import is_sparse
from rosenblatt.engine.packing import ROW_OVERHEAD, row_cost
from rosenblatt.engine.unit_matrix import UnitMatrix

_SAMPLE_ROWS = 256
_SKETCH_WIDTH = 64
# What counts as uneven: the variance of a class's share from shard to shard, over that share
# squared; and the part of a feature's variance that lies between shards.
_UNEVEN_CLASS, _UNEVEN_FEATURE = 0.05, 0.02


class Spread(NamedTuple):
    """The sums for an analysis of variance of each column, with the shards as its groups."""

    groups: int
    rows: int
    sums: np.ndarray
    """Rows: the values, their squares, and each group's squared total over its size."""

    @classmethod
    def of_group(cls, rows: int, totals: np.ndarray, squares: np.ndarray) -> "Spread":
        return cls(int(rows > 0), rows, np.array([totals, squares, totals**2 / max(1, rows)]))

    def excess(self) -> np.ndarray:
        """Each column's chi-squared between the groups, less the most that chance explains."""
        totals, squares, between = self.sums
        level, freedom = totals**2 / self.rows, self.groups - 1
        varies = squares - level > 1e-9 * squares
        chi_squared = varies * self.rows * (between - level) / np.where(varies, squares - level, 1)
        return chi_squared - (freedom + 6 * (2 * freedom) ** 0.5 + 20)


@dataclass(frozen=True)
class Profile:
    sizes: np.ndarray
    """The rows of each shard."""
    nbytes: int
    cost: int
    """Roughly the time that an epoch takes, in multiplications."""
    work: float
    """An epoch as the stopping rules count it."""
    labels: Spread
    features: Spread

    @property
    def rows(self) -> int:
        return int(self.sizes.sum())

    @property
    def is_skewed(self) -> bool:
        counts = self.labels.sums[0]
        with np.errstate(all="ignore"):
            by_class = self.labels.excess() > _UNEVEN_CLASS * np.minimum(counts, self.rows - counts)
            by_feature = self.features.excess() > _UNEVEN_FEATURE * self.features.rows
        return bool(by_class.any() or by_feature.any())


def profile_of(shard: Shard, classes: int, units: int) -> Profile:
    count, targets = len(shard), shard.targets
    on = targets.sum(axis=0) if targets.ndim == 2 else np.bincount(targets, minlength=classes)
    chosen = np.random.default_rng(count).choice(count, min(count, _SAMPLE_ROWS), replace=False)
    sample = shard.rows[chosen]
    sample = sample.linear if isinstance(sample, UnitMatrix) else sample
    nonzeros = sample.count_nonzero() if is_sparse(sample) else np.count_nonzero(sample)
    if is_sparse(sample):  # Folded into a few columns.
        folded = sample.data, sample.indices % _SKETCH_WIDTH, sample.indptr
        sample = type(sample)(folded, (len(chosen), _SKETCH_WIDTH)).toarray()
    with np.errstate(all="ignore"):  # Training reports a NaN, with its place.
        sample = sample.astype(np.float64)
        features = Spread.of_group(len(sample), sample.sum(axis=0), (sample**2).sum(axis=0))
    return Profile(
        np.array([count]),
        shard.nbytes,
        count * row_cost(shard.rows, units),
        count * (units * nonzeros / max(1, len(chosen)) + ROW_OVERHEAD),
        Spread.of_group(count, on.astype(np.float64), on),
        features,
    )


def merged_profile(*parts: Profile) -> Profile:
    def added(spreads: list[Spread]) -> Spread:
        with np.errstate(all="ignore"):
            return Spread._make(map(sum, zip(*spreads, strict=True)))

    return Profile(
        np.concatenate([part.sizes for part in parts]),
        sum(part.nbytes for part in parts),
        sum(part.cost for part in parts),
        sum(part.work for part in parts),
        added([part.labels for part in parts]),
        added([part.features for part in parts]),
    )
