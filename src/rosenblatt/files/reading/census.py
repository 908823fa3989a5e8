"""Telling a column of categories from a column of numbers with a few stray words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.batches import TableBatch, shown
from rosenblatt.files.reading.numbers import Spelling

_MANY_NUMBERS = 20
_FEW_WORDS = 3


@dataclass
class _Tally:
    number_cells: int = 0
    word_cells: int = 0
    numbers: set[float] = field(default_factory=set)  # The first few distinct ones.
    words: set[str] = field(default_factory=set)
    first_word: str = ""
    first_place: str = ""

    def is_text(self) -> bool:
        return len(self.words) > _FEW_WORDS and self.word_cells > self.number_cells

    def has_strays(self) -> bool:
        if not self.words:
            return False
        rare = 20 * self.word_cells <= self.number_cells
        if all(map(_is_infinite, self.words)):
            return self.number_cells > 0
        if len(self.numbers) > _MANY_NUMBERS:
            return rare or len(self.words) <= _FEW_WORDS
        if self.word_cells == 1:
            return len(self.numbers) > 1
        fractions = any(not number.is_integer() for number in self.numbers)
        return fractions and (rare or len(self.numbers) > 2 * self.word_cells)


def _is_infinite(word: str) -> bool:
    return bool(pl.Series([word]).cast(pl.Float64, strict=False).is_infinite().any())


class Census:
    """Counts the numbers and words in columns that are being read as text."""

    def __init__(self, columns: Iterable[str]):
        self.tallies = {name: _Tally() for name in columns}

    def add(self, batch: TableBatch, spelling: Spelling) -> None:
        if not self.tallies:
            return
        columns = [batch.frame[name].drop_nulls() for name in self.tallies]
        distinct = [column.unique(maintain_order=True) for column in columns]
        plain, values = spelling.read(pl.concat(distinct, rechunk=True))
        is_number = values.is_finite().fill_null(False)
        is_word = plain.is_not_null() & ~is_number
        end = 0
        for column, cells in zip(columns, distinct, strict=True):
            tally = self.tallies[column.name]
            part = slice(end, end := end + len(cells))
            words, numbers = cells.filter(is_word[part]), is_number[part]
            if numbers.any():
                times = column.unique_counts()
                tally.number_cells += int(times.filter(numbers).sum())
                tally.word_cells += int(times.filter(is_word[part]).sum())
            elif len(words):
                tally.word_cells += len(column)
            if len(tally.numbers) <= _MANY_NUMBERS:
                tally.numbers.update(values[part].filter(numbers).head(_MANY_NUMBERS + 1))
            if len(words) and not tally.words:
                row = (batch.frame[column.name] == words[0]).arg_true()[0]
                tally.first_word, tally.first_place = words[0], batch.place(row)
            if len(tally.words) <= _FEW_WORDS:
                tally.words.update(words.head(_FEW_WORDS + 1))
            if tally.is_text():
                del self.tallies[column.name]

    def refuse_strays(self) -> None:
        for name, tally in self.tallies.items():
            if tally.has_strays():
                word = shown(tally.first_word)
                finite = "finite " * _is_infinite(tally.first_word)
                raise InputError(
                    f"{tally.first_place}, column {shown(name)}: {word} isn't a "
                    f"{finite}number, but {tally.number_cells:,} other cells "
                    f"in the column are. Correct it, or add --missing {word} if it means that "
                    "there is no value. To train on the column as categories, name it in "
                    "--categorical."
                )
