"""What must be known of a workbook before fastexcel loads a sheet, and what it doesn't tell."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits

UNCALCULATED = "=(uncalculated)"  # Stands in each cell whose formula has no stored value.

_FILLED_CELL = re.compile(
    rb' r="([A-Z]{1,4})([0-9]{1,12})"[^>/]*+>'
)  # An empty one closes at once.
_SHARED_TEXT = re.compile(rb' t="s"[^>]*+>\s*+<(?:\w+:)?v>([0-9]{1,9})<')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,4})([0-9]{1,9}):([A-Z]{1,4})([0-9]{1,9})"')
_FORMULA = re.compile(
    rb"<(?:\w+:)?c( [^>]*+)>\s*+<(?:\w+:)?f\b(?:[^>]*/>|[^<]*+</[^>]*+>)\s*+"
    rb"(?:<(?:\w+:)?v\b(?:[^>]*/>|[^>]*+>([^<]*+)</[^>]*+>))?\s*+</(?:\w+:)?c>"
)
_NEW_ERROR = re.compile(
    rb'( t="e"[^>]*+>(?:\s*+<(?:\w+:)?f\b(?:[^>]*/>|[^<]*+</[^>]*+>))?\s*+<(?:\w+:)?v>)'
    rb"(?!#N/A<|#DIV/0!<|#VALUE!<|#REF!<|#NUM!<)[^<]++"
)


class Rectangle(NamedTuple):
    """Rows and columns from 0, with the ends left out."""

    top: int
    bottom: int
    left: int
    right: int


class SheetSize(NamedTuple):
    cells: int
    columns: int
    area: int  # Out to the furthest cell.
    corner: str


class WorkbookXml:
    def __init__(self, archive: zipfile.ZipFile, name: str):
        self._archive, self._name = archive, name
        parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
        if sum(part.file_size for part in parts) > limits.MAX_WORKBOOK_BYTES:
            raise self._too_large(f"unpacks to more than {limits.MAX_WORKBOOK_BYTES >> 20} MB")
        self._parts = {part.filename.lower(): part.filename for part in parts}
        links = ElementTree.fromstring(self._read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self.paths: dict[str, str] = {}
        self.hidden: set[str] = set()
        for sheet in ElementTree.fromstring(self._read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            self.paths[sheet.attrib["name"]] = "xl/" + targets[link].lstrip("/").removeprefix("xl/")
            if sheet.get("state", "visible") != "visible":
                self.hidden.add(sheet.attrib["name"])
        self.size = cache(self._size)

    def _read(self, part: str) -> bytes:
        stored = self._parts.get(part.lower())
        return self._archive.read(stored) if stored else b""

    def _too_large(self, reason: str) -> InputError:
        return InputError(
            f"{self._name} is too large for a workbook: it {reason}, the limit. "
            "Save it as CSV, which has no such limit."
        )

    def _size(self, sheet: str) -> SheetSize:
        cells, height, columns = 0, 0, set[bytes]()
        for found in _in_windows(_FILLED_CELL, self._read(self.paths[sheet])):
            cells += len(found)
            columns.update(letters for letters, _ in found)
            height = max([height, *(int(row) for _, row in found)])
        last = max(columns, key=_column_number, default=b"")
        corner = f"{last.decode()}{height}"
        return SheetSize(cells, len(columns), height * _column_number(last), corner)

    def loadable(self, sheet: str, path: Path) -> tuple[bytes, list[Rectangle]]:
        """The workbook, mended so that fastexcel can load this sheet, and its merged cells."""
        size, xml = self.size(sheet), self._read(self.paths[sheet])
        if size.area > limits.MAX_SHEET_CELLS:  # A sheet is loaded as a full rectangle.
            raise self._too_large(
                f"reaches {size.corner}, which makes more than {limits.MAX_SHEET_CELLS:,} cells"
            )
        self._check_repeats(xml, size.cells)
        merged = [
            Rectangle(int(top) - 1, int(bottom), _column_number(left) - 1, _column_number(right))
            for left, top, right, bottom in _MERGED.findall(xml)
        ]
        # Errors such as #SPILL! are newer than fastexcel.
        mended = self._with_formulas_marked(_NEW_ERROR.sub(rb"\1#N/A", xml))
        if mended == xml:
            return path.read_bytes(), merged
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for part, stored in self._parts.items():
                is_sheet = part == self.paths[sheet].lower()
                archive.writestr(stored, mended if is_sheet else self._read(part))
        return copy.getvalue(), merged

    def _check_repeats(self, xml: bytes, cells: int) -> None:
        """Each cell gets a copy of a text that the file stores once."""
        shared = self._read("xl/sharedStrings.xml")
        lengths = [
            len(entry) - 12 for entry in re.split(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>", shared)
        ]
        most = len(shared) + limits.REPEATED_TEXT_BYTES
        if max(lengths) * cells > most:
            uses = (int(at) for found in _in_windows(_SHARED_TEXT, xml) for at in found)
            if sum(lengths[at] for at in uses if at < len(lengths)) > most:
                raise self._too_large(
                    f"repeats more than {limits.REPEATED_TEXT_BYTES >> 20} MB of text"
                )

    def _with_formulas_marked(self, xml: bytes) -> bytes:
        if not re.search(rb"[<:]f[ >]", xml):
            return xml
        # XlsxWriter stores 0 for each formula, and asks to have them calculated on opening.
        zeros_are_false = b'fullCalcOnLoad="1"' in self._read("xl/workbook.xml") and all(
            formula[2] in (None, b"", b"0") for formula in _FORMULA.finditer(xml)
        )

        def marked(formula: re.Match[bytes]) -> bytes:
            attributes, value = formula.groups()
            is_empty_text = value is not None and b' t="str"' in attributes
            if (value or is_empty_text) and not zeros_are_false:
                return formula[0]
            place = re.sub(rb' t="\w*"', b"", attributes)
            return b'<c%s t="inlineStr"><is><t>%s</t></is></c>' % (place, UNCALCULATED.encode())

        return _FORMULA.sub(marked, xml)


def _in_windows(pattern: re.Pattern[bytes], xml: bytes) -> Iterator[list]:
    """The matches, a few thousand at a time. None may span the end of a cell."""
    start = 0
    while start < len(xml):
        end = xml.find(b"c>", start + (1 << 20)) + 1 or len(xml)
        yield pattern.findall(xml, start, end)
        start = end


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(reversed(letters)))
