"""From a path to blocks of whole UTF-8 lines, whatever the compression, encoding and line ends."""

import codecs
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.files.paths import matching_files
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.compression import uncompressed
from rosenblatt.language import say

NEWLINE = ord("\n")


class LineBlock(NamedTuple):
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
        with self.path.open("rb") as raw, uncompressed(raw, self.name) as content:
            yield content, raw

    def unpacked(self, cleanup: ExitStack) -> Path:
        """A path to the uncompressed content, for formats that need to seek."""
        with self.open() as (content, raw):
            return self.path if content is raw else spool(content, cleanup)

    def blocks(self, skip: int = 0, size: int | None = None) -> Generator[LineBlock, None, None]:
        """The lines after the first `skip`, about `size` bytes at a time."""
        line, rest, decoder = 1, b"", _Decoder(self)
        for piece, progress, is_last in self._pieces(size or limits.BLOCK_BYTES):
            text, rest = _whole_lines(rest + decoder.to_utf8(piece, is_last, line), is_last)
            self._check(text or rest, line)
            for part, count_of_lines, is_end in _in_parts(_unmarked(text)) if text else ():
                first, line = line, line + count_of_lines
                if first <= skip < line - 1:
                    part, first = part.split(b"\n", skip - first + 1)[-1], skip + 1
                if first > skip:
                    yield LineBlock(part, first, progress, is_last and is_end)

    def sample(self, skip: int = 0) -> bytes:
        """Enough of the first lines to tell how the file is laid out."""
        text = b""
        for block in self.blocks(skip, limits.SAMPLE_BYTES):
            text += block.text
            enough = len(text) > limits.SAMPLE_BYTES // 2 and text.count(b"\n") > 40
            if enough or len(text) > 64 * limits.SAMPLE_BYTES:
                break
        return text

    def _pieces(self, size: int) -> Iterator[tuple[bytes, float, bool]]:
        """The content, cut at line ends where they are near: such a piece needn't be copied."""
        total = max(self.path.stat().st_size, 1)
        with self.open() as (content, raw):
            is_last = False
            while not is_last:
                if content is raw:
                    at = raw.seek(size, os.SEEK_CUR) - size
                    wanted = size + len(raw.readline(size // 8))
                    raw.seek(at)
                    piece = raw.read(wanted)
                else:
                    piece = content.read(size) + content.readline(size // 8)
                is_last = not cast(io.BufferedReader, content).peek(1)
                yield piece, 1.0 if is_last else raw.tell() / total, is_last

    def _check(self, text: bytes, line: int) -> None:
        if (at := text.find(b"\0")) >= 0:
            line += text.count(b"\n", 0, at)
            raise InputError(
                f"{self.name}, line {line}: there is a NUL byte. The file is damaged, or it "
                "isn't text or any format that --format lists."
            )
        if len(text) > limits.MAX_LINE_BYTES and text.find(b"\n", 0, limits.MAX_LINE_BYTES + 1) < 0:
            raise InputError(
                f"{self.name}, line {line} is longer than the limit of "
                f"{limits.MAX_LINE_BYTES >> 20} MB."
            )


class _Decoder:
    """Turns a file's pieces into UTF-8. The first that isn't ASCII settles the encoding."""

    def __init__(self, file: File):
        self._file = file
        self._codec: codecs.IncrementalDecoder | None = None

    def to_utf8(self, piece: bytes, is_last: bool, line: int) -> bytes:
        file = self._file
        if file.encoding is None:
            if piece.isascii() and not _is_wide(piece):
                return piece
            file.encoding = _encoding_of(piece, is_last, file.likely_encoding)
            if not file.encoding.startswith("utf"):
                file.notes["encoding"] = say(
                    "{file} isn't UTF-8, and was read as {encoding}. If its text looks wrong, use"
                    " --encoding.",
                    file=file.name,
                    encoding=file.encoding,
                )
        self._codec = self._codec or codecs.getincrementaldecoder(file.encoding)()
        try:
            text = self._codec.decode(piece, is_last)
        except UnicodeError as error:
            line += piece.count(b"\n", 0, getattr(error, "start", 0))
            raise InputError(
                f"{file.name}, line {line}: the text isn't valid {file.encoding}. "
                "Name the file's encoding with --encoding."
            ) from None
        return piece if file.encoding == "utf-8" else text.encode(errors="replace")


def _is_wide(piece: bytes) -> bool:
    """UTF-16 and UTF-32 have a zero in each line end, digit and separator."""
    return b"\0" in piece[: limits.SAMPLE_BYTES]


def _encoding_of(piece: bytes, is_last: bool, likely: str) -> str:
    """UTF-8 if that is valid, or else the training file's encoding, or else chardet's guess."""
    if not _is_wide(piece):
        with suppress(UnicodeError):
            codecs.utf_8_decode(piece, "strict", is_last)
            return "utf-8"
        if likely:
            return likely
        piece = _foreign_words(piece)
    import chardet

    usual: dict[str, Any] = {"should_rename_legacy": True}  # As version 5 puts it.
    if hasattr(chardet, "EncodingEra"):
        usual = {"prefer_superset": True, "encoding_era": chardet.EncodingEra.MODERN_WEB}
    return codecs.lookup(chardet.detect(piece, **usual)["encoding"] or "utf-8").name


def _whole_lines(text: bytes, is_last: bool) -> tuple[bytes, bytes]:
    """The lines, each ending in a line feed alone, and the start of the next."""
    if is_last:
        text = text.removesuffix(b"\x1a")  # DOS ends a file with Ctrl-Z.
        text += b"" if text.endswith(b"\n") else b"\n"
    # A final CR may be half of a CRLF.
    end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -1) + 1
    text, rest = text[:end], text[end:]
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text, rest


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


def find_files(paths: Iterable[str | os.PathLike[str]], cleanup: ExitStack) -> list[File]:
    """The files that the paths name. What can be read only once is copied to disk."""
    files = []
    for name in map(os.fsdecode, paths):
        if name == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise InputError("'-' means standard input, but nothing is piped in.")
            files.append(File("standard input", spool(sys.stdin.buffer, cleanup)))
            continue
        if not (matches := matching_files(name)):
            reason = "the folder has no files" if os.path.isdir(name) else "there is no such file"
            raise InputError(f"{name}: {reason}.")
        for match in matches:
            path = Path(match)
            if not path.is_file():
                with path.open("rb") as pipe:
                    path = spool(pipe, cleanup)
            files.append(File(match, path))
    if not files:
        raise InputError("Name at least one file to read.")
    is_small = sum(file.path.stat().st_size for file in files) < limits.SMALL_FILE_BYTES
    return [replace(file, is_small=is_small) for file in files]


def spool(content: IO[bytes], cleanup: ExitStack) -> Path:
    """A temporary copy, which `cleanup` removes."""
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="rosenblatt-"))
    path = Path(folder, "input")
    with path.open("wb") as copy:
        shutil.copyfileobj(content, copy, 1 << 20)
    return path
