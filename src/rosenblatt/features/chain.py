"""A model's features: an encoder and the steps after it, or else an array's columns as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.block import Block
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.feature_step import Arrays, FeatureStep, Header
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.statistics import Statistics
from rosenblatt.features.vocabulary import Vocabulary

if TYPE_CHECKING:
    from rosenblatt.features.onnx_graph import OnnxGraph

S = TypeVar("S", bound=FeatureStep)

LINEAR_STEPS: tuple[type[FeatureStep], ...] = (Scaling, Vocabulary)
STEPS: dict[str, type[FeatureStep]] = {step.kind: step for step in LINEAR_STEPS}
"""Every step, by its name in the model file."""


@dataclass(frozen=True)
class Features:
    encoder: Encoder
    steps: tuple[FeatureStep, ...]

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        statistics: Statistics,
        most: int,
        kinds: Sequence[type[FeatureStep]] = LINEAR_STEPS,
    ) -> Self:
        """Learn the features from the training rows' statistics, with at most `most` columns."""
        steps: list[FeatureStep] = []
        for kind in kinds:
            steps.append(kind.fit(encoder, statistics, max(0, most - sum(s.width for s in steps))))
        return cls(encoder, tuple(steps))

    def extended(self, encoder: Encoder, statistics: Statistics, most: int) -> Self:
        """With columns added for what is new in `statistics`. Only the last step may grow."""
        room = max(0, most - self.width)
        return type(self)(encoder, tuple(s.extended(encoder, statistics, room) for s in self.steps))

    @property
    def width(self) -> int:
        return sum(step.width for step in self.steps)

    def step(self, kind: type[S]) -> S:
        return next(step for step in self.steps if isinstance(step, kind))

    def columns_of(self, wanted: FeatureStep) -> slice:
        before = takewhile(lambda step: step is not wanted, self.steps)
        start = sum(step.width for step in before)
        return slice(start, start + wanted.width)

    def with_step(self, new: FeatureStep) -> Self:
        """With `new` in place of the step of its kind."""
        return replace(self, steps=tuple(new if s.kind == new.kind else s for s in self.steps))

    def matrix(self, block: Block) -> Matrix:
        """The engine's float32 rows. The block is used up: they may overwrite or share it."""
        for step in self.steps:
            block = step.transform(block)
        if block.numbers.shape[1] == self.width:
            return block.numbers
        from scipy.sparse import csr_array

        matrix = csr_array((block.rows, self.width), dtype=np.float32)
        indptr, matrix.indices, matrix.data = block.entries
        matrix.indptr, matrix.has_no_repeats = indptr.astype(np.int32), True
        return matrix

    def name(self, column: int) -> str:
        for step in self.steps:
            if column < step.width:
                return step.name(column)
            column -= step.width
        raise IndexError(column)

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        """Terms that add up to the scores, for weights indexed [column, unit]."""
        indices = self.step(Vocabulary).ids if self.encoder.libsvm else None
        graph.add_inputs(self.encoder, indices)
        used = (step for step in self.steps if step.width)
        return [term for s in used for term in s.to_onnx(graph, weights[self.columns_of(s)])]

    def snapshot(self) -> tuple[Header, Arrays]:
        parts = {step.kind: step.snapshot() for step in self.steps}
        steps = [{"kind": kind, **header} for kind, (header, _) in parts.items()]
        arrays = {name: array for _, own in parts.values() for name, array in own.items()}
        return self.encoder.snapshot() | {"steps": steps}, arrays

    @classmethod
    def restore(cls, header: Header, arrays: Arrays) -> Self:
        encoder, described = Encoder.restore(header), header["steps"]
        kinds = [STEPS[step["kind"]] for step in described]
        if [kind for kind in kinds if kind in LINEAR_STEPS] != list(LINEAR_STEPS):
            raise ValueError("a feature step is missing, repeated or out of order")
        pairs = zip(kinds, described, strict=True)
        return cls(encoder, tuple(kind.restore(encoder, own, arrays) for kind, own in pairs))


@dataclass(frozen=True)
class ArrayFeatures:
    """An estimator's: the columns of X as they are, with their names if X had any."""

    width: int
    names: list[str] | None = None
    scaling: ArrayScaling | None = None
    """Only the learner sees scaled rows. The model's weights are for the columns as they are."""

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"column {column + 1}"

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        return [graph.op("MatMul", graph.matrix_input(self.width), weights)]
