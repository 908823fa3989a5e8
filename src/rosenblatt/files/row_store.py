"""Keeping parsed rows in temporary files, and reading them back well mixed."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from rosenblatt.features.block import TAGS, Block, Entries

WINDOW_BYTES = 16 << 20
_BYTES_A_SEEK = 32 << 10  # What could be read in the time that fetching one row takes.
_FEWEST_STRETCHES, _MOST_STRETCHES = 128, 2048


class RowStore:
    """One file for each of the arrays in a `Block`, so that any range of rows can be read.

    The files have no names, and so vanish however the process ends.
    """

    def __init__(self) -> None:
        self._closing = ExitStack()
        self._files = {
            name: self._closing.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
            for name in ("numbers", "indptr", "ids", "values", "tags")
        }
        self._writer = self._closing.enter_context(ThreadPoolExecutor(1))
        self._writing = self._writer.submit(self._write, indptr=np.zeros(1, np.int64))
        self._buffers = {name: deque([np.empty(0, np.uint8)] * 2) for name in self._files}
        self._width = self._entries = 0
        # The rows and the bytes stored after each append.
        self._rows, self._bytes = [0], [0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def __len__(self) -> int:
        return self._rows[-1]

    def append(self, rows: Block) -> None:
        """Start writing the rows, which must not change afterwards."""
        indptr, ids, values = rows.entries
        self._writing.result()
        self._writing = self._writer.submit(
            self._write,
            numbers=rows.numbers,
            tags=rows.tags,
            indptr=indptr[1:] + self._entries,
            ids=ids,
            values=values,
        )
        self._width = rows.numbers.shape[1]
        self._entries += len(ids)
        self._rows.append(len(self) + rows.rows)
        self._bytes.append(self._bytes[-1] + rows.nbytes)

    def window_bytes(self, added: int = 0) -> int:
        """The size of a window, which is less if features will add many bytes to each row."""
        parsed = self._bytes[-1]
        return int(WINDOW_BYTES * min(1, 2 * parsed / max(1, parsed + added * len(self))))

    def stretches(self, classes: int, window_bytes: int) -> np.ndarray:
        """Cut the rows into ranges of about equal bytes: an array of (start, stop) pairs.

        They are small enough that a window has room for every class of a file sorted by label.
        """
        per_window = min(max(_FEWEST_STRETCHES, 16 * classes), _MOST_STRETCHES)
        count = max(1, self._bytes[-1] * per_window // window_bytes)
        cuts = np.interp(np.linspace(0, self._bytes[-1], count + 1), self._bytes, self._rows)
        edges = np.unique(np.rint(cuts).astype(np.int64))
        return np.column_stack([edges[:-1], edges[1:]])

    def windows(
        self, stretches: np.ndarray, random: np.random.Generator, window_bytes: int
    ) -> Iterator[Block]:
        """Yield the stretches' rows, a window at a time. Each window samples the whole file.

        Memory is reused: a window is overwritten by the next but one.
        """
        self._writing.result()
        stretches = stretches[stretches[:, 0] < stretches[:, 1]]
        size = np.diff(np.interp(stretches, self._rows, self._bytes)).sum()
        count = min(len(stretches), int(size // window_bytes) + 1)
        # Every run of `count` neighbouring stretches is dealt out at random, one to each window.
        hands = np.tile(np.arange(count), (-(-len(stretches) // max(1, count)), 1))
        dealt = random.permuted(hands, axis=1).ravel()[: len(stretches)]
        for window in range(count):
            yield self._read(stretches[dealt == window])

    def in_order(self, choose: Callable[[np.ndarray], np.ndarray]) -> Iterator[Block]:
        """Yield all the rows that `choose` marks by their tags. Memory is reused, as above."""
        for span, tags in self.tags():
            if (is_chosen := choose(tags)).any():
                block = self._read(span)
                yield block if is_chosen.all() else block.where(is_chosen)

    def picked(self, choose: Callable[[np.ndarray], np.ndarray]) -> Block:
        """A copy of the few rows that `choose` marks."""
        rows = np.concatenate([np.flatnonzero(choose(tags)) + at[0, 0] for at, tags in self.tags()])
        if len(rows) * _BYTES_A_SEEK > self._bytes[-1]:
            blocks = self.in_order(lambda tags: np.ones(len(tags), bool))
            return Block.joined([block.where(choose(block.tags)) for block in blocks])
        is_start, is_end = np.diff(rows, prepend=-2) > 1, np.diff(rows, append=len(self) + 1) > 1
        ranges = np.column_stack([rows[is_start], rows[is_end] + 1]) if len(rows) else [[0, 0]]
        return self._read(np.asarray(ranges)).where(np.ones(len(rows), bool))

    def tags(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The range and the tags of each block that was appended."""
        self._writing.result()
        for pair in pairwise(self._rows):
            span, tags = np.array([pair]), np.empty(pair[1] - pair[0], TAGS)
            yield span, self._fill(tags, "tags", span)

    def _read(self, ranges: np.ndarray) -> Block:
        tags = self._gather("tags", ranges, TAGS)
        numbers = self._gather("numbers", ranges * self._width, np.float32)
        entries = self._read_entries(ranges) if self._entries else Entries.none(len(tags))
        return Block(numbers.reshape(len(tags), self._width), entries, tags)

    def _read_entries(self, ranges: np.ndarray) -> Entries:
        edges = self._gather("indptr", ranges + np.array([0, 1]), np.int64)
        lasts = np.cumsum(ranges[:, 1] - ranges[:, 0] + 1) - 1
        firsts = np.concatenate([[0], lasts[:-1] + 1])
        spans = np.column_stack([edges[firsts], edges[lasts]])
        lengths = np.diff(edges, prepend=edges[0])
        indptr = np.cumsum(np.delete(lengths, firsts[1:]))
        ids = self._gather("ids", spans, np.int32)
        return Entries(indptr, ids, self._gather("values", spans, np.float32))

    def _gather(self, name: str, ranges: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        size, buffers = np.diff(ranges).sum() * np.dtype(dtype).itemsize, self._buffers[name]
        buffers.rotate()
        if len(buffers[0]) < size:
            buffers[0] = np.empty(size + size // 8, np.uint8)
        return self._fill(buffers[0][:size].view(dtype), name, ranges)

    def _fill(self, array: np.ndarray, name: str, ranges: np.ndarray) -> np.ndarray:
        if array.size:
            file, view, at = self._files[name], array.view(np.uint8).data, 0
            for start, stop in (ranges * array.itemsize).tolist():
                file.seek(start)
                if file.readinto(view[at : at + stop - start]) != stop - start:
                    raise OSError(f"A temporary file in {tempfile.gettempdir()} was cut short.")
                at += stop - start
        return array

    def _write(self, **arrays: np.ndarray) -> None:
        try:
            for name, array in arrays.items():
                unwritten = array.reshape(-1).view(np.uint8).data
                while unwritten:
                    unwritten = unwritten[self._files[name].write(unwritten) :]
        except OSError as error:
            advice = "The parsed rows are kept there while training; TMPDIR names another folder."
            raise OSError(
                error.errno, f"{error.strerror}. {advice}", tempfile.gettempdir()
            ) from error
