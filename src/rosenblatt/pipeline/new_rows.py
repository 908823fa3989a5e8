"""Reading rows for a model that exists: as its training file was read, or as plain numbers."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.engine.matrices import Matrix, as_rows, check_finite, is_sparse
from rosenblatt.errors import InputError
from rosenblatt.features.cells import Cells, Texts
from rosenblatt.features.chain import ArrayFeatures, Features
from rosenblatt.features.encoder import MAX_FEATURE_INDEX
from rosenblatt.files.plain_cells import block_of, cells_of
from rosenblatt.files.reading import (
    Batch,
    LabelKeys,
    Layout,
    ReadOptions,
    Source,
    SparseBatch,
    TableBatch,
    open_data,
)
from rosenblatt.files.reading.inference import LABEL_NAMES
from rosenblatt.files.reading.layout import ColumnKey, loosely
from rosenblatt.forking import require_polars
from rosenblatt.labels.codes import encode_labels
from rosenblatt.labels.spelling import spelling_of
from rosenblatt.pipeline.other_data import ColumnWatch

_MATRIX_ROWS = 1 << 14


@dataclass
class NewRows:
    """An open source, and the features to put its batches through."""

    source: "Source | MatrixSource"
    features: Features | ArrayFeatures
    watch: ColumnWatch | None = None

    def batches(self, y: Any = None) -> Iterator[Batch]:
        """With their labels taken from `y` if that is given."""
        batches: Iterator[Batch] = self.source.batches()
        batches = self.watch.over(batches) if self.watch else batches
        return batches if y is None else _labelled(batches, y)

    def matrix(self, batch: Batch) -> Matrix:
        features, layout = self.features, self.source.layout
        if isinstance(features, ArrayFeatures):
            return _plain_matrix(batch, layout, features.width)
        if isinstance(batch, SparseBatch) and not features.encoder.libsvm:
            table = _plain_matrix(batch, layout, features.array.width).toarray()
            return features.matrix(features.encoder.encode(Cells(table.T)))
        return features.matrix(block_of(batch, features.encoder, layout.missing))

    def texts(self, batch: Batch) -> Sequence[Texts]:
        """The batch's columns of free text, as the encoder is given them."""
        features = self.features
        if not (isinstance(features, Features) and features.encoder.texts):
            return []
        assert isinstance(batch, TableBatch)
        return cells_of(batch, features.encoder, self.source.layout.missing).texts

    def copy_columns(self, columns: Sequence[ColumnKey]) -> None:
        assert isinstance(self.source, Source)
        self.source.copy_columns(columns)


@contextmanager
def open_new_rows(
    features: Features | ArrayFeatures,
    layout: Layout | None,
    data: Any,
    reading: ReadOptions | None = None,
    label: LabelKeys = None,
    *,
    need_label: bool = False,
    report: dict[str, Any] | None = None,
) -> Iterator[NewRows]:
    """`layout` is that of the training file. A model that was fitted on an array has none."""
    if layout and layout.sparse and (is_sparse(data) or isinstance(data, np.ndarray)):
        if need_label:
            raise InputError("A matrix holds no labels: pass them as y.")
        yield NewRows(MatrixSource(data, layout), features)
        return
    with ExitStack() as stack:
        columns = None
        if isinstance(features, ArrayFeatures) or layout is None:
            found, array = Layout(), features.array
            # A first look tells the format and the label's name, but needs two columns.
            if need_label or array.width > 1:
                look = stack.enter_context(open_data(data, reading, need_label=False))
                data = look if look.paths else data
                found = look.layout
                if found.sparse:
                    first = _first_index(look, array.width, (reading or ReadOptions()).first_index)
                    found = replace(found, first_index=first)
            like = found if found.sparse else _plain_layout(array, found)
        else:
            _refuse_bare_texts(features, data)
            columns = None if layout.sparse else features.encoder.used
            data = data.toarray() if is_sparse(data) else data
            like = replace(layout, missing=(*layout.missing, *(reading.missing if reading else ())))
        source = stack.enter_context(
            open_data(data, reading, label, like=like, columns=columns, need_label=need_label)
        )
        watch = ColumnWatch(features, report or {}) if isinstance(features, Features) else None
        yield NewRows(source, features, watch)
        pass_on_notes([*source.notes, *(watch.notes(source.name) if watch else ())])


def _first_index(source: Source, width: int, stated: int | None) -> int:
    """The index that a LIBSVM file gives to the first of an array's `width` columns."""
    widest = 0
    for batch in source.batches():
        assert isinstance(batch, SparseBatch)
        if not batch.indices.all():
            if stated:
                raise InputError(f"{batch.file} has the index 0, so --first-index can't be 1.")
            return 0
        if stated == 0:
            break
        widest = max(widest, batch.width)
    if stated is not None:
        return stated
    if widest in (0, width + 1):
        return 1
    raise InputError(
        f"{source.name} doesn't show whether the model's {width:,} features are numbered from 0, "
        "as scikit-learn writes them, or from 1, as LIBSVM does. Add --first-index 0 or "
        "--first-index 1."
    )


def _refuse_bare_texts(features: Features, data: Any) -> None:
    encoder = features.encoder
    first = data[0] if isinstance(data, list | tuple) and data else None
    is_phrase = isinstance(first, str) and " " in first and not Path(first).suffix[1:].isalnum()
    if is_phrase and encoder.texts and not os.path.exists(str(first)):
        raise InputError(
            f"A list of strings names files. Pass texts as {{{encoder.texts[0]!r}: texts}}."
        )


def _plain_layout(columns: ArrayFeatures, found: Layout) -> Layout:
    features = tuple(map(columns.name, range(columns.width)))
    taken = set(map(loosely, features))
    spare = [name for name in found.names if columns.names and loosely(name) not in taken]
    spare.sort(key=lambda name: (loosely(name) in LABEL_NAMES, name == found.label))
    label = spare[-1] if spare and found.header else "label"
    while loosely(label) in taken:
        label += " column"
    return Layout(
        names=(*features, label),
        label=label,
        features=features,
        numeric=features,
        units=("",) * columns.width,
        header=columns.names is not None,
    )


def _plain_matrix(batch: Batch, layout: Layout, width: int) -> Matrix:
    if isinstance(batch, SparseBatch):
        return as_rows(batch.matrix(width + layout.first_index)[:, layout.first_index :])
    assert isinstance(batch, TableBatch)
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


def _labelled(batches: Iterator[Batch], y: Any) -> Iterator[Batch]:
    classes, codes = encode_labels(y)
    require_polars()
    names = pl.Series([*map(spelling_of, classes.tolist())])
    done = 0
    for batch in batches:
        done += len(batch)
        if done <= len(codes):
            batch.labels = names.gather(codes[done - len(batch) : done])
            yield batch
    if done != len(codes):
        raise InputError(f"There are {done:,} rows, but {len(codes):,} labels in y.")


def pass_on_notes(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=1)
