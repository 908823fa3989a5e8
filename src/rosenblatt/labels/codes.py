"""Turning labels of any type into class numbers."""

import numbers
from typing import Any

import numpy as np

from rosenblatt.errors import InputError

_TABLE_SPAN = 1 << 16
_SAMPLE = 2048


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct labels, and each row's position among them as int32."""
    labels = np.asarray(y)
    if not labels.ndim:
        raise InputError(f"y should be a 1d array or a list of labels, not {type(y).__name__}.")
    if labels.ndim != 1:
        raise InputError(f"y should be a 1d array, one label a row, but has shape {labels.shape}.")
    if labels.dtype.kind in "US" and not hasattr(y, "dtype"):
        _distinct_objects(y)  # NumPy would turn a stray number or NaN in a list into text.
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported: y holds complex numbers.")
    if labels.size == 0:
        return labels, np.empty(0, np.int32)
    if labels.dtype.kind in "OT":
        return _encode_objects(labels.astype(object, copy=False))
    if labels.dtype.kind in "mM" and np.isnat(labels).any():
        raise InputError(f"y has no label in row {np.isnat(labels).argmax()}.")
    if labels.dtype.kind == "f" and not (finite := np.isfinite(labels)).all():
        row = finite.argmin()
        raise InputError(
            f"y contains {'NaN' if np.isnan(labels[row]) else 'infinity'} in row {row}."
        )
    if labels.dtype.kind in "biu" or (
        labels.dtype.kind == "f" and (labels == labels.round()).all()
    ):
        low, high = int(labels.min()), int(labels.max())
        if high - low < _TABLE_SPAN and max(-low, high) < 2**31:
            return _encode_small_integers(labels, low)
    return _encode_by_search(labels)


def _encode_small_integers(labels: np.ndarray, low: int) -> tuple[np.ndarray, np.ndarray]:
    offsets = labels.astype(np.int32)
    if low:
        offsets -= low
    present = np.zeros(offsets.max() + 1, bool)
    present[offsets[:_SAMPLE]] = True
    if not present.all():
        present[offsets] = True
    classes = (np.flatnonzero(present) + low).astype(labels.dtype)
    return classes, offsets if present.all() else (present.cumsum(dtype=np.int32) - 1)[offsets]


def _encode_by_search(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort only a sample and the labels it missed, since classes are few and rows many."""
    classes = np.unique(labels[:: max(1, len(labels) // _SAMPLE)])
    codes = classes[:-1].searchsorted(labels)
    if (missed := classes[codes] != labels).any():
        classes = np.union1d(classes, labels[missed])
        codes = classes.searchsorted(labels)
    return classes, codes.astype(np.int32)


def _encode_objects(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = labels.tolist()
    distinct = _distinct_objects(values)
    if all(isinstance(label, numbers.Real | np.bool_) for label in distinct):
        native = np.array(distinct)
        if native.dtype != object and native.tolist() == distinct:
            return encode_labels(labels.astype(native.dtype))
    position = {label: code for code, label in enumerate(distinct)}
    codes = np.fromiter(map(position.__getitem__, values), np.int32, len(values))
    return np.fromiter(distinct, object, len(distinct)), codes


def _distinct_objects(values: Any) -> list[Any]:
    try:
        distinct = set(values)
    except TypeError as error:
        raise InputError(f"Unknown label type: {error}.") from error
    if any(map(_is_missing, distinct)):
        row = next(row for row, label in enumerate(values) if _is_missing(label))
        raise InputError(f"y contains NaN or no label in row {row}.")
    try:
        return sorted(distinct)
    except TypeError as error:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        fault = f"mixes {kinds} labels" if " " in kinds else f"has {kinds} labels, which don't sort"
        raise InputError(f"Unknown label type: y {fault}.") from error


def _is_missing(label: Any) -> bool:
    equals_itself = label == label  # False for NaN; pandas' NA gives NA.
    return label is None or not (equals_itself is True or equals_itself is np.True_)


def merge_labels(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All the labels of both, and where the old ones and the new ones are among them."""
    if len(old) == len(new) and old.dtype == new.dtype and (old == new).all():
        return old, (positions := np.arange(len(old), dtype=np.int32)), positions
    if old.dtype.kind == new.dtype.kind:
        both = np.concatenate([old, new])
    else:  # NumPy would turn numbers into text, or round large ones.
        both = np.fromiter((x for part in (old, new) for x in _as_objects(part)), object)
    try:
        classes, positions = encode_labels(both)
    except InputError as error:
        raise InputError(f"The labels {new} are not of the same type as {old}.") from error
    merged = old if len(classes) == len(old) else classes
    return merged, positions[: len(old)], positions[len(old) :]


def _as_objects(labels: np.ndarray) -> list[Any]:
    return list(labels) if labels.dtype.kind in "mM" else labels.tolist()
