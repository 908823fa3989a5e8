"""A model's predictions for a file as frames, with one row for each of its rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.features.cells import Texts
from rosenblatt.labels.classes import Classes
from rosenblatt.phrases import shown
from rosenblatt.pipeline.deciding import Decisions, Threshold, decide
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.progress import progress_bar

if TYPE_CHECKING:
    from rosenblatt.pipeline.explaining import Explainer


@dataclass(frozen=True)
class Handover:
    """What is written for each row."""

    name: str = "prediction"
    threshold: Threshold | None = None
    scores: bool = False
    probabilities: bool = False
    reasons: int = 0

    @property
    def needs_scores(self) -> bool:
        return bool(self.threshold or self.scores or self.probabilities or self.reasons)


def prediction_frames(
    model: Model, rows: NewRows, wanted: Handover, *, show_progress: bool | None = None
) -> Iterator[pl.DataFrame]:
    """Yield any copied columns, the answer, and whatever else is wanted, a batch at a time."""
    classes, explainer = model.classes, model.explainer() if wanted.reasons else None
    with progress_bar("Predicting", 1, show=show_progress) as report:
        for batch in rows.batches():
            X, copied = rows.matrix(batch), [] if batch.copied is None else list(batch.copied)
            if not wanted.needs_scores and not classes.multilabel:
                yield _joined([*copied, written(model.answer(X), classes, wanted.name)])
            else:
                texts = rows.texts(batch) if explainer else []
                for made in decide(model, X, wanted.threshold, with_chances=wanted.probabilities):
                    columns = [cells[made.rows] for cells in copied]
                    columns += _answer_columns(made, classes, wanted)
                    if explainer:
                        columns += _reason_columns(explainer, made, texts, classes, wanted.reasons)
                    yield _joined(columns)
            report(batch.progress, "")


def written(answers: np.ndarray, classes: Classes, title: str) -> pl.Series:
    """Each row's label, or its labels joined by commas, as in a LIBSVM file."""
    is_plain = classes.labels.dtype.kind in "biu" or classes.labels.dtype == np.float64
    labels = pl.Series(title, classes.labels if is_plain else classes.names)
    if answers.ndim == 1:
        return labels[answers]
    names = np.array(labels.cast(pl.String).to_list(), object)
    return pl.Series(title, [",".join(names[row]) for row in answers], pl.String)


def _joined(columns: list[pl.Series]) -> pl.DataFrame:
    if twice := [name for name, n in Counter(cells.name for cells in columns).items() if n > 1]:
        raise InputError(
            f"Two columns of the output would be named {shown(twice[0])}. Give the answer another "
            "name with --as, or don't --keep that column."
        )
    return pl.DataFrame(columns)


def _answer_columns(made: Decisions, classes: Classes, wanted: Handover) -> list[pl.Series]:
    columns = [written(made.answers, classes, wanted.name)]
    if wanted.scores:
        columns += _by_class("score", made.scores, classes.names)
    if wanted.probabilities and made.chances is not None:
        columns += _by_class("probability", made.chances, classes.names)
    return columns


def _by_class(title: str, values: np.ndarray, names: list[str]) -> list[pl.Series]:
    titles = [f"{title}_{name}" for name in names] if values.shape[1] == len(names) else [title]
    return pl.DataFrame(values, titles, orient="row").get_columns()


def _reason_columns(
    explainer: "Explainer", made: Decisions, texts: Sequence[Texts], classes: Classes, most: int
) -> list[pl.Series]:
    units, count = made.units, len(made.answers)
    most = min(most, made.X.shape[1])
    names, amounts = np.full((most, count), None, object), np.zeros((most, count))
    found = explainer.reasons(made.X, units, texts, most, made.rows.start)
    names[found.ranks, found.rows], amounts[found.ranks, found.rows] = found.names, found.amounts
    columns = [written(units, classes, "explained")] if classes.multilabel else []
    for rank in range(most):
        columns.append(pl.Series(f"reason_{rank + 1}", names[rank].tolist(), pl.String))
        columns.append(pl.Series(f"contribution_{rank + 1}", amounts[rank], pl.Float32))
    rest = made.scores[np.arange(count), units] - amounts.sum(axis=0)
    return [*columns, pl.Series("contribution_rest", rest, pl.Float32)]
