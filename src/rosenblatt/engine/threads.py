"""Using more than one core. Threads last for one call, so a fork never inherits any."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(
    work: Callable[[int, int], None], count: int, pieces: int, threads: int | None
) -> None:
    """Call `work(start, stop)` over `range(count)`, on threads if it is worth several pieces."""
    threads = 1 if pieces < 2 else min(threads or core_count(), pieces)
    if threads < 2:
        work(0, count)
        return
    from concurrent.futures import ThreadPoolExecutor

    pieces = threads * max(1, pieces // (16 * threads))  # Short enough to stop on Ctrl-C.
    edges = [count * piece // pieces for piece in range(pieces + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, edges[:-1], edges[1:]))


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
