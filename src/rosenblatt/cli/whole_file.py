"""What `trace` and `check` share: reading a whole file, and making sure that it has classes."""

import sys
from collections.abc import Sequence

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.files.labelled import LabelledData, read_labelled
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.phrases import printable

MAX_CLASSES = 1000
_ADVICE = "If the labels are in another column, name it with --label."


def read_whole_file(
    file: str, labels: Sequence[str], reading: ReadOptions, columns: ColumnChoices
) -> LabelledData:
    data = read_labelled(file, reading, labels, columns)
    notes = list(data.notes)
    if not labels and data.label_name != "y":
        notes.append(f"The label is the last column, {data.label_name!r}; --label names another.")
    for note in notes:
        print(printable(note), file=sys.stderr)
    for name, y in zip(data.label_names, data.y.reshape(len(data), -1).T, strict=True):
        _check_classes(data, name, y)
    return data


def _check_classes(data: LabelledData, name: str, y: np.ndarray) -> None:
    column, distinct = f"{data.file}: the label column, {name},", set(y.tolist())
    if y.dtype.kind == "f" and len(distinct) > 2 and len(at := np.flatnonzero(y != np.rint(y))):
        place = f"{y[at[0]]} on {data.unit} {data.lines[at[0]]}"
        raise InputError(f"{column} holds measurements, such as {place}. {_ADVICE}")
    if len(distinct) == 1 and data.y.ndim == 1:  # In a layer, one unit may be constant.
        raise InputError(f"{column} has only one class, {distinct.pop()!r}. {_ADVICE}")
    if len(distinct) > min(MAX_CLASSES, max(20, len(y) / 2)):
        raise InputError(
            f"{column} has {len(distinct):,} different values in {len(y):,} rows, which is too "
            f"many for classes. {_ADVICE}"
        )
