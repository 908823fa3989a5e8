"""When to stop training."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from rosenblatt.engine.parameters import Schedule

# A perceptron's mistakes can stay level for hundreds of epochs and then drop to zero, so a plateau
# is believed only on evidence, or after work that nobody would notice, counted in multiplications.
_SMALL_EPOCH = 1e5
_SMALL_ALLOWANCE = 1e10
_ALLOWANCE = 5e8
_HOPELESS_UPDATES = 100_000


@dataclass(frozen=True)
class Outcome:
    mistakes: list[int]
    """The updates made in each epoch."""
    stop_reason: str
    """One of "converged", "plateau", "early_stopping" and "max_iter"."""
    was_improving: bool

    @property
    def converged(self) -> bool:
        return self.stop_reason == "converged"


class Evidence(Protocol):
    """A search for rows that conflict, so that no epoch can ever be clean."""

    due_epoch: int
    """The first epoch after which it is worth asking again."""
    learns_by_heart: bool
    """Whether there are so few rows a column that mistakes must halve to count as falling."""

    def finds_conflict(self, epoch: int) -> bool: ...


class Stopper:
    """Follows a run epoch by epoch, and says when it should end.

    `epoch_work` gives the cost of an epoch; without it a plateau is believed at once.
    `run_on` asks for every epoch, even after a clean one.
    With `evidence` that the run can't converge, there is nothing to wait for on a plateau.
    """

    def __init__(
        self,
        schedule: Schedule,
        epoch_work: Callable[[], float] = lambda: math.inf,
        run_on: bool = False,
        evidence: Evidence | None = None,
    ) -> None:
        self._schedule, self._measure_epoch, self._run_on = schedule, epoch_work, run_on
        self._evidence = evidence
        self.mistakes: list[int] = []
        self._updates = self._stale_epochs = self._slow_epochs = 0
        self._best = math.inf

    @cached_property
    def _epoch_work(self) -> float:
        return self._measure_epoch()

    @property
    def would_stop_if_clean(self) -> bool:
        """Speaks of the epoch that is recorded next."""
        return not self._run_on or len(self.mistakes) + 1 >= self._schedule.max_iter

    def record(
        self,
        mistakes: int,
        rows: int,
        *,
        clean: bool | None = None,
        held_out_error: float | None = None,
    ) -> Outcome | None:
        """Note one epoch over `rows` rows. Returns the outcome if it was the last."""
        schedule = self._schedule
        has_converged = (mistakes == 0 if clean is None else clean) and self.would_stop_if_clean
        self.mistakes.append(mistakes)
        self._updates += mistakes
        error = mistakes / max(1, rows) if held_out_error is None else held_out_error
        if schedule.tol is not None:
            is_better = error < self._best - schedule.tol
            self._stale_epochs = 0 if is_better else self._stale_epochs + 1
            self._slow_epochs = 0 if error < self._best / 2 else self._slow_epochs + 1
            self._best = min(self._best, error)
        is_level = self._stale_epochs >= schedule.n_iter_no_change

        if has_converged:
            reason = "converged"
        elif is_level and held_out_error is not None:
            reason = "early_stopping"
        elif self._is_hopeless() or (is_level and not self._is_cheap_to_go_on()):
            reason = "plateau"
        elif len(self.mistakes) >= schedule.max_iter:
            reason = "max_iter"
        else:
            return None
        return Outcome(self.mistakes, reason, schedule.tol is not None and not is_level)

    def _epochs_to_search(self) -> float:
        """How many more epochs must pass before evidence is sought."""
        if (evidence := self._evidence) is None:
            return math.inf
        idle = max(self._stale_epochs, self._slow_epochs * evidence.learns_by_heart)
        return max(self._schedule.n_iter_no_change - idle, evidence.due_epoch - len(self.mistakes))

    def _is_hopeless(self) -> bool:
        evidence, epoch = self._evidence, len(self.mistakes)
        if evidence is None or epoch < evidence.due_epoch:
            return False
        return self._epochs_to_search() <= 0 and evidence.finds_conflict(epoch)

    def _is_cheap_to_go_on(self) -> bool:
        spent = self._epoch_work * len(self.mistakes)
        if self._epoch_work <= _SMALL_EPOCH:
            return spent < _SMALL_ALLOWANCE
        return spent < _ALLOWANCE and self._updates < _HOPELESS_UPDATES

    def epochs_to_come(self) -> int:
        """How many more epochs will run for certain, unless one of them is clean."""
        schedule, done = self._schedule, len(self.mistakes)
        if schedule.tol is None:
            return schedule.max_iter - done
        certain = schedule.n_iter_no_change - self._stale_epochs
        if certain <= 0 and self._epoch_work <= _SMALL_EPOCH:
            certain = int(_SMALL_ALLOWANCE / self._epoch_work) - done
        return int(max(1, min(certain, self._epochs_to_search(), schedule.max_iter - done)))
