"""A whole labelled file in the user's own units, for tracing and proving."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import Batch, shown
from rosenblatt.files.reading.numbers import Spelling, blanked
from rosenblatt.files.reading.source import Column, Source, open_data

_MAX_DIGITS = 1000


@dataclass(kw_only=True)
class LabelledData(Batch):
    """Features and labels. X holds the nearest doubles, and `exact` the numbers as typed."""

    X: Any
    y: np.ndarray
    feature_names: Sequence[str]
    label_names: list[str]
    notes: list[str]
    # The row, column and text of each number that may have more digits than its double shows.
    long_numbers: pl.DataFrame = field(repr=False)
    rounded: bool

    @property
    def label_name(self) -> str:
        return ", ".join(self.label_names)

    def exact_row(self, row: int) -> list[Fraction]:
        floats = self.X[row] if isinstance(self.X, np.ndarray) else self.X[[row]].toarray()[0]
        values = [Fraction(repr(value)) for value in floats.tolist()]
        start, end = np.searchsorted(self.long_numbers["row"].to_numpy(), [row, row + 1])
        typed = self.long_numbers[int(start) : int(end)].rows()
        for _, column, _ in typed:
            values[column] = Fraction(0)
        for _, column, text in typed:
            values[column] += Fraction(Decimal(text))
        return values

    def exact(self) -> Any:
        """X if each double, printed, is the number typed, and otherwise an array of Fractions."""
        if not self.rounded:
            return self.X
        _check_cells(len(self), self.X.shape[1], f"{self.file} has numbers too long for doubles")
        return np.array([self.exact_row(row) for row in range(len(self))], dtype=object)


def read_labelled(
    path: Any,
    options: ReadOptions | None = None,
    label: Column | Sequence[Column] | None = None,
) -> LabelledData:
    """Read all of one file. Categories become one-hot columns, and nothing may be missing."""
    labels: list[Any] = [label] if isinstance(label, str | int) else list(label or [None])
    with open_data(path, options, labels[0], as_text=labels[1:], as_typed=True) as source:
        if len(source.paths) > 1:
            raise InputError(f"Expected one file, but got {source.name}.")
        batches = source.scan(list)
    lines = np.concatenate([batch.lines for batch in batches])
    rows = Batch(file=source.name, lines=lines, unit=batches[0].unit)
    targets = [pl.concat([batch.labels for batch in batches])]
    if source.layout.sparse:
        X, names, long_numbers, values = _sparse_features(batches, source.layout.first_index)
    else:
        frame = pl.concat([batch.frame for batch in batches])
        others = [source.column(column) for column in labels[1:]]
        if len({source.layout.label, *others}) < len(labels):
            raise InputError("The same column is named as a label twice.")
        targets += [frame.drop_in_place(name) for name in others]
        X, names, long_numbers, values = _dense_features(frame, source, rows)
    if not X.shape[1]:
        raise InputError(f"{source.name} has labels, but no features.")
    label_names = [target.name for target in targets]
    if not source.layout.header:
        label_names = [f"y{at + 1}" for at in range(len(targets))] if labels[1:] else ["y"]
    return LabelledData(
        **vars(rows),
        X=X,
        y=_labels(targets, rows),
        feature_names=names,
        label_names=label_names,
        notes=source.notes,
        long_numbers=long_numbers,
        rounded=_any_rounded(long_numbers, values, rows),
    )


def _is_long(typed: pl.Series, values: np.ndarray) -> np.ndarray:
    """Up to 15 digits survive in a double, unless the number is too small for one."""
    long = typed.str.len_bytes().to_numpy() > 15
    tiny = np.flatnonzero(np.abs(values) < 1e-300)
    long[tiny] |= typed.gather(tiny).str.contains("[1-9]").to_numpy()
    return long


def _dense_features(frame: pl.DataFrame, source: Source, rows: Batch) -> tuple[Any, ...]:
    numeric = set(source.layout.numeric)
    names: list[str] = []
    columns: list[np.ndarray] = []
    long = [pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "text": pl.String})]
    # A spreadsheet's empty column holds nothing, rather than a missing value in each row.
    filled = [cells for cells in frame if cells.null_count() < len(cells)]
    for position, cells in enumerate(filled, 1):
        _refuse_missing(cells, rows, "value")
        name = cells.name if source.layout.header else f"x{position}"
        if cells.name in numeric:
            values = cells.cast(pl.Float64).to_numpy()
            if len(at := np.flatnonzero(_is_long(cells, values))):
                column = np.full(len(at), len(names))
                long.append(pl.DataFrame({"row": at, "column": column, "text": cells.gather(at)}))
            names.append(name)
            columns.append(values)
            continue
        categories = cells.unique().sort()
        cause = f"{rows.file}, column {shown(cells.name)} has {len(categories):,} categories"
        _check_cells(len(rows), len(categories) + len(names) - position, cause)
        codes = cells.rank("dense").to_numpy() - 1
        names += [f"{name}={category}" for category in categories]
        columns += [codes == code for code in range(len(categories))]
    X = np.array(columns, dtype=float).reshape(-1, len(rows)).T.copy()
    typed = pl.concat(long).sort("row")
    return X, names, typed, X[typed["row"].to_numpy(), typed["column"].to_numpy()]


class _NumberedNames(Sequence[str]):
    """x1, x2, ... without storing millions of them."""

    def __init__(self, numbers: range):
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        chosen = self.numbers[at]
        return [f"x{number}" for number in chosen] if isinstance(at, slice) else f"x{chosen}"


def _sparse_features(batches: list[Any], first_index: int) -> tuple[Any, ...]:
    from scipy.sparse import csr_array

    counts = np.concatenate([np.diff(batch.indptr) for batch in batches])
    rows = np.repeat(np.arange(len(counts)), counts)
    columns = np.concatenate([batch.indices for batch in batches]) - first_index
    values = np.concatenate([batch.data for batch in batches])
    typed = pl.concat([batch.typed for batch in batches])
    width = max(max(batch.width for batch in batches) - first_index, 0)
    X = csr_array((values, (rows.astype(np.int32), columns)), shape=(len(counts), width))
    cells = pl.DataFrame({"row": rows, "column": columns, "text": typed})
    long = _is_long(typed, values)
    if X.nnz < len(values):  # Repeats were added as doubles, which may have rounded the sum.
        repeated = cells.select("row", "column").is_duplicated().to_numpy()
        values[repeated] = X[rows[repeated], columns[repeated]]
        long |= repeated
        if not np.isfinite(X.data).all():
            raise InputError(f"{batches[0].file}: a repeated index adds up to infinity.")
    names = _NumberedNames(range(first_index, first_index + width))
    return (
        X,
        list(names) if width <= limits.MAX_COLUMNS else names,
        cells.filter(long),
        values[long],
    )


def _any_rounded(long_numbers: pl.DataFrame, values: np.ndarray, rows: Batch) -> bool:
    typed = long_numbers["text"]
    huge = typed.str.contains("[eE][+-]?0*[1-9][0-9]{3}") | (typed.str.len_bytes() > _MAX_DIGITS)
    if huge.any():
        row, _, text = long_numbers.filter(huge).row(0)
        raise InputError(
            f"{rows.place(row)}: {shown(text)} needs more than {_MAX_DIGITS:,} digits, the limit."
        )
    shortest = pl.Series(values).cast(pl.String)
    differ = typed != shortest
    pairs = zip(typed.filter(differ), shortest.filter(differ), strict=True)
    return any(Decimal(text) != Decimal(short) for text, short in pairs)


def _labels(targets: list[pl.Series], rows: Batch) -> np.ndarray:
    columns = []
    for target in targets:
        _refuse_missing(target, rows, "label")
        plain, values = Spelling(".").read(target)
        words = values.null_count() > plain.null_count() or values.null_count() == len(values)
        if words or target.str.contains(",", literal=True).any():
            columns.append(target)
        else:
            _refuse_missing(blanked(values, values.is_infinite()), rows, "label")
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


def _refuse_missing(cells: pl.Series, rows: Batch, what: str) -> None:
    if missing := cells.null_count():
        more = f", like {missing - 1:,} more in the column" if missing > 1 else ""
        raise InputError(
            f"{rows.place(cells.is_null().arg_true()[0])}, column {shown(cells.name)}: the {what} "
            f"is missing{more}. An exact answer needs every {what}: fill it in or remove the row."
        )


def _check_cells(rows: int, columns: int, cause: str) -> None:
    if rows * columns > limits.MAX_ONE_HOT_CELLS:
        raise InputError(
            f"{cause}, which takes a table of more than {limits.MAX_ONE_HOT_CELLS:,} cells, "
            "the limit for an exact answer."
        )
