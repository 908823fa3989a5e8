"""The layer of association units that can stand before a model's linear features.

Unlike a `FeatureStep`, it reads both ends of the steps: numbers as they came, so that they can be
missing, and categories by their columns in the vocabulary, so that it knows no others.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from rosenblatt.engine.matrices import Matrix, is_sparse
from rosenblatt.engine.unit_choice import UnitSample, choose_units
from rosenblatt.engine.unit_layer import GROUP_STEP, TESTS, UNITS, UnitLayer
from rosenblatt.errors import InputError
from rosenblatt.features.block import Block
from rosenblatt.features.feature_step import Arrays, Header, saved_floats
from rosenblatt.features.vocabulary import Vocabulary

if TYPE_CHECKING:
    from rosenblatt.features.onnx_graph import OnnxGraph


class LabelledBlock(NamedTuple):
    """Labelled rows to choose the units from. The block is left as it is."""

    block: Block
    codes: np.ndarray
    n_classes: int
    weights: np.ndarray | None = None


def testable_entries(vocabulary: Vocabulary) -> np.ndarray:
    """The linear columns after the numbers that a unit may test: all but the n-grams."""
    encoder = vocabulary.encoder
    return len(encoder.numbers) + np.flatnonzero(vocabulary.ids >= encoder.text_end)


def meanings(vocabulary: Vocabulary) -> tuple[np.ndarray, np.ndarray]:
    """Origins and units: what is tested of each linear column stands for `x * unit + origin`."""
    columns, scales = vocabulary.encoder.numbers, vocabulary.id_scales
    origins = np.append([column.origin for column in columns], np.zeros(len(scales)))
    return origins, np.append([column.unit for column in columns], 1 / scales.astype(np.float64))


@dataclass(frozen=True)
class Association:
    layer: UnitLayer
    # What the sample looked like, for explaining the weights.
    firings: np.ndarray  # float32 [group, unit]: how many rows fired each.
    variances: np.ndarray  # float32, of each linear column that there was.
    has_gaps: np.ndarray  # Whether each number was ever missing.

    @property
    def width(self) -> int:
        return self.layer.width

    @classmethod
    def fit(
        cls,
        vocabulary: Vocabulary,
        labelled: LabelledBlock,
        linear: Matrix,
        groups: int,
        seed: int,
        threads: int | None = None,
    ) -> Self:
        """`linear` is what the steps make of the labelled rows."""
        columns, entries = vocabulary.encoder.numbers, testable_entries(vocabulary)
        if not len(columns) + len(entries):
            raise InputError(
                "Association units test numbers, dates and categories, but these rows have none. "
                "Leave --estimator out."
            )
        numbers = labelled.block.numbers
        origins, units = meanings(vocabulary)
        sample = UnitSample(
            numbers,
            linear,
            labelled.codes,
            labelled.n_classes,
            origins,
            units,
            entries,
            labelled.weights,
        )
        layer = choose_units(sample, groups, seed, threads)
        some = slice(None, None, len(numbers) // 4096 + 1)
        seen = layer.matrix(np.ascontiguousarray(numbers[some]), linear[some], 1)
        firings = np.bincount(seen.unit_columns().ravel(), minlength=layer.width)
        has_gaps = np.isnan(numbers).any(axis=0)
        return cls(
            layer, firings.reshape(-1, UNITS).astype(np.float32), _variances(seen.linear), has_gaps
        )

    def to_onnx(self, graph: "OnnxGraph", weights: np.ndarray, vocabulary: Vocabulary) -> str:
        """The units' share of the scores. `graph.numbers` must not have been scaled yet."""
        from rosenblatt.features.onnx_graph import TensorProto

        layer, groups = self.layer, len(self.layer.columns)
        parts, columns = [graph.numbers] * bool(layer.number_count), [*range(layer.number_count)]
        entries = np.unique(layer.columns[layer.columns >= layer.number_count])
        if len(entries):  # Their values are the scores that weights of one and zero would give.
            at = entries - layer.number_count
            tested = replace(vocabulary, ids=vocabulary.ids[at], id_scales=vocabulary.id_scales[at])
            parts.append(graph.op("Sum", *tested.to_onnx(graph, np.eye(len(entries)))))
        values = graph.op("Cast", graph.op("Concat", *parts, axis=1), to=TensorProto.FLOAT)
        inputs = np.append(columns, entries).searchsorted(layer.columns)
        thresholds = graph.constant(layer.thresholds, widen=False)
        passes = graph.op("Greater", graph.op("Gather", values, inputs, axis=1), thresholds)
        bits = graph.op("Cast", passes, to=TensorProto.FLOAT)
        places = graph.constant(2 ** np.arange(TESTS, dtype=np.float32), widen=False)
        fired = graph.op("Cast", graph.op("MatMul", bits, places), to=TensorProto.INT64)
        fired = graph.op("Add", fired, np.arange(groups) * UNITS)
        shares = graph.op("Gather", weights * layer.strength, fired, axis=0)
        return graph.op("ReduceSum", shares, [1], keepdims=0)

    def snapshot(self) -> tuple[Header, Arrays]:
        layer = self.layer
        return {"strength": layer.strength}, {
            "tested": layer.columns,
            "thresholds": layer.thresholds,
            "firings": self.firings,
            "variances": self.variances,
            "has_gaps": self.has_gaps,
        }

    @classmethod
    def restore(cls, vocabulary: Vocabulary, header: Header, arrays: Arrays) -> Self:
        """The kernels trust the arrays, so all of their sizes are checked."""
        columns, thresholds, strength = arrays["tested"], arrays["thresholds"], header["strength"]
        numbers, shape = len(vocabulary.encoder.numbers), (len(columns), TESTS)
        is_sound = (
            (columns.shape, columns.dtype) == (shape, np.int32)
            and (thresholds.shape, thresholds.dtype) == (shape, np.float32)
            and len(columns) in range(GROUP_STEP, 1 << 20, GROUP_STEP)
            and np.isin(columns, np.append(np.arange(numbers), testable_entries(vocabulary))).all()
            and (thresholds < np.inf).all()
            and arrays["has_gaps"].shape == (numbers,)
            and 0 < strength < math.inf
        )
        firings = saved_floats(arrays, "firings", len(columns), UNITS)
        known = min(len(arrays["variances"]), numbers + vocabulary.width)
        variances = saved_floats(arrays, "variances", known)
        if not (is_sound and firings.min() >= 0 and firings.any() and variances.min() >= 0):
            raise ValueError("the association units don't fit their columns")
        layer = UnitLayer(columns, thresholds, numbers, float(strength))
        return cls(layer, firings, variances, arrays["has_gaps"].astype(bool))


def _variances(linear: Matrix) -> np.ndarray:
    if is_sparse(linear):
        values, count = linear.data.astype(np.float64), linear.shape[0]
        means, squares = (
            np.bincount(linear.indices, part, linear.shape[1]) / count
            for part in (values, values**2)
        )
        return np.maximum(squares - means**2, 0).astype(np.float32)
    return linear.var(axis=0, dtype=np.float64).astype(np.float32)
