"""What the procedure asks of parsed rows, wherever they are, and the answers for rows in memory."""

from collections.abc import Callable
from functools import partial
from typing import Protocol, Self, TypeVar

import numpy as np

from rosenblatt.engine.epochs import fit_rows
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.features.block import Block
from rosenblatt.features.chain import Features
from rosenblatt.pipeline.job import Job

Choice = Callable[[np.ndarray], np.ndarray]
"""From a block's tags to a Boolean for each row. It may be sent to another machine."""


def all_of(*choices: Choice) -> Choice:
    return partial(_chosen_by_all, choices)


def none_of(choice: Choice) -> Choice:
    return partial(_not_chosen, choice)


def _not_chosen(choice: Choice, tags: np.ndarray) -> np.ndarray:
    return ~choice(tags)


def _chosen_by_all(choices: tuple[Choice, ...], tags: np.ndarray) -> np.ndarray:
    is_chosen = np.ones(len(tags), bool)
    for choice in choices:
        is_chosen &= choice(tags)
    return is_chosen


class Mergeable(Protocol):
    def merge(self, other: Self, /) -> None: ...


T = TypeVar("T", bound=Mergeable)


class Dataset(Protocol):
    def where(self, choice: Choice) -> "Dataset":
        """The chosen rows."""

    def few(self, choice: Choice) -> "Dataset":
        """Like `where`, for rows that are few enough to keep at hand."""

    def tags(self, choice: Choice) -> np.ndarray:
        """Those of the chosen rows, in order."""

    def total(self, new: Callable[[], T], add: Callable[[T, Block], None]) -> T:
        """Add every block, which must be left as it is, to a new total."""

    def train(
        self,
        job: Job,
        features: Features,
        start: LinearLearner | None,
        schedule: Schedule,
        *,
        is_main: bool = False,
    ) -> tuple[Learner, Outcome]:
        """Train `start`, which may change, or else a new learner.

        `is_main` marks the one run whose epochs are those of the saved model.
        """


class MemoryRows:
    def __init__(self, block: Block) -> None:
        self._block = block

    def where(self, choice: Choice) -> "MemoryRows":
        return MemoryRows(self._block.where(choice(self._block.tags)))

    few = where

    def tags(self, choice: Choice) -> np.ndarray:
        return self._block.tags[choice(self._block.tags)]

    def total(self, new: Callable[[], T], add: Callable[[T, Block], None]) -> T:
        add(total := new(), self._block)
        return total

    def train(
        self,
        job: Job,
        features: Features,
        start: LinearLearner | None,
        schedule: Schedule,
        *,
        is_main: bool = False,
    ) -> tuple[Learner, Outcome]:
        X, targets = job.examples(features, self._block.usable())
        if not (kind := job.settings.learner).streams:
            table = job.weighting.class_steps(job.classes)
            task = Task(job.rule(X), schedule, X, targets, len(job.classes), table, job.report)
            return kind.train(task, job.settings)
        learner, steps = start or job.new_learner(X), job.row_steps(self._block.tags)
        return learner, fit_rows(learner, X, targets, schedule, steps, report=job.report)
