"""Kernels, and the fitted dual model."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from rosenblatt.compiled import dual_loop
from rosenblatt.compiled.dual_panel import measure_rows
from rosenblatt.compiled.learning import UPDATE
from rosenblatt.engine.dual_support import (
    Arrays,
    SupportPredictor,
    mean_length,
    new_panel,
    saved,
    squared_lengths,
)
from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.packing import pack
from rosenblatt.engine.parameters import checked_choice, checked_count, checked_number
from rosenblatt.engine.predictors import LinearPredictor, Predictor, count_units
from rosenblatt.errors import InputError

FORMULA_WORK = 32
"""What turning a dot product into a kernel value costs, in multiplications."""

_MAX_DEGREE = 100


@dataclass(frozen=True)
class Kernel:
    """A kernel, by scikit-learn's names."""

    name: str = "rbf"
    gamma: Any = "scale"
    degree: int = 3
    coef0: float = 1.0

    def __post_init__(self) -> None:
        checked_choice("kernel", self.name, "rbf", "poly", "linear", "precomputed")
        if isinstance(self.gamma, str):
            checked_choice("gamma", self.gamma, "scale", "auto")
        else:
            vars(self)["gamma"] = checked_number("gamma", self.gamma, 0, above=True)
        checked_number("degree", checked_count("degree", self.degree), 1, _MAX_DEGREE)
        coef0 = checked_number("coef0", self.coef0)
        vars(self).update(name=str(self.name), degree=int(self.degree), coef0=coef0)

    @property
    def has_formula(self) -> bool:
        return self.name in ("rbf", "poly")

    def suited_to(self, rows: Matrix) -> Self:
        """The same kernel, with a number for gamma. `rows` must come from `as_doubles`."""
        if not isinstance(self.gamma, str):
            return self
        with np.errstate(over="ignore", invalid="ignore"):
            variance = _variance(rows) if self.gamma == "scale" else 1
        if not 0 < (gamma := 1 / (rows.shape[1] * variance) if variance else 1.0) < math.inf:
            raise InputError("Floating-point overflow in gamma='scale'. Scale the data.")
        return replace(self, gamma=gamma)

    def mean_square(self, rows: Matrix) -> float:
        """The mean kernel of a row with itself."""
        if self.name == "rbf":
            return 1.0
        if self.name == "precomputed":
            return abs(float(rows.diagonal().mean()))
        with np.errstate(over="ignore"):
            mean = np.mean((self.gamma * squared_lengths(rows) + self.coef0) ** self.degree)
        if not math.isfinite(mean):
            raise InputError("Floating-point overflow in the kernel. Lower its degree or gamma.")
        return abs(float(mean))

    def basis(self, rows: Matrix, cache: np.ndarray | None = None) -> dual_loop.Basis:
        """`rows` as the rows of terms, with nothing in the cache yet."""
        gamma = self.gamma if self.has_formula else 0.0
        formula = dual_loop.Formula(gamma, self.coef0, self.degree if self.name == "poly" else 0)
        slots = np.full(rows.shape[0], dual_loop.NOT_CACHED)
        cache = np.empty((0, 0)) if cache is None else cache
        return dual_loop.Basis(pack(rows), squared_lengths(rows), formula, slots, cache)

    def origin(self, rows: Matrix) -> np.ndarray | None:
        """A point to measure from, if rows so far from zero would blur the distances between them.

        It is zero wherever any row is, so that sparse rows stay sparse.
        """
        if self.name != "rbf" or not rows.shape[0]:
            return None
        first = rows[:1].toarray()[0] if is_sparse(rows) else rows[0]
        if not self.gamma * (first @ first) > 1e4:
            return None
        low, high = (e.toarray() if is_sparse(e) else e for e in (rows.min(0), rows.max(0)))
        return np.where((high - low).ravel() < np.abs(first), first, 0)


def _variance(rows: Matrix) -> float:
    """Of all the cells together. Zeros are left out of the sums, as a sparse matrix has none."""
    values, cells = rows.data if is_sparse(rows) else rows.ravel(), math.prod(rows.shape)
    parts = [values[start : start + (1 << 20)] for start in range(0, len(values), 1 << 20)]
    mean = sum(part[part != 0].sum() for part in parts) / cells
    squares = sum(np.square(part[part != 0] - mean).sum() for part in parts)
    return float(squares + (cells - sum(map(np.count_nonzero, parts))) * mean**2) / cells


def shifted(rows: Matrix, origin: np.ndarray | None) -> Matrix:
    if origin is None or not is_sparse(rows):
        return rows if origin is None else rows - origin
    csr_array = type(rows)
    return rows - csr_array(origin[None])[np.zeros(rows.shape[0], np.int32)]


class DualForm(SupportPredictor):
    """`dual_coef[unit, k]` weighs the kernel with support row k, which was row `positions[k]`.

    With a linear or precomputed kernel a score is linear in its input, and `primal` gives it.
    """

    def __init__(
        self,
        support: Matrix,
        n_classes: int,
        kernel: Kernel,
        positions: np.ndarray,
        dual_coef: np.ndarray,
        intercept: np.ndarray,
        primal: np.ndarray | None = None,
    ) -> None:
        super().__init__(support, n_classes)
        self.kernel, self.positions = kernel, positions
        self.dual_coef, self.intercept, self.primal = dual_coef, intercept, primal
        if primal is None:
            self._origin = kernel.origin(support)
            self._basis = kernel.basis(shifted(support, self._origin))
            rows, units = np.nonzero(dual_coef.T)
            terms = self._terms = np.zeros(len(rows), UPDATE)
            terms["row"], terms["unit"], terms["step"] = rows, units, dual_coef[units, rows]

    def predictor(self) -> Predictor:
        if self.primal is None:
            return self
        return LinearPredictor(self.primal, self.intercept.astype(self.primal.dtype))

    def _row_work(self) -> int:
        values = self.support.shape[0] * (mean_length(self.support) + FORMULA_WORK)
        return values + 4 * len(self._terms)

    def _score(self, rows: Matrix, scores: np.ndarray) -> None:
        rows, norms = shifted(rows, self._origin), np.empty(len(scores))
        measure_rows(pack(rows), norms)
        sums = dual_loop.Sums(pack(rows), norms, np.zeros(scores.shape[::-1]))
        panel = new_panel(rows, self.units)
        dual_loop.add_terms(self._basis, self._terms, sums, np.arange(len(scores)), panel)
        scores[:] = sums.scores.T + self.intercept
        scores[np.isinf(norms)] = np.nan

    def _own_state(self) -> tuple[dict[str, Any], Arrays]:
        names = "positions", "dual_coef", "intercept", "primal"
        arrays = {name: array for name in names if (array := getattr(self, name)) is not None}
        return {"estimator": "kernel", "kernel": asdict(self.kernel)}, arrays

    @classmethod
    def _rebuild(
        cls, support: Matrix, n_classes: int, header: dict[str, Any], arrays: Arrays
    ) -> Self:
        kernel, units = Kernel(**header["kernel"]), count_units(n_classes)
        count = len(arrays["positions"]) if kernel.name == "precomputed" else support.shape[0]
        primal = None
        if kernel.has_formula:
            checked_number("gamma", kernel.gamma, 0)
        else:
            primal = np.asarray(arrays["primal"])
            doubles = primal.astype(np.float64) if primal.dtype == np.float32 else primal
            saved({"primal": doubles}, "primal", (units, support.shape[1]))
        return cls(
            support,
            n_classes,
            kernel,
            saved(arrays, "positions", (count,), 2**62),
            saved(arrays, "dual_coef", (units, count)),
            saved(arrays, "intercept", (units,)),
            primal,
        )
