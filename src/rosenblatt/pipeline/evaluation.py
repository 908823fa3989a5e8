"""Comparing predictions with labels."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.files.label_tally import LabelTally
from rosenblatt.files.reading import Batch
from rosenblatt.labels.classes import NO_LABEL, Classes
from rosenblatt.phrases import listed
from rosenblatt.pipeline.deciding import Decisions, Threshold, decide, positive_of
from rosenblatt.pipeline.matrix_model import MatrixModel
from rosenblatt.pipeline.measure import plain_list
from rosenblatt.pipeline.new_rows import NewRows
from rosenblatt.pipeline.ranking import Levels
from rosenblatt.pipeline.scorecard import Scorecard
from rosenblatt.progress import progress_bar

_LARGEST_MATRIX = 2_000

OnDecisions = Callable[[Batch, Decisions, np.ndarray], None]
"""Is shown some rows of a batch, with their targets."""


@dataclass(frozen=True)
class Evaluation:
    """`confusion[i, j]` counts the rows of class i that were predicted as class j.

    There is no such matrix beyond 2,000 classes, or with several labels a row; there `accuracy` is
    the share of right yes-or-no answers, and `exact_match` that of rows with every answer right.
    `precision` is NaN for a class never predicted, and `recall` for one never seen.
    `auc` and `average_precision` need rows of both of two classes, and `log_loss` probabilities.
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
    exact_match: float | None
    balanced_accuracy: float
    log_loss: float | None
    positive_class: Any = None
    """The one of two classes that `average_precision` and `threshold` speak of."""
    auc: float | None = None
    average_precision: float | None = None
    threshold: float | None = None
    levels: Levels | None = field(default=None, repr=False)
    """What the curves are drawn from."""

    def as_dict(self) -> dict[str, Any]:
        """Plain lists and numbers, with None in place of NaN."""
        return {
            name: plain_list(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
            if name != "levels"
        }


def evaluate_rows(
    model: MatrixModel,
    rows: NewRows,
    y: Any = None,
    threshold: Threshold | None = None,
    on_decisions: OnDecisions | None = None,
) -> Evaluation:
    keeper = Scorekeeper(model.classes, rows.source.layout.missing)
    with_chances = model.sharpness is not None
    with progress_bar("Evaluating", 1) as report:
        for batch in rows.batches(y):
            targets = keeper.targets(batch)
            for made in decide(model, rows.matrix(batch), threshold, with_chances=with_chances):
                keeper.add(targets[made.rows], made)
                if on_decisions:
                    on_decisions(batch, made, targets[made.rows])
            report(batch.progress, "")
    positive = positive_of(model) if keeper.card.is_ranked else None
    return keeper.finish(rows.source.name, threshold.position if threshold else positive, threshold)


class Scorekeeper:
    """Matches a file's labels with a model's classes, and adds up an evaluation."""

    def __init__(self, classes: Classes, missing: Iterable[str] = ()) -> None:
        self.classes, self.tally, self.card = classes, LabelTally(missing), Scorecard(classes)
        count = len(classes)
        self._targets = classes.targets([])
        has_matrix = not classes.multilabel and count <= _LARGEST_MATRIX
        self._confusion = np.zeros((count, count), np.int64) if has_matrix else None

    def targets(self, batch: Batch) -> np.ndarray:
        codes = self.tally.add(batch)
        new = list(self.tally.codes)[len(self._targets) :]
        self._targets = np.concatenate([self._targets, self.classes.targets(new)])
        return self._targets[codes]

    def add(self, targets: np.ndarray, made: Decisions) -> None:
        weights = None if self.classes.multilabel else targets != NO_LABEL
        self.card.add(targets, made.answers, made.scores, made.chances, weights)
        if self._confusion is not None:
            cells = targets * len(self.classes) + made.answers
            np.add.at(self._confusion.ravel(), cells[targets >= 0], 1)

    def finish(self, name: str, positive: int | None, threshold: Threshold | None) -> Evaluation:
        card, labels = self.card, self.classes.labels.tolist()
        if not card.weight:
            raise InputError(f"No row of {name} has a label.")
        unknown = dict(self.classes.unknown(self.tally.by_spelling()))
        self._check_labels_match(name, unknown)
        self.tally.warn_of_unlabelled(self.classes)
        baseline = card.baseline
        if not self.classes.multilabel:
            baseline = max(baseline, max(unknown.values(), default=0) / card.weight)
        levels = None if positive is None else card.levels(positive)
        return Evaluation(
            rows=card.rows,
            accuracy=card.accuracy,
            baseline=baseline,
            classes=labels,
            precision=card.precision,
            recall=card.recall,
            support=card.support.astype(np.int64),
            confusion=self._confusion,
            unknown_labels=unknown,
            exact_match=card.exact_match if self.classes.multilabel else None,
            balanced_accuracy=card.balanced_accuracy,
            log_loss=card.log_loss,
            positive_class=None if positive is None else labels[positive],
            auc=levels.auc() if levels else None,
            average_precision=levels.average_precision() if levels else None,
            threshold=threshold.chance if threshold else None,
            levels=levels,
        )

    def _check_labels_match(self, name: str, unknown: dict[str, int]) -> None:
        if not unknown:
            return
        strange, present = sum(unknown.values()), np.count_nonzero(self.card.support)
        message = (
            f"{name} has labels that the model doesn't know: {listed(unknown, 6)}. "
            f"Its classes are {listed(self.classes.names, 6)}."
        )
        # Such as 0 and 1 for a model of -1 and 1: one class is absent, and another label is there.
        is_renamed = len(self.classes) == 2 and present < 2
        if is_renamed or strange > (strange + self.card.support.sum()) / 2:
            raise InputError(f"{message} Rename the labels, or name their column with --label.")
        effect = "are ignored" if self.classes.multilabel else f"count as wrong ({strange:,} rows)"
        warnings.warn(f"{message} They {effect}.", stacklevel=1)
