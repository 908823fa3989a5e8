"""Deciding how to encode each column of the training data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.features.block import Entries, draws
from rosenblatt.features.cells import Column, Role
from rosenblatt.features.column_shapes import centres_and_spreads, keeps_apart, narrowing, thinned
from rosenblatt.features.encoder import Encoder, sparse_entries
from rosenblatt.files.dates import parse_days, settle_order
from rosenblatt.files.label_check import check_looks_like_classes, spelling_counts
from rosenblatt.files.plain_cells import without_words
from rosenblatt.files.reading import Source
from rosenblatt.files.roles import forced_roles, table_roles
from rosenblatt.pipeline.settings import Settings

_SAMPLE_ROWS = 20_000
_SAMPLE_CELLS = 500_000
_SAMPLE_BYTES = 16 << 20
_DENSEST_WIDTH = 4096


def plan_encoder(
    source: Source, batches: Iterator[Any], settings: Settings
) -> tuple[Encoder, Iterator[Any]]:
    """Decide on the columns from the first rows. Returns the batches too, with those put back."""
    missing = source.layout.missing
    if source.layout.sparse:
        start = [next(batches)]
        columns = _libsvm_columns(sparse_entries(start[0].indptr, start[0].indices, start[0].data))
        sample, labels = pl.DataFrame(), start[0].labels
        is_sets = labels.str.contains(",", literal=True).any()
    else:
        if not source.layout.features:
            raise InputError(f"{source.name} has no columns left to learn from.")
        start = _first_batches(batches)
        sample = without_words(pl.concat([batch.frame for batch in start]), missing)
        labels, is_sets = pl.concat([batch.labels for batch in start]), bool(source.layout.layer)
    if not (is_sets or settings.exact_labels):
        check_looks_like_classes(spelling_counts(labels), source.layout.label, sample)
    if not source.layout.sparse:
        roles = table_roles(sample, forced_roles(source, settings))
        columns = _described(sample, roles, settings.day_first)
    encoder = Encoder(columns, libsvm=source.layout.sparse, ngrams=settings.ngrams, missing=missing)
    return encoder, chain((start.pop(0) for _ in range(len(start))), batches)


class SpreadSample:
    """Rows from all through a table, by which to check what its first rows suggested."""

    def __init__(self) -> None:
        self.rows, self._share = 0, 1.0
        self._parts: list[tuple[pl.DataFrame, np.ndarray]] = []  # Rows, and the lot that each drew.

    @property
    def frame(self) -> pl.DataFrame:
        return self._thin()[0] if self._parts else pl.DataFrame()

    def add(self, frame: pl.DataFrame) -> None:
        lots = draws(np.arange(self.rows, self.rows + len(frame)), 0)
        self.rows += len(frame)
        self._share = min(self._share, _rows_to_sample(frame) / self.rows)
        kept = np.flatnonzero(lots < self._share)
        chosen = frame[kept]
        if pl.String in chosen.dtypes:  # Views of the old strings would keep their batch in memory.
            chosen = chosen.with_columns(pl.col(pl.String) + "")
        self._take(chosen, lots[kept])

    def merge(self, other: Self) -> None:
        if other.rows:
            self.rows += other.rows
            frame, lots = other._thin()
            self._share = min(self._share, other._share, _rows_to_sample(frame) / self.rows)
            self._take(frame, lots)

    def _take(self, frame: pl.DataFrame, lots: np.ndarray) -> None:
        self._parts.append((frame, lots))
        if sum(len(lots) for _, lots in self._parts) > 2 * self._share * self.rows:
            self._thin()

    def _thin(self) -> tuple[pl.DataFrame, np.ndarray]:
        """Keep as one part, and return, the rows whose lots are still within the share."""
        frames, lots = zip(*self._parts, strict=True)
        is_kept = (drawn := np.concatenate(lots)) < self._share
        self._parts = [(pl.concat(frames).filter(is_kept), drawn[is_kept])]
        return self._parts[0]


def _rows_to_sample(frame: pl.DataFrame) -> float:
    row_bytes = frame.estimated_size() / max(1, len(frame))
    return min(
        _SAMPLE_ROWS, max(1000, _SAMPLE_CELLS / frame.width), _SAMPLE_BYTES / (row_bytes + 1) + 10
    )


def replanned(
    encoder: Encoder, spread: SpreadSample, forced: Mapping[str, Role], settings: Settings
) -> Encoder | None:
    """A new encoder, if the whole table shows that the first rows misled."""
    if not len(spread.frame):
        return None
    sample, old = without_words(spread.frame, encoder.missing), encoder.columns
    # A sample with gaps can't show that a column counts the rows, nor an empty one anything.
    kept = {
        column.name: column.role
        for column, cells in zip(old, sample, strict=True)
        if cells.null_count() == len(cells)
        or (column.role == "identifier" and cells.dtype.is_numeric())
    }
    roles = table_roles(sample, kept | dict(forced))
    orders = {column.name: column.day_first for column in old if column.day_first is not None}
    new = _described(sample, roles, settings.day_first, orders)
    if [(c.role, c.day_first) for c in new] == [(c.role, c.day_first) for c in old]:
        centres, spreads = centres_and_spreads(thinned(_as_numbers(sample, encoder.numbers)))
        if keeps_apart(encoder.origins, 1 / encoder.factors, centres, spreads).all():
            return None
    return Encoder(new, libsvm=False, ngrams=encoder.ngrams, missing=encoder.missing)


def _first_batches(batches: Iterator[Any]) -> list[Any]:
    start, rows, size = [], 0, 0
    for batch in batches:
        start.append(batch)
        rows, size = rows + len(batch), size + batch.frame.estimated_size()
        many_cells = rows >= 1000 and rows * batch.frame.width >= _SAMPLE_CELLS
        if rows >= _SAMPLE_ROWS or many_cells or size >= _SAMPLE_BYTES:
            break
    return start


def _libsvm_columns(sample: Entries) -> list[Column]:
    """A LIBSVM file that is mostly non-zeros is a table, and is standardised like one."""
    if not len(sample.ids):
        return []
    first, last = int(sample.ids.min()), int(sample.ids.max())
    width, rows = last - first + 1, len(sample.indptr) - 1
    if width > _DENSEST_WIDTH or len(sample.ids) < rows * width / 2:
        return []
    peaks = np.zeros(last + 1, np.float32)
    np.maximum.at(peaks, sample.ids, np.abs(sample.values))
    return [Column(str(i), "number", unit=float(peaks[i]) or 1.0) for i in range(first, last + 1)]


def _described(
    sample: pl.DataFrame,
    roles: Mapping[str, Role],
    day_first: bool | None,
    known_orders: Mapping[str, bool] | None = None,
) -> list[Column]:
    columns = {name: Column(name, roles[name]) for name in sample.columns}
    for name in (name for name in columns if roles[name] == "date"):
        order = (known_orders or {}).get(name, day_first)
        order = settle_order(sample[name]) if order is None else order
        columns[name] = Column(name, "date", day_first=order)
    numeric = [column for column in columns.values() if column.role in ("number", "date")]
    values = _as_numbers(sample, numeric)
    ends = (np.nan_to_num(end.reduce(values, axis=0)) for end in (np.fmin, np.fmax))
    for column, origin, unit in zip(numeric, *narrowing(thinned(values), *ends), strict=True):
        columns[column.name] = replace(column, origin=float(origin), unit=float(unit))
    return list(columns.values())


def _as_numbers(sample: pl.DataFrame, columns: list[Column]) -> np.ndarray:
    if not columns:
        return np.empty((len(sample), 0))
    dates = [column for column in columns if column.role == "date"]
    days = [parse_days(sample[c.name], bool(c.day_first)).alias(c.name) for c in dates]
    return (sample.with_columns(days) if days else sample)[[c.name for c in columns]].to_numpy()
