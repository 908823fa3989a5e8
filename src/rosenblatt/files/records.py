"""Reading one record, as the readers of tables read a row, but without Polars."""

import math
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from numbers import Real
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.features.block import Entries
from rosenblatt.features.cells import Column, Record
from rosenblatt.features.encoder import MAX_FEATURE_INDEX, Encoder, sparse_entries
from rosenblatt.files.date_spelling import DATE_ADVICE, is_missing_date, order_among, parse_day
from rosenblatt.files.number_spelling import MISSING_WORDS, is_ambiguous, plain_number, respelt
from rosenblatt.files.reading import Layout
from rosenblatt.files.reading.frames import cell_text
from rosenblatt.files.reading.layout import column_names
from rosenblatt.files.reading.matching import by_name, by_position
from rosenblatt.phrases import listed, shown

_LISTS = list, tuple, np.ndarray


class RecordReader:
    """A record is a dictionary, a row of cells in the training file's order, or a lone text."""

    def __init__(self, layout: Layout, encoder: Encoder, missing: Sequence[str] = ()) -> None:
        self._layout, self._numbers = layout, encoder.numbers
        self._names = [column.name for column in encoder.numbers]
        self._categoricals, self._texts = encoder.categoricals, encoder.texts
        self._used, self._columns = encoder.used, layout.columns_of(encoder.used)
        self._units = dict(zip(layout.numeric, layout.units, strict=True))
        self._blanks = frozenset(("", *encoder.missing, *layout.missing, *missing))
        self._no_number = {*MISSING_WORDS, *map(str.lower, self._blanks)}
        self._codes = {plain_number(word.replace(",", ".")) for word in self._blanks} - {None}
        self._vectors = layout.vector_features().items()
        self.is_lone_text = len(self._used) == len(self._texts) == 1

    def read(self, row: Any) -> Record:
        if isinstance(row, str) and self.is_lone_text:
            return Record([], [], [self.text(row)])
        try:
            if type(row) is dict and not self._vectors:
                return self._read_named(row)
        except KeyError:
            pass
        return self._read_named(self._named(row))

    def _read_named(self, row: Mapping[str, Any]) -> Record:
        numbers = [row[name] for name in self._names]
        for at, column in enumerate(self._numbers):
            cell = numbers[at]
            is_plain = type(cell) in (float, int) and -1e300 < cell < 1e300 and not self._codes
            if column.role == "date":
                numbers[at] = self._day(cell, column)
            elif not is_plain:
                numbers[at] = self._number(cell, column.name)
        categories = [self._words(row[name]) for name in self._categoricals]
        return Record(numbers, categories, [self.text(row[name]) for name in self._texts])

    def _named(self, row: Any) -> dict[str, Any]:
        """The cells under the training data's names, with one for each place in a vector."""
        layout, found = self._layout, {}
        if hasattr(row, "keys"):
            keys = list(row.keys())
            cells, names = [row[key] for key in keys], column_names([*map(str, keys)], len(keys))
            found = by_name(layout, names)
            absent = [name for name in self._columns if name not in found]
            if absent and layout.header and keys != list(range(len(keys))):
                raise InputError(
                    f"The row lacks the column{'s' * (len(absent) > 1)} {listed(absent)}. It has: "
                    f"{listed(names)}. None stands for a missing value."
                )
        elif isinstance(row, _LISTS) and getattr(row, "ndim", 1) == 1:
            cells = list(row)
        else:
            raise InputError(
                f"A row is a dictionary with the keys {listed(self._columns)}"
                f"{', or a string' * self.is_lone_text}, not {type(row).__name__}."
            )
        if not found.keys() >= {*self._columns}:
            places = range(len(cells))
            found = by_position(layout, self._columns, places) or (
                by_position(layout.flattened(), self._used, places)
            )
        if not found:
            raise InputError(
                f"The row has {len(cells)} cells, but the training data has {len(layout.names)} "
                "columns, counting the label. Without names in both, they are matched by position."
            )
        named = {name: cells[at] for name, at in found.items()}
        for name, features in self._vectors:
            if name in named:
                cell = [None] * len(features) if named[name] is None else named[name]
                if not isinstance(cell, _LISTS) or len(cell) != len(features):
                    raise _fault(name, cell, f"isn't a list of {len(features):,} numbers.")
                named.update(zip(features, cell, strict=True))
        return named

    def _words(self, cell: Any) -> str:
        """The cell as trimmed text, which is empty if it is missing."""
        if type(cell) is not str:
            cell = " ".join(map(str, cell)) if isinstance(cell, _LISTS) else _as_text(cell)
        return "" if (cell := cell.strip()) in self._blanks else cell

    def text(self, cell: Any) -> bytes:
        """As `Texts` holds it."""
        if not (words := self._words(cell)).isascii():
            words = unicodedata.normalize("NFKC", words).lower()
        try:
            return words.encode()
        except UnicodeError:
            raise InputError(
                "The row's text isn't valid Unicode: it has a lone surrogate."
            ) from None

    def _number(self, cell: Any, name: str) -> float:
        if isinstance(cell, timedelta | np.timedelta64):
            cell = np.timedelta64(cell) / np.timedelta64(1, "s")
        if isinstance(cell, Real | np.bool_) and not isinstance(cell, int):
            value: float | None = float(cell)
        elif (text := self._without_unit(cell, name)).lower() in self._no_number:
            return math.nan
        elif (value := plain_number(text)) is None:
            decimal = self._layout.decimal if is_ambiguous(respelt(text, None)) else ""
            value = plain_number(respelt(text, decimal or None))
        if value is None or math.isinf(value):
            raise _fault(name, cell, "isn't a finite number. None stands for a missing one.")
        return math.nan if value in self._codes else value

    def _without_unit(self, cell: Any, name: str) -> str:
        text, unit = self._words(int(cell) if type(cell) is bool else cell), self._units[name]
        is_key = unit.endswith((":", "="))
        return (text.removeprefix(unit) if is_key else text.removesuffix(unit)).strip()

    def _day(self, cell: Any, column: Column) -> float:
        if not (text := self._words(cell)) or is_missing_date(text):
            return math.nan
        order = order_among([text], column.name) if column.day_first is None else column.day_first
        if (day := parse_day(text, bool(order))) is not None:
            return day
        if any(map(str.isdecimal, text)):
            raise _fault(column.name, text, DATE_ADVICE)
        warnings.warn(f"Column {column.name!r}: {shown(text)} is taken as missing.", stacklevel=1)
        return math.nan

    def read_indexed(self, row: Any) -> Entries:
        """For a LIBSVM model: values by their indices in the file, or a list of all the values."""
        try:
            first = self._layout.first_index
            pairs = sorted(
                row.items() if hasattr(row, "keys") else enumerate(row, first), key=_index
            )
            ids, values = np.array([*map(_index, pairs)]), np.array([float(v) for _, v in pairs])
            is_valid = np.isfinite(values).all() and (ids >= 0).all() and (np.diff(ids) > 0).all()
        except (TypeError, ValueError, OverflowError):
            is_valid = False
        if not is_valid or isinstance(row, str):
            raise InputError("A LIBSVM model's row is a dictionary from indices to finite numbers.")
        kept = (values != 0) & (ids <= MAX_FEATURE_INDEX)
        return sparse_entries(np.array([0, kept.sum()]), ids[kept], values[kept])


def records_in(data: Any) -> Iterator[Any] | None:
    """The rows of an array, a pandas frame, a dictionary of columns or a list. Else None."""
    if hasattr(data, "iloc"):
        data = dict((data.to_frame() if data.ndim == 1 else data).items())
    if isinstance(data, Mapping):
        sizes = {
            len(c) if hasattr(c, "__len__") and type(c) is not str else -1 for c in data.values()
        }
        if len(sizes) != 1 or min(sizes) < 1:
            raise InputError("Each column must be a list of values, and all of one length.")
        return (dict(zip(data, cells, strict=True)) for cells in zip(*data.values(), strict=True))
    if isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        blank = dict.fromkeys(key for row in data for key in row)
        return (blank | dict(row) for row in data)
    is_table = isinstance(data, _LISTS) and len(data) and isinstance(data[0], _LISTS)
    return iter(data) if is_table else None


def _as_text(cell: Any) -> str:
    if isinstance(cell, datetime) and cell.tzinfo:
        cell = cell.astimezone(UTC).replace(tzinfo=None)
    text = cell_text(cell.item() if isinstance(cell, np.bool_) else cell) or ""
    return "" if text in ("<NA>", "NaT", "nan") else text


def _index(pair: tuple[Any, Any]) -> int:
    return int(str(pair[0]))


def _fault(column: str, cell: Any, reason: str) -> InputError:
    return InputError(f"Column {shown(column)}: {shown(str(cell))} {reason}")
