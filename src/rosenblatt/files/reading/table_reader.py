"""What every kind of table offers, and the step from its raw cells to a batch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.headers import Top
from rosenblatt.files.reading.numbers import AMBIGUOUS, Spelling, common_unit, is_ambiguous
from rosenblatt.files.reading.streams import File
from rosenblatt.phrases import shown

BatchTask = Callable[[], TableBatch]


class TableReader:
    """A file or frame whose top has been examined."""

    name: str
    description: str
    header: Sequence[str] | None
    width: int
    spelling: Spelling
    separator = ""
    sample: dict[int, Sequence[str]]  # The first cells of each column that is stored as text.
    categorical: frozenset[int] = frozenset()  # Columns whose type says they aren't numbers.

    def tasks(self, columns: Sequence[int], numeric: set[int]) -> Iterator[BatchTask]:
        """Calls that each read some rows of `columns`, named by their positions.

        A column is trimmed text, or else, only if in `numeric`, finite Float64.
        """
        raise NotImplementedError

    def adopt(self, top: Top, file: File) -> None:
        """Take the header and the sample from the first rows of a text file or a sheet."""
        check_width(top.width, file.name)
        self.name, self.header, self.width = file.name, top.header, top.width
        rows = [row.cells for row in top.body if len(row.cells) >= top.width]
        rows = [cells for cells in rows if cells[: top.width] != top.header]
        self.sample = dict(zip(range(top.width), zip_longest(*rows, fillvalue=""), strict=False))
        self.description += ", with a header" if top.header else ", with no header"
        if titles := [row for row in top.skipped if not row.cells[0].startswith("sep=")]:
            more = f" and {len(titles) - 1} more" if len(titles) > 1 else ""
            file.notes["title"] = (
                f"{file.name}: skipped line {titles[0].line} "
                f"({shown(' '.join(titles[0].cells).strip())}){more} above the data."
            )

    def guess_numeric(self) -> dict[int, str]:
        """The columns that seem to hold numbers, each with its unit."""
        numbers, words = self.spelling.sort(c for column in self.sample.values() for c in column)
        units = {}
        for position in set(range(self.width)) - self.categorical:
            column = self.sample.get(position, ())
            strays = [cell for cell in column if cell in words]
            unit = common_unit(set(strays))
            if not strays or unit or 20 * len(strays) <= sum(cell in numbers for cell in column):
                units[position] = unit
        return units


def check_width(width: int, name: str) -> None:
    if width > limits.MAX_COLUMNS:
        raise InputError(
            f"{name} has more than {limits.MAX_COLUMNS:,} columns, the limit. "
            "Wider data fits the LIBSVM format."
        )


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Text without padding, and null where nothing is left."""
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


class NoRows(InputError):
    """A file with nothing in it but, at most, a header."""


class WordsAmongNumbers(InputError):
    """Text in `columns`, which were being read as numbers."""

    columns: Sequence[str] = ()


@dataclass(frozen=True)
class Selection:
    """What is wanted of a table's rows."""

    positions: dict[str, int]
    features: Sequence[str]
    label: str | None
    units: dict[str, str]  # The features that are numbers.
    as_typed: bool = False  # Whether to give numbers as plain decimal text.

    def tasks(self, table: TableReader) -> Iterator[BatchTask]:
        names = [*self.features, self.label] if self.label else self.features
        plain = [name for name, unit in self.units.items() if not unit and not self.as_typed]
        numeric = {self.positions[name] for name in plain}
        for task in table.tasks([self.positions[name] for name in names], numeric):
            yield lambda task=task: self._finish(task(), table.spelling)  # type: ignore[misc]

    def _finish(self, batch: TableBatch, spelling: Spelling) -> TableBatch:
        if self.label:
            batch.labels = batch.frame[str(self.positions[self.label])].alias(self.label)
        wanted = [str(self.positions[name]) for name in self.features]
        frame = batch.frame[wanted] if wanted else pl.DataFrame()
        frame.columns = list(self.features)
        if names := [n for n in frame.select(pl.col(pl.String)).columns if n in self.units]:
            columns = {column.name: column for column in frame}
            # One long column costs far fewer calls than many short ones.
            cells = pl.concat([self._without_unit(columns[n], n) for n in names], rechunk=True)
            plain, values = spelling.read(cells)
            wrong = plain.is_not_null() & ~values.is_finite().fill_null(False)
            if wrong.any():
                raise _not_numbers(batch, names, cells, values, wrong.arg_true().to_numpy())
            numbers = plain if self.as_typed else values
            for at, name in enumerate(names):
                columns[name] = numbers.slice(at * len(batch), len(batch))
            frame = pl.DataFrame(columns)
        batch.frame = frame
        return batch

    def _without_unit(self, cells: pl.Series, name: str) -> pl.Series:
        unit = self.units[name]
        return cells.str.strip_suffix(unit).str.strip_chars() if unit else cells


def _not_numbers(
    batch: TableBatch, names: list[str], cells: pl.Series, values: pl.Series, wrong: np.ndarray
) -> InputError:
    columns, rows = np.divmod(wrong, len(batch))
    first = int(rows.argmin())
    cell, name = cells[int(wrong[first])], names[columns[first]]
    place = f"{batch.place(rows[first])}, column {shown(name)}: {shown(cell)}"
    if is_ambiguous(cell):
        return InputError(f"{place} {AMBIGUOUS}")
    advice = f"Correct it, or add --missing {shown(cell)} if it means that there is no value."
    if values[int(wrong[first])] is not None:
        error = WordsAmongNumbers(f"{place} is infinite, or too large for a number. {advice}")
    else:
        error = WordsAmongNumbers(f"{place} isn't a number, as the column's values are. {advice}")
    error.columns = [names[column] for column in np.unique(columns)]
    return error
