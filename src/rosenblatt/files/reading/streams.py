"""From a path to blocks of whole UTF-8 lines, whatever the compression, encoding and line ends."""

import codecs
import glob
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.files.reading import limits

NEWLINE = ord("\n")

_COMPRESSIONS = {
    "gzip": (b"\x1f\x8b",),
    "bz2": tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)),
    "lzma": (b"\xfd7zXZ\0",),
}


class Block(NamedTuple):
    """Whole lines, each ending in a line feed."""

    text: bytes
    first_line: int
    progress: float = 0.0
    is_last: bool = False


@dataclass
class File:
    """One input, which can be read any number of times."""

    name: str
    path: Path
    encoding: str | None = None  # Unknown until the text holds something other than ASCII.
    likely_encoding: str = ""
    is_small: bool = True  # Together with the files it is read with.
    notes: dict[str, str] = field(default_factory=dict)  # By topic, so that none repeats.

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the uncompressed content, and the file on disk beneath it."""
        with self.path.open("rb") as raw:
            start = raw.peek(10)
            kind = next((k for k, magic in _COMPRESSIONS.items() if start.startswith(magic)), None)
            if kind is None:
                yield raw, raw
                return
            module = import_module(kind)
            try:
                with module.open(raw) as content:
                    yield content, raw
            except (OSError, EOFError, zlib.error, getattr(module, "LZMAError", OSError)) as error:
                if getattr(error, "errno", None):
                    raise
                raise InputError(f"{self.name} is cut short or damaged: {error}.") from None

    def unpacked(self, cleanup: ExitStack) -> Path:
        """A path to the uncompressed content, for formats that need to seek."""
        with self.open() as (content, raw):
            return self.path if content is raw else _spool(content, cleanup)

    def blocks(self, skip: int = 0, size: int | None = None) -> Generator[Block, None, None]:
        """The lines after the first `skip`, about `size` bytes at a time."""
        line = 1
        for text, progress, is_last in self._whole_lines(size or limits.BLOCK_BYTES):
            if len(text) > limits.MAX_LINE_BYTES:
                self._check_length(text, line)
            if b"\r" in text:
                text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            for part, count_of_lines, is_end in _in_parts(self._to_utf8(_unmarked(text), line)):
                first, line = line, line + count_of_lines
                if first <= skip < line - 1:
                    part, first = part.split(b"\n", skip - first + 1)[-1], skip + 1
                if first > skip:
                    yield Block(part, first, progress, is_last and is_end)

    def sample(self, skip: int = 0) -> bytes:
        """Enough of the first lines to tell how the file is laid out."""
        text = b""
        for block in self.blocks(skip, limits.SAMPLE_BYTES):
            text += block.text
            enough = len(text) > limits.SAMPLE_BYTES // 2 and text.count(b"\n") > 40
            if enough or len(text) > 64 * limits.SAMPLE_BYTES:
                break
        return text

    def _whole_lines(self, size: int) -> Iterator[tuple[bytes, float, bool]]:
        rest = b""
        for piece, progress, is_last in self._pieces(size):
            if is_last:
                rest = (rest + piece).removesuffix(b"\x1a")  # DOS ends a file with Ctrl-Z.
                yield rest if rest.endswith(b"\n") else rest + b"\n", 1.0, True
                return
            # A final CR may be half of a CRLF.
            end = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
            if end:
                yield rest + piece[:end], progress, False
                rest = piece[end:]
            else:
                rest += piece
                if len(rest) > limits.MAX_LINE_BYTES + 1:
                    yield rest, progress, False  # The caller, which knows the line, refuses it.

    def _pieces(self, size: int) -> Iterator[tuple[bytes, float, bool]]:
        """The content, with UTF-16 and UTF-32 recoded so that line ends are single bytes."""
        total = max(self.path.stat().st_size, 1)
        with self.open() as (content, raw):
            start = content.read(4000)
            if self.encoding is None and (b"\0" in start or start.startswith((b"\xfe", b"\xff"))):
                self._detect(start, wide_only=True)
            decoder = codecs.getincrementaldecoder(self.encoding or "utf-8")()
            content.seek(0)
            while True:
                wanted = size
                if content is raw:  # A piece that ends with a line needn't be copied.
                    at = raw.seek(size, os.SEEK_CUR) - size
                    wanted += len(raw.readline(size // 8))
                    raw.seek(at)
                piece = content.read(wanted)
                is_last = len(piece) < wanted
                if self._is_wide():
                    try:
                        piece = decoder.decode(piece, is_last).encode()
                    except UnicodeError as error:
                        raise InputError(f"{self.name} isn't valid text: {error}.") from None
                yield piece, raw.tell() / total, is_last

    def _is_wide(self) -> bool:
        return (self.encoding or "").startswith(("utf-16", "utf-32"))

    def _detect(self, sample: bytes, wide_only: bool = False) -> None:
        import chardet

        guess = chardet.detect(
            sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
        )["encoding"]
        if guess is None and not wide_only:
            raise InputError(f"{self.name} isn't text, Parquet or an xlsx workbook.")
        self.encoding = guess and codecs.lookup(guess).name
        if wide_only != self._is_wide():
            self.encoding = None if wide_only else "utf-8"

    def _to_utf8(self, text: bytes, line: int) -> bytes:
        if (at := text.find(b"\0")) >= 0:
            line += text.count(b"\n", 0, at)
            raise InputError(
                f"{self.name}, line {line}: there is a NUL byte. The file is damaged, "
                "or it isn't text, Parquet or an xlsx workbook."
            )
        if self._is_wide() or text.isascii():
            return text
        try:
            decoded = text.decode(self.encoding or "utf-8")
        except UnicodeError as error:
            if self.encoding is not None:
                line += text.count(b"\n", 0, getattr(error, "start", 0))
                raise InputError(
                    f"{self.name}, line {line}: the text isn't valid {self.encoding}. "
                    "Name the file's encoding with --encoding."
                ) from None
            # Two guesses from two samples could spell one category in two ways.
            self.encoding = self.likely_encoding
            if not self.encoding:
                self._detect(_foreign_words(text))
            self.notes["encoding"] = (
                f"{self.name} isn't UTF-8, and was read as {self.encoding}. "
                "If its text looks wrong, use --encoding."
            )
            return self._to_utf8(text, line)
        self.encoding = self.encoding or "utf-8"
        return text if self.encoding == "utf-8" else decoded.encode(errors="replace")

    def _check_length(self, text: bytes, line: int) -> None:
        if len(text.partition(b"\n")[0].partition(b"\r")[0]) > limits.MAX_LINE_BYTES:
            raise InputError(
                f"{self.name}, line {line} is longer than the limit of "
                f"{limits.MAX_LINE_BYTES >> 20} MB."
            )


def _unmarked(text: bytes) -> bytes:
    """Without byte-order marks, which joined files also have in the middle."""
    if codecs.BOM_UTF8[:1] not in text:
        return text
    return text.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")


def _in_parts(text: bytes, is_end: bool = True) -> Iterator[tuple[bytes, int, bool]]:
    """Halve text until no part has too many lines, as each line takes memory of its own."""
    lines = count(text, NEWLINE)
    if lines <= limits.BLOCK_LINES:
        yield text, lines, is_end
        return
    middle = text.rfind(b"\n", 0, len(text) // 2) + 1 or text.index(b"\n") + 1
    yield from _in_parts(text[:middle], False)
    yield from _in_parts(text[middle:], is_end)


def _foreign_words(text: bytes) -> bytes:
    """The distinct words that aren't ASCII. A table's digits and repeats mislead the detector."""
    lines = b"\n".join([line for line in text.split(b"\n") if not line.isascii()][:2000])
    words = dict.fromkeys(re.split(rb"[\s,;]", lines))
    return b" ".join(word for word in words if not word.isascii())


def count(text: bytes, byte: int) -> int:
    """Like `bytes.count`, but several times as fast, and without holding the GIL."""
    codes, step = np.frombuffer(text, np.uint8), 1 << 19
    return sum(
        int(np.count_nonzero(codes[at : at + step] == byte)) for at in range(0, len(codes), step)
    )


def find_files(paths: Any, cleanup: ExitStack) -> list[File]:
    """The files that the paths name. What can be read only once is copied to disk."""
    files = []
    for name in map(os.fsdecode, paths):
        if name == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("'-' means standard input, but nothing is piped in.")
            files.append(File("standard input", _spool(sys.stdin.buffer, cleanup)))
            continue
        pattern = os.path.expanduser(name)
        matches = [name] if os.path.exists(name) else sorted(glob.glob(pattern))
        if not matches:
            raise InputError(f"{name}: there is no such file.")
        for match in matches:
            path = Path(match)
            if path.is_dir():
                raise InputError(f"{match} is a folder. Name the files in it, as in {path / '*'}.")
            if not path.is_file():
                with path.open("rb") as pipe:
                    path = _spool(pipe, cleanup)
            files.append(File(match, path))
    if not files:
        raise InputError("Name at least one file to read.")
    sizes = [file.path.stat().st_size for file in files]
    for file in files:
        file.is_small = sum(sizes) < limits.SMALL_FILE_BYTES
    return files


def _spool(content: IO[bytes], cleanup: ExitStack) -> Path:
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rosenblatt-"))
    path = Path(folder, "input")
    with path.open("wb") as copy:
        shutil.copyfileobj(content, copy, 1 << 20)
    return path
