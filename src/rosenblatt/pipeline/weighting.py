"""How much each training row counts: by a column of weights, and by its class under --balanced."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.files.label_tally import LabelTally
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.rarity import rare_classes


@dataclass(frozen=True)
class Weighting:
    mean: float
    """That of the rows' own weights."""
    shares: np.ndarray
    """Each class's part of their total."""
    balance: np.ndarray | None
    """The factors that make the classes count alike, indexed [class, whether a row has it]."""
    row_spread: float
    class_spread: float
    """The root mean squares of the rows' and the classes' factors, whose means are 1.

    Steps are divided by them. Otherwise a few heavy rows would throw the weights about.
    """

    @classmethod
    def of(cls, tally: LabelTally, classes: Classes, *, balanced: bool) -> Self:
        targets = classes.targets(tally.codes)
        is_used = classes.has_label(targets)
        targets, (totals, squares) = targets[is_used], tally.weights[:, is_used]
        total, rows = float(totals.sum()) or 1.0, int(tally.counts[is_used].sum())
        if classes.multilabel:
            shares = totals @ targets / total
            sides, ways = np.column_stack([1 - shares, shares]), 2
        else:
            shares = np.bincount(targets, totals, len(classes)) / total
            sides, ways = np.column_stack([shares, shares]), int(np.count_nonzero(shares))
        balance = np.divide(1, ways * sides, out=np.ones_like(sides), where=sides > 1e-12)
        return cls(
            total / rows,
            shares,
            balance if balanced else None,
            float(squares.sum() * rows) ** 0.5 / total or 1.0,
            float(balance.mean()) ** 0.5,
        )

    def has_rare_class(self, classes: Classes) -> bool:
        return bool(rare_classes(self.shares.tolist(), classes.multilabel))

    def row_steps(self, weights: np.ndarray) -> np.ndarray:
        return (weights / np.float64(self.mean * self.row_spread)).astype(np.float32)

    def class_steps(self, classes: Classes) -> np.ndarray:
        """The table for `LinearLearner.weigh_classes`."""
        if self.balance is None:
            return np.ones(2)
        shares_a_unit = len(classes) == 2 and not classes.multilabel
        return (self.balance[:, 1] if shares_a_unit else self.balance) / self.class_spread
