"""Models that are made of training rows, and score a new row by its dot products with those."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from rosenblatt.compiled.dual_panel import RowPanel, measure_rows
from rosenblatt.compiled.dual_simd import GROUP, PANEL
from rosenblatt.engine.matrices import Matrix, as_rows, check_finite, in_row_order, is_sparse
from rosenblatt.engine.memory import aligned_zeros
from rosenblatt.engine.packing import explain_overflow, pack
from rosenblatt.engine.parameters import checked_count
from rosenblatt.engine.predictors import Predictor, count_units
from rosenblatt.engine.threads import share_out
from rosenblatt.engine.training_state import restoring

Arrays = dict[str, np.ndarray]
DOUBLE = np.dtype(np.float64)

# Work is counted in multiplications of one lane.
PANEL_SLICE_WORK = 1 << 28
_THREAD_WORK = 1 << 25
_CONVERTED_CELLS = 1 << 20


def as_doubles(table: Any) -> Matrix:
    """The rows as panels need them: float64, and if sparse, sorted and without repeats."""
    if not is_sparse(table):
        return in_row_order(table, DOUBLE)
    from scipy.sparse import csr_array

    rows = csr_array((table.data, table.indices, table.indptr), table.shape, DOUBLE)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return as_rows(rows)


def squared_lengths(rows: Matrix) -> np.ndarray:
    norms = np.empty(rows.shape[0])
    measure_rows(pack(rows), norms)
    if not (is_small := norms < np.finfo(DOUBLE).max / 4).all():
        explain_overflow(rows, int(is_small.argmin()))
    return norms


def mean_length(rows: Matrix) -> int:
    """The entries that a row stores, on average."""
    return rows.shape[1] if not is_sparse(rows) else rows.nnz // max(1, rows.shape[0]) + 1


def panel_lines(count: int) -> np.ndarray:
    return aligned_zeros((count, PANEL), DOUBLE, feature_major=False)


def new_panel(rows: Matrix, units: int) -> RowPanel:
    """A panel that fits any of `rows`, and must be used for no others."""
    lines = width = rows.shape[1]
    if is_sparse(rows):
        lines = min(width, rows.nnz, PANEL * int(np.diff(rows.indptr).max()))
    return RowPanel(
        rows=np.zeros(PANEL, np.int64),
        cells=panel_lines(lines + 1),
        lines=np.zeros(width, np.uint32),
        norms=np.empty(PANEL),
        group=np.zeros(GROUP, np.int64),
        values=panel_lines(GROUP + 1),
        scores=panel_lines(units),
    )


def in_slices(
    work: Callable[[int, int], None], count: int, row_work: int, most: int, threads: int | None
) -> None:
    """Call `work(start, stop)` for ranges of about `most` rows or fewer, that each end soon."""
    step = max(1, min(most, PANEL_SLICE_WORK // max(1, row_work)) // PANEL)

    def run(first: int, last: int) -> None:
        for panel in range(first, last, step):
            work(panel * PANEL, min(min(panel + step, last) * PANEL, count))

    panels = -(-count // PANEL)
    share_out(run, panels, min(64 * panels, count * row_work // _THREAD_WORK), threads)


class SupportPredictor(Predictor):
    """Serves as its own learner, one that can be saved and used but not trained further."""

    layer = False

    def __init__(self, support: Matrix, n_classes: int) -> None:
        self.support, self.n_classes, self.n_features = support, n_classes, support.shape[1]
        self.units = count_units(n_classes)

    @abstractmethod
    def _row_work(self) -> int:
        """Roughly the multiplications that scoring a row takes."""

    @abstractmethod
    def _score(self, rows: Matrix, scores: np.ndarray) -> None:
        """Fill `scores`, which are zero, and leave them not finite where they overflow."""

    @abstractmethod
    def _own_state(self) -> tuple[dict[str, Any], Arrays]: ...

    @classmethod
    @abstractmethod
    def _rebuild(
        cls, support: Matrix, n_classes: int, header: dict[str, Any], arrays: Arrays
    ) -> Self: ...

    def predictor(self) -> Predictor:
        return self

    def _answer(self, table: Any, as_scores: bool, threads: int | None) -> np.ndarray:
        count = table.shape[0]
        check_finite(table)
        scores = np.zeros((count, self.units))

        def score(start: int, stop: int) -> None:
            self._score(as_doubles(table[start:stop]), scores[start:stop])

        in_slices(score, count, self._row_work(), _CONVERTED_CELLS // mean_length(table), threads)
        if not (is_finite := np.isfinite(scores)).all():
            explain_overflow(table, int(is_finite.all(axis=1).argmin()))
        if as_scores:
            return scores
        return (scores[:, 0] > 0 if self.units == 1 else scores.argmax(axis=1)).astype(np.int32)

    def snapshot(self) -> tuple[dict[str, Any], Arrays]:
        header, arrays = self._own_state()
        rows = self.support
        if is_sparse(rows):
            arrays |= {"values": rows.data, "columns": rows.indices, "starts": rows.indptr}
        else:
            arrays["support"] = rows
        return header | {"n_classes": self.n_classes, "n_features": self.n_features}, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        """The model that a snapshot describes. Nothing in it is trusted."""
        with restoring():
            width = checked_count("n_features", header["n_features"])
            if "support" in arrays:
                support = saved(arrays, "support", (len(arrays["support"]), width))
            else:
                from scipy.sparse import csr_array

                parts = arrays["values"], arrays["columns"], arrays["starts"]
                support = as_doubles(as_rows(csr_array(parts, (len(parts[2]) - 1, width))))
                check_finite(support)
            classes = checked_count("n_classes", header["n_classes"], 2)
            return cls._rebuild(support, classes, header, arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.restore, self.snapshot()


def saved(arrays: Arrays, name: str, shape: tuple[int, ...], below: int | None = None) -> Any:
    """A snapshot's finite doubles, or its integers from 0 up to `below`."""
    array = arrays[name]
    if array.shape != shape or array.dtype != (DOUBLE if below is None else np.int64):
        raise ValueError(f"{name} has the wrong shape or type")
    if not (np.isfinite(array) if below is None else (array >= 0) & (array < below)).all():
        raise ValueError(f"{name} is out of range")
    return np.ascontiguousarray(array)
