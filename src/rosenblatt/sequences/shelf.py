"""A list that goes on in a temporary file once it holds `room` items."""

import os
import pickle
import tempfile
from contextlib import ExitStack
from typing import IO, Generic, TypeVar

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    def __init__(self, room: int, cleanup: ExitStack) -> None:
        self._room, self._cleanup = room, cleanup
        self._held: list[Item] = []
        self._places: list[int] = []
        self._file: IO[bytes] | None = None

    def __len__(self) -> int:
        return len(self._held) + len(self._places)

    def append(self, item: Item) -> None:
        if len(self._held) < self._room:
            self._held.append(item)
            return
        self._file = self._file or self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._places.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)  # Only this process reads it.

    def __getitem__(self, number: int) -> Item:
        if self._file is None or number < len(self._held):
            return self._held[number]
        self._file.seek(self._places[number - len(self._held)])
        return pickle.load(self._file)
