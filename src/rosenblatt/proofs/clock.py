"""The time limit, progress and Ctrl-C of one search."""

import math
import numbers
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any

from rosenblatt.errors import InputError, RosenblattError
from rosenblatt.language import later, say
from rosenblatt.progress import progress_bar

TIME_LIMIT = 600.0
PREPARING = later("preparing the rows")
SEARCHING = later("searching among {n:,} rows")
CHECKING = later("checking rows exactly")
LONG_ARITHMETIC = later("working on {n:,} rows in long arithmetic")
_QUIET_SECONDS = 1.0
_CHILD = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


class UndecidedError(RosenblattError, RuntimeError):
    """A time or size limit came before a proof. It says nothing about the answer."""


class Clock(ExitStack):
    """Every loop of a search calls `tick`. A bar appears once the search has proved slow."""

    def __init__(self, title: str, limit: float | None) -> None:
        super().__init__()
        if limit is not None and not (isinstance(limit, numbers.Real) and limit >= 0):
            raise InputError(f"The time limit should be a number of seconds, but is {limit!r}.")
        self._title = title
        self._limit = math.inf if limit is None else float(limit)
        self._start = time.monotonic()
        self._report: Callable[[float, str], None] | None = None

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @contextmanager
    def share(self, part: float) -> Iterator[None]:
        """Within the block, allow only a part of the time that is left."""
        whole, spent = self._limit, self.spent
        self._limit = spent + part * (whole - spent)
        try:
            yield
        finally:
            self._limit = whole

    def tick(self, doing: str, rows: int = 0) -> None:
        spent = self.spent
        if spent >= self._limit:
            raise UndecidedError(
                say(
                    "The answer is undecided: the time limit of {limit:.3g} s ran out while "
                    "{doing}. A higher limit may settle it.",
                    limit=self._limit,
                    doing=say(doing, n=rows),
                )
            )
        if spent > _QUIET_SECONDS:
            self._report = self._report or self.enter_context(progress_bar(self._title))
            self._report(0, say(doing, n=rows))

    def call(
        self, doing: str, rows: int, function: Callable[..., Any], *arguments: Any, slow: bool
    ) -> Any:
        """Call compiled code that can't be interrupted: if slow, in a process that can be ended."""
        self.tick(doing, rows)
        if not slow:
            return function(*arguments)
        job = pickle.dumps(sys.path) + pickle.dumps((function, arguments))
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", "-c", _CHILD]
        with (
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child,
            ThreadPoolExecutor(1) as pool,
        ):
            try:
                answer = pool.submit(child.communicate, job)
                while not wait([answer], timeout=0.1).done:
                    self.tick(doing, rows)
            except BaseException:
                child.kill()
                raise
        output, complaint = answer.result()
        if child.returncode:
            cause = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise UndecidedError(
                say(
                    "The answer is undecided: the solver stopped while {doing} ({cause}).",
                    doing=say(doing, n=rows),
                    cause=cause or child.returncode,
                )
            )
        return pickle.loads(output)
