"""LIBSVM files: a label and then index:value pairs on each line."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import SparseBatch
from rosenblatt.files.reading.csv_columns import read_lines
from rosenblatt.files.reading.streams import NEWLINE, File, LineBlock, count
from rosenblatt.phrases import shown


@dataclass(kw_only=True)
class TypedSparseBatch(SparseBatch):
    """Rows as the file has them, unsorted and with repeats, and the text of each value."""

    typed: pl.Series


@dataclass
class LibsvmReader:
    file: File
    skip: int
    description = "in LIBSVM format"

    @property
    def name(self) -> str:
        return self.file.name

    def tasks(self, as_typed: bool) -> Iterator[Callable[[], SparseBatch]]:
        from rosenblatt.compiled.libsvm_parser import parse_libsvm

        for block in self.file.blocks(self.skip):
            yield partial(self._parse, parse_libsvm, block, as_typed)

    def _parse(self, kernel: Callable[..., tuple], block: LineBlock, as_typed: bool) -> SparseBatch:
        text = block.text
        most_rows, most_values = count(text, NEWLINE), count(text, ord(":"))
        data, indices = np.empty(most_values), np.empty(most_values, np.int32)
        indptr, lines = np.zeros(most_rows + 1, np.int32), np.empty(most_rows, np.int64)
        labels, hard = np.empty((2, len(text)), np.uint8)
        hard_at = np.empty(most_values, np.int32)
        fault, rows, label_bytes, hard_bytes, hard_count, width, in_order = kernel(
            np.frombuffer(text, np.uint8),
            limits.MAX_FEATURE_INDEX,
            as_typed,
            data,
            indices,
            indptr,
            lines,
            labels,
            hard,
            hard_at,
        )
        if fault >= 0:
            raise self._fault(block, fault)
        size, names = indptr[rows], read_lines(labels[:label_bytes]).alias("label")
        batch = SparseBatch(
            file=self.name,
            lines=lines[:rows] + block.first_line,
            labels=_sorted_sets(names) if b"," in text else names,
            progress=block.progress,
            data=data[:size],
            indices=indices[:size],
            indptr=indptr[: rows + 1],
            width=int(width),
        )
        typed = read_lines(hard[:hard_bytes]) if hard_count else pl.Series(dtype=pl.String)
        values = typed.cast(pl.Float64, strict=False).to_numpy()
        data[hard_at[:hard_count]] = values
        if not (finite := np.isfinite(values)).all():
            at = int(finite.argmin())
            raise _bad_value(batch, hard_at[at], f"{shown(typed[at] or '')} isn't a finite number")
        if as_typed:
            return TypedSparseBatch(**vars(batch), typed=typed)
        return batch if in_order else _in_order(batch)

    def _fault(self, block: LineBlock, at: int) -> InputError:
        """Explain the token at a position where the parser stopped."""
        line = block.first_line + block.text.count(b"\n", 0, at)
        column = at - block.text.rfind(b"\n", 0, at)
        token = re.split(rb"[ \t\n]", block.text[at : at + 200])[0].decode(errors="replace")
        place = f"{self.name}, line {line}, column {column}"
        if re.match(r"[0-9]+:", token):
            return InputError(
                f"{place}: the feature index in {shown(token)} is above the limit of "
                f"{limits.MAX_FEATURE_INDEX:,}. Number the features more compactly."
            )
        return InputError(
            f"{place}: expected index:value with a whole index from 0 up, as in 3:0.5, "
            f"but found {shown(token)}."
        )


def _sorted_sets(labels: pl.Series) -> pl.Series:
    """Write each multilabel target in one way, so that "3,2" is "2,3"."""
    several = labels.str.contains(",", literal=True)
    if not several.any():
        return labels
    targets = labels.filter(several).unique().to_list()
    parts = (sorted(set(target.split(",")) - {""}, key=lambda p: (len(p), p)) for target in targets)
    return labels.replace(targets, [",".join(part) or None for part in parts])


def _in_order(batch: SparseBatch) -> SparseBatch:
    rows = batch.matrix()
    rows.sum_duplicates()
    batch.data, batch.indices, batch.indptr = rows.data, rows.indices, rows.indptr
    if not (finite := np.isfinite(batch.data)).all():
        raise _bad_value(batch, int(finite.argmin()), "its repeats add up to infinity")
    return batch


def _bad_value(batch: SparseBatch, at: int, reason: str) -> InputError:
    row = int(np.searchsorted(batch.indptr, at, side="right")) - 1
    return InputError(f"{batch.place(row)}, feature {batch.indices[at]}: {reason}.")
