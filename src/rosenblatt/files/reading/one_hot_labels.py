"""Noticing a label that is spread over several columns, of which the others give it away."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.layout import Layout
from rosenblatt.phrases import listed, shown

_ONES, _ZEROS = ["1", "1.0", "true", "True", "TRUE"], ["0", "0.0", "false", "False", "FALSE"]


class OneHotWatch:
    """Follows the label's neighbours for as long as exactly one of them and it is 1 in each row.

    `chosen` are the features that the user has said something about, and so means to keep.
    """

    def __init__(self, layout: Layout, chosen: Iterable[str]):
        self._layout, self._free = layout, set(layout.features).difference(chosen)
        self._others: list[str] | None = None if self._free else []
        self._rows = self._ones = 0

    def add(self, batch: TableBatch) -> None:
        if self._others == [] or (label := _bits(batch.labels)) is None:
            self._others = []
            return
        if self._others is None:
            self._others = self._neighbours(batch.frame, label)
        others = [_bits(batch.frame[name]) for name in self._others]
        if not (sum((bits for bits in others if bits is not None), label) == 1).all():
            self._others = []
        self._rows, self._ones = self._rows + len(label), self._ones + int(label.sum())

    def _neighbours(self, frame: pl.DataFrame, total: np.ndarray) -> list[str]:
        names, found = self._layout.names, set()
        at = names.index(self._layout.label)
        for side in names[:at][::-1], names[at + 1 :]:
            for name in side:
                bits = _bits(frame[name]) if name in self._free else None
                if bits is None or (total & bits).any():
                    break
                total = total + bits
                found.add(name)
        return [name for name in names if name in found]

    def refuse(self, file: str) -> None:
        others, label = self._others or [], self._layout.label
        # In a short truth table, the label may well be the opposite of one input.
        is_sure = self._rows >= (20 if len(others) == 1 else 6) and 0 < self._ones < self._rows
        if is_sure and 0 < len(others) < len(self._layout.features):
            names = [name for name in self._layout.names if name == label or name in others]

            def options(flag: str, columns: list[str]) -> str:
                return listed(columns, write=lambda name: f"{flag} {shown(name)}").replace(
                    "', -", "' -"
                )

            raise InputError(
                f"{file}: the columns {listed(names)} are one label, written one-hot, so the "
                f"others would give {shown(label)} away. Learn them all with "
                f"{options('--label', names)}, or that one with {options('--ignore', others)}."
            )


def _bits(cells: pl.Series | None) -> np.ndarray | None:
    """The column as whole numbers, if all are 0 or 1."""
    if cells is None or cells.has_nulls():
        return None
    ones, zeros = (_ONES, _ZEROS) if cells.dtype == pl.String else ([1.0], [0.0])
    if cells[0] not in (*ones, *zeros) or not cells.is_in([*ones, *zeros]).all():
        return None
    return cells.is_in(ones).to_numpy().astype(np.int32)
