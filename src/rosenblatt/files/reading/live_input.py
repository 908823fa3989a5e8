"""Standard input from a live pipe, cut into pieces of whole records as they arrive."""

import os
import re
import select
import stat
import sys
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from rosenblatt.files.reading import limits
from rosenblatt.files.reading.streams import NEWLINE, File, LineBlock, count

_PAUSE, _LONGEST_WAIT = 0.01, 0.5  # In seconds. A pipe that never pauses is read in large pieces.
_READ_BYTES = 1 << 20
_NOT_LINES = re.compile(  # Archives and other binary files, UTF-16, and ARFF.
    rb"(?is)\x1f\x8b|BZh|\xfd7zXZ|PK\x03\x04|PAR1|\x93NUMPY|\xff\xfe|\xfe\xff|.{0,500}?\0|\s*[%@]"
)
_OPENING_QUOTE = re.compile(rb'(?:^|[,;\t|\n]) *"\Z')


def is_live() -> bool:
    """Whether standard input is a pipe or a socket that can be waited for."""
    with suppress(AttributeError, OSError, ValueError):
        mode = os.fstat(sys.stdin.fileno()).st_mode
        return os.name == "posix" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))
    return False


@dataclass
class LaterPiece(File):
    """Its lines keep their numbers, and are laid out as those of the `top` piece are."""

    top: File | None = None
    lines_before: int = 0

    def sample(self, skip: int = 0) -> bytes:
        assert self.top is not None
        return self.top.sample(skip)

    def blocks(self, skip: int = 0, size: int | None = None) -> Generator[LineBlock, None, None]:
        for block in super().blocks(0, size):
            yield block._replace(first_line=block.first_line + self.lines_before)


class LivePipe:
    """Yields a `File` whenever the pipe pauses. Until `settle`, each starts at the top."""

    def __init__(self, quotes: bool) -> None:
        self._quotes = quotes
        self._top: File | None = None
        self._start, self._rest, self._lines = b"", b"", 0
        self.has_ended = False

    @property
    def is_settled(self) -> bool:
        return self._top is not None

    def settle(self, top: File) -> None:
        """Say that a piece has had rows, and so shown the layout."""
        self._top = self._top or top

    def __iter__(self) -> Iterator[File]:
        with tempfile.TemporaryDirectory(prefix="rosenblatt-") as folder:
            while not self.has_ended:
                top, before = self._top, self._lines
                path = Path(folder, "later" if top else "top")
                with path.open("wb" if top else "ab") as copy:
                    self._fill(copy)
                file = File("standard input", path)
                file.is_small = path.stat().st_size < limits.SMALL_FILE_BYTES
                if top:
                    file = LaterPiece(**vars(replace(file, encoding=top.encoding)), top=top)
                    file.lines_before = before
                if not top or path.stat().st_size:
                    yield file

    def _fill(self, copy: BinaryIO) -> None:
        """Copy whole lines, at least one, until there is a pause outside any quoted cell."""
        pipe, deadline, quotes, tail = sys.stdin.fileno(), None, 0, b""
        while piece := os.read(pipe, _READ_BYTES):
            self._start += piece[: max(0, 512 - len(self._start))]
            piece = self._rest + piece
            end = piece.rfind(b"\n") + 1 or len(piece) * (len(piece) > _READ_BYTES)
            piece, self._rest = piece[:end], piece[end:]
            copy.write(piece)
            self._lines += count(piece, NEWLINE)
            if b'"' in piece:
                quotes, tail = quotes + count(piece, ord('"')), piece
            if not piece.endswith(b"\n"):
                continue
            deadline = deadline or time.monotonic() + _LONGEST_WAIT
            is_due = time.monotonic() > deadline or not select.select([pipe], [], [], _PAUSE)[0]
            if is_due and not _NOT_LINES.match(self._start) and not self._is_open(quotes, tail):
                return
        copy.write(self._rest)
        self.has_ended = True

    def _is_open(self, quotes: int, tail: bytes) -> bool:
        """Whether the last of the quotes, which `tail` holds, began a cell that hasn't ended."""
        if not self._quotes or self._start.lstrip().startswith(b"{"):
            return False
        head, quote, after = tail.replace(b'""', b"").rpartition(b'"')
        if not quote:
            return quotes % 2 == 1
        is_at_start = _OPENING_QUOTE.search(head[-100:] + quote) is not None
        return is_at_start and (quotes % 2 == 1 or after[:1] not in b",;\t| \r\n")
