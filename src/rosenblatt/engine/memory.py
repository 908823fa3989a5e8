"""Allocating a model's arrays, or refusing one that the machine can't hold."""

import itertools
import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from rosenblatt.errors import RosenblattError

_CACHE_LINE = 64
_HUGE_PAGE = 1 << 21
_STAGGERS = itertools.cycle(range(0, 1 << 16, 261 * _CACHE_LINE))


class ModelTooLargeError(RosenblattError, MemoryError):
    """The weights wouldn't fit in memory."""


@cache
def memory_limit() -> float:
    """The machine's memory in bytes, or the container's if that is less."""
    limits = [math.inf]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def check_room(units: int, features: int, dtype: np.dtype, copies: int) -> None:
    # The system lends memory that it doesn't have, and kills the process once that is used.
    needed = units * features * dtype.itemsize * copies
    if needed > memory_limit():
        raise ModelTooLargeError(
            f"The model is too large for memory: training {units:,} × {features:,} weights takes "
            f"{needed / 1e9:,.1f} GB, and there are {memory_limit() / 1e9:,.1f} GB. "
            "Use fewer features or classes, or float32 data."
        )


def aligned_zeros(shape: tuple[int, int], dtype: np.dtype, feature_major: bool) -> np.ndarray:
    """Zeros that start on a cache line, so that a vector never straddles two."""
    size = shape[0] * shape[1] * dtype.itemsize
    boundary = _CACHE_LINE if size < _HUGE_PAGE else _HUGE_PAGE
    # Arrays that start alike compete for the same cache sets, so large ones are staggered.
    stagger = next(_STAGGERS) if boundary == _HUGE_PAGE else 0
    memory = np.zeros(size + boundary + stagger, np.uint8)
    offset = -memory.__array_interface__["data"][0] % boundary + stagger
    return np.ndarray(shape, dtype, memory, offset, order="F" if feature_major else "C")
