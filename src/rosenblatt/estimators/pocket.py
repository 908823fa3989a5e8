"""The PocketPerceptron estimator."""

from typing import Any, ClassVar

from rosenblatt.engine.parameters import checked_choice, checked_count
from rosenblatt.engine.pocket_training import fit_pocket
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.estimators.linear import LinearClassifier
from rosenblatt.estimators.variant import Variant


class PocketPerceptron(LinearClassifier, Variant):
    """Gallant's pocket: runs the perceptron, and keeps the weights with the fewest training errors.

    Parameters
    ----------
    max_updates : int or None
        Stop after the row that brings `n_updates_` to this.
    exhaustive : "auto" or True
        Whether the weights after every update are examined. "auto" does so for a few seconds'
        worth of work, and then examines a sample from the rest of the run.
    class_weight : dict, "balanced" or None
        Scales each class's steps, and its errors.
    margin, multiclass, fit_intercept, max_iter, tol, n_iter_no_change, shuffle, eta0
        As in `Perceptron`.
    random_state, n_jobs, verbose
        As in `Perceptron`.

    Attributes
    ----------
    training_error_ : float
        The share of the training rows that the model gets wrong.
    exhaustive_ : bool
        Whether it is certain that no weights of the run made fewer errors.
    coef_, intercept_, classes_, n_iter_, converged_, stop_reason_, n_updates_, mistakes_
        As in `Perceptron`. The run may also stop for "max_updates".

    Examples
    --------
    >>> from rosenblatt import PocketPerceptron
    >>> model = PocketPerceptron().fit([[1], [2], [3], [4], [5]], [0, 1, 0, 1, 1])
    >>> model.training_error_
    0.2
    """

    _REPORTED: ClassVar[Any] = (*Variant._REPORTED, "training_error_", "exhaustive_")

    def __init__(
        self,
        *,
        max_updates: int | None = None,
        exhaustive: bool | str = "auto",
        margin: float = 0.0,
        multiclass: str = "joint",
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        n_iter_no_change: int = 5,
        shuffle: bool = True,
        eta0: float = 1.0,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_updates = max_updates
        self.exhaustive = exhaustive
        self.margin = margin
        self.multiclass = multiclass
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.shuffle = shuffle
        self.eta0 = eta0
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _train(self, task: Task) -> tuple[Learner, Outcome, dict[str, Any]]:
        limit = None if self.max_updates is None else checked_count("max_updates", self.max_updates)
        exhaustive = checked_choice("exhaustive", self.exhaustive, "auto", True) is True
        learner, outcome = fit_pocket(task, limit, exhaustive)
        fitted = {"training_error_": learner.error, "exhaustive_": learner.is_exhaustive}
        return learner, outcome, fitted
