"""Keeping parsed rows in temporary files, and reading them back well mixed."""

import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

import numpy as np

from rosenblatt.files.features.rows import Entries, Rows

WINDOW_BYTES = 16 << 20
_FEWEST_BLOCKS, _MOST_BLOCKS = 128, 2048


class RowStore:
    """One file for each of the arrays in `Rows`, so that any range of rows can be read.

    The files have no names, and so vanish however the process ends.
    """

    def __init__(self) -> None:
        self._closing = ExitStack()
        self._files = {
            name: self._closing.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
            for name in ("numbers", "indptr", "ids", "values", "labels")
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

    def append(self, rows: Rows) -> None:
        """Start writing the rows, which must not change afterwards."""
        indptr, ids, values = rows.entries
        self._writing.result()
        self._writing = self._writer.submit(
            self._write,
            numbers=rows.numbers,
            labels=rows.labels,
            indptr=indptr[1:] + self._entries,
            ids=ids,
            values=values,
        )
        self._width = rows.numbers.shape[1]
        self._entries += len(ids)
        self._rows.append(len(self) + len(rows))
        self._bytes.append(self._bytes[-1] + rows.nbytes)

    def blocks(self, classes: int) -> np.ndarray:
        """Cut the rows into ranges of about equal bytes: an array of (start, stop) pairs.

        They are small enough that a window has room for every class of a file sorted by label.
        """
        per_window = min(max(_FEWEST_BLOCKS, 16 * classes), _MOST_BLOCKS)
        count = max(1, self._bytes[-1] * per_window // WINDOW_BYTES)
        cuts = np.interp(np.linspace(0, self._bytes[-1], count + 1), self._bytes, self._rows)
        edges = np.unique(np.rint(cuts).astype(np.int64))
        return np.column_stack([edges[:-1], edges[1:]])

    def windows(self, blocks: np.ndarray, random: np.random.Generator) -> Iterator[Rows]:
        """Yield the blocks' rows, a window at a time. Each window samples the whole file.

        Memory is reused: a window is overwritten by the next but one.
        """
        self._writing.result()
        blocks = blocks[blocks[:, 0] < blocks[:, 1]]
        size = np.diff(np.interp(blocks, self._rows, self._bytes)).sum()
        count = min(len(blocks), int(size // WINDOW_BYTES) + 1)
        # Every run of `count` neighbouring blocks is dealt out at random, one to each window.
        hands = np.tile(np.arange(count), (-(-len(blocks) // max(1, count)), 1))
        dealt = random.permuted(hands, axis=1).ravel()[: len(blocks)]
        for window in range(count):
            yield self._read(blocks[dealt == window])

    def _read(self, ranges: np.ndarray) -> Rows:
        labels = self._gather("labels", ranges, np.int32)
        numbers = self._gather("numbers", ranges * self._width, np.float32)
        entries = self._read_entries(ranges) if self._entries else Entries.none(len(labels))
        return Rows(numbers.reshape(len(labels), self._width), entries, labels)

    def _read_entries(self, ranges: np.ndarray) -> Entries:
        edges = self._gather("indptr", ranges + np.array([0, 1]), np.int64)
        lasts = np.cumsum(ranges[:, 1] - ranges[:, 0] + 1) - 1
        firsts = np.concatenate([[0], lasts[:-1] + 1])
        spans = np.column_stack([edges[firsts], edges[lasts]])
        lengths = np.diff(edges, prepend=edges[0])
        indptr = np.cumsum(np.delete(lengths, firsts[1:]))
        ids = self._gather("ids", spans, np.int32)
        return Entries(indptr, ids, self._gather("values", spans, np.float32))

    def _gather(self, name: str, ranges: np.ndarray, dtype: type) -> np.ndarray:
        size, buffers = np.diff(ranges).sum() * np.dtype(dtype).itemsize, self._buffers[name]
        buffers.rotate()
        if len(buffers[0]) < size:
            buffers[0] = np.empty(size + size // 8, np.uint8)
        array: np.ndarray = buffers[0][:size].view(dtype)
        if array.size:
            file, view, at = self._files[name], array.data.cast("B"), 0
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
