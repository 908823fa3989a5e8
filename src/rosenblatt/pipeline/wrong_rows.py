"""The rows that a model gets wrong, the most confident first, however many there are."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from rosenblatt.files.reading import Batch, Source
from rosenblatt.files.reading.layout import column_names
from rosenblatt.labels.classes import NO_LABEL, Classes
from rosenblatt.pipeline.deciding import Decisions, Threshold
from rosenblatt.pipeline.evaluation import Evaluation, evaluate_rows
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.pipeline.predictions import written
from rosenblatt.pipeline.table_output import write_table

_SORTED_BYTES = 32 << 20


def evaluate_with_errors(
    model: Model, rows: NewRows, threshold: Threshold | None, path: Path
) -> Evaluation:
    source = rows.source
    assert isinstance(source, Source)
    source.copy_columns(source.unlabelled_columns)
    with TemporaryDirectory() as folder:
        wrong = _WrongRows(model.classes, Path(folder), with_file=len(source.paths) > 1)
        result = evaluate_rows(model, rows, None, threshold, wrong.add)
        write_table(wrong.frames(), path)
    return result


class _WrongRows:
    """Each batch's wait in `folder`, in order, so that only their confidences stay in memory."""

    def __init__(self, classes: Classes, folder: Path, *, with_file: bool) -> None:
        self._classes, self._folder, self._with_file = classes, folder, with_file
        self._confidences: list[np.ndarray] = []
        self._bytes = 0

    def add(self, batch: Batch, made: Decisions, targets: np.ndarray) -> None:
        is_wrong = targets != made.answers
        wrong = np.flatnonzero(
            is_wrong.any(axis=1) if is_wrong.ndim == 2 else is_wrong & (targets != NO_LABEL)
        )
        confidence = _confidence(made, wrong, targets[wrong])
        order = np.argsort(-confidence, kind="stable")
        wrong, confidence = wrong[order], confidence[order]
        rows = wrong + made.rows.start
        assert batch.labels is not None
        labels = batch.labels[rows].alias("label")
        columns = [
            *[pl.Series("file", [batch.file] * len(rows), pl.String)] * self._with_file,
            pl.Series("line", batch.lines[rows], pl.Int64),
            labels.str.strip_chars(",") if self._classes.multilabel else labels,
            written(made.answers[wrong], self._classes, "prediction"),
            pl.Series("lead" if made.chances is None else "probability", confidence),
            *([] if batch.copied is None else batch.copied[rows]),
        ]
        names = column_names([cells.name for cells in columns], len(columns))
        frame = pl.DataFrame(dict(zip(names, columns, strict=True)))
        write_table(iter([frame]), self._part(len(self._confidences)))
        self._confidences.append(confidence)
        self._bytes += int(frame.estimated_size()) + 16 * frame.height * frame.width

    def _part(self, number: int) -> Path:
        return self._folder / f"{number}.parquet"

    def frames(self) -> Iterator[pl.DataFrame]:
        """Any stretch of the whole order is made of one stretch from each part."""
        sizes = [len(part) for part in self._confidences]
        parts = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        order = np.argsort(-np.concatenate(self._confidences), kind="stable")
        taken = np.zeros(len(sizes), np.int64)
        for stretch in np.array_split(order, self._bytes // _SORTED_BYTES + 1):
            counts = np.bincount(parts[stretch], minlength=len(sizes))
            pieces = [
                pl.scan_parquet(self._part(at), glob=False).slice(taken[at], counts[at]).collect()
                for at in np.flatnonzero(counts).tolist() or [0]
            ]
            taken += counts
            yield pl.concat(pieces)[stretch.argsort().argsort()]


def _confidence(made: Decisions, wrong: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The wrong answer's probability, or else how far it is ahead. A layer's surest one counts."""
    answers, scores = made.answers[wrong], made.scores[wrong].astype(np.float64)
    chances = None if made.chances is None else made.chances[wrong]
    if answers.ndim == 2:
        each = np.abs(scores) if chances is None else np.where(answers, chances, 1 - chances)
        return (each * (answers != targets)).max(axis=1)
    if chances is not None:
        return chances[np.arange(len(wrong)), answers]
    if scores.shape[1] == 1:
        return np.abs(scores[:, 0])
    return np.diff(np.partition(scores, -2)[:, -2:])[:, 0]
