"""What the pocket, voted and kernel estimators share: `fit`, around a learner of their own."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np

from rosenblatt.engine.parameters import Rule, Schedule, checked_count
from rosenblatt.engine.registry import restore_learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.base import Arrays, Classifier, Header, outcome_attributes, training
from rosenblatt.files.model_file import nest, unnest


class Variant(Classifier):
    """A subclass has the parameters below, with the meaning that they have in `Perceptron`."""

    margin: Any
    multiclass: str
    fit_intercept: bool
    max_iter: Any
    tol: float | None
    n_iter_no_change: int
    shuffle: bool
    eta0: float
    class_weight: Any
    random_state: Any
    verbose: int
    _learner: Any

    @abstractmethod
    def _train(self, task: Task) -> tuple[Any, Outcome, dict[str, Any]]:
        """The learner, how its run went, and any fitted attributes that the learner won't keep."""

    def _rule(self) -> Rule:
        return Rule(self.eta0, self.margin, self.multiclass, fit_intercept=self.fit_intercept)

    def _epochs(self, rows: int) -> int:
        return self.max_iter

    def fit(self, X: Any, y: Any) -> Self:
        """Train afresh. If that fails or is interrupted, the model stays as it was."""
        rule = self._rule()
        threads = self._threads()
        verbose = checked_count("verbose", self.verbose, 0)
        rows, names, targets = fit_inputs.read_training_data(X, y)
        weights = fit_inputs.class_weight_table(self.class_weight, targets, is_complete=True)
        epochs, seed = self._epochs(rows.shape[0]), fit_inputs.draw_seed(self.random_state)
        schedule = Schedule(epochs, self.tol, self.n_iter_no_change, self.shuffle, seed)
        task = Task(rule, schedule, rows, targets.codes, len(targets.classes), weights)
        with training(rows, names, epochs, verbose) as report:
            learner, outcome, fitted = self._train(task._replace(report=report, threads=threads))
        self._adopt(
            names,
            classes_=targets.classes,
            **outcome_attributes(outcome),
            **fitted,
            **self._attributes(learner),
        )
        return self

    def _attributes(self, learner: Any) -> dict[str, Any]:
        return {"_learner": learner, "n_features_in_": learner.n_features}

    def _answer(self, table: Any, as_scores: bool) -> np.ndarray:
        return self._learner.predictor().answer(table, as_scores, self._threads())

    def _export_state(self) -> tuple[Header, Arrays]:
        header, arrays = self._learner.snapshot()
        return {"learner": header}, nest("learner", arrays)

    def _import_state(self, header: Header, arrays: Arrays) -> None:
        learner = restore_learner(header["learner"], unnest("learner", arrays))
        if self.classes_.shape != (learner.n_classes,) or learner.layer or "outputs" in arrays:
            raise ValueError("the classes don't match the weights")
        self._adopt(arrays.get("feature_names"), **self._attributes(learner))
