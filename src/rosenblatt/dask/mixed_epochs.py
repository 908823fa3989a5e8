"""The epoch driver: every branch makes a pass, their weights are mixed, and that repeats."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof

from rosenblatt.dask.arranging import Arrangement
from rosenblatt.dask.cluster import Cluster, Graph, Remote
from rosenblatt.dask.shards import Shard, ShardSplit, derived_seed
from rosenblatt.engine import mixing
from rosenblatt.engine.epochs import describe, runs_every_epoch, still_fits
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.stopping import Outcome, Stopper
from rosenblatt.errors import InputError
from rosenblatt.progress import progress_bar

_TASK_WORK = 1e6
"""What scheduling a task costs, in multiplications."""

sizeof.register(LinearLearner)(lambda learner: 2 * learner.state.w.nbytes)
sizeof.register(LinearPredictor)(lambda model: model.coef.nbytes)


class Epoch(NamedTuple):
    """What the stopping rules are told about an epoch."""

    mistakes: int
    rows: int
    clean: bool
    held_out_error: float | None


OnEpoch = Callable[[Sequence[Epoch], Remote], None]
"""Is given the epochs so far, and the learner after them."""


def train(
    cluster: Cluster,
    data: Arrangement,
    learner: LinearLearner,
    schedule: Schedule,
    *,
    validate: bool = False,
    on_epoch: OnEpoch | None = None,
    done: Sequence[Epoch] = (),
) -> tuple[LinearLearner, Outcome]:
    """Train until the schedule says to stop. `learner` has had the epochs in `done`, and is kept.

    Rows that `data` holds out are left alone; with `validate`, progress is judged on them.
    """
    work = data.profile.work + _TASK_WORK * len(data.shards)
    stopper = Stopper(schedule, lambda: work, runs_every_epoch(learner, schedule))
    history: list[Epoch] = []

    def record(epoch: Epoch) -> Outcome | None:
        history.append(epoch)
        return stopper.record(*epoch[:2], clean=epoch.clean, held_out_error=epoch.held_out_error)

    def count_mistakes(probe: LinearLearner) -> int:
        return cluster.fetch(start_epoch(cluster, data, sent(cluster, probe), None)[1]).mistakes

    def after(state: Remote) -> list[Remote]:
        return start_epoch(cluster, data, state, schedule.shuffle_seed, validate=validate)

    outcome = None
    for epoch in done:
        outcome = record(epoch)
    # The state before last is kept too, so that losing a worker costs an epoch and not the run.
    states, coming = [sent(cluster, learner)], None
    while not outcome:
        state, counts = coming or after(states[-1])
        # Sending an epoch early saves the workers a wait for the client.
        coming = after(state) if cluster.client and stopper.epochs_to_come() > 1 else None
        epoch, states = cluster.fetch(counts), [states[-1], state]
        if epoch.clean and learner.rule.penalty:
            epoch = epoch._replace(clean=still_fits(cluster.fetch(state), count_mistakes))
        outcome = record(epoch)
        if on_epoch:
            on_epoch(history, state)
    trained: LinearLearner = cluster.fetch(states[-1]).copy()
    trained.separated[:] |= outcome.converged
    return trained, outcome


def start_epoch(
    cluster: Cluster,
    data: Arrangement,
    state: Remote,
    seed: int | None,
    *,
    validate: bool = False,
) -> list[Remote]:
    """The learner after a pass over the rows that aren't held out, and its `Epoch`."""
    graph, ends = Graph(), []
    splits = data.splits or [None] * len(data.shards)
    for *others, last in data.branches:
        before = None
        for at in others:
            before = graph.add(learn, state, before, data.shards[at], splits[at], seed, at)
        arguments = state, before, data.shards[last], splits[last], seed, last
        ends.append(graph.add(learn_last, *arguments))
    tops = graph.narrowed(mixing.combined, ends)
    new, errors = graph.add(mix, state, *tops), None
    if validate:
        model = graph.add(LinearLearner.predictor, new)
        pairs = zip(data.shards, splits, strict=True)
        errors = graph.total(added, [graph.add(held_errors, model, *pair) for pair in pairs])
    return cluster.start(graph, [new, graph.add(summary, state, new, errors)])


def sent(cluster: Cluster, learner: LinearLearner) -> Remote:
    """The learner, put on the cluster in a way that survives the loss of any worker."""
    if learner.rows_seen or learner.state.w.any() or learner.state.bias.any():
        return cluster.submit(LinearLearner.copy, learner)
    return cluster.submit(mixing.blank_maker(learner))


def learn(
    start: LinearLearner,
    before: tuple[LinearLearner, np.ndarray] | None,
    shard: Shard,
    split: ShardSplit | None,
    seed: int | None,
    number: int,
) -> tuple[LinearLearner, np.ndarray]:
    """Take a branch through one more shard. Also says which units it has updated so far."""
    learner = mixing.branch(start) if before is None else before[0].copy()
    learner.threads = 1  # Dask shares out the cores.
    order = None if split is None else split.kept.copy()
    own_seed = None if seed is None else derived_seed(seed, start.rows_seen, number)
    learner.state.dials["first_draw"] = (own_seed or 0) % 2**32
    learner.learn(shard.rows, shard.targets, shard.weights, order, own_seed)
    return learner, ~learner.quiet_units(0) | (before is not None and before[1])


def learn_last(start: LinearLearner, *arguments: Any) -> mixing.EpochTotals:
    end, busy_units = learn(start, *arguments)
    return mixing.passes_of(end, start, busy_units)


def mix(start: LinearLearner, *parts: mixing.EpochTotals) -> LinearLearner:
    return mixing.mixed(start, mixing.combined(*parts))


def held_errors(model: LinearPredictor, shard: Shard, split: ShardSplit) -> np.ndarray:
    """The weight of the held-out rows that are answered wrongly, and of them all."""
    if not len(held := shard[split.held]):
        return np.zeros(2)
    wrong = (model.predict(held.rows, 1) != held.targets).reshape(len(held), -1).mean(axis=1)
    weights = np.ones(len(held)) if held.weights is None else held.weights
    return np.array([(wrong * weights).sum(), weights.sum()])


def added(*parts: Any) -> Any:
    return sum(parts)


def summary(start: LinearLearner, end: LinearLearner, errors: np.ndarray | None) -> Epoch:
    if errors is not None and not errors[1]:
        raise InputError("early_stopping has no row to hold out: the partitions are too small.")
    mistakes = end.n_updates - start.n_updates
    error = None if errors is None else float(errors[0] / errors[1])
    return Epoch(mistakes, end.rows_seen - start.rows_seen, mistakes == 0, error)


@contextmanager
def epoch_progress(
    title: str, total: int | None, *, logged: bool
) -> Iterator[Callable[[list[int]], None]]:
    """Yield `show(mistakes)`: a bar on a terminal, and elsewhere a line an epoch if `logged`."""
    if logged and sys.stderr and not sys.stderr.isatty():
        yield lambda mistakes: print(f"{title}, {describe(mistakes)}", file=sys.stderr, flush=True)
        return
    with progress_bar(title, total) as report:
        yield lambda mistakes: report(len(mistakes), describe(mistakes))
