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
    texts = [*batch.frame.select(pl.col(pl.String)), batch.labels]
    return any(
        _SUMMARY.fullmatch(cells[-1] or "") and (cells == cells[-1]).sum() == 1
        for cells in texts
        if cells is not None
    )


def refuse_totals(last: TableBatch, batches: Iterable[TableBatch]) -> None:
    """Refuse the last row of `last` if it sums up a column of its file, which is in `batches`."""
    sums, counts, values = np.zeros((3, last.frame.width))
    for batch in batches:
        if batch.file == last.file:
            table = batch.frame.cast(pl.Float64, strict=False).to_numpy()
            sums += np.nansum(table, axis=0)
            counts += np.isfinite(table).sum(axis=0)
            if batch.lines[-1] == last.lines[-1]:
                values = table[-1]
                break
    above = sums - values
    is_total = (counts > 2) & (values != 0) & np.isclose(values, above, 1e-4, 0)
    is_mean = (counts > 3) & (values != 0) & np.isclose(values * (counts - 1), above, 2e-3, 0)
    if is_total.any() or is_mean.any():
        what = "totals" if is_total.any() else "means"
        raise InputError(f"{last.place(-1)} holds {what}, not an example. Remove it.")
