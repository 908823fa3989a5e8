"""A labelled file's features as an exact matrix."""

import math

import numpy as np

from rosenblatt.engine.matrices import is_sparse
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.files.labelled import LabelledData

_LISTED_COLUMNS = 100_000
_READ_CELLS = 1_000_000


def typed_numbers(data: LabelledData) -> tuple[ExactMatrix, list[str]]:
    """The numbers as typed, and their names. Of very many columns, the empty ones are left out."""
    floats, kept = data.X, np.arange(min(data.X.shape[1], _LISTED_COLUMNS))
    if data.X.shape[1] > _LISTED_COLUMNS:
        kept = np.unique(floats.indices) if is_sparse(floats) else np.arange(floats.shape[1])
        floats = floats[:, kept]

    def as_typed(rows: np.ndarray) -> np.ndarray:
        pieces = np.array_split(rows, math.ceil(len(rows) / max(1, _READ_CELLS // len(kept))))
        return np.vstack([data.exact_rows(piece, kept) for piece in pieces])

    names = [data.feature_names[column] for column in kept.tolist()]
    return ExactMatrix(floats, as_typed if data.rounded else None), names
