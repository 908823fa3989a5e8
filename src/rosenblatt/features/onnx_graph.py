"""An ONNX graph under construction, whose inputs are a model's columns as the user has them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from rosenblatt.errors import InputError, MissingExtraError
from rosenblatt.features.encoder import Encoder

try:
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise MissingExtraError("onnx") from error

_LONGEST_CODE = 14
_OUTPUTS = ("label", "scores", "probabilities")


class OnnxGraph:
    """It works in doubles. `read_as_numbers` names the columns that the training file had so."""

    def __init__(self, read_as_numbers: Collection[str] = (), first_index: int = 0) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []
        self.numbers = ""
        """A block's numbers, as the steps so far have left them."""
        self._read_as_numbers, self._first_index = set(read_as_numbers), first_index
        self._ports: dict[str, str] = {}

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
        names = [item if isinstance(item, str) else self.constant(item) for item in operands]
        result = f"rosenblatt/{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def constant(self, value: Any, *, widen: bool = True) -> str:
        array = np.asarray(value)
        array = array.astype(np.float64) if array.dtype == np.float32 and widen else array
        name = f"rosenblatt/constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def matrix_input(self, width: int) -> str:
        self._ports["X"] = self.input("X", TensorProto.DOUBLE, width)
        return self._ports["X"]

    def add_inputs(self, encoder: Encoder, libsvm_indices: np.ndarray | None) -> None:
        """Do the encoder's work. `libsvm_indices` lists those that aren't among its numbers."""
        for column in encoder.columns:
            if column.role in ("text", "date"):
                what = "n-grams of free text" if column.role == "text" else "dates"
                raise InputError(
                    f"ONNX can't express the {what} in column {column.name!r}. Use `rosenblatt "
                    "predict`, or train again with --ignore for that column."
                )
        if libsvm_indices is not None:
            numbered = np.array([int(column.name) for column in encoder.numbers], np.int64)
            self.matrix_input(
                int(np.append(numbered, libsvm_indices).max()) + 1 - self._first_index
            )
            raw = [self.libsvm_values(numbered)[0]] if encoder.numbers else []
        elif encoder.categoricals:
            kinds = {"number": TensorProto.DOUBLE, "category": TensorProto.STRING}
            used = [column for column in encoder.columns if column.role in kinds]
            self._ports = {c.name: self.input(c.name, kinds[c.role], 1) for c in used}
            raw = [self._ports[column.name] for column in encoder.numbers]
        else:
            raw = [self.matrix_input(len(encoder.numbers))]
        if raw:
            centred = self.op("Sub", self.op("Concat", *raw, axis=1), encoder.origins)
            self.numbers = self.op("Mul", centred, encoder.factors)

    def libsvm_values(self, indices: np.ndarray) -> tuple[str, np.ndarray]:
        """The input's columns for these indices, and which of the indices it has a column for."""
        columns = indices.astype(np.int64) - self._first_index
        return self.op("Gather", self._ports["X"], columns[columns >= 0], axis=1), columns >= 0

    def place_among(self, column: str, spellings: Sequence[str]) -> str:
        """Each row's category, as its place among `spellings`, or else as their number."""
        places = {text: place for place, text in enumerate(spellings)}
        if column in self._read_as_numbers:  # The postcode 02134 was read as the number 2134.
            for text in filter(str.isdecimal, spellings):
                places |= {text.zfill(n): places[text] for n in range(_LONGEST_CODE + 1)}
        return self.op(
            "LabelEncoder",
            self.op("Squeeze", self._ports[column], [1]),
            domain="ai.onnx.ml",
            keys_strings=list(places),
            values_int64s=list(places.values()),
            default_int64=len(spellings),
        )
