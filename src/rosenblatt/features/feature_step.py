"""What every feature step does."""

from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from rosenblatt.features.block import Block
from rosenblatt.features.encoder import Encoder
from rosenblatt.features.statistics import Statistics

if TYPE_CHECKING:
    from rosenblatt.features.onnx_graph import OnnxGraph

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


class FeatureStep(Protocol):
    """Gives `width` columns of the matrix, after those of the steps before it. It never changes."""

    kind: ClassVar[str]

    @property
    def width(self) -> int: ...

    @classmethod
    def fit(cls, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        """Learn from the training rows. `room` is the most columns that are left for it."""

    def extended(self, encoder: Encoder, statistics: Statistics, room: int) -> Self:
        """With at most `room` more columns, for what is new in further rows."""

    def transform(self, block: Block) -> Block:
        """The block is used up: the result may overwrite it, or share its memory."""

    def name(self, column: int) -> str:
        """What one of its own columns means, for people."""

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray) -> list[str]:
        """Add its share of the scores to the graph, given its own [column, unit] weights."""

    def snapshot(self) -> tuple[Header, Arrays]: ...

    @classmethod
    def restore(cls, encoder: Encoder, header: Header, arrays: Arrays) -> Self:
        """The kernels trust the arrays, so all of their sizes must be checked."""


def saved_floats(arrays: Arrays, name: str, *shape: int, double: bool = False) -> np.ndarray:
    array, dtype = arrays[name], np.float64 if double else np.float32
    if array.shape != shape or array.dtype != dtype or not np.isfinite(array).all():
        raise ValueError(f"the features' {name} don't fit their columns")
    return array
