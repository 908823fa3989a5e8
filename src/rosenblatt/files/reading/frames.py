"""Tables whose columns already have types: Parquet files, and frames from Python."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.numbers import Spelling, infer_decimal
from rosenblatt.files.reading.table_reader import BatchTask, TableReader, check_width, trimmed
from rosenblatt.phrases import shown


class FrameReader(TableReader):
    """A table whose rows can be fetched by position. Its columns are named "0", "1", ..."""

    def __init__(
        self,
        name: str,
        description: str,
        header: Sequence[str] | None,
        rows: pl.DataFrame | pl.LazyFrame,
        options: ReadOptions,
    ):
        self.name, self.description, self.header, self.rows = name, description, header, rows
        with refusing(name, description):
            self.height = len(rows) if isinstance(rows, pl.DataFrame) else _height(rows)
            top = rows.head(limits.SAMPLE_ROWS)
            top = top if isinstance(top, pl.DataFrame) else top.collect()
        self.width = top.width
        check_width(self.width, name)
        self.row_bytes = max(int(top.estimated_size()) // max(top.height, 1), 8 * self.width, 1)
        text = trimmed(top.select(pl.col(pl.String))).fill_null("")
        self.sample = {int(column.name): column.to_list() for column in text}
        self.categorical = frozenset(
            at
            for at, kind in enumerate(top.dtypes)
            if not (kind.is_numeric() or kind in (pl.String, pl.Null))
        )
        decimal = options.decimal or infer_decimal(list(self.sample.values()))
        self.spelling = Spelling(decimal, options.missing)

    def tasks(self, columns: Sequence[int], numeric: set[int]) -> Iterator[BatchTask]:
        step = max(2 * limits.BLOCK_BYTES // self.row_bytes, 1)
        names = [str(position) for position in columns]
        start = 0
        for frame in self._slices(names, step):
            yield partial(self._batch, frame, start, numeric)
            start += frame.height

    def _slices(self, names: list[str], step: int) -> Iterator[pl.DataFrame]:
        if isinstance(self.rows, pl.DataFrame):
            yield from self.rows[names].iter_slices(step)
            return
        # Parquet is decoded by row groups, so several batches are fetched at once.
        for start in range(0, self.height, 4 * step):
            with refusing(self.name, self.description):
                rows = self.rows.select(names).slice(start, 4 * step).collect()
            yield from rows.iter_slices(step)

    def _batch(self, frame: pl.DataFrame, start: int, numeric: set[int]) -> TableBatch:
        columns = [self._convert(column, int(column.name) in numeric) for column in frame]
        return TableBatch(
            file=self.name,
            unit="row",
            lines=np.arange(frame.height) + start + 1,
            frame=trimmed(pl.DataFrame(columns)),
            progress=(start + frame.height) / self.height,
        )

    def _convert(self, column: pl.Series, is_number: bool) -> pl.Series:
        kind = column.dtype
        if is_number and (kind.is_numeric() or kind == pl.Boolean):
            values = self.spelling.without_codes(column.cast(pl.Float64))
            if np.isfinite(float(values.sum())):
                return values
            if not values.is_infinite().any():
                return values.fill_nan(None)
        if kind.is_float():  # pandas turns whole numbers into floats when one is missing.
            return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if kind == pl.Duration:
            return column.dt.to_string("iso")
        try:
            if not kind.is_nested():
                return column.cast(pl.String)
        except pl.exceptions.PolarsError:
            pass
        position = int(column.name)
        name = shown(self.header[position]) if self.header else position + 1
        raise InputError(
            f"{self.name}, column {name} holds values of type {kind}, which are neither "
            "numbers nor text. Leave it out with --ignore, or split it into columns."
        )


def _height(rows: pl.LazyFrame) -> int:
    return int(rows.select(pl.len()).collect().item())


@contextmanager
def refusing(name: str, description: str) -> Iterator[None]:
    """Turn a library's complaint about damaged data into a clear error."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except BaseException as error:
        # A panic in Rust arrives as a BaseException of a class that can't be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        reason = shown(str(error).partition("\n")[0], 200)
        raise InputError(f"{name} can't be read as {description}: {reason}.") from None


def parquet_table(name: str, path: Path, options: ReadOptions) -> FrameReader:
    with refusing(name, "Parquet"):
        rows = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        names = rows.collect_schema().names()
    # pandas stores a frame's row labels as a last column, which would pass for the label.
    kept = [at for at, column in enumerate(names) if not column.startswith("__index_level_")]
    rows = rows.select(pl.nth(at).alias(str(new)) for new, at in enumerate(kept))
    return FrameReader(name, "Parquet", [names[at] for at in kept], rows, options)


def memory_table(data: Any, options: ReadOptions) -> FrameReader:
    """A pandas or Polars frame, a dictionary of columns, a list of records or a 2-D array."""
    name = "the data frame"
    with refusing(name, "a table"):
        header, columns = _columns(data)
        frame = pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)])
    return FrameReader(name, "a data frame", header, frame, options)


def _columns(data: Any) -> tuple[list[str] | None, list[pl.Series]]:
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    elif isinstance(data, pl.Series) or (hasattr(data, "iloc") and data.ndim == 1):
        data = data.to_frame()
    elif isinstance(data, list | tuple) and data and isinstance(data[0], Mapping):
        data = {key: [row.get(key) for row in data] for key in {k: 0 for r in data for k in r}}
    if isinstance(data, Mapping) or hasattr(data, "iloc"):
        keys = list(data.keys())
        named = keys != list(range(len(keys)))
        return [*map(str, keys)] if named else None, [_series(cells) for _, cells in data.items()]
    if isinstance(data, pl.DataFrame) or hasattr(data, "__arrow_c_stream__"):
        frame = pl.DataFrame(data)
        return frame.columns if any(frame.columns) else None, frame.get_columns()
    array = np.asarray(data, dtype=None if hasattr(data, "dtype") else object)
    if array.ndim != 2:
        raise InputError(
            "Expected a path, a data frame, a dictionary of columns or a 2-D array, "
            f"not {type(data).__name__} of shape {array.shape}."
        )
    return None, [_series(column) for column in array.T]


def _series(cells: Any) -> pl.Series:
    """One column, converted without pyarrow, which pandas users may not have."""
    if isinstance(cells, pl.Series):
        return cells
    kind = getattr(cells, "dtype", None)
    if isinstance(kind, np.dtype) and kind.kind in "biufmM":
        return pl.Series(np.ascontiguousarray(cells))
    if hasattr(cells, "iloc"):
        if getattr(kind, "kind", "O") in "iuf" and cells.hasnans:
            return pl.Series(cells.to_numpy(float, na_value=np.nan))
        if str(kind) == "category":
            names = _series(cells.cat.categories.to_series()).cast(pl.String)
            codes = pl.Series(cells.cat.codes.to_numpy()).replace(-1, None)
            return names.gather(codes).cast(pl.Categorical)
        cells = cells.to_numpy(object, na_value=None)
    if isinstance(cells, str):
        raise InputError("Each column must be a list of values, not a single string.")
    values = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    if len(set(map(type, values)) - {type(None)}) > 1:
        return pl.Series([_text(value) for value in values], dtype=pl.String)
    return pl.Series(values)


def _text(value: Any) -> str | None:
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
