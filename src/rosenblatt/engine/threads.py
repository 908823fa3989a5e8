"""Using more than one core. Threads last for one call, so a fork never inherits any."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Thread, current_thread, main_thread
from typing import Any


def core_count() -> int:
    """The cores that may be used: fewer under `OMP_NUM_THREADS` or `threadpool_limits`."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()]
    if (asked := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]).isdecimal():
        limits.append(int(asked))
    if "threadpoolctl" in sys.modules:  # Otherwise nobody has set its limits.
        limits += [pool.num_threads for pool in _thread_pools()]
    return min(filter(None, limits), default=1)


@cache
def _thread_pools() -> list[Any]:
    """Those of BLAS and OpenMP, whose sizes are where `threadpool_limits` leaves its mark."""
    return sys.modules["threadpoolctl"].ThreadpoolController().lib_controllers


def share_out(
    work: Callable[[int, int], None], count: int, pieces: int, threads: int | None
) -> None:
    """Call `work(start, stop)` over `range(count)`, on threads if it is worth several pieces."""
    threads = 1 if pieces < 2 else min(threads or core_count(), pieces)
    if threads < 2:
        work(0, count)
        return
    pieces = min(count, threads * max(1, pieces // (16 * threads)))  # Short enough for Ctrl-C.
    waiting, errors = iter(range(pieces)), dict[int, BaseException]()

    def take_pieces() -> None:
        while not errors and (piece := next(waiting, None)) is not None:
            try:
                work(count * piece // pieces, count * (piece + 1) // pieces)
            except Exception as error:
                errors[piece] = error

    # The caller works too, and takes over the pieces of a thread that is slow to start.
    others = [Thread(target=take_pieces) for _ in range(threads - 1)]
    try:
        for thread in others:
            thread.start()
        take_pieces()
    finally:
        deque(waiting, maxlen=0)  # After Ctrl-C, no other piece is begun.
        for thread in filter(Thread.is_alive, others):
            thread.join()
    if errors:
        raise errors[min(errors)]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Make Ctrl-C wait for the end of a short job that mustn't be left half done."""
    if current_thread() is not main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    pressed: list[Any] = []
    handler = signal.signal(signal.SIGINT, lambda *press: pressed.append(press))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pressed:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def running_ahead(work: Callable[[int], None], jobs: range) -> Iterator[Iterator[None]]:
    """Do the jobs in order on another thread. Each step of what this yields waits for one more."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    try:
        yield pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_behind(threads: int | None) -> Iterator[Callable[..., None]]:
    """Yield `hand_over(function, *arguments)`, which runs calls in order beside the caller."""
    if (threads or core_count()) < 2:
        yield lambda function, *arguments: function(*arguments)
        return
    from concurrent.futures import ThreadPoolExecutor

    running: list[Any] = []

    def hand_over(function: Callable[..., Any], *arguments: Any) -> None:
        running.append(pool.submit(function, *arguments))
        if len(running) > 2:
            running.pop(0).result()

    with ThreadPoolExecutor(1) as pool:
        yield hand_over
        for call in running:
            call.result()
