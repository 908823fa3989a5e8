"""Deciding how to encode each column of the training data."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.features.block import Entries
from rosenblatt.features.cells import Column, Role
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
        labels, is_sets = pl.concat([batch.labels for batch in start]), False
    if not (is_sets or settings.exact_labels):
        check_looks_like_classes(spelling_counts(labels), source.layout.label, sample)
    if not source.layout.sparse:
        roles = table_roles(sample, forced_roles(source, settings))
        columns = [_describe(values, roles[values.name], settings.day_first) for values in sample]
    encoder = Encoder(columns, libsvm=source.layout.sparse, ngrams=settings.ngrams, missing=missing)
    return encoder, chain((start.pop(0) for _ in range(len(start))), batches)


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


def _describe(values: pl.Series, role: Role, day_first: bool | None) -> Column:
    if role not in ("number", "date"):
        return Column(values.name, role)
    if role == "date":
        day_first = settle_order(values) if day_first is None else day_first
        values = parse_days(values, bool(day_first))
    low, high = values.min(), values.max()
    if not isinstance(low, float) or not isinstance(high, float):
        low = high = 0.0
    unit = max(high / 2 - low / 2 or abs(low) or 1.0, 1e-300)
    return Column(
        values.name, role, low / 2 + high / 2, unit, day_first if role == "date" else None
    )
