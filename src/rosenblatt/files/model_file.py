"""The model file: a JSON header and named arrays in a safetensors container, with a checksum.

It holds data only, so loading one runs no code. docs/model-file.md describes the layout.
"""

import hashlib
import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from rosenblatt.engine.memory import memory_limit
from rosenblatt.errors import InputError
from rosenblatt.files.migrations import MIGRATIONS
from rosenblatt.safe_output import replacing

FORMAT_VERSION = 2

_KEY = "rosenblatt"
_START = b'{"__metadata__":{"rosenblatt":'
_CHECKSUM = "sha256"
_SMALLEST_SPARSE = 256
# Labels that JSON has no type for, written as {name: text}. A datetime is also a date.
_TAGGED: dict[str, tuple[type, Any, Any]] = {
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "decimal": (Decimal, str, Decimal),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
}

Arrays = dict[str, np.ndarray]


def write_model(
    path: str | os.PathLike[str], header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write atomically: a failure leaves an earlier file at `path` whole."""
    layouts, tensors = {}, {}
    for name, array in arrays.items():
        layouts[name], parts = _pack(np.asarray(array))
        tensors.update({f"{name}:{part}": values for part, values in parts.items()})
    text = json.dumps(
        {"version": FORMAT_VERSION, "header": header, "arrays": layouts}, default=_to_json
    )
    tensors[_CHECKSUM] = _checksum(text, tensors)
    content = safetensors.numpy.save(tensors, {_KEY: text})
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_model(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Arrays]:
    """Return the header and the arrays as they were written, each writable and in C order."""
    with open(path, "rb") as file:
        start = file.read(8 + len(_START))
        if start[8:] != _START:
            raise InputError(f"{path} is not a rosenblatt model file, or its start is damaged.")
        content = start + file.read()
    with reporting_damage(path):
        header_end = 8 + int.from_bytes(start[:8], "little")
        text = json.loads(content[8:header_end])["__metadata__"][_KEY]
        described = json.loads(text)
        if described["version"] > FORMAT_VERSION:
            raise _RefusalError(
                f"{path} has format version {described['version']}, but this rosenblatt reads up "
                f"to version {FORMAT_VERSION}. Upgrade rosenblatt to load it."
            )
        tensors = safetensors.numpy.load(content)
        del content
        if not np.array_equal(tensors.pop(_CHECKSUM), _checksum(text, tensors)):
            raise ValueError("its checksum doesn't match")
        layouts = described["arrays"]
        _check_fits_memory(path, layouts)
        arrays = {name: _unpack(name, layout, tensors) for name, layout in layouts.items()}
        header = dict(described["header"])
        for version in range(described["version"], FORMAT_VERSION):
            MIGRATIONS[version](header, arrays)
        return header, arrays


class _RefusalError(InputError):
    """The file is sound, but can't be loaded here."""


@contextmanager
def reporting_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn what goes wrong while rebuilding a model from its file into one clear error."""
    try:
        yield
    except _RefusalError:
        raise
    except (
        SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path} is truncated or altered ({cause}).") from error


def nest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Name the arrays of one part of a model `prefix/name`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    """Take back the arrays that `nest` named."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def _checksum(text: str, tensors: Arrays) -> np.ndarray:
    digest = hashlib.sha256(text.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.size}\n".encode())
        digest.update(tensor.data)
    return np.frombuffer(digest.digest(), np.uint8)


def _pack(array: np.ndarray) -> tuple[dict[str, Any], Arrays]:
    if array.dtype.kind in "OT":
        text = json.dumps(array.ravel().tolist(), default=_to_json)
        layout: dict[str, Any] = {"dtype": array.dtype.kind, "shape": array.shape}
        return layout, {"json": np.frombuffer(text.encode(), np.uint8)}
    if array.dtype.kind not in "biufUSMm":
        raise InputError(f"Values of type {array.dtype} can't be saved in a model file.")
    flat = array.astype(array.dtype.newbyteorder("<"), copy=False).ravel()
    layout = {"dtype": flat.dtype.str, "shape": array.shape}
    if flat.dtype.kind in "USMm" or flat.itemsize > 8:
        return layout, {"bytes": flat.view(np.uint8)}
    # Comparing bits keeps a negative zero.
    nonzero = flat.view(f"u{flat.itemsize}") != 0
    position_type = np.dtype(np.uint32 if flat.size <= 2**32 else np.uint64)
    sparse_size = np.count_nonzero(nonzero) * (flat.itemsize + position_type.itemsize)
    if flat.size < _SMALLEST_SPARSE or sparse_size >= flat.nbytes:
        return layout, {"values": flat}
    positions = np.flatnonzero(nonzero)
    return layout, {"values": flat[positions], "positions": positions.astype(position_type)}


def _unpack(name: str, layout: dict[str, Any], tensors: Arrays) -> np.ndarray:
    dtype, shape = np.dtype(layout["dtype"]), layout["shape"]
    if dtype.kind in "OT":
        values = json.loads(tensors[f"{name}:json"].tobytes(), object_hook=_from_json)
        labels = np.fromiter(map(_with_tuples, values), object, len(values))
        return labels.astype(dtype).reshape(shape)
    if dtype.kind not in "biufUSMm":
        raise ValueError(f"{name} has the unknown type {dtype}")
    if f"{name}:bytes" in tensors:
        return np.require(tensors[f"{name}:bytes"].view(dtype).reshape(shape), None, ["W", "A"])
    values = tensors[f"{name}:values"]
    if values.dtype != dtype:
        raise ValueError(f"{name} isn't of its stated type")
    if f"{name}:positions" not in tensors:
        return np.require(values.reshape(shape), None, ["W", "A"])
    array = np.zeros(shape, dtype)
    array.reshape(-1)[tensors[f"{name}:positions"]] = values
    return array


def _with_tuples(label: Any) -> Any:
    """JSON writes a tuple as a list, which no label can be."""
    return tuple(map(_with_tuples, label)) if isinstance(label, list) else label


def _check_fits_memory(path: str | os.PathLike[str], layouts: dict[str, Any]) -> None:
    """A few stored non-zeros can stand for an array of any size, so look before allocating."""
    needed = 0
    for layout in layouts.values():
        if not all(type(length) is int and length >= 0 for length in layout["shape"]):
            raise ValueError("an array has an impossible shape")
        needed += math.prod(layout["shape"]) * np.dtype(layout["dtype"]).itemsize
    if needed > memory_limit():
        raise _RefusalError(
            f"{path} holds a model of {needed / 1e9:,.0f} GB, more than this machine's memory."
        )


def _to_json(value: Any) -> Any:
    if isinstance(value, np.bool_ | np.integer | np.floating):
        return value.item()
    for tag, (kind, write, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: write(value)}
    raise InputError(f"A value of type {type(value).__name__} can't be saved in a model file.")


def _from_json(tagged: dict[str, str]) -> Any:
    [(tag, text)] = tagged.items()
    return _TAGGED[tag][2](text)
