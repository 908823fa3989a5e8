"""When to stop training."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from rosenblatt.engine.parameters import Schedule

# A perceptron's mistakes can stay level for hundreds of epochs and then drop to zero, so a plateau
# is believed only after work that nobody would notice. Work is counted in multiplications.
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


class Stopper:
    """Follows a run epoch by epoch, and says when it should end.

    `epoch_work` gives the cost of an epoch; without it a plateau is believed at once.
    `run_on` asks for every epoch, even after a clean one.
    """

    def __init__(
        self,
        schedule: Schedule,
        epoch_work: Callable[[], float] = lambda: math.inf,
        run_on: bool = False,
    ) -> None:
        self._schedule, self._measure_epoch, self._run_on = schedule, epoch_work, run_on
        self.mistakes: list[int] = []
        self._updates = self._stale_epochs = 0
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
            self._best = min(self._best, error)
        is_level = self._stale_epochs >= schedule.n_iter_no_change

        if has_converged:
            reason = "converged"
        elif is_level and held_out_error is not None:
            reason = "early_stopping"
        elif is_level and not self._is_cheap_to_go_on():
            reason = "plateau"
        elif len(self.mistakes) >= schedule.max_iter:
            reason = "max_iter"
        else:
            return None
        return Outcome(self.mistakes, reason, schedule.tol is not None and not is_level)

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
        return max(1, min(certain, schedule.max_iter - done))
