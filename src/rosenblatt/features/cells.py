"""A table's columns and cells as plain arrays: what any reader hands to the features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Role = Literal["number", "date", "category", "text", "identifier"]


@dataclass(frozen=True)
class Column:
    name: str
    role: Role
    # Numbers are kept as (x - origin) / unit, so that float32 holds timestamps and tiny values.
    origin: float = 0.0
    unit: float = 1.0
    day_first: bool | None = None  # None until a date has shown the order.


class Texts(NamedTuple):
    """One column's texts end to end, in UTF-8. Beyond ASCII they are in NFKC and lower case."""

    content: bytes
    ends: np.ndarray  # int64

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "Texts":
        return cls(b"".join(texts), np.cumsum(list(map(len, texts)), dtype=np.int64))


class Categories(NamedTuple):
    """One column's distinct spellings in order of arrival, and each row's place among them."""

    spellings: Sequence[str]
    codes: np.ndarray

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Categories":
        places = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
        return cls(list(places), np.fromiter(map(places.__getitem__, cells), np.int32, len(cells)))


class Cells(NamedTuple):
    """Some rows, with each kind of column in the encoder's order."""

    numbers: np.ndarray  # float64, [column, row]; dates as days; NaN where missing
    categories: Sequence[Categories] = ()
    texts: Sequence[Texts] = ()


class Record(NamedTuple):
    """One row, with each kind of column in the encoder's order."""

    numbers: list[float]
    categories: list[str]
    texts: list[bytes]

    def as_cells(self) -> Cells:
        return Cells(
            np.array(self.numbers, np.float64).reshape(-1, 1),
            [Categories.of([cell]) for cell in self.categories],
            [Texts.of([text]) for text in self.texts],
        )
