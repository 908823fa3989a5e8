"""A data set whose blocks stay on a cluster's workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from rosenblatt.dask import mixed_epochs
from rosenblatt.dask.arranging import Arrangement, arrange
from rosenblatt.dask.cluster import Cluster, Graph, Remote, itself
from rosenblatt.dask.shards import Shard, joined, sample_of
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.stopping import Outcome
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.pipeline.dataset import Choice, T, all_of
from rosenblatt.pipeline.job import Job

_SAMPLE_ROWS = 2_000


class MainRun(Protocol):
    """Trains the saved model, where its epochs can be shown and kept."""

    def __call__(
        self, features: Features, data: Arrangement, start: LinearLearner, schedule: Schedule
    ) -> tuple[LinearLearner, Outcome]: ...


@dataclass(frozen=True)
class ClusterRows:
    cluster: Cluster
    blocks: Sequence[Remote]
    main_run: MainRun
    choices: tuple[Choice, ...] = ()

    def where(self, choice: Choice) -> "ClusterRows":
        return replace(self, choices=(*self.choices, choice))

    def few(self, choice: Choice) -> "ClusterRows":
        return replace(self, blocks=self.where(choice)._each(itself), choices=())

    def tags(self, choice: Choice) -> np.ndarray:
        calls = [(block, all_of(*self.choices, choice)) for block in self.blocks]
        return self.cluster.total(concatenated, chosen_tags, calls)

    def total(self, new: Callable[[], T], add: Callable[[T, Block], None]) -> T:
        graph, parts = Graph(), self._each(partial(total_of, new, add))
        total = graph.total(partial(merged, new), parts)
        return self.cluster.fetch(self.cluster.start(graph, [total])[0])

    def train(
        self,
        job: Job,
        features: Features,
        start: LinearLearner | None,
        schedule: Schedule,
        *,
        is_main: bool = False,
    ) -> tuple[LinearLearner, Outcome]:
        cluster, shards = self.cluster, self._each(partial(shard_of, job, features))
        if start is None:
            calls = [(shard, _SAMPLE_ROWS / len(shards)) for shard in shards]
            start = job.new_learner(cluster.total(joined, sample_of, calls).rows)
        data = arrange(cluster, shards, start, schedule.seed)
        del shards  # If the rows were dealt out again, the workers can drop the first copy.
        if is_main:
            return self.main_run(features, data, start, schedule)
        return mixed_epochs.train(cluster, data, start, schedule)

    def _each(self, function: Callable[[Block], object]) -> list[Remote]:
        """Apply a function, which is sent only once, to the chosen rows of each block."""
        shared = self.cluster.submit(itself, partial(on_chosen, function, self.choices))
        return self.cluster.map(call, [(shared, block) for block in self.blocks])


def call(function: Callable[[Block], object], block: Block) -> object:
    return function(block)


def on_chosen(
    function: Callable[[Block], object], choices: tuple[Choice, ...], block: Block
) -> object:
    return function(block.where(all_of(*choices)(block.tags)) if choices else block)


def chosen_tags(block: Block, choice: Choice) -> np.ndarray:
    return block.tags[choice(block.tags)]


def concatenated(*arrays: np.ndarray) -> np.ndarray:
    return np.concatenate(arrays)


def total_of(new: Callable[[], T], add: Callable[[T, Block], None], block: Block) -> T:
    add(total := new(), block)
    return total


def merged(new: Callable[[], T], *parts: T) -> T:
    total = new()  # A task may be run again, so it changes none of its arguments.
    for part in parts:
        total.merge(part)
    return total


def shard_of(job: Job, features: Features, block: Block) -> Shard:
    return Shard(*job.examples(features, block.usable()), job.row_steps(block.tags))
