"""From a model's scores to its answers: the likeliest class, or whatever passes a threshold."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import count_units
from rosenblatt.errors import InputError
from rosenblatt.labels.spelling import as_number
from rosenblatt.phrases import listed, shown
from rosenblatt.pipeline.matrix_model import MatrixModel

_CELLS = 2_000_000


def positive_of(model: MatrixModel) -> int:
    """The position of the one of two classes that is to be found."""
    return int(model.report.get("positive_class") != model.classes.labels.tolist()[0])


class Threshold(NamedTuple):
    """Give a class whenever its probability is at least `chance`, and never otherwise."""

    chance: float
    position: int | None
    """None for every label of a layer."""

    @classmethod
    def of(cls, model: MatrixModel, given: float | str | None) -> Self | None:
        """From a probability, or text such as `0.2` or `fraud=0.2`."""
        if given is None:
            return None
        classes = model.classes
        name, is_named, typed = str(given).rpartition("=")
        chance = as_number(typed.strip())
        if chance is None or not 0 <= chance <= 1:
            raise InputError(f"A threshold is a probability from 0 to 1, not {shown(typed)}.")
        units = count_units(len(classes), classes.multilabel)
        model.probabilities(np.zeros((0, units)))  # A model that has none says so.
        if is_named:
            if (position := classes.find(name.strip())) < 0:
                raise InputError(
                    f"The threshold names {shown(name)}, but the model's classes are "
                    f"{listed(classes.names)}."
                )
            return cls(float(chance), position)
        if len(classes) > 2 and not classes.multilabel:
            raise InputError(
                f"With {len(classes):,} classes, a threshold must name the one to find, as in "
                f"{shown(f'{classes.names[-1]}={typed}')}."
            )
        return cls(float(chance), None if classes.multilabel else positive_of(model))

    def applied(self, answers: np.ndarray, chances: np.ndarray) -> np.ndarray:
        if self.position is None:
            return chances >= self.chance
        is_column = np.arange(chances.shape[1]) == self.position
        if answers.ndim == 2:
            return np.where(is_column, chances >= self.chance, answers)
        others = np.where(is_column, -1, chances).argmax(axis=1)
        return np.where(chances[:, self.position] >= self.chance, self.position, others)


class Decisions(NamedTuple):
    """What a model makes of some `rows` of a matrix."""

    rows: slice
    X: Matrix
    answers: np.ndarray
    scores: np.ndarray
    chances: np.ndarray | None

    @property
    def units(self) -> np.ndarray:
        """The unit behind each answer. In a layer, that is the one with the highest score."""
        compete = self.answers.ndim == 1 and self.scores.shape[1] > 1
        return self.answers if compete else self.scores.argmax(axis=1)


def likeliest(scores: np.ndarray, multilabel: bool) -> np.ndarray:
    """The answers that a predictor gives for these scores."""
    if multilabel:
        return scores > 0
    return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(np.intp)


def decide(
    model: MatrixModel, whole: Matrix, threshold: Threshold | None, *, with_chances: bool
) -> Iterator[Decisions]:
    """A few rows at a time, since each has a score for every class."""
    step = max(1, _CELLS // len(model.classes))
    for start in range(0, whole.shape[0], step):
        rows = slice(start, start + step)
        X = whole if whole.shape[0] <= step else whole[rows]
        scores = model.answer(X, True)
        answers = likeliest(scores, model.classes.multilabel)
        chances = model.probabilities(scores) if with_chances or threshold else None
        if threshold and chances is not None:
            answers = threshold.applied(answers, chances)
        yield Decisions(rows, X, answers, scores, chances)
