"""The figures beside a verdict of separable: the margin, and the bound before and after scaling."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.proofs.clock import PREPARING, UndecidedError
from rosenblatt.proofs.margins import MaxMargin, MistakeBound, max_margin_of, mistake_bound_of
from rosenblatt.proofs.problem import Problem
from rosenblatt.proofs.search import Search

_MOST_CENTRED_COLUMNS = 500
_MOST_CENTRED_CELLS = 50_000_000


@dataclass
class SideFigures:
    """`skipped` has the JSON key of each figure that a limit came before."""

    best: MaxMargin | None = None
    bound: MistakeBound | None = None
    standardised: MistakeBound | None = None
    centred: bool = True
    rounded_away: bool = False  # Standardised in floating point, the rows aren't separable.
    skipped: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        best, bound = self.best, self.bound
        return {
            "max_margin": best
            and {
                "w": best.w.tolist(),
                "b": best.b,
                "margin": best.margin,
                "support": best.support.tolist(),
            },
            "mistake_bound": bound and _record(bound),
            "standardised_bound": self.standardised and _record(self.standardised),
            "skipped": self.skipped,
        }


def work_out_figures(problems: Sequence[Problem]) -> list[SideFigures]:
    """The figures of separable problems. Every margin comes first, in case the time runs out."""
    found = [SideFigures() for _ in problems]
    steps = {
        "max_margin": _add_margin,
        "mistake_bound": _add_bound,
        "standardised_bound": _add_standardised,
    }
    for name, add in steps.items():
        for problem, figures in zip(problems, found, strict=True):
            try:
                problem.clock.tick(PREPARING)
                add(problem, figures)
            except UndecidedError:
                figures.skipped.append(name)
    return found


def _add_margin(problem: Problem, figures: SideFigures) -> None:
    figures.best = max_margin_of(problem)


def _add_bound(problem: Problem, figures: SideFigures) -> None:
    figures.bound = mistake_bound_of(problem)


def _add_standardised(problem: Problem, figures: SideFigures) -> None:
    matrix, figures.centred = standardise(problem.matrix, problem.intercept)
    figures.rounded_away = not Search(matrix, problem.intercept, problem.clock).decide(
        problem.signs > 0
    )
    if not figures.rounded_away:
        figures.standardised = mistake_bound_of(replace(problem, matrix=matrix))


def standardise(matrix: ExactMatrix, centre: bool) -> tuple[ExactMatrix, bool]:
    """Columns with a root mean square of 1, and whether they are centred, which can fill them."""
    rows = matrix.floats.astype(np.float64)
    height, width = rows.shape
    if sparse.issparse(rows):
        if width > _MOST_CENTRED_COLUMNS or height * width > _MOST_CENTRED_CELLS:
            rows.data /= (
                abs(rows).max(axis=0).toarray().ravel()[rows.indices].clip(matrix.underflow)
            )
            squares = np.bincount(rows.indices, rows.data**2) / height
            rows.data /= np.sqrt(np.where(squares, squares, 1))[rows.indices]
            return ExactMatrix(rows), False
        rows = rows.toarray()
    rows = np.ldexp(rows, -np.frexp(abs(rows).max(axis=0))[1])
    if centre:
        rows -= rows[0].copy()  # A constant column becomes exactly zero.
        rows -= rows.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", rows, rows) / height)
    rows /= np.where(spread, spread, 1)
    return ExactMatrix(rows), centre


def _record(bound: MistakeBound) -> dict[str, float | None]:
    """JSON has no infinity."""
    values = {"radius": bound.radius, "gamma": bound.gamma, "bound": bound.bound}
    return {name: value if value < np.inf else None for name, value in values.items()}
