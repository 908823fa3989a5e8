"""From Dask collections to lists of partitions whose rows line up."""

from collections.abc import Callable
from itertools import chain, pairwise
from operator import getitem
from typing import Any

import dask
import numpy as np
from dask.array import Array
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import TaskRef

from rosenblatt.dask.cluster import Cluster, Graph, Remote
from rosenblatt.dask.lazy_answers import as_block, in_whole_rows, partition_name
from rosenblatt.engine.matrices import is_sparse
from rosenblatt.errors import InputError


def aligned(cluster: Cluster, X: Any, **others: Any) -> list[list[Remote]]:
    """Compute the partitions of X, and cut each of the `others` at the same rows.

    Those may also be in memory, or None.
    """
    lazy = {"X": in_whole_rows(X)}
    lazy |= {k: in_whole_rows(v, k) for k, v in others.items() if dask.is_dask_collection(v)}
    parts = _computed(cluster, lazy)
    for name, blocks in parts.items():
        cluster.check(blocks, _namer(name))
    edges = {k: np.cumsum([0, *_lengths(cluster, lazy[k], parts[k])]) for k in parts}

    columns, wanted = [parts["X"]], edges["X"]
    for name, values in others.items():
        if values is None:
            columns.append([None] * len(parts["X"]))
            continue
        if name not in parts and not hasattr(values, "shape"):
            listed, values = values, np.asarray(values)
            if values.dtype.kind in "US":  # NumPy has turned any number or NaN among them to text.
                values = np.array(listed, object)
        if name not in parts and not values.shape:
            values = np.full(wanted[-1], values)
        if (count := edges[name][-1] if name in parts else values.shape[0]) != wanted[-1]:
            raise InputError(f"X has {wanted[-1]:,} rows and {name} has {count:,}.")
        if name in parts:
            columns.append(_recut(cluster, parts[name], edges[name], wanted))
        else:
            values = _dense(values)
            pieces = [(0, None, values[start:stop]) for start, stop in pairwise(wanted)]
            columns.append(cluster.map(rows_between, pieces))
    return columns


def _namer(name: str) -> Callable[[int], str]:
    return lambda number: partition_name(number, name)


def _computed(cluster: Cluster, collections: dict[str, Any]) -> dict[str, list[Remote]]:
    first, *others = collections.values()
    if all(
        hasattr(c, "divisions") and c.npartitions == first.npartitions for c in (first, *others)
    ):
        # As one expression, frames can be optimised, so that unused columns are never read.
        options = {"align_dataframes": False, "enforce_metadata": False, "meta": (None, object)}
        bundles = first.map_partitions(bundled, *others, **options).to_delayed()
        unpacking, keys = Graph(), [TaskRef(bundle.key) for bundle in bundles]
        wanted = [
            unpacking.add(getitem, key, at).key for at in range(len(collections)) for key in keys
        ]
        started = iter(
            cluster.start_keys({**bundles[0].__dask_graph__(), **unpacking.tasks}, wanted)
        )
        return {name: [next(started) for _ in bundles] for name in collections}
    # Optimised apart, X and y could each repeat a shuffle or a random step, and so disagree.
    lazy = {name: each.to_delayed(optimize_graph=False) for name, each in collections.items()}
    lists = {k: v.ravel().tolist() if isinstance(v, np.ndarray) else v for k, v in lazy.items()}
    graph = HighLevelGraph.merge(*(parts[0].__dask_graph__() for parts in lists.values()))
    started = iter(cluster.start_keys(graph, [part.key for part in chain(*lists.values())]))
    return {name: [next(started) for _ in parts] for name, parts in lists.items()}


def bundled(*partitions: Any) -> tuple[Any, ...]:
    return partitions


def _lengths(cluster: Cluster, collection: Any, parts: list[Remote]) -> list[int]:
    if isinstance(collection, Array) and not np.isnan(collection.shape[0]):
        return list(collection.chunks[0])
    return cluster.total(_listed, row_counts, [(part,) for part in parts])


def _recut(
    cluster: Cluster, parts: list[Remote], edges: np.ndarray, wanted: np.ndarray
) -> list[Remote]:
    if np.array_equal(edges, wanted):
        return parts
    calls = []
    for start, stop in pairwise(wanted):
        first = min(int(edges.searchsorted(start, "right")), len(parts)) - 1
        last = max(first + 1, int(edges.searchsorted(stop)))
        calls.append((start - edges[first], stop - edges[first], *parts[first:last]))
    return cluster.map(rows_between, calls)


def row_counts(block: Any) -> list[int]:
    return [np.shape(block)[0]]


def rows_between(start: int, stop: int | None, *blocks: Any) -> np.ndarray:
    filled = [block for block in blocks if block.shape[0]] or blocks[:1]
    return np.concatenate([_dense(block) for block in filled])[start:stop]


def _dense(block: Any) -> np.ndarray:
    block = as_block(block)
    return block.toarray() if is_sparse(block) else np.asarray(block)


def _listed(*lists: list[int]) -> list[int]:
    return list(chain(*lists))
