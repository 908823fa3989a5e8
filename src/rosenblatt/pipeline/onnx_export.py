"""A linear model of numbers and categories as an ONNX graph that takes the raw values."""

from typing import Any

import numpy as np

from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.errors import InputError
from rosenblatt.features.onnx_graph import OnnxGraph, TensorProto, helper
from rosenblatt.labels.classes import LabelSets
from rosenblatt.pipeline.model import Model

_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8
_LARGEST_BYTES = 1_500_000_000  # Protocol Buffers end at 2 GB.


def to_onnx(model: Model) -> Any:
    """Return an `onnx.ModelProto`, or refuse a model that ONNX can't express."""
    from onnx import checker

    predictor, layout = model.predictor, model.layout
    if not isinstance(predictor, LinearPredictor):
        raise InputError("Only a linear model can be written as ONNX; use `rosenblatt predict`.")
    if 8 * (count := predictor.coef.size) > _LARGEST_BYTES:
        raise InputError(f"An ONNX file can't hold this model's {count:,} dense weights.")
    graph = OnnxGraph(layout.numeric, layout.first_index) if layout else OnnxGraph()
    terms = model.features.to_onnx(graph, predictor.coef.T.astype(np.float64))
    scores = graph.op("Add", terms[0], predictor.intercept)
    for term in terms[1:]:
        scores = graph.op("Add", scores, term)
    _add_outputs(graph, model, scores, len(predictor.intercept))
    exported = helper.make_model(
        helper.make_graph(graph.nodes, "perceptron", graph.inputs, graph.outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="rosenblatt",
    )
    checker.check_model(exported)
    return exported


def describe_ports(exported: Any) -> list[tuple[str, str, str]]:
    """A row for each input and output: which it is, its name, and its type and shape."""
    rows = []
    for title, ports in (("Input", exported.graph.input), ("Output", exported.graph.output)):
        for port in ports:
            tensor = port.type.tensor_type
            shape = ", ".join(size.dim_param or str(size.dim_value) for size in tensor.shape.dim)
            kind = TensorProto.DataType.Name(tensor.elem_type).lower()
            rows.append((title, port.name, f"{kind} [{shape}]"))
    return rows


def _add_outputs(graph: OnnxGraph, model: Model, scores: str, units: int) -> None:
    classes, sharpness = model.classes, model.sharpness
    competing = units > 1 and not classes.multilabel
    fires = "" if competing else graph.op("Greater", scores, 0.0)
    if isinstance(classes, LabelSets):
        is_on = graph.op("Cast", fires, to=TensorProto.INT64)
        outputs = graph.op("Gather", classes.outputs.astype(np.int64), is_on)
        graph.output("label", outputs, TensorProto.INT64, units)
    else:
        if competing:
            codes = graph.op("ArgMax", scores, axis=1, keepdims=0)
        else:
            codes = graph.op("Squeeze", graph.op("Cast", fires, to=TensorProto.INT64), [1])
        is_plain = classes.labels.dtype.kind in "biuf" and classes.labels.itemsize <= 8
        labels = classes.labels if is_plain else np.array(classes.names, object)
        kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
        graph.output("label", graph.op("Gather", graph.constant(labels, widen=False), codes), kind)
    graph.output("scores", scores, TensorProto.DOUBLE, units)
    if sharpness is None:
        return
    if competing:
        gaps = graph.op("Sub", scores, graph.op("ReduceMax", scores, axes=[1]))
        chances = graph.op("Softmax", graph.op("Mul", gaps, sharpness), axis=1)
    else:
        odds = graph.op("Mul", scores, graph.op("Where", fires, sharpness[1], sharpness[0]))
        chances = graph.op("Sigmoid", odds)
        if not classes.multilabel:
            chances = graph.op("Concat", graph.op("Sub", 1.0, chances), chances, axis=1)
    graph.output("probabilities", chances, TensorProto.DOUBLE, len(classes))
