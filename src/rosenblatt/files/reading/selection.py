"""The step from a table's raw cells to a batch of the features and the label that are wanted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.number_spelling import is_ambiguous
from rosenblatt.files.reading import vector_cells
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.layer_labels import label_sets
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.numbers import AMBIGUOUS, Spelling, without_unit
from rosenblatt.files.reading.table_reader import BatchTask, TableReader, WordsAmongNumbers
from rosenblatt.phrases import shown

_HEAVIEST = 1e30


@dataclass(frozen=True)
class Selection:
    """What is wanted of a table's rows."""

    positions: dict[str, int]
    features: Sequence[str]
    layout: Layout
    units: dict[str, str]  # The columns that are numbers.
    vectors: dict[str, list[str]]  # The columns that are lists, with the features in each.
    as_typed: bool = False  # Whether to give numbers as plain decimal text.
    copied: dict[str, int] = field(default_factory=dict)
    weight: tuple[str, int] | None = None  # The column's name and position.

    @property
    def labels(self) -> Sequence[str]:
        """The label columns, if the table has them."""
        return self.layout.labels if self.positions.keys() >= {*self.layout.labels} else ()

    def tasks(self, table: TableReader) -> Iterator[BatchTask]:
        columns = [name for name in self.features if name in self.positions]
        wanted = [self.positions[n] for n in (*columns, *self.vectors, *self.labels)]
        numeric = {self.positions[name] for name, unit in self.units.items() if not unit}
        if self.weight:
            wanted.append(self.weight[1])
            numeric.add(self.weight[1])
        wanted = list(dict.fromkeys([*wanted, *self.copied.values()]))
        for task in table.tasks(wanted, numeric - {*self.copied.values()}, self.as_typed):
            yield partial(self._finish, task, columns, table.spelling)

    def _finish(self, task: BatchTask, names: list[str], spelling: Spelling) -> TableBatch:
        batch = task()
        frame, parts = batch.frame, []
        if self.copied:
            batch.copied = pl.DataFrame({n: _flat(frame[str(at)]) for n, at in self.copied.items()})
        if self.weight:
            batch.weights = _weights(
                batch, self.weight[0], _flat(frame[str(self.weight[1])]), spelling
            )
        for name, features in self.vectors.items():
            cells = frame.drop_in_place(str(self.positions[name])).alias(name)
            parts.append(vector_cells.spread(cells, features, batch, self.as_typed))
        if lists := [at for at, kind in frame.schema.items() if kind == pl.List]:
            frame = frame.with_columns(vector_cells.as_text(frame[at]).alias(at) for at in lists)
        if labels := [frame[str(self.positions[name])].alias(name) for name in self.labels]:
            batch.labels = label_sets(labels, self.layout, batch) if labels[1:] else labels[0]
        frame = frame[[str(self.positions[name]) for name in names]] if names else pl.DataFrame()
        frame.columns = names
        frame = self._with_numbers(frame, batch, spelling)
        if parts:
            frame = pl.DataFrame([c for part in (frame, *parts) for c in part])[list(self.features)]
        batch.frame = frame
        return batch

    def _with_numbers(
        self, frame: pl.DataFrame, batch: TableBatch, spelling: Spelling
    ) -> pl.DataFrame:
        names = [c.name for c in frame if c.name in self.units and c.dtype == pl.String]
        if not names:
            return frame
        columns = {column.name: column for column in frame}
        # One long column costs far fewer calls than many short ones.
        cells = pl.concat([without_unit(columns[n], self.units[n]) for n in names], rechunk=True)
        plain, values = spelling.read(cells)
        wrong = plain.is_not_null() & ~values.is_finite().fill_null(False)
        if wrong.any():
            raise _not_numbers(batch, names, cells, values, wrong.arg_true().to_numpy())
        numbers = plain if self.as_typed else values
        for at, name in enumerate(names):
            columns[name] = numbers.slice(at * len(batch), len(batch))
        return pl.DataFrame(columns)


def _flat(cells: pl.Series) -> pl.Series:
    return vector_cells.as_text(cells) if cells.dtype == pl.List else cells


def _weights(batch: TableBatch, name: str, cells: pl.Series, spelling: Spelling) -> np.ndarray:
    weights = (cells if cells.dtype.is_numeric() else spelling.read(cells)[1]).to_numpy()
    if len(wrong := np.flatnonzero(~((weights >= 0) & (weights <= _HEAVIEST)))):
        cell = cells[int(wrong[0])]
        raise InputError(
            f"{batch.place(wrong[0])}, column {shown(name)}: a weight must be a number from 0 to "
            f"{_HEAVIEST:g}, not {'an empty cell' if cell is None else shown(cell)}."
        )
    return weights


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
