"""Tables whose columns already have types, and the frames from Python among them."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.files.reading import limits
from rosenblatt.files.reading.batches import TableBatch
from rosenblatt.files.reading.numbers import Spelling
from rosenblatt.files.reading.sniffing import decimal_mark
from rosenblatt.files.reading.table_reader import BatchTask, TableReader, check_width, trimmed
from rosenblatt.phrases import shown

_KNOWN_MODULES = "builtins", "datetime", "decimal", "numpy"  # Whose values Polars takes.
NAMELESS_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


class FrameReader(TableReader):
    """A table whose rows can be fetched by position."""

    def __init__(
        self,
        name: str,
        description: str,
        header: Sequence[str] | None,
        width: int,
        height: int,
        options: ReadOptions,
    ):
        check_width(width, name)
        self.name, self.description, self.header, self.notes = name, description, header, {}
        self.width, self.height = width, height
        with refusing(name, description):
            top = self.fetch([*map(str, range(width))], 0, limits.SAMPLE_ROWS)
        self._row_bytes = max(int(top.estimated_size()) // max(top.height, 1), 8 * width, 1)
        self._top = next(_by_text_size(top, 16 * limits.SAMPLE_BYTES), top)
        self.strings = {int(name) for name, kind in top.schema.items() if kind == pl.String}
        long = {int(c.name) for c in self._top if c.dtype in (pl.Int64, pl.UInt64) and _is_long(c)}
        self.spelling = Spelling()
        self.sample = {at: self.first_cells(at) for at in self.strings | long}
        self.categorical = frozenset(
            at
            for at, kind in enumerate(top.dtypes)
            if not (kind.is_numeric() or kind in (pl.String, pl.Null, pl.Duration))
        )
        decimal = options.decimal or decimal_mark(self.sample.values())
        self.spelling = Spelling(decimal, options.missing)

    @abstractmethod
    def fetch(self, columns: list[str], start: int, count: int) -> pl.DataFrame:
        """Some rows of the columns that are named "0", "1", ..."""

    def pieces(self, columns: list[str], step: int) -> Iterator[pl.DataFrame]:
        for start in range(0, self.height, step):
            with refusing(self.name, self.description):
                frame = self.fetch(columns, start, step)
            yield frame

    def first_cells(self, position: int) -> Sequence[str]:
        cells = self._top.to_series(position)
        if cells.dtype.is_nested() or cells.dtype == pl.Object:
            return ()
        return self._convert(cells, False, False).str.strip_chars().fill_null("").to_list()

    def vector_length(self, position: int) -> int:
        cells = self._top.to_series(position)
        if not (isinstance(cells.dtype, pl.List | pl.Array) and cells.dtype.inner.is_numeric()):
            return super().vector_length(position)
        lengths = cells.cast(pl.List(pl.Float64)).list.len().drop_nulls()
        are_tokens = cells.dtype.inner.is_integer() and lengths.n_unique() > 1
        return 0 if are_tokens or lengths.is_empty() else lengths[0]

    def tasks(self, columns: Sequence[int], numeric: set[int], exact: bool) -> Iterator[BatchTask]:
        step, start = max(2 * limits.BLOCK_BYTES // self._row_bytes, 1), 0
        for piece in self.pieces([*map(str, columns)], step):
            for frame in _by_text_size(piece, 2 * limits.BLOCK_BYTES):
                yield partial(self._batch, frame, start, numeric, exact)
                start += frame.height

    def _batch(self, frame: pl.DataFrame, start: int, numeric: set[int], exact: bool) -> TableBatch:
        columns = [self._convert(cells, int(cells.name) in numeric, exact) for cells in frame]
        return TableBatch(
            file=self.name,
            unit="row",
            lines=np.arange(frame.height) + start + 1,
            frame=trimmed(pl.DataFrame(columns)),
            progress=(start + frame.height) / self.height,
        )

    def _convert(self, column: pl.Series, is_number: bool, exact: bool) -> pl.Series:
        kind = column.dtype
        if isinstance(kind, pl.Duration):
            if not is_number:
                return column.dt.to_string("iso")
            per_second = {"ms": 1e3, "us": 1e6, "ns": 1e9}[kind.time_unit]
            column = pl.Series(column.name, column.to_physical().to_numpy() / per_second)
        elif isinstance(kind, pl.Datetime) and kind.time_zone:
            column = column.to_physical().cast(pl.Datetime(kind.time_unit))  # In UTC.
        elif isinstance(kind, pl.List | pl.Array) and not kind.inner.is_nested():
            if kind.inner.is_numeric():
                return column.cast(pl.List(kind.inner))
            return column.cast(pl.List(pl.String)).list.join(" ")
        kind = column.dtype
        if is_number and not exact and (kind.is_numeric() or kind == pl.Boolean):
            values = self.spelling.without_codes(column.cast(pl.Float64))
            if np.isfinite(float(values.sum())):
                return values
            if not values.is_infinite().any():
                return values.fill_nan(None)
        if kind.is_float():  # pandas turns whole numbers into floats when one is missing.
            return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        with suppress(pl.exceptions.PolarsError):
            if not kind.is_nested():
                return column.cast(pl.String)
        position = int(column.name)
        name = shown(self.header[position]) if self.header else position + 1
        raise InputError(
            f"{self.name}, column {name} holds values of type {shown(str(kind), 60)}, which are "
            "neither numbers nor text. Leave it out with --ignore, or split it into columns."
        )


def _is_long(whole: pl.Series) -> bool:
    return bool((whole.cast(pl.Float64).abs() >= 2**53).any())


def text_bytes(frame: pl.DataFrame) -> np.ndarray:
    """The length of each row's text, though a text that repeats may be stored only once."""
    lengths = frame.select(
        pl.col(pl.String).str.len_bytes(),
        pl.col(pl.Categorical, pl.Enum).cat.len_bytes(),
        pl.col(pl.Binary).bin.size(),
        pl.col(pl.List(pl.String)).list.eval(pl.element().str.len_bytes().cast(int)).list.sum(),
    )
    sizes = (column.fill_null(0).to_numpy() for column in lengths)
    return sum(sizes, np.zeros(frame.height, np.int64))


def _by_text_size(frame: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    """Slices with about `size` bytes of text each, or less."""
    sizes = text_bytes(frame)
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // (2 * size), prepend=-1)).tolist()
    return (frame[start:end] for start, end in pairwise([*starts, frame.height]))


def allow_offset_zones() -> None:
    """Polars has no other way to open data with a time zone such as +05:30."""
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")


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


class MemoryReader(FrameReader):
    """A pandas or Polars frame, a dictionary of columns, a list of records or a 2-D array."""

    def __init__(self, data: object, options: ReadOptions):
        name = "the data frame"
        with refusing(name, "a table"):
            header, columns = _columns(data)
            self._frame = pl.DataFrame([cells.alias(str(at)) for at, cells in enumerate(columns)])
        self.row_names = frozenset(
            at for at, cell in enumerate(header or ()) if NAMELESS_INDEX.match(cell)
        )
        super().__init__(name, "a data frame", header, len(columns), len(self._frame), options)

    def fetch(self, columns: list[str], start: int, count: int) -> pl.DataFrame:
        return self._frame[columns].slice(start, count) if columns else pl.DataFrame()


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
        return [*map(str, keys)] if named else None, [to_series(cells) for _, cells in data.items()]
    if isinstance(data, pl.DataFrame) or hasattr(data, "__arrow_c_stream__"):
        if re.search(r"tz=[+-]", str(getattr(data, "schema", ""))):
            allow_offset_zones()
        frame = pl.DataFrame(data)
        return frame.columns if any(frame.columns) else None, frame.get_columns()
    array = np.asarray(data, dtype=None if hasattr(data, "dtype") else object)
    if array.ndim != 2:
        raise InputError(
            "Expected a path, a data frame, a dictionary of columns or a 2-D array, "
            f"not {type(data).__name__} of shape {array.shape}."
        )
    return None, [to_series(column) for column in array.T]


def to_series(cells: Any) -> pl.Series:
    """One column, converted without pyarrow, which pandas users may not have."""
    if isinstance(cells, pl.Series):
        return cells
    kind = getattr(cells, "dtype", None)
    if getattr(kind, "tz", None):
        return to_series(cells.array.tz_convert(None).to_numpy())
    if isinstance(kind, np.dtype) and kind.kind in "biufmM":
        # Polars has no unit coarser than a millisecond, and one order of bytes.
        is_coarse = kind.kind in "mM" and np.datetime_data(kind)[0] not in ("ms", "us", "ns")
        is_days = kind == "M8[D]"
        kind = f"{kind.kind}8[us]" if is_coarse and not is_days else kind.newbyteorder("=")
        return pl.Series(np.ascontiguousarray(cells, kind))
    if hasattr(cells, "iloc"):
        if getattr(kind, "kind", "O") == "f" and cells.hasnans:
            return pl.Series(cells.to_numpy(float, na_value=np.nan))
        if str(kind) == "category":
            names = to_series(cells.cat.categories.to_series()).cast(pl.String)
            codes = pl.Series(cells.cat.codes.to_numpy()).replace(-1, None)
            return names.gather(codes).cast(pl.Categorical)
        cells = cells.to_numpy(object, na_value=None)
    if isinstance(cells, str):
        raise InputError("Each column must be a list of values, not a single string.")
    values = cells.tolist() if isinstance(cells, np.ndarray) else list(cells)
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {list, tuple, np.ndarray}:
        with suppress(TypeError, ValueError, pl.exceptions.PolarsError):
            lists = [v.tolist() if isinstance(v, np.ndarray) else v for v in values]
            return pl.Series([v if v is None else list(v) for v in lists], strict=False)
    elif len(kinds) <= 1 and all(kind.__module__ in _KNOWN_MODULES for kind in kinds):
        with suppress(TypeError, OverflowError, pl.exceptions.PolarsError):
            return pl.Series(values)
    return pl.Series([cell_text(value) for value in values], dtype=pl.String)


def cell_text(value: Any) -> str | None:
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    return None if value is None else str(value).lower() if isinstance(value, bool) else str(value)
