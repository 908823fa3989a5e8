"""Batches as one matrix in the user's own units, beside the text of its longest numbers."""

from collections.abc import Sequence
from decimal import Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import Batch, shown
from rosenblatt.files.reading.layout import Layout

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[\w--{_UNSPACED}]+"
_LONG_NUMBERS = pl.Schema({"row": pl.Int64, "column": pl.Int64, "text": pl.String})


class Matrix(NamedTuple):
    X: Any
    names: Sequence[str]
    # Each number that may have more digits than its double shows, in the order of the rows.
    long_numbers: pl.DataFrame
    notes: list[str]

    def is_rounded(self) -> bool:
        typed = self.long_numbers["text"]
        shortest = typed.cast(pl.Float64).cast(pl.String)
        differ = typed != shortest
        pairs = zip(typed.filter(differ), shortest.filter(differ), strict=True)
        return any(Decimal(text) != Decimal(short) for text, short in pairs)


def table_matrix(frame: pl.DataFrame, layout: Layout, rows: Batch) -> Matrix:
    """Numbers as they are, categories one-hot, and free text as counts of its words."""
    numeric, every_row = set(layout.numeric), np.arange(len(rows))
    names: list[str] = []
    notes: list[str] = []
    parts: list[tuple[Any, Any, Any]] = []  # Rows, columns and values.
    long = [pl.DataFrame(schema=_LONG_NUMBERS)]
    has_text = False
    # A spreadsheet's empty column holds nothing, rather than a missing value in each row.
    filled = [cells for cells in frame if cells.null_count() < len(cells)]
    for position, cells in enumerate(filled, 1):
        name = cells.name if layout.header else f"x{position}"
        place = f"{rows.file}, column {shown(cells.name)}"
        if cells.name not in numeric and _is_free_text(cells):
            words = cells.str.to_lowercase().str.extract_all(_WORD).alias("word").to_frame()
            words = words.with_row_index("row").explode("word").drop_nulls()
            parts.append((words["row"].to_numpy(), _codes(words["word"]) + len(names), 1.0))
            names += [f"{name}: {word}" for word in words["word"].unique().sort()]
            notes.append(f"{place} is free text, and was read as the count of each word.")
            has_text = True
            continue
        refuse_missing(cells, rows, "value")
        if cells.name in numeric:
            values = cells.cast(pl.Float64).to_numpy()
            if len(at := _long_ones(cells, values)):
                column = np.full(len(at), len(names))
                long.append(
                    pl.DataFrame([at, column, cells.gather(at)], _LONG_NUMBERS, orient="col")
                )
            parts.append((every_row, len(names), values))
            names.append(name)
            continue
        parts.append((every_row, _codes(cells) + len(names), 1.0))
        names += [f"{name}={category}" for category in cells.unique().sort()]
        if cells.n_unique() == len(cells) > 4:
            notes.append(f"{place} differs in every row, so by itself it tells all the rows apart.")
    shape = len(rows), len(names)
    if has_text or shape[0] * (shape[1] - len(filled)) > limits.MAX_EXACT_CELLS:
        entries = zip(*(np.broadcast_arrays(*part) for part in parts), strict=True)
        at, columns, values = map(np.concatenate, entries)
        X = _sparse(at, columns, values, shape)
    else:
        X = np.zeros(shape, order="F")
        for at, columns, values in parts:
            X[slice(None) if isinstance(columns, int) else at, columns] = values
        X = np.ascontiguousarray(X)
    return Matrix(X, names, _within_limit(pl.concat(long).sort("row"), rows), notes)


def libsvm_matrix(batches: list[Any], layout: Layout, rows: Batch) -> Matrix:
    counts = np.concatenate([np.diff(batch.indptr) for batch in batches])
    at = np.repeat(np.arange(len(rows)), counts)
    columns = np.concatenate([batch.indices for batch in batches]) - layout.first_index
    values = np.concatenate([batch.data for batch in batches])
    typed = pl.concat([batch.typed for batch in batches])
    numbers = range(layout.first_index, max(batch.width for batch in batches))
    X = _sparse(at, columns, values, (len(rows), len(numbers)))
    cells = pl.DataFrame([at, columns, typed], _LONG_NUMBERS, orient="col")
    long = _within_limit(cells[_long_ones(typed, values)], rows)
    if X.nnz < len(values):  # An index was repeated, and adding its doubles may have rounded.
        sums = _exact_sums(cells.filter(cells.select("row", "column").is_duplicated()), rows)
        X[sums["row"].to_numpy(), sums["column"].to_numpy()] = sums["text"].cast(pl.Float64)
        long = pl.concat([long.join(sums, on=["row", "column"], how="anti"), sums]).sort("row")
    names = _NumberedNames(numbers)
    return Matrix(X, names if len(names) > limits.MAX_COLUMNS else list(names), long, [])


def refuse_missing(cells: pl.Series, rows: Batch, what: str) -> None:
    if missing := cells.null_count():
        more = f", like {missing - 1:,} more in the column" if missing > 1 else ""
        raise InputError(
            f"{rows.place(cells.is_null().arg_true()[0])}, column {shown(cells.name)}: the {what} "
            f"is missing{more}. An exact answer needs every {what}: fill it in or remove the row."
        )


def _sparse(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def _codes(cells: pl.Series) -> np.ndarray:
    return cells.rank("dense").to_numpy().astype(np.int64) - 1


def _is_free_text(cells: pl.Series) -> bool:
    """Whether the cells are phrases that seldom repeat. Dates and codes are not."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    sample = distinct.head(500)
    spaced = sample.str.count_matches(r"\S*\pL\S*").to_numpy()
    unspaced = sample.str.count_matches(f"[{_UNSPACED}]").to_numpy() / 2
    words = np.maximum(spaced, unspaced).mean()
    return bool(words >= 5 or (words >= 2 and 2 * len(distinct) > len(cells) > 4))


def _long_ones(typed: pl.Series, values: np.ndarray) -> np.ndarray:
    """Up to 15 digits survive in a double, unless the number is too small for one."""
    long = typed.str.len_bytes().to_numpy() > 15
    tiny = np.flatnonzero(np.abs(values) < 1e-300)
    long[tiny] |= typed.gather(tiny).str.contains("[1-9]").to_numpy()
    return np.flatnonzero(long)


def _within_limit(long: pl.DataFrame, rows: Batch) -> pl.DataFrame:
    typed = long["text"]
    huge = typed.str.contains("[eE][+-]?0*[1-9][0-9]{3}") | (typed.str.len_bytes() > 1000)
    if huge.any():
        row, _, text = long.filter(huge).row(0)
        raise InputError(
            f"{rows.place(row)}: {shown(text)} needs more than 1,000 digits, the limit."
        )
    return long


def _exact_sums(cells: pl.DataFrame, rows: Batch) -> pl.DataFrame:
    sums = []
    with localcontext(prec=5000):
        for row, column, texts in cells.group_by("row", "column").agg("text").sort("row").rows():
            total = sum(map(Decimal, texts), Decimal(0))
            if np.isinf(float(total)):
                raise InputError(f"{rows.place(row)}: a repeated index adds up to infinity.")
            sums.append((row, column, str(total)))
    return pl.DataFrame(sums, _LONG_NUMBERS, orient="row")


class _NumberedNames(Sequence[str]):
    """x1, x2, ... without storing millions of them."""

    def __init__(self, numbers: range):
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, at: Any) -> Any:
        chosen = self.numbers[at]
        return [f"x{number}" for number in chosen] if isinstance(at, slice) else f"x{chosen}"
