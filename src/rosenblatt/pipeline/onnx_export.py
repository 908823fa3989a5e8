"""A linear model of numbers and categories as an ONNX graph that takes the raw values."""

from typing import Any

import numpy as np

from rosenblatt.errors import InputError, MissingExtraError
from rosenblatt.files.features.scaling import Features
from rosenblatt.pipeline.inputs import LearnedInputs
from rosenblatt.pipeline.model import Model

try:
    from onnx import TensorProto, checker, helper, numpy_helper
except ImportError as error:
    raise MissingExtraError("onnx") from error

_OPSETS = {"": 17, "ai.onnx.ml": 2}
_IR_VERSION = 8
_LARGEST_BYTES = 1_500_000_000  # Protocol Buffers end at 2 GB.
_LONGEST_CODE = 14
_OUTPUTS = ("label", "scores", "probabilities")


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []

    def input(self, name: str, kind: int, width: int) -> str:
        taken = {*_OUTPUTS, *(port.name for port in self.inputs)}
        while name in taken or name.startswith("rosenblatt/"):
            name = f"input {name}"
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return name

    def output(self, name: str, value: str, kind: int, *widths: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *widths]))

    def op(self, kind: str, *operands: Any, **attributes: Any) -> str:
        """Add a node and return its result's name. An operand is such a name, or a constant."""
        names = [item if isinstance(item, str) else self._constant(item) for item in operands]
        result = f"rosenblatt/{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: Any) -> str:
        name = f"rosenblatt/constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def to_onnx(model: Model) -> Any:
    """Return an `onnx.ModelProto`, or refuse a model that ONNX can't express."""
    if not hasattr(model.predictor, "coef"):
        raise InputError("Only a linear model can be written as ONNX; use `rosenblatt predict`.")
    graph, weights = _Graph(), model.predictor.coef.T.astype(np.float64)
    bias = model.predictor.intercept.astype(np.float64)
    if not isinstance(model.inputs, LearnedInputs):
        _check_size(weights.size)
        terms = [graph.op("MatMul", graph.input("X", TensorProto.DOUBLE, len(weights)), weights)]
    elif model.inputs.layout.sparse:
        first = model.inputs.layout.first_index
        terms = _libsvm_terms(graph, model.inputs.features, weights, first)
    else:
        terms = _table_terms(graph, model.inputs, weights)
    scores = graph.op("Add", terms[0], bias)
    for term in terms[1:]:
        scores = graph.op("Add", scores, term)
    _add_outputs(graph, model, scores, len(bias))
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


def _check_size(weights: int) -> None:
    if 8 * weights > _LARGEST_BYTES:
        raise InputError(f"An ONNX file can't hold this model's {weights:,} dense weights.")


def _centres_and_scales(features: Features) -> tuple[np.ndarray, np.ndarray]:
    """Standardising as one step on the numbers as written: (x - centre) * scale."""
    encoder = features.encoder
    return encoder.origins + features.means / encoder.factors, features.scales * encoder.factors


def _libsvm_terms(graph: _Graph, features: Features, weights: np.ndarray, first: int) -> list[str]:
    numbers = np.array([int(column.name) for column in features.encoder.numbers], np.int64)
    indices = np.concatenate([numbers, features.ids]) - first
    centres, scales = _centres_and_scales(features)
    _check_size(weights.size)
    X = graph.input("X", TensorProto.DOUBLE, int(indices.max()) + 1)
    usable = indices >= 0
    centres = np.concatenate([centres, np.zeros(len(features.ids))])[usable]
    scaled = (weights * np.concatenate([scales, features.id_scales])[:, None])[usable]
    centred = graph.op("Sub", graph.op("Gather", X, indices[usable], axis=1), centres)
    return [graph.op("MatMul", centred, scaled)]


def _table_terms(graph: _Graph, inputs: LearnedInputs, weights: np.ndarray) -> list[str]:
    features, encoder = inputs.features, inputs.features.encoder
    for column in encoder.columns:
        if column.role in ("text", "date"):
            what = "n-grams of free text" if column.role == "text" else "dates"
            raise InputError(
                f"ONNX can't express the {what} in column {column.name!r}. Use `rosenblatt "
                "predict`, or train again with --ignore for that column."
            )
    _check_size(weights.size)
    count, terms = len(encoder.numbers), []
    if encoder.categoricals:
        kinds = {"number": TensorProto.DOUBLE, "category": TensorProto.STRING}
        used = [column for column in encoder.columns if column.role in kinds]
        ports = {column.name: graph.input(column.name, kinds[column.role], 1) for column in used}
        numbers = [ports[column.name] for column in encoder.numbers]
    else:
        numbers = [graph.input("X", TensorProto.DOUBLE, count)]
    if numbers:
        centres, scales = _centres_and_scales(features)
        centred = graph.op("Sub", graph.op("Concat", *numbers, axis=1), centres)
        missing = graph.op("Not", graph.op("GreaterOrEqual", graph.op("Abs", centred), 0.0))
        filled = graph.op("Where", missing, 0.0, centred)
        terms.append(graph.op("MatMul", filled, weights[:count] * scales[:, None]))
    column_of = {id_: count + at for at, id_ in enumerate(features.ids.tolist())}
    for name, spellings in encoder.spellings.items():
        known = {text: column_of[id_] for text, id_ in spellings.items() if id_ in column_of}
        if not known:
            continue
        # The last row, of zeros, is for a category that training never saw.
        table = np.vstack([weights[list(known.values())], np.zeros(weights.shape[1])])
        rows = {text: row for row, text in enumerate(known)}
        if name in inputs.layout.numeric:  # The postcode 02134 was read as the number 2134.
            digits = [text for text in known if text.isdecimal()]
            rows |= {text.zfill(n): rows[text] for text in digits for n in range(_LONGEST_CODE + 1)}
        row = graph.op(
            "LabelEncoder",
            graph.op("Squeeze", ports[name], [1]),
            domain="ai.onnx.ml",
            keys_strings=list(rows),
            values_int64s=list(rows.values()),
            default_int64=len(known),
        )
        terms.append(graph.op("Gather", table, row, axis=0))
    return terms


def _add_outputs(graph: _Graph, model: Model, scores: str, units: int) -> None:
    classes, sharpness = model.classes, model.sharpness
    competing = units > 1 and not classes.multilabel
    fires = "" if competing else graph.op("Greater", scores, 0.0)
    if classes.multilabel:
        outputs = graph.op("Cast", fires, to=TensorProto.INT64)
        graph.output("label", outputs, TensorProto.INT64, units)
    else:
        if competing:
            codes = graph.op("ArgMax", scores, axis=1, keepdims=0)
        else:
            codes = graph.op("Squeeze", graph.op("Cast", fires, to=TensorProto.INT64), [1])
        is_plain = classes.labels.dtype.kind in "biuf" and classes.labels.itemsize <= 8
        labels = classes.labels if is_plain else np.array(classes.names, object)
        kind = helper.np_dtype_to_tensor_dtype(labels.dtype)
        graph.output("label", graph.op("Gather", labels, codes), kind)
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
