"""A data set that is kept in temporary files, and trained on a window at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rosenblatt.engine.epochs import Window, fit_batches
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.unit_layer import UNITS
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.files.row_store import RowStore
from rosenblatt.pipeline.dataset import Choice, MemoryRows, T, all_of
from rosenblatt.pipeline.job import Job

Item = TypeVar("Item")


@dataclass(frozen=True)
class StoredRows:
    store: RowStore
    choices: tuple[Choice, ...] = ()

    def where(self, choice: Choice) -> "StoredRows":
        return StoredRows(self.store, (*self.choices, choice))

    def few(self, choice: Choice) -> MemoryRows:
        chosen = all_of(*self.choices, choice)
        return MemoryRows(self.store.picked(chosen))

    def tags(self, choice: Choice) -> np.ndarray:
        chosen = all_of(*self.choices, choice)
        return np.concatenate([tags[chosen(tags)] for _, tags in self.store.tags()])

    def total(self, new: Callable[[], T], add: Callable[[T, Block], None]) -> T:
        total = new()
        with ThreadPoolExecutor(1) as pool:
            for block in _one_ahead(self.store.in_order(all_of(*self.choices)), pool):
                add(total, block)
        return total

    def train(
        self,
        job: Job,
        features: Features,
        start: LinearLearner | None,
        schedule: Schedule,
        *,
        is_main: bool = False,
    ) -> tuple[LinearLearner, Outcome]:
        random, chosen = np.random.default_rng(schedule.seed), all_of(*self.choices)
        size = self.store.window_bytes(features.unit_count // UNITS)
        stretches = self.store.stretches(len(job.classes), size)

        def examples() -> Iterator[Window]:
            # Passing over the other rows costs far less than copying out the chosen ones.
            for block in self.store.windows(stretches, random, size):
                order, steps = np.flatnonzero(chosen(block.tags)), job.row_steps(block.tags)
                X, targets = job.examples(features, block)
                yield X, targets.clip(min=False), steps, order  # Some may have no label.

        def epoch(number: int) -> Iterator[Window]:
            done = 0
            for window in _one_ahead(examples(), pool):
                yield window
                done += len(window[-1])
                if job.report:
                    job.report(number + done / job.rows, f"epoch {number + 1}")

        def sample() -> Matrix:
            windows = self.store.windows(stretches, random, size)
            blocks = (block.where(chosen(block.tags)) for block in windows)
            return features.matrix(next(block for block in blocks if block.rows))

        learner = start or job.new_learner(sample())
        with ThreadPoolExecutor(1) as pool:
            return learner, fit_batches(learner, epoch, schedule)


def _one_ahead(items: Iterator[Item], pool: ThreadPoolExecutor) -> Iterator[Item]:
    """Yield each item while the pool's thread makes the next."""
    coming = pool.submit(next, items, None)
    while (item := coming.result()) is not None:
        coming = pool.submit(next, items, None)
        yield item
