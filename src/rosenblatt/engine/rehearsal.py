"""Compiling the kernels of association units on another core, while a first run is busy.

Numba compiles one kernel at a time in each process. So a second process trains units on made-up
rows, which leaves their kernels in the cache. Nothing else passes between the two.
"""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from rosenblatt.compiled.unit_search import Lots, Votes, choose_tests, new_tallies
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.threads import core_count
from rosenblatt.engine.unit_choice import UnitSample, choose_units, unit_groups
from rosenblatt.engine.unit_layer import GROUP_STEP, TESTS, UnitLayer


def rehearse(classes: int) -> None:
    """Call each kernel that units need, with the types that `train` gives it.

    The last that it needs come first, so that the two processes meet in the middle.
    """
    numbers, codes = np.eye(classes, dtype=np.float32), np.arange(classes, dtype=np.int32)
    tests = np.zeros((unit_groups(classes, classes), TESTS), np.int32)
    rows = UnitLayer(tests, tests.astype(np.float32), classes, 1).matrix(numbers, numbers)
    learner = LinearLearner(
        Rule(average=True), classes, rows.shape[1], rows.dtype, False, classes > 2
    )
    learner.learn(rows, codes)
    learner.predictor().scores(rows)

    levels, votes = tests.astype(np.uint8), Votes(codes, codes, codes)
    lots = Lots(tests, tests > 0, np.empty(0, np.int64), np.empty((0, 0, 0)))
    choose_tests(levels, codes, votes, new_tallies(0), lots, 0, 0, tests, levels)

    scales, no_columns = (np.zeros(classes), np.ones(classes)), np.empty(0, int)
    sample = UnitSample(numbers, numbers, codes, classes, *scales, no_columns)
    choose_units(sample, GROUP_STEP, seed=0, threads=1)


class Rehearsal(logging.Handler):
    """Starts when a kernel is missing from the cache, if it is allowed and units are expected."""

    def __init__(self) -> None:
        super().__init__()
        self._classes = 0
        self._process: subprocess.Popen[bytes] | None = None

    @contextmanager
    def allowed(self) -> Iterator[None]:
        """For the command line only: a library shouldn't start processes unasked."""
        (logger := logging.getLogger("rosenblatt.compiling")).addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)
            if self._process:
                self._process.kill()
                self._process.wait()
            self._classes, self._process = 0, None

    def expect_units(self, classes: int) -> None:
        self._classes = 2 if classes <= 2 else 3  # More than three compile as three do.

    def emit(self, record: logging.LogRecord) -> None:
        if self._classes and not self._process and core_count() > 1:
            # -P keeps the working folder's files from being imported.
            command = sys.executable, "-P", "-m", __name__, str(self._classes)
            quiet = subprocess.DEVNULL
            with suppress(OSError):  # Then this process compiles them all.
                self._process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)


REHEARSAL = Rehearsal()

if __name__ == "__main__":
    import gc

    gc.disable()
    rehearse(int(sys.argv[1]))
