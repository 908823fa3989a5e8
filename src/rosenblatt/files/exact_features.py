"""The features of training, unscaled: one matrix, beside the text of its longest numbers."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.features.block import TAGS, Entries
from rosenblatt.features.cells import Column, Role
from rosenblatt.files.dates import parse_days, settle_order, without_markers
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import Batch, TableBatch
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import as_doubles
from rosenblatt.files.roles import guess_role, table_roles
from rosenblatt.language import later, say
from rosenblatt.phrases import shown

_LONG_NUMBERS = pl.Schema({"row": pl.Int64, "column": pl.Int64, "text": pl.String})
_TELLS_ROWS_APART = later("differs in every row, so by itself it tells all the rows apart.")
_NOTES = {
    "text": later("is free text, and was read as the count of each word and pair of words."),
    "date": later("holds dates, which were read as days since 1970."),
    "identifier": later(
        "only names the rows, and was left out. --numeric or --categorical keeps it."
    ),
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
    """Numbers as they are, dates as days, categories one-hot, and free text as n-gram counts."""
    # A spreadsheet's empty column holds nothing, rather than a missing value in each row.
    filled = [cells for cells in frame if cells.null_count() < len(cells)]
    roles = _roles(filled, layout, forced)
    entries, terms = _counted(frame, roles, rows, layout)
    names: list[str] = []
    notes: list[str] = []
    numbers: dict[int, pl.Series] = {}
    place_of = np.zeros(sum(map(len, terms.values())), int)  # Columns keep the file's order.
    for position, cells in enumerate(filled, 1):
        name, role = cells.name if layout.header else f"x{position}", roles[cells.name]
        is_distinct = role == "category" and cells.n_unique() == len(cells) > 4
        if note := _TELLS_ROWS_APART if is_distinct else _NOTES.get(role):
            notes.append(
                say(
                    "{file}, column {name} {note}",
                    file=rows.file,
                    name=shown(cells.name),
                    note=say(note),
                )
            )
        if role in ("number", "date"):
            refuse_missing(cells, rows, "value")
            numbers[len(names)] = _as_days(cells, rows, day_first) if role == "date" else cells
            names.append(name)
        for term, column in sorted(terms[cells.name]):
            place_of[column] = len(names)
            names.append(f"{name}: {term}" if role == "text" else f"{name}={term or '(empty)'}")

    # One long column costs far fewer calls than many short ones.
    typed = pl.concat([pl.Series(dtype=pl.String), *numbers.values()], rechunk=True)
    values, columns = as_doubles(typed).to_numpy(), np.array(list(numbers), int)
    slots, at = np.divmod(long := _long_ones(typed, values), len(rows))
    long_numbers = pl.DataFrame(
        [at, columns[slots], typed.gather(long)], _LONG_NUMBERS, orient="col"
    )
    if len(ratios := long_numbers.filter(pl.col("text").str.contains("/", literal=True))):
        row, _, text = ratios.row(0)
        notes.append(
            say(
                "{place}: {text}, and any like it, was read as a fraction.",
                place=rows.place(row),
                text=shown(text),
            )
        )
    shape = len(rows), len(names)
    at, places = np.arange(len(rows)).repeat(np.diff(entries.indptr)), place_of[entries.ids]
    if "text" in roles.values() or shape[0] * (shape[1] - len(filled)) > limits.MAX_EXACT_CELLS:
        at = np.append(np.tile(np.arange(len(rows)), len(columns)), at)
        places = np.append(columns.repeat(len(rows)), places)
        X = _sparse(at, places, np.append(values, entries.values), shape)
    else:
        X = np.zeros(shape)
        X[:, columns] = values.reshape(len(columns), len(rows)).T
        X[at, places] = 1
    return ExactFeatures(X, names, _within_limit(long_numbers.sort("row"), rows), notes)


def _roles(columns: list[pl.Series], layout: Layout, forced: Mapping[str, Role]) -> dict[str, Role]:
    """Those that training would give, but a lone column of names isn't hashed, which may merge."""
    numeric = set(layout.numeric)
    parsed = [as_doubles(c).alias(c.name) if c.name in numeric else c for c in columns]
    is_lone = len(parsed) == 1 and parsed[0].name not in {*numeric, *forced}
    if is_lone and guess_role(parsed[0], is_first=True) == "identifier":
        return {parsed[0].name: "category"}
    return table_roles(pl.DataFrame(parsed), forced)


def _counted(
    frame: pl.DataFrame, roles: Mapping[str, Role], rows: Batch, layout: Layout
) -> tuple[Entries, dict[str, list[tuple[str, int]]]]:
    """The categories and n-grams, and for each of the file's columns their names and numbers."""
    columns = [Column(name, role) for name, role in roles.items() if role in ("category", "text")]
    terms: dict[str, list[tuple[str, int]]] = defaultdict(list)
    if not columns:
        return Entries.none(len(rows)), terms
    # These load Numba, which a table of numbers does without.
    from rosenblatt.features.encoder import Encoder
    from rosenblatt.features.ngrams import DEFAULT_NGRAMS, spell_ngrams
    from rosenblatt.features.statistics import Statistics
    from rosenblatt.features.vocabulary import Vocabulary
    from rosenblatt.files.plain_cells import cells_of

    encoder = Encoder(columns, libsvm=False, ngrams=DEFAULT_NGRAMS, missing=layout.missing)
    cells = cells_of(TableBatch(**vars(rows), frame=frame), encoder)
    block = encoder.encode(cells, learn=True)._replace(tags=np.zeros(len(rows), TAGS))
    if encoder.is_full:
        raise InputError(
            f"{rows.file} has {len(encoder.categories):,} categories or more, the limit."
        )
    (statistics := Statistics(0, share=0)).add(block)
    vocabulary = Vocabulary.fit(encoder, statistics, sys.maxsize, scaled=False)
    spelt: dict[int, tuple[str, str]] = dict(enumerate(encoder.categories, encoder.text_end))
    for at, (name, texts) in enumerate(zip(encoder.texts, cells.texts, strict=True)):
        bits = encoder.text_bits
        found = spell_ngrams(texts, encoder.ngrams, bits, at << bits, vocabulary.ids)
        spelt |= {id_: (name, ngram) for id_, ngram in found.items()}
    for column, id_ in enumerate(vocabulary.ids.tolist()):
        terms[spelt[id_][0]].append((spelt[id_][1], column))
    return vocabulary.transform(block).entries, terms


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
