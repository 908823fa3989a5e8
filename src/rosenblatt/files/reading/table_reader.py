"""What the reader of every kind of table offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.headers import Top
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.vector_cells import vector_length
from rosenblatt.language import say
from rosenblatt.phrases import shown

BatchTask = Callable[[], TableBatch]


class TableReader(ABC):
    """A file or frame whose top has been examined. Columns are known by position, from 0."""

    name: str
    description: str
    header: Sequence[str] | None
    width: int
    spelling: Spelling
    notes: dict[str, str]  # For the user, by topic.
    sample: dict[int, Sequence[str]]  # The first cells of each column that is stored as text.
    separator = ""
    # What the format itself declares: the label, and the columns that aren't numbers or features.
    label_at: int | None = None
    categorical: frozenset[int] = frozenset()
    row_names: frozenset[int] = frozenset()

    @abstractmethod
    def tasks(self, columns: Sequence[int], numeric: set[int], exact: bool) -> Iterator[BatchTask]:
        """Calls that each read some rows of `columns`, named by their positions.

        A column is trimmed text, or lists of numbers. One in `numeric` may be finite Float64
        instead, unless it must be `exact`.
        """

    def first_cells(self, position: int) -> Sequence[str]:
        return self.sample.get(position, ())

    def vector_length(self, position: int) -> int:
        """How many numbers each cell of a column holds, or 0 if it isn't a column of lists."""
        return vector_length(self.sample.get(position, ()), self.spelling.decimal)

    def adopt(self, top: Top) -> None:
        """Take the header and the sample from the first rows of a text file or a sheet."""
        check_width(top.width, self.name)
        self.header, self.width = top.header, top.width
        self.label_at, self.row_names = top.label_at, top.row_names
        rows = [row.cells for row in top.body if len(row.cells) >= top.width]
        rows = [cells for cells in rows if cells[: top.width] != top.header]
        self.sample = dict(zip(range(top.width), zip_longest(*rows, fillvalue=""), strict=False))
        self.description += ", with a header" if top.header else ", with no header"
        if titles := [row for row in top.skipped if not row.cells[0].startswith("sep=")]:
            more = say(" and {n} more", n=len(titles) - 1) if len(titles) > 1 else ""
            self.notes["title"] = say(
                "{file}: skipped line {line} ({text}){more} above the data.",
                file=self.name,
                line=titles[0].line,
                text=shown(" ".join(titles[0].cells).strip()),
                more=more,
            )
        if top.may_be_header:
            self.notes["header"] = say(
                "{file}: line {line} counts from 0, as a header from pandas does, but was "
                "read as a row. --header or --no-header settles it.",
                file=self.name,
                line=top.body[0].line,
            )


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
