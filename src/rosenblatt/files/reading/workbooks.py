"""Excel workbooks, read whole by fastexcel and then treated like delimited text."""

import zipfile
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.frames import refusing
from rosenblatt.files.reading.headers import find_top, top_of_texts
from rosenblatt.files.reading.layout import Layout, column_names
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.quoting import SampleRow
from rosenblatt.files.reading.sheet_xml import UNCALCULATED, Rectangle, WorkbookXml
from rosenblatt.files.reading.sniffing import decimal_mark
from rosenblatt.files.reading.streams import File
from rosenblatt.files.reading.table_reader import BatchTask, NoRows, TableReader, trimmed
from rosenblatt.language import say
from rosenblatt.phrases import listed, shown


class SheetReader(TableReader):
    def __init__(
        self, file: File, path: Path, options: ReadOptions, like: Layout | None, every_row: bool
    ):
        self.name, self.notes = file.name, file.notes
        with refusing(file.name, "an xlsx workbook"), zipfile.ZipFile(path) as archive:
            book = WorkbookXml(archive, file.name)
            sheet = _choose_sheet(book, options.sheet, file)
            content, merged = book.loadable(sheet, path)
            cells, are_numbers, left = _cells(content, sheet, options.decimal)
        merged = [area._replace(left=area.left - left, right=area.right - left) for area in merged]
        # A title is merged across the columns too, so only the rows of data are filled sideways.
        cells, are_numbers = _filled(
            cells, are_numbers, (a._replace(right=a.left + 1) for a in merged)
        )
        filled = cells.select(pl.any_horizontal(False, pl.all().is_not_null())).to_series()
        lines = np.flatnonzero(filled.to_numpy()[: cells.height]) + 1
        lines = lines[lines > (options.skip_rows or 0)]
        if not len(lines):
            raise NoRows(f"{file.name} has no rows in the sheet {shown(sheet)}.")
        used = [column.name for column in cells if column[lines - 1].count()]
        first = lines[: limits.SAMPLE_ROWS].tolist()
        sample = cells[used][lines[: len(first)] - 1]
        texts = (
            c.filter(~are_numbers[c.name][lines[: len(first)] - 1]).drop_nulls() for c in sample
        )
        decimal = options.decimal or decimal_mark(column.to_list() for column in texts)
        self.spelling = Spelling(decimal, options.missing)
        self.description = f"the sheet {shown(sheet)} of a workbook"
        rows = [
            SampleRow(n, [*row], n)
            for n, row in zip(first, sample.fill_null("").rows(), strict=True)
        ]
        if like and len(used) == len(like.features) == 1 and not like.numeric:
            top = top_of_texts(rows, options, like)
        else:
            top = find_top(rows, len(used), self.spelling, options, like)
        self.adopt(top)
        cells, are_numbers = _filled(cells, are_numbers, (a for a in merged if a.top >= top.end))
        self._lines = lines[lines > top.end]
        if every_row:
            self._lines = np.arange(top.end + 1 if top.header else lines[0], lines[-1] + 1)
            self._lines = self._lines[self._lines > top.end]
        positions = dict(zip(used, map(str, range(len(used))), strict=True))
        self._cells, self._are_numbers = (
            frame[used][self._lines - 1].rename(positions) for frame in (cells, are_numbers)
        )
        for column in self._cells.get_columns()[top.width :]:
            if (beyond := column.is_not_null().arg_true()).len():
                raise InputError(
                    f"{file.name}, row {self._lines[beyond[0]]}: {shown(column[beyond[0]])} "
                    "stands to the right of the table."
                )

    def tasks(self, columns: Sequence[int], numeric: set[int], exact: bool) -> Iterator[BatchTask]:
        frame = pl.DataFrame([self._column(at, at in numeric) for at in columns])
        step = limits.BATCH_CELLS // self.width
        for start in range(0, len(self._lines), step):
            yield partial(
                TableBatch,
                file=self.name,
                unit="row",
                lines=self._lines[start : start + step].copy(),
                frame=frame.slice(start, step),
                progress=min((start + step) / len(self._lines), 1.0),
            )

    def _column(self, position: int, is_number: bool) -> pl.Series:
        cells = self._cells.to_series(position)
        if (row := cells.index_of(UNCALCULATED)) is not None:
            name = column_names(self.header, self.width)[position]
            raise InputError(
                f"{self.name}, row {self._lines[row]}, column {shown(name)}: the formula has no "
                "stored value. Open the workbook in a spreadsheet program and save it again, or "
                "leave the column out with --ignore."
            )
        if is_number and self.spelling.decimal == ",":  # Stored numbers must be spelt alike.
            respelt = cells.str.replace(".", ",", literal=True)
            return respelt.zip_with(self._are_numbers.to_series(position), cells)
        return cells


def _choose_sheet(book: WorkbookXml, wanted: str | int | None, file: File) -> str:
    names = list(book.paths)
    if wanted is not None:
        if wanted in names:
            return str(wanted)
        if str(wanted) in map(str, range(1, len(names) + 1)):
            return names[int(wanted) - 1]
        raise InputError(f"{file.name} has no sheet {shown(str(wanted))}, only {listed(names)}.")
    if len(names) == 1:
        return names[0]
    # A cover or notes may come first, so take the first sheet that is nearly the largest.
    sizes = {
        name: (name not in book.hidden and book.size(name).columns > 1, book.size(name).cells)
        for name in names
    }
    usable, largest = max(sizes.values())
    chosen = next(n for n, (ok, cells) in sizes.items() if ok == usable and 4 * cells >= largest)
    file.notes["sheet"] = say(
        "{file}: read the sheet {sheet}, of {sheets}. Choose another with --sheet.",
        file=file.name,
        sheet=shown(chosen),
        sheets=listed(names),
    )
    return chosen


def _cells(
    content: bytes, name: str, decimal: str | None
) -> tuple[pl.DataFrame, pl.DataFrame, int]:
    """The cells from row 1 on as text, which are stored as numbers, and the first column."""
    import fastexcel

    book = fastexcel.read_excel(content)

    def load(kind: Literal["string", "float", "boolean"]) -> "fastexcel.ExcelSheet":
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)

    sheet = load("string")
    texts, columns = pl.DataFrame(sheet), []
    left = sheet.available_columns()[0].absolute_index if texts.width else 0
    del sheet
    for text, numbers in zip(texts, pl.DataFrame(load("float")), strict=True):
        # fastexcel rounds numbers when it writes them as text, so they are written again here.
        rounded = text.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?$") & (
            text.cast(pl.Float64, strict=False) != numbers
        )
        exact = numbers.cast(pl.String).zip_with(rounded.fill_null(False), text)
        columns.append(exact.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    # Only a number has a truth value. Which are text matters only with a decimal comma.
    if decimal == "," or any(column.str.contains(",", literal=True).any() for column in columns):
        texts = pl.DataFrame(load("boolean"))
    return trimmed(pl.DataFrame(columns)), texts.select(pl.all().is_not_null()), left


def _filled(
    cells: pl.DataFrame, are_numbers: pl.DataFrame, merged: Iterable[Rectangle]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """With the value of each merged area, which only its first cell stores, in all its cells."""
    areas = [a for a in merged if 0 <= a.left < cells.width and 0 <= a.top < cells.height]
    if not areas:
        return cells, are_numbers
    origins = np.arange(cells.width * cells.height, dtype=np.uint32).reshape(cells.width, -1)
    for top, bottom, left, right in areas:
        origins[left:right, top:bottom] = origins[left, top]

    def gathered(frame: pl.DataFrame) -> pl.DataFrame:
        flat = pl.concat(frame.get_columns(), rechunk=True)
        return pl.DataFrame(
            {n: flat.gather(at) for n, at in zip(frame.columns, origins, strict=True)}
        )

    return gathered(cells), gathered(are_numbers)
