"""What `trace` and `check` share: reading a whole file, and making sure that it has classes."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.label_check import check_looks_like_classes, spelling_counts
from rosenblatt.files.labelled import LabelledData, read_labelled
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.files.reading import DataBatch, Layout, Source, SparseBatch
from rosenblatt.files.roles import guess_role
from rosenblatt.language import later, say
from rosenblatt.phrases import printable

MAX_CLASSES = 1000
_FAR, _FIRST_ROWS = 3, 1000
_ADVICE = later("If the labels are in another column, name it with --label.")


def read_whole_file(
    file: str,
    labels: Sequence[str],
    reading: ReadOptions,
    columns: ColumnChoices,
    most_values: float = math.inf,
) -> LabelledData:
    """`most_values` is the caller's limit on rows times features, which it must still check."""
    watch = partial(_within_limits, most_values, columns.exact_labels)
    data = read_labelled(file, reading, labels, columns, watch=watch)
    notes = list(data.notes)
    if not labels and data.label_name not in ("y", "label"):
        notes.append(
            say(
                "The label is the last column, {name}; --label names another.",
                name=repr(data.label_name),
            )
        )
    for note in notes:
        print(printable(note), file=sys.stderr)
    for name, y in zip(data.label_names, data.y.reshape(len(data), -1).T, strict=True):
        counts = Counter(map(str, y.tolist()))
        _check_classes(counts, data.file, name, columns.exact_labels)
        if len(counts) == 1 and data.y.ndim == 1:  # In a layer, one unit may be constant.
            raise InputError(
                say(
                    "{file}: the label column, {name}, has only one class, {label}. {advice}",
                    file=data.file,
                    name=name,
                    label=repr(y.tolist()[0]),
                    advice=say(_ADVICE),
                )
            )
    return data


def _check_classes(counts: Mapping[str, int], file: str, name: str, exact_labels: bool) -> None:
    if not exact_labels:
        check_looks_like_classes(counts, name)
    if len(counts) > MAX_CLASSES:
        raise InputError(
            say(
                "{file}: the label column, {name}, has {n:,} different values or more, and "
                "the limit for an exact answer is {most:,}. {advice}",
                file=file,
                name=name,
                n=len(counts),
                most=MAX_CLASSES,
                advice=say(_ADVICE),
            )
        )


def _within_limits(
    most_values: float, exact_labels: bool, source: Source, batches: Iterator[DataBatch]
) -> Iterator[DataBatch]:
    """Stop at once on a file that is far past a limit. One near it is judged when it is whole."""
    rows = width = 0
    counts = Counter[str]()
    for batch in batches:
        assert batch.labels is not None
        counts.update(spelling_counts(batch.labels))
        if len(counts) > _FAR * MAX_CLASSES:
            _check_classes(counts, source.name, source.layout.label, exact_labels)
        rows += len(batch)
        if isinstance(batch, SparseBatch):
            width = max(width, batch.width)
        elif not width and rows * batch.frame.width * _FIRST_ROWS > most_values:
            width = _least_width(batch.frame.head(_FIRST_ROWS), source.layout)
        if rows * width > _FAR * most_values:
            raise InputError(
                say(
                    "{file} has more than {most:,} values, the most that an exact trace takes. "
                    "Take fewer rows, or train a model instead.",
                    file=source.name,
                    most=most_values,
                )
            )
        yield batch


def _least_width(frame: pl.DataFrame, layout: Layout) -> int:
    """Each different category or text needs a feature, at least."""
    numeric = set(layout.numeric)
    words = [cells for cells in frame if cells.name not in numeric]
    counted = [c for c in words if guess_role(c, is_first=False) in ("category", "text")]
    return max(len(numeric) + sum(cells.n_unique() for cells in counted), 1)
