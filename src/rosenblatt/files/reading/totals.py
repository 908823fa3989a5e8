"""Noticing the row of totals or means with which a spreadsheet often ends."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.batches import TableBatch

_SUMMARY = re.compile(
    r"(?i)((grand )?totals?|sum|summe|gesamt|mean|average|avg|合计|总计|平均值?)\s*[:：]?"
)


def is_called_a_total(batch: TableBatch) -> bool:
    """Whether the last row has such a word, which the rows just above it don't have."""
    return batch.frame.width > 0 and any(
        _SUMMARY.fullmatch(cells[-1] or "") and (cells == cells[-1]).sum() == 1
        for cells in _texts(batch)
    )


def refuse_totals(last: TableBatch, batches: Iterable[TableBatch]) -> None:
    """Refuse the last row of `last` if it sums up its file, whose rows are in `batches`."""
    words = [cells[-1] for cells in _texts(last) if _SUMMARY.fullmatch(cells[-1] or "")]
    sums, counts, values = np.zeros((3, last.frame.width))
    mentions = 0
    for batch in batches:
        if batch.file == last.file:
            mentions += sum(int(cells.is_in(words).sum()) for cells in _texts(batch))
            table = batch.frame.cast(pl.Float64, strict=False).to_numpy()
            sums += np.nansum(table, axis=0)
            counts += np.isfinite(table).sum(axis=0)
            if batch.lines[-1] == last.lines[-1]:
                values = table[-1]
                break
    above, filled = sums - values, np.isfinite(values) & (values != 0)
    is_total = (filled & (counts > 2) & np.isclose(values, above, 1e-4, 0)).any()
    # An ordinary row may be called "average", and one of its values may well be the mean.
    means = filled & (counts > 3) & np.isclose(values * (counts - 1), above, 5e-3, 0)
    if is_total or (mentions == len(words) and 2 * means.sum() > filled.sum()):
        what = "totals" if is_total else "means"
        raise InputError(f"{last.place(-1)} holds {what}, not an example. Remove it.")


def _texts(batch: TableBatch) -> list[pl.Series]:
    labels = [] if batch.labels is None else [batch.labels]
    return [*(cells for cells in batch.frame if cells.dtype == pl.String), *labels]
