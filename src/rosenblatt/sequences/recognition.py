"""Whether `train` has been given a corpus. Every table passes through here, so it is kept light."""

import os
import re
import sys
from contextlib import ExitStack, suppress
from pathlib import Path, PurePath
from typing import Any

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading.streams import find_files
from rosenblatt.sequences.corpus_layout import CONLLU, Label, has_corpus_suffix, is_corpus

_TABLE_SUFFIXES = {".csv", ".parquet", ".xlsx", ".json", ".jsonl", ".arff", ".zip"}
_SAMPLE_BYTES = 1 << 15


def as_paths(data: Any) -> list[str] | None:
    paths = data if isinstance(data, list | tuple) else [data]
    are_paths = paths and all(isinstance(path, str | os.PathLike) for path in paths)
    return list(map(os.fsdecode, paths)) if are_paths else None


def names_a_corpus(data: Any, label: Label, reading: ReadOptions) -> bool:
    """Judged by the first file. An option that only a table has settles that it is one."""
    if not (paths := as_paths(data)) or reading.format or reading.header is not None:
        return False
    if has_corpus_suffix(paths[0]):
        return True
    is_own_label = label is None or str(label).isdecimal() or str(label).upper() in CONLLU
    if not is_own_label or not _TABLE_SUFFIXES.isdisjoint(PurePath(paths[0].lower()).suffixes):
        return False
    start = _start_of(paths[0]).replace(b"\r\n", b"\n").replace(b"\r", b"\n").rpartition(b"\n")[0]
    could_be = re.search(rb"\n[ \t]*\n|^1\t", start, re.M)
    # The layout is all in ASCII, so the encoding needn't be known yet.
    return bool(could_be) and is_corpus(start.decode("utf-8-sig", "replace"), needs_tags=True)


def _start_of(path: str) -> bytes:
    """The first bytes, if they can be seen without being used up."""
    if path == "-":
        peek = sys.stdin and not sys.stdin.isatty() and getattr(sys.stdin.buffer, "peek", None)
        return peek(_SAMPLE_BYTES) if peek else b""
    if Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()):
        return b""
    with suppress(InputError, OSError), ExitStack() as cleanup:  # The table's reader reports these.
        return cleanup.enter_context(find_files([path], cleanup)[0].open())[0].read(_SAMPLE_BYTES)
    return b""
