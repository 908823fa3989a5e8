"""The step that standardises numbers and dates, and fills in the missing ones."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from rosenblatt.compiled.feature_loops import standardise
from rosenblatt.features.block import Block
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.feature_step import Arrays, Header, saved_floats
from rosenblatt.features.statistics import Statistics

if TYPE_CHECKING:
    from rosenblatt.features.onnx_graph import OnnxGraph


@dataclass(frozen=True)
class Scaling:
    kind: ClassVar[str] = "scaling"
    encoder: Encoder
    means: np.ndarray
    scales: np.ndarray

    @property
    def width(self) -> int:
        return len(self.means)

    @classmethod
    def fit(cls, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        counts, sums, squares = statistics.moments
        means = sums / np.maximum(counts, 1)
        # Missing numbers are filled with the mean, and add nothing to the spread.
        variances = (squares - sums * means) / max(statistics.rows, 1)
        varies = variances > np.maximum(1e-13 * means**2, 1e-40)
        scales = varies / np.sqrt(np.where(varies, variances, 1))
        return cls(encoder, means.astype(np.float32), scales.astype(np.float32))

    def extended(self, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        return replace(self, encoder=encoder)

    def transform(self, block: Block) -> Block:
        if block.numbers.size:
            standardise(block.numbers, self.means, self.scales)
        return block

    def name(self, column: int) -> str:
        name = self.encoder.numbers[column].name
        return f"feature {name}" if self.encoder.libsvm else name

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        scaled = graph.op("Mul", graph.op("Sub", graph.numbers, self.means), self.scales)
        is_present = graph.op("GreaterOrEqual", graph.op("Abs", graph.numbers), 0.0)
        graph.numbers = graph.op("Where", graph.op("Not", is_present), 0.0, scaled)
        return [graph.op("MatMul", graph.numbers, weights)]

    def snapshot(self) -> tuple[Header, Arrays]:
        return {}, {"means": self.means, "scales": self.scales}

    @classmethod
    def restore(cls, encoder: Encoder, header: Header, arrays: Arrays) -> Self:
        width = len(encoder.numbers)
        return cls(encoder, *(saved_floats(arrays, name, width) for name in ("means", "scales")))
