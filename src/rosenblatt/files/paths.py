"""The files that a name, a pattern or a folder stands for."""

import glob
import os
from pathlib import Path
from urllib.parse import unquote

_BOOKKEEPING = "_SUCCESS", "_metadata", "_common_metadata", "_started_", "_committed_", "_temporary"


def matching_files(name: str) -> list[str]:
    """In order, with every file below a folder but the hidden ones. `**` spans folders."""
    if os.path.exists(name) and not os.path.isdir(name):
        return [name]
    pattern = glob.escape(name) if os.path.isdir(name) else os.path.expanduser(name)
    found = set()
    for match in glob.glob(pattern, recursive=True):
        below = os.path.join(glob.escape(match), "**")
        found.update(glob.glob(below, recursive=True) if os.path.isdir(match) else [match])
    return sorted(path for path in found if not (os.path.isdir(path) or _is_bookkeeping(path)))


def _is_bookkeeping(path: str) -> bool:
    """What Spark and Dask leave beside the parts of a table."""
    return any(part.startswith(_BOOKKEEPING) for part in Path(path).parts)


def partition_values(name: str) -> dict[str, str | None]:
    """The columns that the folders around a file hold, as in `year=2024/city=Oslo/part.parquet`."""
    values: dict[str, str | None] = {}
    for folder in Path(name).parents:
        key, equals, value = folder.name.partition("=")
        if not (key and equals):
            break
        values[unquote(key)] = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
    return dict(reversed(values.items()))
