"""Writing frames, as they come, to one CSV or Parquet file."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.safe_output import FORMULA_START, PLAIN_NUMBER, check_output, replacing

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def check_table_output(path: Path, inputs: Iterable[str | os.PathLike[str]]) -> None:
    check_output(path, inputs)
    if path.suffix.lower() in (".xlsx", ".xls", ".json", ".gz"):
        raise InputError(f"Predictions are written as CSV or Parquet, not as {path.suffix}.")


def write_table(frames: Iterator[pl.DataFrame], path: Path) -> None:
    """In the format that the name asks for. A failure leaves an existing file as it was."""
    suffix = path.suffix.lower()
    with replacing(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            _write_parquet(frames, file)
        else:
            write_csv(frames, file, separator="\t" if suffix == ".tsv" else ",")


def write_csv(
    frames: Iterable[pl.DataFrame],
    output: BinaryIO,
    *,
    separator: str = ",",
    for_terminal: bool = False,
) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(FORMULA_START) & ~text.str.contains(PLAIN_NUMBER)
    harmless = pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
    for number, frame in enumerate(frames):
        for part in [pl.DataFrame([frame.columns], orient="row")] * (number == 0) + [frame]:
            content = part.with_columns(harmless).write_csv(
                include_header=False, separator=separator
            )
            output.write((_CONTROL.sub("\ufffd", content) if for_terminal else content).encode())
        output.flush()


def _write_parquet(frames: Iterator[pl.DataFrame], output: BinaryIO) -> None:
    from polars.io.plugins import register_io_source

    first = next(frames)
    failures: list[Exception] = []  # Polars would wrap them in errors of its own.

    def produce(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            for frame in chain([first], frames):
                if failures:
                    return
                yield frame
        except Exception as error:
            failures.append(error)

    class Sink(io.RawIOBase):
        def write(self, content: Any) -> int:
            try:
                output.write(content)
            except OSError as error:
                failures.append(error)
            return len(content)

    register_io_source(produce, schema=first.schema).sink_parquet(Sink())  # type: ignore[call-overload]
    if failures:
        raise failures[0]
