"""Several label columns, each with two values, as one set of labels a row."""

from collections.abc import Sequence

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.batches import Batch
from rosenblatt.files.reading.layout import Layout
from rosenblatt.labels.spelling import as_number, is_missing, meaning
from rosenblatt.phrases import listed, shown

_BITS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "+", "是", "正"), "1"),
    **dict.fromkeys(("0", "-1", "false", "f", "no", "n", "-", "否", "负"), "0"),
}


def _value(cell: str) -> str:
    value = meaning(cell, fold_letters=True)
    return _BITS.get(value, value)


def off_and_on(cells: Sequence[str], name: str, file: str) -> tuple[str, str]:
    """The two values of a label column, from its first cells. The later in order is on."""
    values = {_value(cell) for cell in set(cells) if not is_missing(cell, False)}
    if values <= {"0", "1"}:
        return "0", "1"
    if len(values) != 2:
        raise InputError(
            f"{file}, column {shown(name)}: each of several labels needs two values, such as 0 "
            f"and 1, but the first rows have {listed(sorted(values), 5)}. Train a model for each."
        )
    off, on = sorted(values, key=lambda value: (as_number(value) or 0, value))
    return off, on


def label_sets(columns: Sequence[pl.Series], layout: Layout, batch: Batch) -> pl.Series:
    """The units that are on in each row, each followed by a comma. None is a comma alone."""
    parts = []
    for cells, name, off, on in zip(columns, layout.layer, layout.off, layout.on, strict=True):
        unit = (name if (off, on) == ("0", "1") else f"{name}={on}").replace(",", ";")
        cells = cells.fill_null("")
        found = {cell: _value(cell) for cell in cells.unique(maintain_order=True)}
        if strange := [cell for cell, value in found.items() if value not in (off, on)]:
            raise InputError(
                f"{batch.place(cells.index_of(strange[0]) or 0)}, column {shown(name)}: the label "
                f"{shown(strange[0])} is neither {shown(off)} nor {shown(on)}. Correct it."
            )
        units = {cell: f"{unit}," if value == on else "" for cell, value in found.items()}
        parts.append(cells.replace(units).alias(name))
    return pl.DataFrame(parts).select(pl.concat_str(pl.all()).replace("", ",")).to_series()
