"""The content of a file that may be compressed, or alone in a zip archive."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any, cast

from rosenblatt.errors import InputError
from rosenblatt.phrases import listed

ZIP = b"PK\x03\x04"
_BZIP2 = tuple(
    b"BZh%d%s" % (n, part) for n in range(1, 10) for part in (b"1AY&SY", b"\x17rE8P\x90")
)
_DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile


@contextmanager
def uncompressed(raw: io.BufferedReader, name: str) -> Iterator[IO[bytes]]:
    """What `raw` holds, which is `raw` itself unless it is compressed."""
    try:
        if (content := _opened(raw, name)) is None:
            raw.seek(0)
            yield raw
        else:
            with content:
                yield content
    except _DAMAGE as error:
        if getattr(error, "errno", None):
            raise
        raise InputError(f"{name} is cut short or damaged: {error}.") from None


def _opened(raw: io.BufferedReader, name: str) -> IO[bytes] | None:
    start = raw.peek(10)
    if start.startswith(b"\x1f\x8b"):
        return cast(IO[bytes], gzip.open(raw))
    if start.startswith(_BZIP2):
        return io.BufferedReader(_EveryStream(raw, bz2.BZ2Decompressor))
    if start.startswith(b"\xfd7zXZ\0"):
        return io.BufferedReader(_EveryStream(raw, lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ)))
    return _only_member(raw, name) if start.startswith(ZIP) else None


def archive_format(archive: zipfile.ZipFile) -> str | None:
    """The name of the format, if the archive is itself a file of some format."""
    names = archive.namelist()
    if "xl/workbook.xml" in names:
        return "xlsx"
    return "numpy" if all(name.endswith(".npy") for name in names) else None


def _only_member(raw: IO[bytes], name: str) -> IO[bytes] | None:
    try:
        archive = zipfile.ZipFile(raw)
        if archive_format(archive):
            return None
        members = [member for member in archive.namelist() if _may_be_a_table(member)]
        if len(members) == 1:
            return archive.open(members[0])
    except (RuntimeError, ValueError, OSError) as error:  # A password, or an unknown method.
        raise InputError(f"{name} can't be unpacked: {error}.") from None
    raise InputError(
        f"{name} is a zip archive of {listed(members) or 'no table'}, and neither one table nor "
        "an xlsx workbook. Unpack it, and name the files to read."
    )


def _may_be_a_table(member: str) -> bool:
    path = PurePosixPath(member.lower())
    is_aside = path.stem in ("readme", "license", "licence") or path.suffix in (".names", ".md")
    return not (member.endswith("/") or is_aside or path.name.startswith("."))


class _EveryStream(io.RawIOBase):
    """Streams of xz or bzip2, end to end. Python's readers stop in silence at a bad later one."""

    def __init__(self, raw: IO[bytes], start: Callable[[], Any]):
        self._raw, self._start, self._stream = raw, start, start()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            data = b""
            if self._stream.eof:
                data = self._stream.unused_data.lstrip(b"\0")  # Zeros are padding.
                while not data and (more := self._raw.read(1 << 16)):
                    data = more.lstrip(b"\0")
                if not data:
                    return 0
                self._stream = self._start()
            elif self._stream.needs_input and not (data := self._raw.read(1 << 16)):
                raise EOFError("it ends in the middle of a compressed stream")
            if content := self._stream.decompress(data, len(buffer)):
                buffer[: len(content)] = content
                return len(content)
