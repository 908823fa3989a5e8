"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.number_spelling import (
    COMMA_GROUPS,
    MISSING_WORDS,
    POINT_GROUPS,
    is_ambiguous,
    respelt,
)

AMBIGUOUS = (
    "could have three decimals or a thousands separator. "
    "Name the decimal mark, with --decimal ',' or --decimal '.'."
)

_RATIO = r"^([+-]?(?:0|[1-9][0-9]{0,14}))/([1-9][0-9]{0,14})$"
_FRACTION = re.compile(
    r"[-+−($€£¥ ]*+([0-9][0-9.,' ]{0,40})?([.,])[0-9]+(?:[eE][+-]?[0-9]+)?[-)%€ ]*"
)
_WITH_UNIT = re.compile(r"[+-]?(?:[0-9]*+[.,])?[0-9]++ ?((?:[^\W\d_]|°)(?:[^\W\d_]|[/°]){0,7})")
_WITH_KEY = re.compile(r"([^\W\d]\w*+[:=]) ?[+-]?(?:[0-9]*+\.)?[0-9]++(?:[eE][+-]?[0-9]++)?")


@dataclass(frozen=True)
class Spelling:
    """How one file writes numbers. With no known `decimal`, "1,234" is not taken for one."""

    decimal: str | None = None
    missing: tuple[str, ...] = ()
    fractions: bool = False  # Whether "1/3" is a number.

    def read(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Trimmed cells as plain decimals, null if missing, and their values, null if words."""
        values = cells.cast(pl.Float64, strict=False)
        unusual = values.fill_nan(None).is_null()
        if self.decimal == ",":
            unusual |= cells.str.contains(".", literal=True)
        rows = (unusual & cells.is_not_null()).arg_true()
        if not rows.is_empty():
            cells = cells.clone().scatter(rows, self._plain(cells.gather(rows)))
            values = as_doubles(cells) if self.fractions else cells.cast(pl.Float64, strict=False)
        kept = self.without_codes(values)
        if kept.null_count() > values.null_count():
            cells = blanked(cells, kept.is_null() & values.is_not_null())
        return cells, kept

    def without_codes(self, values: pl.Series) -> pl.Series:
        """Null in place of each number, such as -999, that the user says means missing."""
        if not self.missing:
            return values
        codes = pl.Series(self.missing).str.replace(",", ".").cast(pl.Float64, strict=False)
        return blanked(values, values.is_in(codes.drop_nulls().to_list()))

    def _plain(self, cells: pl.Series) -> pl.Series:
        absent = [*MISSING_WORDS, *(word.lower() for word in self.missing)]
        cells = blanked(cells, cells.str.to_lowercase().is_in(absent))
        rows = cells.str.contains(r"^[^\pL]*\d[eE]?[^\pL]*$").arg_true()
        if rows.is_empty():
            return cells
        return cells.scatter(rows, self._respell(cells.gather(rows)))

    def _respell(self, cells: pl.Series) -> pl.Series:
        distinct = cells.unique()
        return cells.replace_strict(
            distinct, [respelt(c, self.decimal) for c in distinct.to_list()]
        )

    def sort(self, cells: Iterable[str]) -> tuple[dict[str, float], set[str]]:
        """The cells that are numbers, with their values, and those that are words."""
        distinct = list(set(cells))
        plain, values = self.read(pl.Series(distinct, dtype=pl.String))
        numbers, words = {}, set()
        for cell, text, value in zip(distinct, plain.to_list(), values.to_list(), strict=True):
            if value is not None:
                numbers[cell] = value
            elif text is not None and is_ambiguous(text):
                numbers[cell] = float(text.replace(",", "."))
            elif text is not None:
                words.add(cell)
        return numbers, words


def as_doubles(cells: pl.Series) -> pl.Series:
    """The doubles nearest to plain decimals, and to fractions such as -2/3. Else null."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    parts = cells.str.extract_groups(_RATIO).struct.unnest().cast(pl.Float64).to_numpy()
    return values.fill_null(pl.Series(parts[:, 0] / parts[:, 1], nan_to_null=True))


def blanked(cells: pl.Series, where: pl.Series) -> pl.Series:
    return cells.clone().scatter(where.arg_true(), None)


def infer_decimal(
    columns: Sequence[Sequence[str]], separator: str = "", known: str = "", name: str = ""
) -> str | None:
    """The decimal mark that the cells prove, or else the one `known`, or else the usual one."""
    cells = {cell for column in columns for cell in column}
    marks = set()
    for cell in cells:
        marks.add(mark := _mark(cell))
        if mark == ".":
            return "."
    if "," in marks and not (separator == "," and "?." in marks):
        return ","
    if known or separator != ";":
        return known or ("." if separator == "," else None)
    for column in columns if "?." in marks else ():
        doubtful = [cell for cell in column if _mark(cell) == "?."]
        if doubtful and any(cell.isdecimal() and len(cell) < 4 for cell in column):
            raise InputError(f"{name}: {doubtful[0]!r} {AMBIGUOUS}")
    return "," if "?," in marks and "?." not in marks else None


def _mark(cell: str) -> str | None:
    """The decimal mark that a cell proves, or "?" and a mark that could go either way."""
    if not (match := _FRACTION.fullmatch(cell)):
        return None
    whole, mark = match[1] or "", match[2]
    digits = cell.strip("-+−()$€£¥% ")
    if mark in whole:  # A repeated mark can only be grouping thousands.
        groups = {".": COMMA_GROUPS, ",": POINT_GROUPS}
        return next((other for other in groups if groups[other].fullmatch(digits)), None)
    return "?" + mark if is_ambiguous(digits) else mark


def common_unit(words: set[str]) -> str:
    """The unit, if the words are all measurements in one, such as "5.1 cm" or "a:2.48"."""
    matches = [_WITH_UNIT.fullmatch(word) or _WITH_KEY.fullmatch(word) for word in words]
    if len(words) < 3 or not all(matches):
        return ""
    units = {match[1] for match in matches if match}
    # "3G" and "4G" are categories.
    measured = len(words) > 20 or any(" " in word or "." in word for word in words)
    return units.pop() if len(units) == 1 and measured else ""


def without_unit(cells: pl.Series, unit: str) -> pl.Series:
    if unit.endswith((":", "=")):
        return cells.str.strip_prefix(unit).str.strip_chars()
    return cells.str.strip_suffix(unit).str.strip_chars() if unit else cells
