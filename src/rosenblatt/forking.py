"""Keeping a forked child from waiting for ever, on a lock or on threads that Polars has lost."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from threading import RLock
from weakref import WeakSet

from rosenblatt.errors import RosenblattError

_POOL_THREAD = re.compile(r"(polars|rayon|async-executor)-\d")
_locks: WeakSet[RLock] = WeakSet()
_held: list[RLock] = []
_forking = RLock()
_had_pool = _has_lost_pool = False


def polars_is_usable() -> bool:
    return not _has_lost_pool


def require_polars() -> None:
    if _has_lost_pool:
        raise RosenblattError(
            "This needs Polars, which can't run in a process that was forked after it had been "
            "used. Start the process with spawn, as multiprocessing.get_context('spawn') does. "
            "predict on arrays, dictionaries and records, predict_one and learn_one do work here."
        )


def new_lock() -> RLock:
    """A lock that a fork waits for, so that no child finds it taken, or its work half done."""
    with _forking:
        _locks.add(lock := RLock())
    return lock


def _has_pool() -> bool:
    """Importing Polars starts no pool. Only Linux can tell whether one has been started since."""
    if "polars" not in sys.modules:
        return False
    names = []
    for file in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # The thread has ended.
            names.append(file.read_text())
    return not names or any(map(_POOL_THREAD.match, names))


def _before() -> None:
    global _had_pool
    with _forking:
        locks = sorted(_locks, key=id)
    for lock in (*locks, _forking):
        lock.acquire()
    _held[:], _had_pool = (_forking, *locks), _has_pool()


def _after() -> None:
    for lock in _held[::-1]:
        lock.release()


def _after_in_child() -> None:
    global _has_lost_pool
    _has_lost_pool |= _had_pool
    _after()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after_in_child)
