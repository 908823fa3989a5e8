"""Parquet files, with what pandas and Dask keep in their metadata and their folders' names."""

import base64
import json
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.paths import partition_values
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.frames import (
    NAMELESS_INDEX,
    FrameReader,
    allow_offset_zones,
    refusing,
    text_bytes,
)
from rosenblatt.files.reading.headers import USUAL_NAMES
from rosenblatt.files.reading.layout import Layout
from rosenblatt.files.reading.streams import File


class ParquetReader(FrameReader):
    def __init__(self, file: File, path: Path, options: ReadOptions, like: Layout | None):
        with refusing(file.name, "Parquet"):
            metadata = pl.read_parquet_metadata(path.resolve())
            if re.search(rb"[+-]\d\d:\d\d\0", base64.b64decode(metadata.get("ARROW:schema", ""))):
                allow_offset_zones()
            rows = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
            stored = rows.collect_schema().names()
            pandas = json.loads(metadata.get("pandas", "{}"))
            order = {str(c["field_name"]): at for at, c in enumerate(pandas.get("columns", ()))}
            index = pandas.get("index_columns", ())
            height = rows.select(pl.len()).collect().item()
        columns = {n: pl.nth(at) for at, n in enumerate(stored) if not NAMELESS_INDEX.fullmatch(n)}
        folders = {
            name: pl.lit(value, pl.String)
            for name, value in partition_values(file.name).items()
            if name not in columns and not (like and like.names and name not in like.names)
        }
        # Where nothing says where they stood, the file's own last column stays last.
        last = {name: value for name, value in folders.items() if name.lower() in USUAL_NAMES}
        columns = {n: value for n, value in folders.items() if n not in last} | columns | last
        names = (
            sorted(columns, key=order.__getitem__) if columns.keys() <= order.keys() else [*columns]
        )
        self._rows = rows.with_columns(columns[n].alias(f"\0{at}") for at, n in enumerate(names))
        self._most_text = max(limits.REPEATED_TEXT_BYTES, 1000 * path.stat().st_size)
        self.row_names = frozenset(at for at, name in enumerate(names) if name in index)
        super().__init__(file.name, "Parquet", names, len(names), height, options)
        self.notes = file.notes

    def fetch(self, columns: list[str], start: int, count: int) -> pl.DataFrame:
        rows = self._rows.slice(start, count)
        return rows.select(pl.col(f"\0{name}").alias(name) for name in columns).collect()

    def pieces(self, columns: list[str], step: int) -> Iterator[pl.DataFrame]:
        long_text = 0
        # Parquet is decoded by row groups, so several batches are fetched at once.
        for frame in super().pieces(columns, 4 * step):
            sizes = text_bytes(frame)
            long_text += int(sizes[sizes > 1000].sum())
            if long_text > self._most_text:
                raise InputError(
                    f"{self.name} repeats long texts, which unpack to more than the limit of "
                    f"{self._most_text >> 20:,} MB for a file of its size."
                )
            yield from frame.iter_slices(step)
