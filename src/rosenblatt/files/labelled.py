"""A whole labelled file in the user's own units, for tracing and proving."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.exact_features import libsvm_matrix, refuse_missing, table_matrix
from rosenblatt.files.features.labels import MAX_CLASSES, Classes, LabelTally
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import Batch
from rosenblatt.files.reading.numbers import Spelling, blanked
from rosenblatt.files.reading.source import ColumnKey, open_data
from rosenblatt.files.roles import Role


@dataclass(kw_only=True)
class LabelledData(Batch):
    """Features and labels. X holds the nearest doubles, and `exact` the numbers as typed."""

    X: Any
    y: np.ndarray
    feature_names: Sequence[str]
    label_names: list[str]
    notes: list[str]
    long_numbers: pl.DataFrame = field(repr=False)
    rounded: bool

    @property
    def label_name(self) -> str:
        return ", ".join(self.label_names)

    def exact_rows(self, rows: Any, columns: Any = None) -> np.ndarray:
        """The numbers as typed, in an object array: Fractions, and the integer 0.

        `columns`, in increasing order, picks some of the columns.
        """
        rows = np.asarray(rows, np.int64)
        columns = np.arange(self.X.shape[1]) if columns is None else np.asarray(columns, np.int64)
        if len(rows) * len(columns) > limits.MAX_EXACT_CELLS:
            raise InputError(
                f"{self.file} has numbers with more digits than a double holds, and keeping them "
                f"all takes more than the limit of {limits.MAX_EXACT_CELLS:,} cells."
            )
        floats = self.X[rows][:, columns]
        floats = floats if isinstance(floats, np.ndarray) else floats.toarray()
        exact = np.zeros(floats.shape, object)
        filled = np.nonzero(floats)
        exact[filled] = [Fraction(repr(value)) for value in floats[filled].tolist()]
        places = dict(zip(columns.tolist(), range(len(columns)), strict=True))
        spans = np.searchsorted(self.long_numbers["row"].to_numpy(), [rows, rows + 1]).T
        for row, (start, end) in zip(exact, spans.tolist(), strict=True):
            for _, column, text in self.long_numbers[start:end].rows():
                if column in places:
                    row[places[column]] = Fraction(text)
        return exact

    def exact(self) -> Any:
        """X if each double, printed, is the number typed, and otherwise all of `exact_rows`."""
        return self.exact_rows(range(len(self))) if self.rounded else self.X


def read_labelled(
    path: Any,
    options: ReadOptions | None = None,
    label: ColumnKey | Sequence[ColumnKey] | None = None,
    columns: ColumnChoices | None = None,
) -> LabelledData:
    """Read all of one file. No number, category or label may be missing."""
    labels: list[Any] = [label] if label is None or isinstance(label, str | int) else [*label]
    labels = labels or [None]
    columns = columns or ColumnChoices()
    with open_data(
        path,
        options,
        labels[0],
        as_text=[*labels[1:], *columns.categorical, *columns.text],
        as_number=columns.numeric,
        ignore=columns.ignore,
        as_typed=True,
    ) as source:
        if len(source.paths) > 1:
            raise InputError(f"Expected one file, but got {source.name}.")
        batches: list[Any] = source.scan(list)
    lines = np.concatenate([batch.lines for batch in batches])
    rows = Batch(file=source.name, lines=lines, unit=batches[0].unit)
    targets = [pl.concat([batch.labels for batch in batches])]
    if source.layout.sparse:
        matrix = libsvm_matrix(batches, source.layout, rows)
    else:
        frame = pl.concat([batch.frame for batch in batches])
        others = [source.column(column) for column in labels[1:]]
        if len({source.layout.label, *others}) < len(labels):
            raise InputError("The same column is named as a label twice.")
        if not set(others) <= set(frame.columns):
            raise InputError("The same column is named in --label and in --ignore.")
        targets += [frame.drop_in_place(name) for name in others]
        named: dict[Role, Sequence[str]] = {
            "number": columns.numeric,
            "category": columns.categorical,
            "text": columns.text,
        }
        forced = {source.column(column): role for role in named for column in named[role]}
        matrix = table_matrix(frame, source.layout, rows, forced, columns.day_first)
    if not matrix.names:
        raise InputError(f"{source.name} has labels, but no features.")
    label_names = [target.name for target in targets]
    if not source.layout.header:
        label_names = [f"y{at + 1}" for at in range(len(targets))] if labels[1:] else ["y"]
    return LabelledData(
        **vars(rows),
        X=matrix.X,
        y=_labels(targets, rows, source.layout.missing, columns.exact_labels),
        feature_names=matrix.names,
        label_names=label_names,
        notes=source.notes + matrix.notes,
        long_numbers=matrix.long_numbers,
        rounded=matrix.is_rounded(),
    )


def _labels(
    targets: list[pl.Series], rows: Batch, missing: Sequence[str], exact: bool
) -> np.ndarray:
    columns = []
    targets = [blanked(target, target.is_in(list(missing))) for target in targets]
    for at, target in enumerate(targets):
        refuse_missing(target, rows, "label")
        plain, values = Spelling(".").read(target)
        words = values.null_count() > plain.null_count() or values.null_count() == len(values)
        if words or target.str.contains(",", literal=True).any():
            targets[at] = _one_spelling_a_class(target, rows, exact)
            columns.append(targets[at])
        else:
            refuse_missing(blanked(values, values.is_infinite()), rows, "label")
            whole = plain.str.replace(r"\.0*$", "").cast(pl.Int64, strict=False)
            if whole.has_nulls() and ((values == values.round()) & (values.abs() < 2**53)).all():
                whole = values.cast(pl.Int64)
            columns.append(values if whole.has_nulls() else whole)
    if any(column.dtype == pl.String for column in columns):
        arrays = [np.array(target.to_list(), dtype=object) for target in targets]
        if all(target.str.len_chars().le(100).all() for target in targets):
            arrays = [array.astype(str) for array in arrays]
    else:
        arrays = [column.to_numpy(writable=True) for column in columns]
    return np.column_stack(arrays) if len(arrays) > 1 else arrays[0]


def _one_spelling_a_class(labels: pl.Series, rows: Batch, exact: bool) -> pl.Series:
    """Join "Yes" and "yes", as training does."""
    if labels.n_unique() > MAX_CLASSES:
        return labels
    (tally := LabelTally()).add(replace(rows, labels=labels))
    classes, first = Classes.found_in(tally, libsvm=False, exact=exact), dict[int, str]()
    found = {spelling: classes.find(spelling) for spelling in tally.codes}
    same = {text: first.setdefault(code, text) for text, code in found.items() if code >= 0}
    labels = labels.replace_strict(same, default=None, return_dtype=pl.String)
    refuse_missing(labels, rows, "label")
    return labels
