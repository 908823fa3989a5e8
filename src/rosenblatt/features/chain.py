"""A model's features: an encoder and the steps after it, or else an array's columns as they are."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.association_units import Association, LabelledBlock
from rosenblatt.features.block import Block
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.feature_step import Arrays, FeatureStep, Header
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.statistics import Statistics
from rosenblatt.features.unit_rules import UnitRules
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
    association: Association | None = None
    """Units whose columns come before the steps'."""
    has_names: bool = True
    """Otherwise the columns were an array's, and their names are made up."""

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

    def with_units(
        self, labelled: LabelledBlock, groups: int, seed: int, threads: int | None = None
    ) -> Self:
        """With association units, chosen from these rows."""
        linear = self._linear_matrix(labelled.block.usable())
        association = Association.fit(
            self.step(Vocabulary), labelled, linear, groups, seed, threads
        )
        return replace(self, association=association)

    def extended(self, encoder: Encoder, statistics: Statistics, most: int) -> Self:
        """With columns added for what is new in `statistics`. Only the last step may grow."""
        room = max(0, most - self.width + self.unit_count)
        steps = tuple(step.extended(encoder, statistics, room) for step in self.steps)
        return replace(self, encoder=encoder, steps=steps)

    @property
    def width(self) -> int:
        return self.unit_count + sum(step.width for step in self.steps)

    @property
    def unit_count(self) -> int:
        return self.association.width if self.association else 0

    @cached_property
    def rules(self) -> UnitRules | None:
        if self.association is None:
            return None
        return UnitRules(self.association, self.step(Scaling), self.step(Vocabulary))

    @property
    def array(self) -> "ArrayFeatures":
        """The columns of the array that an estimator made these from."""
        names = [column.name for column in self.encoder.columns]
        return ArrayFeatures(len(names), names if self.has_names else None)

    def step(self, kind: type[S]) -> S:
        return next(step for step in self.steps if isinstance(step, kind))

    def columns_of(self, wanted: FeatureStep) -> slice:
        before = takewhile(lambda step: step is not wanted, self.steps)
        start = self.unit_count + sum(step.width for step in before)
        return slice(start, start + wanted.width)

    def with_step(self, new: FeatureStep) -> Self:
        """With `new` in place of the step of its kind."""
        return replace(self, steps=tuple(new if s.kind == new.kind else s for s in self.steps))

    def with_encoder(self, encoder: Encoder) -> Self:
        """With a copy of the encoder that has learned more categories, and no more columns."""
        steps = tuple(map(copy, self.steps))
        for step in steps:
            vars(step)["encoder"] = encoder
        return replace(self, encoder=encoder, steps=steps)

    def matrix(self, block: Block, threads: int | None = None) -> Matrix:
        """The engine's float32 rows. The block is used up: they may overwrite or share it."""
        if self.association is None:
            return self._linear_matrix(block)
        return self.association.layer.matrix(
            block.numbers, self._linear_matrix(block.usable()), threads
        )

    def _linear_matrix(self, block: Block) -> Matrix:
        width = self.width - self.unit_count
        for step in self.steps:
            block = step.transform(block)
        if block.numbers.shape[1] == width:
            return block.numbers
        from scipy.sparse import csr_array

        matrix = csr_array((block.rows, width), dtype=np.float32)
        indptr, matrix.indices, matrix.data = block.entries
        matrix.indptr, matrix.has_no_repeats = indptr.astype(np.int32), True
        return matrix

    def name(self, column: int) -> str:
        if column < self.unit_count and (rules := self.rules):
            return rules.name(column)
        column -= self.unit_count
        for step in self.steps:
            if column < step.width:
                return step.name(column)
            column -= step.width
        raise IndexError(column)

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        """Terms that add up to the scores, for weights indexed [column, unit]."""
        indices = self.step(Vocabulary).ids if self.encoder.libsvm else None
        graph.add_inputs(self.encoder, indices)
        terms = []
        if self.association:
            terms.append(
                self.association.to_onnx(graph, weights[: self.unit_count], self.step(Vocabulary))
            )
        for step in (step for step in self.steps if step.width):
            terms += step.to_onnx(graph, weights[self.columns_of(step)])
        return terms

    def snapshot(self) -> tuple[Header, Arrays]:
        parts = {step.kind: step.snapshot() for step in self.steps}
        steps = [{"kind": kind, **header} for kind, (header, _) in parts.items()]
        arrays = {name: array for _, own in parts.values() for name, array in own.items()}
        header = self.encoder.snapshot() | {"steps": steps, "has_names": self.has_names}
        if self.association:
            header["association"], own = self.association.snapshot()
            arrays |= own
        return header, arrays

    @classmethod
    def restore(cls, header: Header, arrays: Arrays) -> Self:
        encoder, described = Encoder.restore(header), header["steps"]
        kinds = [STEPS[step["kind"]] for step in described]
        if [kind for kind in kinds if kind in LINEAR_STEPS] != list(LINEAR_STEPS):
            raise ValueError("a feature step is missing, repeated or out of order")
        pairs = zip(kinds, described, strict=True)
        steps = tuple(kind.restore(encoder, own, arrays) for kind, own in pairs)
        linear = cls(encoder, steps, has_names=bool(header.get("has_names", True)))
        if "association" not in header:
            return linear
        return replace(
            linear,
            association=Association.restore(linear.step(Vocabulary), header["association"], arrays),
        )


@dataclass(frozen=True)
class ArrayFeatures:
    """An estimator's: the columns of X as they are, with their names if X had any."""

    width: int
    names: list[str] | None = None
    scaling: ArrayScaling | None = None
    """Only the learner sees scaled rows. The model's weights are for the columns as they are."""

    @property
    def array(self) -> Self:
        return self

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"column {column + 1}"

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        return [graph.op("MatMul", graph.matrix_input(self.width), weights)]
