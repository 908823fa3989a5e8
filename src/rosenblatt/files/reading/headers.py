"""Finding where a table starts: past any title, and with or without a header."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.layout import Layout, column_names, loosely
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.quoting import SampleRow

_MAX_TITLE_ROWS = 100
USUAL_NAMES = {"label", "class", "target", "y", "category", "text", "sentiment", "标签", "类别"}
# Orange's files have a row of these below the names, and then a row of roles.
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time", "basket", ""}
_ORANGE_ROLES = {"class", "c", "meta", "m", "ignore", "i", "weight", "w", ""}


class Top(NamedTuple):
    """The top of a table."""

    header: list[str] | None
    width: int
    body: list[SampleRow]  # The sample's rows of data.
    skipped: list[SampleRow]
    end: int = 0  # The last line of the titles and the header.
    label_at: int | None = None
    row_names: frozenset[int] = frozenset()
    may_be_header: bool = False  # Whether the first row of `body` is in doubt.


def find_top(
    rows: list[SampleRow],
    width: int,
    spelling: Spelling,
    options: ReadOptions,
    like: Layout | None,
    separator: str = "",
    starts_quoted: bool = False,
) -> Top:
    """Sort a sample's rows, most of them `width` cells wide, into titles, header and data."""
    if options.header is not False and separator == "\t" and (top := _orange_top(rows, width)):
        return top
    judge, spaced = _Judge(rows, width, spelling, like), separator == " "
    known = judge.row_of_known_names()
    start, named = known, True
    if start is None or options.header is False:
        start = 0
        if options.header is False or not judge.lacks_a_name(0, spaced or starts_quoted):
            while options.skip_rows is None and judge.is_title(start):
                start += 1
            named = judge.is_header(start) if options.header is None else options.header
        if not named:
            # With no header to mark the start, only what can't be a row is passed over.
            start = next((at for at in range(start) if judge.could_be_row(at, spaced)), start)
            named = options.header is None and judge.is_header(start)
    end = start + named
    if named:
        while end < start + 3 and judge.is_second_header(end):
            end += 1
        if options.skip_rows is None and known is None:
            start = max(range(start, end), key=lambda at: judge.merit_as_header(at, end))
    body = rows[end:]
    header = _header_cells(rows[start].cells, width) if named else None
    if header is not None and judge.lacks_a_name(start, spaced or starts_quoted, is_header=True):
        header = ["", *header]
    used = max((len(_trimmed(row.cells)) for row in body if len(row.cells) == width), default=0)
    if header is not None:
        width = max(len(_trimmed(header)), min(used, len(header)))
        header = header[:width]
    else:
        width = max(used, min(width, len(like.names)) if like else 1)
    skipped = [row for at, row in enumerate(rows[:end]) if not (named and at == start)]
    doubt = not named and options.header is None and len(body) > 10 and width > 2
    doubt = doubt and body[0].cells == [*map(str, range(width))]
    return Top(header, width, body, skipped, rows[end - 1].end if end else 0, may_be_header=doubt)


def top_of_texts(rows: list[SampleRow], options: ReadOptions, like: Layout) -> Top:
    """For lines that are each a text, of which only the column's own name is a header."""
    is_name = like.header and bool(rows) and loosely(rows[0].cells[0]) == loosely(like.features[0])
    if rows and (is_name if options.header is None else options.header):
        return Top([like.features[0]], 1, rows[1:], [], rows[0].end)
    return Top(None, 1, rows, [])


def _orange_top(rows: list[SampleRow], width: int) -> Top | None:
    if len(rows) < 4 or len(rows[0].cells) != width:
        return None
    types, roles = rows[1].cells, rows[2].cells
    are_types = all(cell in _ORANGE_TYPES or " " in cell for cell in types)
    if not (are_types and _ORANGE_ROLES.issuperset(roles) and roles.count("class") == 1):
        return None
    aside = frozenset(at for at, role in enumerate(roles[:width]) if role not in ("", "class"))
    label = min(roles.index("class"), width - 1)
    return Top(rows[0].cells, width, rows[3:], [], rows[2].end, label, aside)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: next((end for end in range(len(cells), 0, -1) if cells[end - 1]), 0)]


def _header_cells(cells: list[str], width: int) -> list[str]:
    if cells[0] == "#" and len(cells) == width + 1:  # numpy.savetxt writes "# x y".
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]


class _Judge:
    """Compares the first rows of a sample with the rows below them."""

    def __init__(self, rows: list[SampleRow], width: int, spelling: Spelling, like: Layout | None):
        self.rows, self.width, self.like = rows, width, like
        self.numbers, self.words = spelling.sort(cell for row in rows for cell in row.cells)

    def row_of_known_names(self) -> int | None:
        """The row that repeats the training file's header."""
        if self.like is None or not self.like.header:
            return None
        names = set(map(loosely, self.like.names))
        unlabelled = tuple(name for name in self.like.names if name not in self.like.labels)
        for at, row in enumerate(self.rows[:_MAX_TITLE_ROWS]):
            if tuple(row.cells) == self.like.features or (
                column_names(row.cells, 0) in (self.like.names, unlabelled)
            ):
                return at if at == 0 or self.words.intersection(row.cells) else None
            known = {cell for cell in row.cells if cell in self.words and loosely(cell) in names}
            if 2 * len(known) >= min(len(names), self.width) and len(row.cells) >= self.width:
                return at if at == 0 or len(known) > 1 or self.width == 1 else None
        return None

    def lacks_a_name(self, at: int, is_likely: bool, is_header: bool = False) -> bool:
        """Whether a row is R's header, which has no name for the column of row names."""
        cells, below = self.rows[at].cells, self.rows[at + 1 :]
        if len(cells) != self.width - 1 or not below or len(below[0].cells) != self.width:
            return False
        firsts = [row.cells[0] for row in below]
        counts = firsts == [str(number + 1) for number in range(len(below))]
        are_names = len(set(firsts)) == len(firsts) and (
            is_likely or counts or self.words.issuperset(firsts)
        )
        # A title can be one cell short too, but is hardly followed by the row numbers.
        return are_names and (is_header or (counts and len(cells) > 1 and set(cells) <= self.words))

    def is_title(self, at: int) -> bool:
        if at >= min(len(self.rows) - 1, _MAX_TITLE_ROWS):
            return False
        cells = self.rows[at].cells
        filled = [cell for cell in cells if cell]
        if cells[0].startswith("#"):
            fits = len(cells) - (cells[0] == "#" and len(cells) > self.width) == self.width
            last = not self.rows[at + 1].cells[0].startswith("#")
            return not fits or (self.is_header(at) and not last) or self.is_second_header(at + 1)
        if self.width == 1 or filled[0] not in self.words:
            return False
        fits = len(_trimmed(cells)) <= self.width <= len(cells) + 1
        below = max(sum(map(bool, row.cells)) for row in self.rows[at + 1 : at + 12])
        return not fits or 2 * len(filled) <= below or len(cells) < self.width

    def could_be_row(self, at: int, spaced: bool) -> bool:
        cells = self.rows[at].cells
        filled = [cell for cell in cells if cell]
        if cells[0].startswith("#") or cells[0].startswith("sep="):
            return False
        if len(filled) == 1:  # A lone cell is a row if its column holds the like of it.
            column = cells.index(filled[0])
            below = [row.cells[column] for row in self.rows[at + 1 :] if len(row.cells) > column]
            is_like = self._is_prose(below) or (self.like and set(below) & self.words)
            return filled[0] in below or (len(cells) == self.width and bool(is_like))
        if spaced:
            mostly_numbers = 2 * sum(cell in self.numbers for cell in cells) >= len(cells)
            return mostly_numbers or len(cells) == self.width - 1
        return True

    def _is_prose(self, cells: list[str]) -> bool:
        return len(set(cells) & self.words) > 0.5 * len(cells)

    def _columns(self, at: int) -> list[tuple[str, Sequence[str]]]:
        """Each cell of a row, with the cells beneath it."""
        cells = self.rows[at].cells
        below = [
            row.cells
            for row in self.rows[at + 1 :]
            if len(row.cells) == self.width and row.cells != cells
        ]
        if cells[0] == "#" and len(cells) > self.width:
            cells = cells[1:]
        columns = list(zip(*below, strict=True)) or [()] * len(cells)
        return list(zip(cells, columns, strict=False))

    def _over_numbers(self, at: int) -> tuple[list[str], list[tuple[str, Sequence[str]]]]:
        """A row's cells that stand over numbers, and the others with their columns."""
        columns = self._columns(at)
        known: list[bool] = []
        if self.like and len(self.like.names) - self.width in (0, len(self.like.labels)):
            whole, numeric = len(self.like.names) == self.width, set(self.like.numeric)
            known = [n in numeric for n in self.like.names if whole or n not in self.like.labels]
        over, others = [], []
        for position, (cell, column) in enumerate(columns):
            numbers = sum(map(self.numbers.__contains__, column))
            words = sum(map(self.words.__contains__, column))
            is_numeric = numbers > 2 * words and not (cell in self.words and cell in column)
            if is_numeric or (not words and any(known[position : position + 1])):
                over.append(cell)
            else:
                others.append((cell, column))
        return over, others

    def is_header(self, at: int) -> bool:
        if self.like is not None and at == len(self.rows) - 1:
            return False
        if self._is_from_pandas(at):
            return True
        over, others = self._over_numbers(at)
        words = sum(cell in self.words for cell in over)
        numbers = [self.numbers[cell] for cell in over if cell in self.numbers]
        recurs = any(cell in column for cell, column in others if cell)
        if words and not numbers:
            return words > 1 or not recurs
        if numbers:
            return words > len(numbers) or (not recurs and self._numbers_are_names(at, numbers))
        if recurs or any(cell in self.numbers or len(cell) > 60 for cell, _ in others):
            return False
        cells = self.rows[at].cells
        if any(cell.lower() in USUAL_NAMES for cell in cells):
            return True
        if 10 * sum(row.cells == cells for row in self.rows[at + 1 :]) > len(self.rows):
            return False
        if self.like is not None and (not self.like.header or self.width == 1):
            return False
        if any(self._is_sentence(cell, column) for cell, column in others):
            return False
        if any(_repeats(column) for _, column in others):
            return not over
        few = len(self.rows) < 20 and self.like is None
        return not over and (few or any(_stands_out(cell, column) for cell, column in others))

    def _is_from_pandas(self, at: int) -> bool:
        """Whether a row is the 0, 1, 2 that pandas writes for names, and can't be one of data."""
        columns = self._columns(at)
        while columns and not (columns[-1][0] or any(columns[-1][1])):
            columns.pop()
        if len(columns) < 2 or not columns[0][1]:
            return False
        index = list(columns.pop(0)[1]) if columns[0][0] == "" else []
        cells, below = [cell for cell, _ in columns], columns[-1][1]
        counted = next((k for k, cell in enumerate(cells) if cell != str(k)), len(cells))
        if len(index) > 2 and index == [*map(str, range(len(index)))]:
            return True
        # A label that was joined on is called 0 as well.
        if cells[counted:] not in ([], ["0"]) or len(cells) < 2:
            return False
        if index:
            return len(set(index)) == len(index) and all(map(str.isdecimal, index))
        has_points = any("." in cell for _, column in columns for cell in column)
        is_new_class = len(cells) == counted > 2 and cells[-1] not in below
        return (
            counted > 5
            or any(set(column) - {""} and self.words >= set(column) - {""} for _, column in columns)
            or (len(below) >= 10 and any(_are_floats(column) for _, column in columns))
            or (is_new_class and (has_points or (len(below) >= 10 and _repeats(below))))
        )

    def _is_sentence(self, cell: str, column: Sequence[str]) -> bool:
        """Whether a cell is as long as the free text beneath it."""
        typical = sorted(map(len, column))[len(column) // 2] if column else 0
        wordy = cell.count(" ") > 1 or (not cell.isascii() and len(cell) > 5)
        return wordy and not _repeats(column) and 3 * len(cell) > typical

    def _numbers_are_names(self, at: int, numbers: list[float]) -> bool:
        """Whether numbers name the columns, as years and wavelengths do."""
        if any(left >= right for left, right in pairwise(numbers)):
            return False
        columns = self._columns(at)
        ends = [(cell, column) for cell, column in (columns[0], columns[-1]) if cell in self.words]
        if any(cell.lower() in USUAL_NAMES for cell, _ in ends):
            return True
        if self.like is not None:
            return False
        steps = {right - left for left, right in pairwise(numbers)}
        if any(set(column) <= self.numbers.keys() for _, column in ends if column):
            return len(numbers) > 3 or steps == {1}
        if len(numbers) > 2 and any(_repeats(column) and len(column) > 20 for _, column in ends):
            return len(numbers) > 5 or len(steps) == 1
        return False

    def is_second_header(self, at: int) -> bool:
        """Whether a row has words over the numbers, and nothing in common with the data."""
        if at >= len(self.rows) - 2 or len(self.rows[at].cells) != self.width:
            return False
        over, others = self._over_numbers(at)
        return (
            sum(cell in self.words for cell in over) > (0 if not self.rows[at].cells[-1] else 1)
            and not any(cell in self.numbers for cell in over)
            and not any(cell in column for cell, column in others if cell)
        )

    def merit_as_header(self, at: int, end: int) -> tuple[bool, int]:
        """Of several rows of words, names are the most varied, and no blank line follows them."""
        adjoins = at == end - 1 or self.rows[at + 1].line == self.rows[at].line + 1
        return adjoins, len(set(self.rows[at].cells) - {""})


def _are_floats(column: Sequence[str]) -> bool:
    """pandas writes even a whole float with a point, so a bare 0 above these is out of place."""
    return any(column) and all("." in cell or "e" in cell for cell in column if cell)


def _stands_out(cell: str, column: Sequence[str]) -> bool:
    """Whether a cell is a single word above phrases, or far shorter than anything below."""
    phrases = " " not in cell and all(" " in below for below in column if below)
    return len(column) > 1 and (phrases or all(len(below) > 2 * len(cell) for below in column))


def _repeats(column: Sequence[str]) -> bool:
    """Whether a column's values recur so often that a new one would be a surprise."""
    singles = sum(times == 1 for times in Counter(column).values())
    return len(column) > 1 and singles <= 0.1 * len(column)
