"""The pieces in which rows are handed on, each knowing where its rows came from."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl

from rosenblatt.engine.threads import core_count

if TYPE_CHECKING:
    from scipy.sparse import csr_array

T = TypeVar("T")


@dataclass(kw_only=True)
class Batch:
    """Some rows of one file. `lines` counts from 1, and `progress` runs from 0 to 1."""

    file: str
    lines: np.ndarray
    labels: pl.Series | None = None
    weights: np.ndarray | None = None
    copied: pl.DataFrame | None = None
    """The columns that `Source.copy_columns` names, as they were typed."""
    progress: float = 1.0
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.lines[row]}"


@dataclass(kw_only=True)
class TableBatch(Batch):
    """Features as finite Float64 or trimmed String columns, null where missing."""

    frame: pl.DataFrame


@dataclass(kw_only=True)
class SparseBatch(Batch):
    """Features in CSR form. ColumnKey j holds the index that the file writes as j."""

    data: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    width: int

    def matrix(self, width: int | None = None) -> "csr_array":
        """The rows as a SciPy array, padded or cut to `width` columns."""
        from scipy.sparse import csr_array

        width = self.width if width is None else width
        shape = len(self), max(width, self.width)
        rows = csr_array((self.data, self.indices, self.indptr), shape=shape)
        return rows[:, :width] if width < self.width else rows


DataBatch = TableBatch | SparseBatch


def run_ahead(tasks: Iterable[Callable[[], T]]) -> Generator[T, None, None]:
    """Yield the tasks' results in order, while threads work on the next few."""
    threads = min(core_count(), pl.thread_pool_size(), 4)
    pending: deque[Future[T]] = deque()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="rosenblatt-read")
    try:
        for task in tasks:
            pending.append(pool.submit(task))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
