"""Excel workbooks, read whole by fastexcel and then treated like delimited text."""

import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.frames import refusing
from rosenblatt.files.reading.headers import find_top
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import Spelling, infer_decimal
from rosenblatt.files.reading.quoting import SampleRow
from rosenblatt.files.reading.streams import File
from rosenblatt.files.reading.table_reader import BatchTask, NoRows, TableReader, trimmed
from rosenblatt.phrases import listed, shown

if TYPE_CHECKING:
    from fastexcel import ExcelReader


class SheetReader(TableReader):
    def __init__(self, file: File, path: Path, options: ReadOptions, like: Layout | None):
        import fastexcel

        with refusing(file.name, "an xlsx workbook"):
            _check_size(path, file.name)
            book = fastexcel.read_excel(path.read_bytes())
            sheet = _choose_sheet(book, options.sheet, file)
            cells = _cells(book, sheet)
        lines = np.arange(cells.height) + 1
        filled = cells.select(pl.any_horizontal(False, pl.all().is_not_null())).to_series()
        keep = filled.to_numpy()[: cells.height] & (lines > (options.skip_rows or 0))
        if not keep.any():
            raise NoRows(f"{file.name} has no rows in the sheet {shown(sheet)}.")
        cells, lines = cells.filter(keep), lines[keep]
        used = [column for column in cells if column.null_count() < cells.height]
        cells = pl.DataFrame([column.alias(str(at)) for at, column in enumerate(used)])
        first = cells.head(limits.SAMPLE_ROWS).fill_null("").rows()
        rows = [SampleRow(int(line), list(row)) for line, row in zip(lines, first, strict=False)]
        self.spelling = Spelling(options.decimal or infer_decimal(first), options.missing)
        self.description = f"the sheet {shown(sheet)} of a workbook"
        top = find_top(rows, cells.width, False, self.spelling, options, like)
        self.adopt(top, file)
        start = len(rows) - len(top.body)
        self.cells, self.lines = cells.slice(start), lines[start:]
        for column in self.cells.get_columns()[top.width :]:
            if (beyond := column.is_not_null().arg_true()).len():
                raise InputError(
                    f"{file.name}, row {self.lines[beyond[0]]}: {shown(column[beyond[0]])} "
                    "stands to the right of the table."
                )

    def tasks(self, columns: Sequence[int], numeric: set[int]) -> Iterator[BatchTask]:
        step = limits.BATCH_CELLS // self.width
        for start in range(0, len(self.lines), step):
            yield partial(
                TableBatch,
                file=self.name,
                unit="row",
                lines=self.lines[start : start + step].copy(),
                frame=self.cells[[str(position) for position in columns]].slice(start, step),
                progress=min((start + step) / len(self.lines), 1.0),
            )


def _check_size(path: Path, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name} is a zip archive, but not an xlsx workbook. Unpack it first.")
        too_large = InputError(
            f"{name} is too large for a workbook: the limits are {limits.MAX_SHEET_CELLS:,} "
            f"cells a sheet, out to its furthest cell, and {limits.MAX_WORKBOOK_BYTES >> 20} MB "
            "unpacked. Save it as CSV, which has no such limit."
        )
        if sum(part.file_size for part in parts) > limits.MAX_WORKBOOK_BYTES:
            raise too_large
        for part in parts:
            height = width = 0
            with archive.open(part) as xml:
                tail = b""
                while piece := xml.read(1 << 20):
                    # Formatted but empty cells close at once, and take no room.
                    found = re.findall(rb' r="([A-Z]+)([0-9]+)"[^>/]*+>', tail + piece)
                    for letters in Counter(letters for letters, _ in found):
                        number = sum((c - 64) * 26**at for at, c in enumerate(letters[:-5:-1]))
                        width = max(width, number)
                    height = max([height, *(int(row[:12]) for _, row in found)])
                    tail = piece[-200:]
            if height * width > limits.MAX_SHEET_CELLS:
                raise too_large


def _choose_sheet(book: "ExcelReader", wanted: str | int | None, file: File) -> str:
    names: list[str] = book.sheet_names
    if wanted is not None:
        if wanted in names:
            return str(wanted)
        if str(wanted) in map(str, range(1, len(names) + 1)):
            return names[int(wanted) - 1]
        raise InputError(f"{file.name} has no sheet {shown(str(wanted))}, only {listed(names)}.")
    if len(names) == 1:
        return names[0]

    def size(name: str) -> tuple[bool, int]:
        sheet = book.load_sheet(name, header_row=None, n_rows=1)
        cells = sheet.total_height * sheet.width
        return sheet.visible == "visible" and sheet.width > 1 and cells > 0, cells

    # A cover or notes may come first, so take the first sheet that is nearly the largest.
    sizes = {name: size(name) for name in names}
    usable, largest = max(sizes.values())
    chosen = next(n for n, (ok, cells) in sizes.items() if ok == usable and 4 * cells >= largest)
    file.notes["sheet"] = (
        f"{file.name}: read the sheet {shown(chosen)}, of {listed(names)}. "
        "Choose another with --sheet."
    )
    return chosen


def _cells(book: "ExcelReader", sheet: str) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row on."""

    def load(kind: Literal["string", "float"]) -> pl.DataFrame:
        return pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind))

    columns = []
    for text, numbers in zip(load("string"), load("float"), strict=True):
        # fastexcel rounds numbers when it writes them as text, so they are written again here.
        rounded = text.str.contains(r"^-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?$") & (
            text.cast(pl.Float64, strict=False) != numbers
        )
        exact = numbers.cast(pl.String).zip_with(rounded.fill_null(False), text)
        columns.append(exact.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1"))
    return trimmed(pl.DataFrame(columns))
