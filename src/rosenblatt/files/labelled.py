"""A whole labelled file in the user's own units, for tracing and proving."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.exact_features import libsvm_matrix, refuse_missing, table_matrix
from rosenblatt.files.label_tally import LabelTally
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import Batch, DataBatch
from rosenblatt.files.reading.layout import LabelKeys, label_keys
from rosenblatt.files.reading.numbers import blanked
from rosenblatt.files.reading.source import Source, open_data
from rosenblatt.files.roles import forced_roles
from rosenblatt.labels.written import classes_among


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
    label: LabelKeys = None,
    columns: ColumnChoices | None = None,
    *,
    watch: Callable[[Source, Iterator[DataBatch]], Iterator[DataBatch]] = lambda _, rows: rows,
) -> LabelledData:
    """Read all of a file or folder. No number or label may be missing.

    The batches pass through `watch`, which can refuse a file before all of it is in memory.
    """
    labels = label_keys(label)
    columns = columns or ColumnChoices()
    with open_data(
        path,
        options,
        labels[:1],
        as_text=[*labels[1:], *columns.categorical, *columns.text],
        as_number=columns.numeric,
        ignore=columns.ignore,
        as_typed=True,
    ) as source:
        batches: list[Any] = source.scan(lambda rows: list(watch(source, rows)))
    lines = np.concatenate([batch.lines for batch in batches])
    rows = Batch(file=source.name, lines=lines, unit=batches[0].unit)
    if len(source.paths) > 1:  # The parts of one table, whose rows are counted straight through.
        rows = Batch(file=source.name, lines=np.arange(len(lines)) + 1, unit="row")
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
        forced = forced_roles(source, columns)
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
    """The classes are those that training would find."""
    columns = []
    for target in targets:
        tally = LabelTally(missing)
        codes = tally.add(replace(rows, labels=target))
        classes = classes_among(tally.by_spelling(), exact=exact)
        found = classes.targets(tally.codes)[codes]
        refuse_missing(blanked(target, pl.Series(found < 0)), rows, "label")
        is_short = classes.labels.dtype == object and max(map(len, classes.names)) <= 100
        columns.append((classes.labels.astype(str) if is_short else classes.labels)[found])
    if len({column.dtype.kind in "if" for column in columns}) > 1:
        columns = [column.astype(str) for column in columns]
    return np.column_stack(columns) if len(columns) > 1 else columns[0]
