"""What the pocket, voted and kernel estimators share: `fit`, around a learner of their own."""

from abc import abstractmethod
from typing import Any, Self

from rosenblatt.engine.parameters import Rule, Schedule, checked_count
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.base import Classifier, array_model, outcome_attributes, training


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

    @abstractmethod
    def _train(self, task: Task) -> tuple[Learner, Outcome, dict[str, Any]]:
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
        model = array_model(learner, targets.classes, names)
        self._adopt(model, **outcome_attributes(outcome), **fitted)
        return self
