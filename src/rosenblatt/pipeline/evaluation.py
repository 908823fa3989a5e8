"""Comparing predictions with labels."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.engine.matrices import Matrix
from rosenblatt.errors import InputError
from rosenblatt.files.label_tally import LabelTally
from rosenblatt.files.reading import Batch
from rosenblatt.labels.classes import NO_LABEL, UNKNOWN, Classes
from rosenblatt.phrases import listed
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.progress import progress_bar

_LARGEST_MATRIX = 2_000


@dataclass(frozen=True)
class Evaluation:
    """`confusion[i, j]` counts the rows of class i that were predicted as class j.

    There is no such matrix beyond 2,000 classes, or with several labels a row; there `accuracy` is
    the share of right yes-or-no answers, and `exact_match` that of rows with every answer right.
    `precision` is NaN for a class never predicted, and `recall` for one never seen.
    """

    rows: int
    accuracy: float
    baseline: float
    classes: list[Any]
    precision: np.ndarray
    recall: np.ndarray
    support: np.ndarray
    confusion: np.ndarray | None
    unknown_labels: dict[str, int]
    exact_match: float | None = None

    def as_dict(self) -> dict[str, Any]:
        """Plain lists and numbers, with None in place of NaN."""
        plain = dict(vars(self))
        for name, value in plain.items():
            if isinstance(value, np.ndarray):
                plain[name] = [None if item != item else item for item in value.tolist()]
        return plain


def evaluate_rows(
    rows: NewRows, y: Any, classes: Classes, answer: Callable[[Matrix], np.ndarray]
) -> Evaluation:
    keeper = Scorekeeper(classes, rows.source.layout.missing)
    with progress_bar("Evaluating", 1) as report:
        for batch in rows.batches(y):
            keeper.add(batch, answer(rows.matrix(batch)))
            report(batch.progress, "")
    return keeper.finish(rows.source.name)


class Scorekeeper:
    """Adds up an evaluation batch by batch."""

    def __init__(self, classes: Classes, missing: Iterable[str] = ()) -> None:
        self.classes, self.tally = classes, LabelTally(missing)
        count = len(classes)
        self._targets = classes.targets([])
        self._hits, self._support, self._predicted = np.zeros((3, count), np.int64)
        has_matrix = not classes.multilabel and count <= _LARGEST_MATRIX
        self._confusion = np.zeros((count, count), np.int64) if has_matrix else None
        self._labelled = self._right = 0

    def add(self, batch: Batch, predicted: np.ndarray) -> None:
        codes = self.tally.add(batch)
        new = list(self.tally.codes)[len(self._targets) :]
        self._targets = np.concatenate([self._targets, self.classes.targets(new)])
        truth = self._targets[codes]
        if self.classes.multilabel:
            self._hits += (truth & predicted).sum(axis=0)
            self._support += truth.sum(axis=0)
            self._predicted += predicted.sum(axis=0)
            self._labelled += len(truth)
            self._right += int((truth == predicted).all(axis=1).sum())
            return
        count, known = len(self.classes), truth >= 0
        if self._confusion is not None:
            np.add.at(self._confusion.ravel(), truth[known] * count + predicted[known], 1)
        self._hits += np.bincount(truth[truth == predicted], minlength=count)
        self._support += np.bincount(truth[known], minlength=count)
        self._predicted += np.bincount(predicted[truth != NO_LABEL], minlength=count)
        self._labelled += int(np.count_nonzero(known | (truth == UNKNOWN)))
        self._right += int(np.count_nonzero(truth == predicted))

    def finish(self, name: str) -> Evaluation:
        if not self._labelled:
            raise InputError(f"No row of {name} has a label.")
        unknown = dict(self.classes.unknown(self.tally.by_spelling()))
        self._check_labels_match(name, unknown)
        self.tally.warn_of_unlabelled(self.classes)
        rows, exact_match = self._labelled, None
        accuracy = self._right / rows
        baseline = max([self._support.max(), *unknown.values()]) / rows
        if self.classes.multilabel:
            wrong = self._support + self._predicted - 2 * self._hits
            exact_match, accuracy = accuracy, 1 - wrong.mean() / rows
            baseline = self.classes.baseline(self._support, rows)
        with np.errstate(invalid="ignore"):
            precision, recall = self._hits / self._predicted, self._hits / self._support
        return Evaluation(
            int(self.tally.counts.sum()),
            float(accuracy),
            float(baseline),
            self.classes.labels.tolist(),
            precision,
            recall,
            self._support,
            self._confusion,
            unknown,
            exact_match,
        )

    def _check_labels_match(self, name: str, unknown: dict[str, int]) -> None:
        if not unknown:
            return
        strange, present = sum(unknown.values()), np.count_nonzero(self._support)
        message = (
            f"{name} has labels that the model doesn't know: {listed(unknown, 6)}. "
            f"Its classes are {listed(self.classes.names, 6)}."
        )
        # Such as 0 and 1 for a model of -1 and 1: one class is absent, and another label is there.
        is_renamed = len(self.classes) == 2 and present < 2
        if is_renamed or strange > (strange + self._support.sum()) / 2:
            raise InputError(f"{message} Rename the labels, or name their column with --label.")
        effect = "are ignored" if self.classes.multilabel else f"count as wrong ({strange:,} rows)"
        warnings.warn(f"{message} They {effect}.", stacklevel=1)
