"""Rows that are equal as floats, found by a 64-bit hash."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from rosenblatt.engine.matrices import Matrix


def distinct_rows(floats: Matrix) -> np.ndarray:
    """One of each set of equal rows."""
    return np.unique(_hashes(floats), return_index=True)[1]


def twins(floats: Matrix, codes: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of equal rows in different classes. None overlap, and the outvoted row is second."""
    hashes = _hashes(floats)
    order = np.lexsort([codes, hashes])
    changes = np.diff(hashes[order]) != 0
    group = np.append(0, changes.cumsum())
    for mixed in np.unique(group[1:][~changes & (np.diff(codes[order]) != 0)]):
        rows = order[slice(*group.searchsorted([mixed, mixed + 1]))]
        votes = np.bincount(codes[rows])
        rows = rows[np.argsort(-votes[codes[rows]], kind="stable")].tolist()
        yield from zip(rows, rows[max(votes.max(), (len(rows) + 1) // 2) :], strict=False)


def _hashes(floats: Matrix) -> np.ndarray:
    if sparse.issparse(floats):
        cells = _mixed(_bits(floats.data) + _mixed(floats.indices.astype(np.uint64)))
        return np.diff(np.append(np.uint64(0), cells.cumsum())[floats.indptr])
    return _mixed(_bits(floats)) @ _mixed(np.arange(1, floats.shape[1] + 1, dtype=np.uint64))


def _bits(values: np.ndarray) -> np.ndarray:
    return np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # Adding 0 turns −0 into 0.


def _mixed(bits: np.ndarray) -> np.ndarray:
    for factor in 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9:
        bits ^= bits >> 32
        bits *= factor
    return bits ^ bits >> 32
