"""What the partitions of X and y hold, and turning them into shards."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from rosenblatt.dask.lazy_answers import as_block, naming, partition_name
from rosenblatt.dask.shards import Shard
from rosenblatt.engine.matrices import as_rows, check_finite, column_names, is_sparse
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.labels.classes import Classes, Targets
from rosenblatt.labels.codes import merge_labels


@dataclass(frozen=True)
class PartitionSummary:
    """A summary of some partitions, the first of which is number `first`."""

    first: int
    rows: int
    weighted_rows: int
    width: int
    names: list[str] | None
    dtype: np.dtype
    is_sparse: bool
    classes: Classes
    counts: np.ndarray
    """The rows of each class, or for a layer those in which each unit is on."""

    @property
    def targets(self) -> Targets:
        return Targets(self.classes, np.empty(0, np.int32))


def checked_shard(
    number: int, X: Any, y: Any, sample_weight: Any
) -> tuple[Shard, Targets, list[str] | None] | None:
    """One partition with class numbers of its own, or None if it is empty."""
    if not X.shape[0]:
        return None
    with naming(number):
        rows, names = as_rows(as_block(X)), column_names(X)
        fit_inputs.check_trainable(rows.shape)
    with naming(number, "y"):
        targets = fit_inputs.read_targets(as_block(y), rows.shape[0], allow_layer=True)
    with naming(number, "sample_weight"):
        weights = fit_inputs.read_row_weights(sample_weight, rows.shape[0])
    if weights is not None and not weights.all():
        check_values(number, X)  # Training checks only the rows that it visits.
    return Shard(rows, targets.codes, weights), targets, names


def check_values(number: int, X: Any) -> None:
    if X.shape[0]:
        with naming(number):
            check_finite(as_rows(as_block(X)), column_names(X))


def summary_of_partition(number: int, checked: Any) -> PartitionSummary | None:
    if checked is None:
        return None
    shard, (classes, codes), names = checked
    return PartitionSummary(
        number,
        len(shard),
        len(shard) if shard.weights is None else int(np.count_nonzero(shard.weights)),
        shard.rows.shape[1],
        names,
        shard.rows.dtype,
        is_sparse(shard.rows),
        classes,
        classes.counts(codes),
    )


def merged_summary(*parts: PartitionSummary | None) -> PartitionSummary | None:
    filled = [part for part in parts if part is not None]
    return reduce(_merged, filled) if filled else None


def _merged(one: PartitionSummary, other: PartitionSummary) -> PartitionSummary:
    culprit = partition_name(other.first)
    if one.width != other.width:
        raise InputError(
            f"{culprit} has {other.width} columns, but partition {one.first} has {one.width}."
        )
    if one.names != other.names:
        raise InputError(
            f"{culprit} has the columns {other.names}, but partition {one.first} has {one.names}."
        )
    with naming(other.first, "y"):
        outputs = _merged_outputs(one, other)
        labels, old, new = merge_labels(one.classes.labels, other.classes.labels)
    counts = np.zeros(len(labels), np.int64)
    counts[old] += one.counts
    counts[new] += other.counts
    return replace(
        one,
        rows=one.rows + other.rows,
        weighted_rows=one.weighted_rows + other.weighted_rows,
        dtype=np.promote_types(one.dtype, other.dtype),
        is_sparse=one.is_sparse or other.is_sparse,
        classes=replace(one.classes, labels=labels, outputs=outputs),
        counts=counts,
    )


def _merged_outputs(one: PartitionSummary, other: PartitionSummary) -> np.ndarray | None:
    if one.classes.outputs is None and other.classes.outputs is None:
        return None
    if (
        one.classes.outputs is None
        or other.classes.outputs is None
        or len(one.classes) != len(other.classes)
    ):
        raise InputError(f"it has another number of columns than partition {one.first}.")
    # A partition in which every unit is on doesn't show how "off" is written.
    shown = [part.classes.outputs for part in (one, other) if (part.counts < part.rows).any()]
    if len(shown) == 2 and not np.array_equal(*shown):  # type: ignore[arg-type]
        raise InputError("a 2-D y must hold only 0 and 1, or only -1 and 1.")
    return shown[0] if shown else one.classes.outputs


def in_common_form(checked: Any, summary: PartitionSummary) -> Shard:
    """The shard with the class numbers, type and layout that all share, less weightless rows."""
    shard, targets, _ = checked
    rows, codes = shard.rows.astype(summary.dtype, copy=False), shard.targets
    if summary.is_sparse and not is_sparse(rows):
        from scipy.sparse import csr_array

        rows = csr_array(rows)
    if not summary.classes.multilabel:
        codes = merge_labels(summary.classes.labels, targets.classes.labels)[2][codes]
    shard = Shard(rows, codes, shard.weights)
    return shard if shard.weights is None or shard.weights.all() else shard[shard.weights > 0]
