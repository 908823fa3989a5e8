"""Writing a model's predictions for a file, one row for each of its rows."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.progress import progress_bar
from rosenblatt.safe_output import FORMULA_START, PLAIN_NUMBER

_CELLS = 2_000_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def prediction_frames(
    model: Model, rows: NewRows, *, scores: bool, probabilities: bool, show_progress: bool | None
) -> Iterator[pl.DataFrame]:
    """Yield the column `prediction`, and any scores and probabilities, a batch at a time."""
    classes = model.classes
    is_plain = classes.labels.dtype.kind in "biu" or classes.labels.dtype == np.float64
    labels = pl.Series("prediction", classes.labels if is_plain else classes.names)
    step = max(1, _CELLS // len(classes))
    with progress_bar("Predicting", 1, show=show_progress) as report:
        for batch in rows.batches():
            whole = rows.matrix(batch)
            for start in range(0, len(batch), step):
                X = whole if len(batch) <= step else whole[start : start + step]
                found = model.answer(X)
                frame = (_sets(found, labels) if classes.multilabel else labels[found]).to_frame()
                values: Any = model.answer(X, True) if scores or probabilities else None
                if scores:
                    frame = frame.hstack(_by_class("score", values, classes.names))
                if probabilities:
                    chances = model.probabilities(values)
                    frame = frame.hstack(_by_class("probability", chances, classes.names))
                yield frame
            report(batch.progress, "")


def _by_class(title: str, values: Any, names: list[str]) -> pl.DataFrame:
    titles = [f"{title}_{name}" for name in names] if values.shape[1] == len(names) else [title]
    return pl.DataFrame(values, titles, orient="row")


def _sets(outputs: np.ndarray, labels: pl.Series) -> pl.Series:
    """Each row's labels joined by commas, as in a LIBSVM file."""
    names = np.array(labels.cast(pl.String).to_list(), object)
    return pl.Series("prediction", [",".join(names[row]) for row in outputs], pl.String)


def write_csv(
    frames: Iterable[pl.DataFrame],
    output: BinaryIO,
    *,
    separator: str = ",",
    for_terminal: bool = False,
) -> None:
    """Labels that a spreadsheet would run as formulas get a leading apostrophe."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(FORMULA_START) & ~text.str.contains(PLAIN_NUMBER)
    harmless = pl.when(is_formula).then("'" + text).otherwise(text).name.keep()
    for number, frame in enumerate(frames):
        frame = frame.with_columns(harmless)
        content = frame.write_csv(include_header=number == 0, separator=separator)
        output.write((_CONTROL.sub("\ufffd", content) if for_terminal else content).encode())
    output.flush()


def write_parquet(frames: Iterator[pl.DataFrame], output: BinaryIO) -> None:
    from polars.io.plugins import register_io_source

    first = next(frames)
    failures = []

    def produce(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from chain([first], frames)
        except Exception as error:  # Polars would wrap it in an error of its own.
            failures.append(error)

    register_io_source(produce, schema=first.schema).sink_parquet(output)
    if failures:
        raise failures[0]
