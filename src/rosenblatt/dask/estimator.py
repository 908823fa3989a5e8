"""`rosenblatt.dask.fit`."""

from typing import Any

import numpy as np

from rosenblatt.dask import epochs
from rosenblatt.dask.arranging import TINY_BYTES, Arrangement, arrange
from rosenblatt.dask.census import (
    Census,
    census_of,
    check_values,
    checked_shard,
    in_common_form,
    merged_census,
)
from rosenblatt.dask.cluster import Cluster, Graph, Remote
from rosenblatt.dask.partitions import aligned
from rosenblatt.dask.shards import Shard, Split
from rosenblatt.engine.fitting import fit_rows
from rosenblatt.engine.learner import Learner
from rosenblatt.engine.settings import Schedule, checked_count
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.estimators import inputs
from rosenblatt.estimators.perceptron import Perceptron


def fit(
    estimator: Perceptron,
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    coef_init: Any = None,
    intercept_init: Any = None,
    branches: int | None = None,
    client: Any = None,
) -> Perceptron:
    """Fit a `Perceptron` to rows that stay on a cluster's workers, and return it.

    Parameters
    ----------
    X
        A Dask array of dense or sparse blocks, or a Dask data frame.
    y, sample_weight
        Dask collections, however partitioned, or arrays in memory. `y` may name a column of X.
    coef_init, intercept_init
        As for `Perceptron.fit`.
    branches
        The most partitions to train on at the same time. By default, as many as the rows support
        at one machine's accuracy. More give faster epochs, of which more are needed.
    client
        A `distributed.Client`. By default the current one or, with none, this process's threads.

    Examples
    --------
    >>> import dask.array as da
    >>> from rosenblatt import Perceptron
    >>> X = da.from_array([[3, 3], [4, 3], [1, 1]], chunks=(2, 2))
    >>> fit(Perceptron(shuffle=False), X, [1, 1, -1]).coef_
    array([[1., 1.]])
    """
    if not isinstance(estimator, Perceptron):
        raise InputError(
            f"Only rosenblatt.Perceptron trains on a cluster, and this is {estimator!r} from "
            f"{type(estimator).__module__}."
        )
    rule, schedule = estimator.settings()
    if branches is not None:
        branches = checked_count("branches", branches)
    X, y = _with_labels(X, y)
    cluster = Cluster.current(client)
    with cluster.explaining_failures():
        census, shards = _load(cluster, X, y, sample_weight)
        form, counts = (census.width, census.dtype, census.is_sparse), (census.rows, census.counts)
        learner = estimator.new_learner(
            rule, census.targets, form, coef_init, intercept_init, counts
        )
        data = arrange(cluster, shards, learner, schedule.seed, branches)
        del shards  # If the rows were dealt out again, the workers can drop the first copy.
        if estimator.early_stopping:
            data = data.holding_out(cluster, estimator.validation_fraction, schedule.seed)
        try:
            learner, outcome = _train(cluster, data, learner, schedule, estimator)
        except InputError:  # The engine knows a bad value's place only within a shard.
            for checked in cluster.map(check_values, list(enumerate(aligned(cluster, X)[0]))):
                cluster.fetch(checked)
            raise
    return estimator.adopt_fit(learner, outcome, census.targets, census.names)


def _with_labels(X: Any, y: Any) -> tuple[Any, Any]:
    if y is None:
        raise InputError("Training needs y, the label of each row.")
    if not isinstance(y, str):
        return X, y
    if y not in (names := list(getattr(X, "columns", ()))):
        raise InputError(f"X has no column {y!r} to take the labels from. It has: {names}.")
    return X.drop(columns=y), X[y]


def _load(cluster: Cluster, X: Any, y: Any, sample_weight: Any) -> tuple[Census, list[Remote]]:
    graph = Graph()
    columns = zip(*aligned(cluster, X, y=y, sample_weight=sample_weight), strict=True)
    checked = [graph.add(checked_shard, number, *parts) for number, parts in enumerate(columns)]
    parts = [graph.add(census_of, *numbered) for numbered in enumerate(checked)]
    total = graph.total(merged_census, parts)
    shards = [graph.add(_shard_or_blank, part, total) for part in checked]
    total, *shards = cluster.start(graph, [total, *shards])
    del columns, graph
    census: Census | None = cluster.fetch(total)
    if census is None:
        raise InputError("X has no rows: every partition is empty.")
    inputs.check_trainable((census.rows, census.width), census.targets)
    if not census.weighted_rows:
        raise InputError("Every sample weight is zero, so there is nothing to learn from.")
    return census, shards


def _shard_or_blank(checked: Any, census: Census | None) -> Shard | None:
    if census is None:
        return None
    if checked is None:
        is_layer = census.outputs is not None
        codes = np.empty((0, len(census.classes)), bool) if is_layer else np.empty(0, np.int32)
        checked = Shard(np.empty((0, census.width), census.dtype), codes), census.targets, None
    return in_common_form(checked, census)


def _train(
    cluster: Cluster, data: Arrangement, learner: Learner, schedule: Schedule, estimator: Perceptron
) -> tuple[Learner, Outcome]:
    with epochs.epoch_progress("Training", schedule.max_iter, logged=estimator.verbose > 0) as show:
        if len(data.shards) > 1 or data.profile.nbytes > TINY_BYTES:
            return epochs.train(
                *(cluster, data, learner, schedule),
                validate=estimator.early_stopping,
                on_epoch=lambda history, _: show([epoch.mistakes for epoch in history]),
            )
        split = data.splits[0] if data.splits else None
        start = epochs.sent(cluster, learner)
        learner, outcome = cluster.fetch(
            cluster.submit(fit_alone, start, data.shards[0], split, schedule)
        )
        show(outcome.mistakes)
        return learner, outcome


def fit_alone(
    start: Learner, shard: Shard, split: Split | None, schedule: Schedule
) -> tuple[Learner, Outcome]:
    """The fit that one machine makes."""
    if split and not len(split.held):
        raise InputError("early_stopping has no row to hold out: each class has only one.")
    learner, (kept, held) = start.copy(), split or (None, None)
    outcome = fit_rows(learner, shard.rows, shard.targets, schedule, shard.weights, kept, held)
    return learner, outcome
