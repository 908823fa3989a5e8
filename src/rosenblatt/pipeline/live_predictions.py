"""`predict MODEL -` on a live pipe: each line is answered without waiting for the next."""

from collections.abc import Iterator, Sequence

import polars as pl

from rosenblatt.files.reading import NoRows, ReadOptions
from rosenblatt.files.reading.live_input import LivePipe
from rosenblatt.pipeline.model import Label, Model
from rosenblatt.pipeline.new_rows import pass_on_notes
from rosenblatt.pipeline.predictions import Handover, prediction_frames


def live_frames(
    model: Model, reading: ReadOptions, label: Label, keep: Sequence[str], wanted: Handover
) -> Iterator[pl.DataFrame]:
    pipe, watch = LivePipe(quotes=reading.quotes is not False), None
    for piece in pipe:
        try:
            with model.open(piece, reading, label) as rows:
                rows.copy_columns(keep)
                watch = rows.watch = watch or rows.watch
                yield from prediction_frames(model, rows, wanted, show_progress=False)
                rows.watch = None  # It judges all the pieces together.
            pipe.settle(piece)
        except NoRows:
            if pipe.has_ended and not pipe.is_settled:
                raise
    pass_on_notes(watch.notes("standard input") if watch else ())
