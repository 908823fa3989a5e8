"""Telling a column of categories from a column of numbers with a few stray words."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.phrases import shown

_MANY_NUMBERS = 20
_FEW_WORDS = 3


@dataclass
class _WordCount:
    number_cells: int = 0
    word_cells: int = 0
    numbers: set[float] = field(default_factory=set)  # The first few distinct ones.
    words: set[str] = field(default_factory=set)
    first_word: str = ""
    first_place: str = ""

    def is_text(self) -> bool:
        return len(self.words) > _FEW_WORDS and self.word_cells > max(self.number_cells, 500)

    def has_strays(self) -> bool:
        if not self.words or not self.numbers:
            return False
        rare = 20 * self.word_cells <= self.number_cells
        if all(map(_is_infinite, self.words)):
            return True
        if len(self.numbers) > _MANY_NUMBERS:
            return rare or len(self.words) <= _FEW_WORDS
        if self.word_cells == 1:
            return len(self.numbers) > 1
        fractions = any(not number.is_integer() for number in self.numbers)
        return fractions and (rare or len(self.numbers) > 2 * self.word_cells)


def _is_infinite(word: str) -> bool:
    return bool(pl.Series([word]).cast(pl.Float64, strict=False).is_infinite().any())


class StrayWords:
    """Counts the numbers and words in columns that are being read as text."""

    def __init__(self, columns: Iterable[str]):
        self.tallies = {name: _WordCount() for name in columns}

    def add(self, batch: TableBatch, spelling: Spelling) -> None:
        if not self.tallies:
            return
        frame = batch.frame[list(self.tallies)]
        distinct = frame.select(pl.all().drop_nulls().unique(maintain_order=True).implode())
        lists = pl.concat(distinct.get_columns(), rechunk=True)
        ends = lists.list.len().to_numpy().cumsum().tolist()
        cells = lists.explode().drop_nulls()
        plain, parsed = spelling.read(cells)
        values = parsed.to_numpy()
        is_number = np.isfinite(values)
        is_word = plain.is_not_null().to_numpy() & ~is_number
        for column, start, end in zip(frame, [0, *ends], ends, strict=False):
            tally = self.tallies[column.name]
            words = np.flatnonzero(is_word[start:end])
            numbers = np.flatnonzero(is_number[start:end])
            if len(words) == end - start:
                tally.word_cells += column.count()
            else:
                times = column.drop_nulls().unique_counts().to_numpy()
                tally.number_cells += int(times[numbers].sum())
                tally.word_cells += int(times[words].sum())
            if len(tally.numbers) <= _MANY_NUMBERS:
                tally.numbers.update(values[start + numbers[: _MANY_NUMBERS + 1]].tolist())
            if len(words) and not tally.words:
                tally.first_word = cells[start + int(words[0])]
                row = 0 if column[0] == tally.first_word else column.index_of(tally.first_word)
                tally.first_place = batch.place(row or 0)
            if len(tally.words) <= _FEW_WORDS:
                tally.words.update(cells[start + at] for at in words[: _FEW_WORDS + 1].tolist())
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
                    "there is no value. To read the column as categories, name it in --categorical."
                )
