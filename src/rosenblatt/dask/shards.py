"""A partition in the form that the engine learns from. Tasks never change one."""

from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.packing import without_repeats
from rosenblatt.engine.unit_matrix import UnitMatrix
from rosenblatt.engine.validation_rows import split_rows


@dataclass(frozen=True)
class Shard:
    rows: Matrix
    targets: np.ndarray
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        if is_sparse(self.rows):  # Checked once, on a twin, since the matrix may be the user's.
            vars(self)["rows"] = rows = copy(without_repeats(self.rows))
            rows.has_no_repeats = True

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, chosen: Any) -> "Shard":
        weights = None if self.weights is None else self.weights[chosen]
        return Shard(self.rows[chosen], self.targets[chosen], weights)

    @property
    def nbytes(self) -> int:
        return _bytes_of(self.rows) + self.targets.nbytes


def _bytes_of(rows: Matrix) -> int:
    if isinstance(rows, UnitMatrix):
        return rows.fired.nbytes + _bytes_of(rows.linear)
    return (
        rows.data[: rows.indptr[-1]].nbytes + rows.indices.nbytes
        if is_sparse(rows)
        else rows.nbytes
    )


sizeof.register(Shard)(lambda shard: shard.nbytes)  # So that Dask takes the task to the rows.


class ShardSplit(NamedTuple):
    """A shard's row numbers."""

    kept: np.ndarray
    held: np.ndarray


def hold_out(shard: Shard, fraction: float, seed: int) -> ShardSplit:
    strata = shard.targets if shard.targets.ndim == 1 else np.zeros(len(shard), np.int32)
    return ShardSplit(*split_rows(strata, fraction, seed))


def joined(*shards: Shard) -> Shard:
    first, *others = filled = [shard for shard in shards if len(shard)] or [shards[0]]
    if not others:
        return first
    rows = _stacked([shard.rows for shard in filled])
    weights = [shard.weights for shard in filled if shard.weights is not None]
    targets = np.concatenate([shard.targets for shard in filled])
    return Shard(rows, targets, np.concatenate(weights) if weights else None)


def sample_of(shard: Shard, rows: float) -> Shard:
    return shard[np.arange(0, len(shard), int(len(shard) / rows) + 1)]


def _stacked(parts: list[Matrix]) -> Matrix:
    if isinstance(first := parts[0], UnitMatrix):
        fired = np.concatenate([part.fired for part in parts])
        return UnitMatrix(fired, first.strength, _stacked([part.linear for part in parts]))
    if is_sparse(first):
        from scipy.sparse import vstack

        return vstack(parts, format="csr")
    return np.concatenate(parts)


def derived_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1, np.uint64)[0] >> 2)
