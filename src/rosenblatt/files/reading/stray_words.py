"""Telling a column of categories from a column of numbers with a few stray words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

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


def _first_few(values: pl.Series, bounds: np.ndarray, few: int) -> list[list]:
    """The start of each stretch between `bounds`."""
    sizes = np.diff(bounds)
    is_early = np.arange(len(values)) - bounds[:-1].repeat(sizes) < few
    early = iter(values.filter(is_early).to_list())
    return [list(islice(early, size)) for size in np.minimum(sizes, few).tolist()]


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
        is_number = np.isfinite(parsed.to_numpy())
        is_word = plain.is_not_null().to_numpy() & ~is_number
        # A wide table has many short columns, so all that can be is done for them together.
        word_at, number_at = np.flatnonzero(is_word), np.flatnonzero(is_number)
        words_before, numbers_before = (at.searchsorted([0, *ends]) for at in (word_at, number_at))
        all_words = _first_few(cells.gather(word_at), words_before, _FEW_WORDS + 1)
        all_numbers = _first_few(parsed.gather(number_at), numbers_before, _MANY_NUMBERS + 1)
        only_words = (np.diff(words_before) == np.diff([0, *ends])).tolist()
        for at, column in enumerate(frame):
            tally, words = self.tallies[column.name], all_words[at]
            if only_words[at]:
                tally.word_cells += column.count()
            else:
                times, start = column.drop_nulls().unique_counts().to_numpy(), at and ends[at - 1]
                tally.number_cells += int(times[is_number[start : ends[at]]].sum())
                tally.word_cells += int(times[is_word[start : ends[at]]].sum())
            if len(tally.numbers) <= _MANY_NUMBERS:
                tally.numbers.update(all_numbers[at])
            if words and not tally.words:
                row = 0 if column[0] == words[0] else column.index_of(words[0])
                tally.first_word, tally.first_place = words[0], batch.place(row or 0)
            if len(tally.words) <= _FEW_WORDS:
                tally.words.update(words)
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
