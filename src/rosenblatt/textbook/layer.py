"""The result of tracing several units over the same input."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.phrases import count
from rosenblatt.textbook.run import Run
from rosenblatt.textbook.step_table import Reportable


@dataclass(frozen=True, repr=False, eq=False)
class Layer(Reportable):
    """One `Run` for each column of targets."""

    units: tuple[Run, ...]

    @property
    def w(self) -> tuple[tuple[Fraction, ...], ...]:
        """The weight matrix, one row a unit."""
        return tuple(unit.w for unit in self.units)

    @property
    def b(self) -> tuple[Fraction, ...]:
        return tuple(unit.b for unit in self.units)

    @property
    def thresholds(self) -> tuple[Fraction, ...]:
        return tuple(unit.threshold for unit in self.units)

    @property
    def converged(self) -> bool:
        return all(unit.converged for unit in self.units)

    @property
    def n_updates(self) -> int:
        return sum(unit.n_updates for unit in self.units)

    @property
    def message(self) -> str:
        return "\n".join(f"{unit.name}: {unit.message}" for unit in self.units)

    def formula(self, notation: str = "bias") -> str:
        return "\n".join(f"{unit.name} = {unit.formula(notation)}" for unit in self.units)

    def predict(self, X: Any = None) -> np.ndarray:
        """The outputs, one column a unit."""
        columns = [unit.predict(X) for unit in self.units]
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return np.column_stack(columns)

    def distances(self, X: Any = None, *, signed: bool = False) -> np.ndarray:
        return np.column_stack([unit.distances(X, signed=signed) for unit in self.units])

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return f"<Layer: {len(self.units)} units, {count(self.n_updates, 'update')}, {ending}>"
