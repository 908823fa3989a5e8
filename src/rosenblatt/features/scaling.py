"""The step that standardises numbers and dates, so that no cell can outweigh the rest.

A value beyond a column's fences counts as standing on the fence. A long-tailed column, such as
incomes, is first bent by something like a logarithm. A missing value gets the mean.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from rosenblatt.compiled.feature_loops import LARGEST, standardise
from rosenblatt.features.block import Block
from rosenblatt.features.column_shapes import shapes_of, thinned
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.feature_step import Arrays, Header, saved_floats
from rosenblatt.features.statistics import Statistics

if TYPE_CHECKING:
    from rosenblatt.features.onnx_graph import OnnxGraph

_TERMS = ("means", "scales", "lows", "highs", "pivots", "gains")
_FAR_IN_A_TAIL = 300  # Times the distance between the fences.


@dataclass(frozen=True)
class Scaling:
    kind: ClassVar[str] = "scaling"
    encoder: Encoder
    terms: np.ndarray
    """A float32 row for each of `_TERMS`, in the encoder's units."""

    @property
    def width(self) -> int:
        return self.terms.shape[1]

    @property
    def means(self) -> np.ndarray:
        return self.terms[0]

    @property
    def scales(self) -> np.ndarray:
        return self.terms[1]

    @cached_property
    def bends(self) -> bool:
        return bool(self.terms[5].any())

    @classmethod
    def fit(cls, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        totals = statistics.moments, statistics.rows, statistics.ends
        return cls(encoder, fitted_terms(*totals, thinned(statistics.sample.numbers)))

    def extended(self, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        return replace(self, encoder=encoder)

    def transform(self, block: Block) -> Block:
        if block.numbers.size:
            standardise(block.numbers, self.terms, self.bends)
        return block

    def are_outliers(self, numbers: np.ndarray) -> np.ndarray:
        """Which cells are worth telling the user about. In a long tail, few are."""
        _, _, lows, highs, _, gains = self.terms
        slack = (gains > 0) * _FAR_IN_A_TAIL * (highs - lows)
        return (numbers < lows - slack) | (numbers > highs + slack)

    def usual_value(self, column: int) -> float:
        """The value that scales to 0, as the user writes it."""
        mean, _, _, _, pivot, gain = self.terms[:, column].tolist()
        narrow = pivot + np.copysign((1 + abs(mean)) ** 16 - 1, mean) / gain if gain else mean
        described = self.encoder.numbers[column]
        return float(described.origin + narrow * described.unit)

    def name(self, column: int) -> str:
        name = self.encoder.numbers[column].name
        return f"feature {name}" if self.encoder.libsvm else name

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        means, scales, lows, highs, pivots, gains = self.terms
        is_present = graph.op("GreaterOrEqual", graph.op("Abs", graph.numbers), 0.0)
        values = graph.op("Min", graph.op("Max", graph.numbers, lows), highs)
        if self.bends:
            away = graph.op("Mul", graph.op("Sub", values, pivots), gains)
            root = graph.op(
                "Sub", graph.op("Pow", graph.op("Add", graph.op("Abs", away), 1.0), 1 / 16), 1.0
            )
            values = graph.op(
                "Where", gains > 0, graph.op("Mul", graph.op("Sign", away), root), values
            )
        scaled = graph.op("Mul", graph.op("Sub", values, means), scales)
        graph.numbers = graph.op("Where", graph.op("Not", is_present), 0.0, scaled)
        return [graph.op("MatMul", graph.numbers, weights)]

    def snapshot(self) -> tuple[Header, Arrays]:
        return {}, dict(zip(_TERMS, self.terms, strict=True))

    @classmethod
    def restore(cls, encoder: Encoder, header: Header, arrays: Arrays) -> Self:
        terms = np.array([saved_floats(arrays, name, len(encoder.numbers)) for name in _TERMS])
        return cls(encoder, terms)


def fitted_terms(
    moments: np.ndarray, rows: int, ends: np.ndarray, sample: np.ndarray, *, bend: bool = True
) -> np.ndarray:
    """From totals as `Statistics` has them, and a `thinned` sample."""
    terms = plain_terms(moments, rows)
    if not sample.size:
        return terms
    lows, highs, pivots, gains = shapes_of(sample)
    least, most = np.clip(ends, -LARGEST, LARGEST)
    if (is_unseen := lows == highs).any():  # Whatever varies there is too rare for the sample.
        lows[is_unseen], highs[is_unseen] = (
            np.fmin(least, 0)[is_unseen],
            np.fmax(most, 0)[is_unseen],
        )
    terms[2:] = lows, highs, pivots, gains * bend
    # The totals over all the rows describe only the columns that are left as they are.
    if (is_changed := (least < terms[2]) | (most > terms[3]) | (terms[5] > 0)).any():
        terms[:2, is_changed] = [[0], [1]]
        numbers = sample.T.astype(np.float32, order="C")
        standardise(numbers, terms, True)
        changed = np.where(np.isnan(sample), np.nan, numbers.T)[is_changed]
        totals = [np.nansum(part, axis=1) for part in (changed == changed, changed, changed**2)]
        terms[:2, is_changed] = _means_and_scales(np.array(totals), sample.shape[1])
    return terms


def plain_terms(moments: np.ndarray, rows: float) -> np.ndarray:
    """With no fences and no bends."""
    terms = np.zeros((len(_TERMS), moments.shape[1]), np.float32)
    terms[:2], terms[2], terms[3] = _means_and_scales(moments, rows), -LARGEST, LARGEST
    return terms


def _means_and_scales(moments: np.ndarray, rows: float) -> np.ndarray:
    counts, sums, squares = moments
    means = sums / np.maximum(counts, 1)
    # Missing numbers are filled with the mean, and add nothing to the spread.
    variances = (squares - sums * means) / max(rows, 1)
    varies = variances > np.maximum(1e-13 * means**2, 1e-40)
    return np.array([means, varies / np.sqrt(np.where(varies, variances, 1))])
