"""What `trace` and `check` share: reading a whole file, and making sure that it has classes."""

import sys
from collections import Counter
from collections.abc import Sequence

from rosenblatt.errors import InputError
from rosenblatt.files.label_check import check_looks_like_classes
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
        counts = Counter(map(str, y.tolist()))
        if not columns.exact_labels:
            check_looks_like_classes(counts, name)
        column = f"{data.file}: the label column, {name},"
        if len(counts) == 1 and data.y.ndim == 1:  # In a layer, one unit may be constant.
            raise InputError(f"{column} has only one class, {y.tolist()[0]!r}. {_ADVICE}")
        if len(counts) > MAX_CLASSES:
            raise InputError(
                f"{column} has {len(counts):,} different values, and the limit for an exact answer "
                f"is {MAX_CLASSES:,}. {_ADVICE}"
            )
    return data
