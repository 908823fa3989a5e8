"""How a model reads new rows: through its learned features, or as the plain numbers of an array."""

import os
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from rosenblatt.engine.matrices import as_rows, check_finite, is_sparse
from rosenblatt.errors import InputError
from rosenblatt.files.features.encoder import without_words
from rosenblatt.files.features.scaling import Features
from rosenblatt.files.reading import Layout, ReadOptions, SparseBatch, open_data
from rosenblatt.files.reading.layout import loosely
from rosenblatt.files.reading.limits import MAX_FEATURE_INDEX
from rosenblatt.labels.codes import encode_labels
from rosenblatt.phrases import shown

Label = str | int | None
_MATRIX_ROWS = 1 << 14
_FEWEST_TO_COMPARE, _MOST_COMPARED = 5, 200
_FAR = 20  # Standard deviations from the training mean.


class Inputs(Protocol):
    @property
    def width(self) -> int: ...

    def name(self, column: int) -> str: ...

    def open(
        self, data: Any, reading: ReadOptions | None, label: Label, *, need_label: bool
    ) -> AbstractContextManager[Any]:
        """A source of batches."""

    def rows(self, batch: Any, layout: Layout) -> Any:
        """One batch of a source with this layout, as the engine's rows."""


@dataclass(frozen=True)
class LearnedInputs:
    """For a model trained from a file or frame."""

    layout: Layout
    features: Features

    @property
    def width(self) -> int:
        return self.features.width

    def name(self, column: int) -> str:
        return self.features.name(column)

    @contextmanager
    def open(
        self, data: Any, reading: ReadOptions | None, label: Label, *, need_label: bool
    ) -> Iterator[Any]:
        if self.layout.sparse and (is_sparse(data) or isinstance(data, np.ndarray)):
            yield MatrixSource(data, self.layout)
            return
        self._refuse_bare_texts(data)
        columns = None if self.layout.sparse else self.features.encoder.used
        table = data.toarray() if is_sparse(data) else data
        more = reading.missing if reading else ()
        like = replace(self.layout, missing=(*self.layout.missing, *more))
        with open_data(
            table, reading, label, like=like, columns=columns, need_label=need_label
        ) as source:
            yield source
            pass_on_notes(source)

    def rows(self, batch: Any, layout: Layout) -> Any:
        if layout.missing != self.layout.missing and not layout.sparse:
            batch = replace(batch, frame=without_words(batch.frame, layout.missing))
        numbers, entries = self.features.encoder.encode(batch, learn=False)
        if not layout.sparse:
            self._warn_of_other_units(batch, numbers)
        return self.features.transform(numbers, entries)

    def _refuse_bare_texts(self, data: Any) -> None:
        encoder = self.features.encoder
        first = data[0] if isinstance(data, list | tuple) and data else None
        is_phrase = isinstance(first, str) and " " in first and not Path(first).suffix[1:].isalnum()
        if is_phrase and encoder.texts and not os.path.exists(str(first)):
            raise InputError(
                f"A list of strings names files. Pass texts as {{{encoder.texts[0]!r}: texts}}."
            )

    def _warn_of_other_units(self, batch: Any, numbers: np.ndarray) -> None:
        """Such as 12 where training had 12%, or columns without a header in another order."""
        if len(numbers) < _FEWEST_TO_COMPARE:
            return
        features = self.features
        sample = numbers[:: len(numbers) // _MOST_COMPARED + 1]
        is_far = np.abs(sample - features.means) * features.scales > _FAR
        for at in np.flatnonzero(is_far.mean(axis=0) > 0.5)[:5].tolist():
            column = features.encoder.numbers[at]
            mean = column.origin + float(features.means[at]) * column.unit
            usual = f", whose mean was {mean:.4g}" if column.role == "number" else ""
            warnings.warn(
                f"{batch.file}, column {shown(column.name)}: most values are far from those in "
                f"training{usual}, so the predictions may be wrong. Is the unit the same?",
                stacklevel=1,
            )


@dataclass(frozen=True)
class PlainInputs:
    """For a model saved by an estimator: columns of numbers, by name if it knows their names."""

    width: int
    names: list[str] | None

    def name(self, column: int) -> str:
        return self.names[column] if self.names else f"column {column + 1}"

    @contextmanager
    def open(
        self, data: Any, reading: ReadOptions | None, label: Label, *, need_label: bool
    ) -> Iterator[Any]:
        with ExitStack() as stack:
            found = Layout()
            # A first look tells the format and the label's name, but needs two columns.
            if need_label or self.width > 1:
                look = stack.enter_context(open_data(data, reading))
                data = look if look.paths else data
                if look.layout.sparse:
                    any(look.layout.first_index == 0 for _ in look.batches())
                found = look.layout
            like = found if found.sparse else self._layout(found)
            with open_data(data, reading, label, like=like, need_label=need_label) as source:
                yield source
                pass_on_notes(source)

    def _layout(self, found: Layout) -> Layout:
        features = tuple(map(self.name, range(self.width)))
        taken = set(map(loosely, features))
        spare = [name for name in found.names if self.names and loosely(name) not in taken]
        label = spare[-1] if spare and found.header else "label"
        while loosely(label) in taken:
            label += " column"
        return Layout(
            names=(*features, label),
            label=label,
            features=features,
            numeric=features,
            units=("",) * self.width,
            header=self.names is not None,
        )

    def rows(self, batch: Any, layout: Layout) -> Any:
        if layout.sparse:
            return batch.matrix(self.width + layout.first_index)[:, layout.first_index :]
        for column in batch.frame:
            if column.has_nulls():
                raise InputError(
                    f"{batch.place(column.is_null().arg_true()[0])}, column {column.name!r}: the "
                    "number is missing, and a model saved by an estimator has none to fill in."
                )
        return batch.frame.to_numpy(order="c")


class MatrixSource:
    """A matrix for a LIBSVM model, with the file's first index as column 0, as loaders give it."""

    name, notes, paths = "the matrix", (), ()

    def __init__(self, matrix: Any, layout: Layout) -> None:
        from scipy.sparse import csr_array

        rows = as_rows(matrix)
        check_finite(rows)
        self._rows, self.layout = csr_array(rows, copy=True), layout
        self._rows.sum_duplicates()

    def batches(self) -> Iterator[SparseBatch]:
        count, first = self._rows.shape[0], self.layout.first_index
        for start in range(0, count, _MATRIX_ROWS):
            rows = self._rows[start : start + _MATRIX_ROWS]
            yield SparseBatch(
                file=self.name,
                lines=np.arange(rows.shape[0]) + start + 1,
                unit="row",
                progress=(start + rows.shape[0]) / count,
                data=rows.data,
                indices=np.minimum(rows.indices, MAX_FEATURE_INDEX - first) + first,
                indptr=rows.indptr,
                width=rows.shape[1] + first,
            )


def labelled_batches(source: Any, y: Any) -> Iterator[Any]:
    """The source's batches, with their labels taken from `y` if that is given."""
    if y is None:
        if isinstance(source, MatrixSource):
            raise InputError("A matrix holds no labels: pass them as y.")
        yield from source.batches()
        return
    classes, codes = encode_labels(y)
    is_bool = classes.dtype == bool
    names = pl.Series([str(c).lower() if is_bool else str(c).strip() for c in classes.tolist()])
    done = 0
    for batch in source.batches():
        done += len(batch)
        if done <= len(codes):
            batch.labels = names.gather(codes[done - len(batch) : done])
            yield batch
    if done != len(codes):
        raise InputError(f"There are {done:,} rows, but {len(codes):,} labels in y.")


def pass_on_notes(source: Any) -> None:
    for note in source.notes:
        warnings.warn(note, stacklevel=1)
