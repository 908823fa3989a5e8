"""Batches as one matrix in the user's own units, beside the text of its longest numbers."""

from collections.abc import Mapping, Sequence
from decimal import Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.dates import parse_days, settle_order, without_markers
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import Batch
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import as_doubles
from rosenblatt.files.roles import ID_NAME, UNSPACED, Role, guess_role
from rosenblatt.labels.spelling import meaning
from rosenblatt.phrases import shown

_WORD = rf"{UNSPACED}|[\w--{UNSPACED}]+"
_LONG_NUMBERS = pl.Schema({"row": pl.Int64, "column": pl.Int64, "text": pl.String})
_TELLS_ROWS_APART = "differs in every row, so by itself it tells all the rows apart."
_NOTES = {
    "text": "is free text, and was read as the count of each word.",
    "date": "holds dates, which were read as days since 1970.",
    "identifier": "only names the rows, and was left out. --numeric or --categorical keeps it.",
}


class ExactFeatures(NamedTuple):
    X: Any
    names: Sequence[str]
    # Each number that may have more digits than its double shows, in the order of the rows.
    long_numbers: pl.DataFrame
    notes: list[str]

    def is_rounded(self) -> bool:
        typed = self.long_numbers["text"]
        if typed.str.contains("/", literal=True).any():
            return True
        shortest = typed.cast(pl.Float64).cast(pl.String)
        differ = typed != shortest
        pairs = zip(typed.filter(differ), shortest.filter(differ), strict=True)
        return any(Decimal(text) != Decimal(short) for text, short in pairs)


def table_matrix(
    frame: pl.DataFrame,
    layout: Layout,
    rows: Batch,
    forced: Mapping[str, Role],
    day_first: bool | None,
) -> ExactFeatures:
    """Numbers as they are, dates as days, categories one-hot, and free text as word counts."""
    every_row = np.arange(len(rows))
    names: list[str] = []
    notes: list[str] = []
    numbers: dict[int, pl.Series] = {}
    ones: list[tuple[np.ndarray, np.ndarray]] = []  # Rows and columns at which to add 1.
    # A spreadsheet's empty column holds nothing, rather than a missing value in each row.
    filled = [cells for cells in frame if cells.null_count() < len(cells)]
    roles = _roles(filled, layout, forced)
    for position, (cells, role) in enumerate(zip(filled, roles, strict=True), 1):
        name = cells.name if layout.header else f"x{position}"
        if note := _NOTES.get(role):
            notes.append(f"{rows.file}, column {shown(cells.name)} {note}")
        if role == "text":
            words = cells.str.to_lowercase().str.extract_all(_WORD).alias("word").to_frame()
            words = words.with_row_index("row").explode("word").drop_nulls()
            ones.append((words["row"].to_numpy(), _codes(words["word"]) + len(names)))
            names += [f"{name}: {word}" for word in words["word"].unique().sort()]
        elif role == "category":
            refuse_missing(cells, rows, "value")
            cells = _in_one_spelling(cells)
            ones.append((every_row, _codes(cells) + len(names)))
            names += [f"{name}={category}" for category in cells.unique().sort()]
            if _differs_in_every_row(cells):
                notes.append(f"{rows.file}, column {shown(cells.name)} {_TELLS_ROWS_APART}")
        elif role != "identifier":
            refuse_missing(cells, rows, "value")
            numbers[len(names)] = _as_days(cells, rows, day_first) if role == "date" else cells
            names.append(name)

    # One long column costs far fewer calls than many short ones.
    typed = pl.concat([pl.Series(dtype=pl.String), *numbers.values()], rechunk=True)
    values, columns = as_doubles(typed).to_numpy(), np.array(list(numbers), int)
    slots, at = np.divmod(long := _long_ones(typed, values), len(rows))
    long_numbers = pl.DataFrame(
        [at, columns[slots], typed.gather(long)], _LONG_NUMBERS, orient="col"
    )
    if len(ratios := long_numbers.filter(pl.col("text").str.contains("/", literal=True))):
        row, _, text = ratios.row(0)
        notes.append(f"{rows.place(row)}: {shown(text)}, and any like it, was read as a fraction.")
    shape = len(rows), len(names)
    if "text" in roles or shape[0] * (shape[1] - len(filled)) > limits.MAX_EXACT_CELLS:
        entries = (np.tile(every_row, len(columns)), columns.repeat(len(rows))), *ones
        at, columns = map(np.concatenate, zip(*entries, strict=True))
        X = _sparse(at, columns, np.append(values, np.ones(len(at) - len(values))), shape)
    else:
        X = np.zeros(shape)
        X[:, columns] = values.reshape(len(columns), len(rows)).T
        for places in ones:
            X[places] = 1
    return ExactFeatures(X, names, _within_limit(long_numbers.sort("row"), rows), notes)


def _roles(columns: list[pl.Series], layout: Layout, forced: Mapping[str, Role]) -> list[Role]:
    """The roles that training would give, but a column of 1, 2, 3 with a name is a feature."""
    numeric = set(layout.numeric)

    def guess(cells: pl.Series) -> Role:
        if cells.name not in numeric:
            role = guess_role(cells, is_first=False)
            return "identifier" if role == "category" and _differs_in_every_row(cells) else role
        if ID_NAME.search(cells.name):
            return guess_role(as_doubles(cells), is_first=False)
        if layout.header and cells.name == "column 1":  # As pandas and R write row numbers.
            counts = (as_doubles(cells).diff() == 1).all() and cells[0] in ("0", "1")
            return "identifier" if counts else "number"
        return "number"

    roles = [forced.get(cells.name) or guess(cells) for cells in columns]
    if set(roles) == {"identifier"}:  # With nothing else to go on, they are the features.
        return ["number" if cells.name in numeric else "category" for cells in columns]
    return roles


def _differs_in_every_row(cells: pl.Series) -> bool:
    return cells.n_unique() == len(cells) > 4


def _in_one_spelling(cells: pl.Series) -> pl.Series:
    distinct, first = cells.unique(maintain_order=True).to_list(), dict[str, str]()
    same = [first.setdefault(meaning(text, fold_letters=False), text) for text in distinct]
    return cells if same == distinct else cells.replace_strict(distinct, same)


def _as_days(cells: pl.Series, rows: Batch, day_first: bool | None) -> pl.Series:
    dates = without_markers(cells)
    days = parse_days(dates, bool(settle_order(dates) if day_first is None else day_first))
    if days.has_nulls():
        row = days.is_null().arg_true()[0]
        raise InputError(
            f"{rows.place(row)}, column {shown(cells.name)}: {shown(cells[row])} isn't a date, as "
            "the column's values are. Correct it, or leave the column out with --ignore."
        )
    return days.cast(pl.String)


def libsvm_matrix(batches: list[Any], layout: Layout, rows: Batch) -> ExactFeatures:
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
    return ExactFeatures(X, names if len(names) > limits.MAX_COLUMNS else list(names), long, [])


def refuse_missing(cells: pl.Series, rows: Batch, what: str) -> None:
    if missing := cells.null_count():
        more = f", like {missing - 1:,} more in the column" if missing > 1 else ""
        raise InputError(
            f"{rows.place(cells.is_null().arg_true()[0])}, column {shown(cells.name)}: the {what} "
            f"is missing{more}. An exact answer needs every {what}: fill it in or remove the row."
            + " --ignore leaves out the whole column."
            * (what == "value")
        )


def _sparse(rows: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, (rows.astype(np.int32), columns.astype(np.int32))), shape=shape)


def _codes(cells: pl.Series) -> np.ndarray:
    return cells.rank("dense").to_numpy().astype(np.int64) - 1


def _long_ones(typed: pl.Series, values: np.ndarray) -> np.ndarray:
    """A decimal of up to 15 digits survives in a double, unless it is too small for one."""
    long = typed.str.len_bytes().to_numpy() > 15
    long |= typed.str.contains("/", literal=True).to_numpy()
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
