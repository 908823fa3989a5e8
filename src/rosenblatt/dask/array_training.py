"""`rosenblatt.dask.fit`."""

from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.dask import mixed_epochs
from rosenblatt.dask.arranging import TINY_BYTES, Arrangement, arrange
from rosenblatt.dask.cluster import Cluster, Graph, Remote
from rosenblatt.dask.partition_summary import (
    PartitionSummary,
    check_values,
    checked_shard,
    in_common_form,
    merged_summary,
    summary_of_partition,
)
from rosenblatt.dask.partitions import aligned
from rosenblatt.dask.shards import Shard, ShardSplit, joined, sample_of
from rosenblatt.engine.epochs import fit_rows
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.parameters import Schedule, checked_count
from rosenblatt.engine.stopping import Outcome
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.perceptron import Perceptron
from rosenblatt.features.array_scaling import ArrayScaling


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
        summary, shards = _load(cluster, X, y, sample_weight)
        scaling, sample = None, _sample(cluster, shards, 50_000 if estimator.standardize else 100)
        if estimator.standardize:
            _check_values(cluster, X)
            scaling, sample = ArrayScaling.fit(sample, centre=rule.fit_intercept)
            shards = cluster.map(scaled_shard, [(shard, scaling) for shard in shards])
        form, counts = (
            (summary.width, sample.dtype, summary.is_sparse),
            (summary.rows, summary.counts),
        )
        learner = estimator.new_learner(
            rule, summary.targets, form, coef_init, intercept_init, counts, scaling
        )
        data = arrange(cluster, shards, learner, schedule.seed, branches)
        del shards  # If the rows were dealt out again, the workers can drop the first copy.
        if estimator.early_stopping:
            data = data.holding_out(cluster, estimator.validation_fraction, schedule.seed)
        try:
            learner, outcome = _train(cluster, data, learner, schedule, estimator)
        except InputError:  # The engine knows a bad value's place only within a shard.
            _check_values(cluster, X)
            raise
    return estimator.adopt_fit(learner, outcome, summary.targets, summary.names, scaling, sample)


def _check_values(cluster: Cluster, X: Any) -> None:
    for checked in cluster.map(check_values, list(enumerate(aligned(cluster, X)[0]))):
        cluster.fetch(checked)


def _sample(cluster: Cluster, shards: list[Remote], rows: int) -> Matrix:
    return cluster.total(joined, sample_of, [(shard, rows / len(shards)) for shard in shards]).rows


def scaled_shard(shard: Shard, scaling: ArrayScaling) -> Shard:
    return replace(shard, rows=scaling.transform(shard.rows))


def _with_labels(X: Any, y: Any) -> tuple[Any, Any]:
    if y is None:
        raise InputError("Training needs y, the label of each row.")
    if not isinstance(y, str):
        return X, y
    if y not in (names := list(getattr(X, "columns", ()))):
        raise InputError(f"X has no column {y!r} to take the labels from. It has: {names}.")
    return X.drop(columns=y), X[y]


def _load(
    cluster: Cluster, X: Any, y: Any, sample_weight: Any
) -> tuple[PartitionSummary, list[Remote]]:
    graph = Graph()
    columns = zip(*aligned(cluster, X, y=y, sample_weight=sample_weight), strict=True)
    checked = [graph.add(checked_shard, number, *parts) for number, parts in enumerate(columns)]
    parts = [graph.add(summary_of_partition, *numbered) for numbered in enumerate(checked)]
    total = graph.total(merged_summary, parts)
    shards = [graph.add(_shard_or_blank, part, total) for part in checked]
    total, *shards = cluster.start(graph, [total, *shards])
    del columns, graph
    summary: PartitionSummary | None = cluster.fetch(total)
    if summary is None:
        raise InputError("X has no rows: every partition is empty.")
    fit_inputs.check_trainable((summary.rows, summary.width), summary.targets)
    if not summary.weighted_rows:
        raise InputError("Every sample weight is zero, so there is nothing to learn from.")
    return summary, shards


def _shard_or_blank(checked: Any, summary: PartitionSummary | None) -> Shard | None:
    if summary is None:
        return None
    if checked is None:
        codes = summary.classes.targets([])
        checked = Shard(np.empty((0, summary.width), summary.dtype), codes), summary.targets, None
    return in_common_form(checked, summary)


def _train(
    cluster: Cluster,
    data: Arrangement,
    learner: LinearLearner,
    schedule: Schedule,
    estimator: Perceptron,
) -> tuple[LinearLearner, Outcome]:
    with mixed_epochs.epoch_progress(
        "Training", schedule.max_iter, logged=estimator.verbose > 0
    ) as show:
        if len(data.shards) > 1 or data.profile.nbytes > TINY_BYTES:
            return mixed_epochs.train(
                *(cluster, data, learner, schedule),
                validate=estimator.early_stopping,
                on_epoch=lambda history, _: show([epoch.mistakes for epoch in history]),
            )
        split = data.splits[0] if data.splits else None
        start = mixed_epochs.sent(cluster, learner)
        learner, outcome = cluster.fetch(
            cluster.submit(fit_on_one_worker, start, data.shards[0], split, schedule)
        )
        show(outcome.mistakes)
        return learner, outcome


def fit_on_one_worker(
    start: LinearLearner, shard: Shard, split: ShardSplit | None, schedule: Schedule
) -> tuple[LinearLearner, Outcome]:
    """The fit that one machine makes."""
    if split and not len(split.held):
        raise InputError("early_stopping has no row to hold out: each class has only one.")
    learner, (kept, held) = start.copy(), split or (None, None)
    outcome = fit_rows(
        learner, shard.rows, shard.targets, schedule, shard.weights, kept, held, seeks_conflict=True
    )
    return learner, outcome
