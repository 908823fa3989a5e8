"""The VotedPerceptron estimator."""

from typing import Any

from rosenblatt.engine.parameters import checked_count
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.engine.vote import MAX_VOTERS, Vote, fit_voted, voted_epochs
from rosenblatt.estimators.variant import Variant


class VotedPerceptron(Variant):
    """Freund and Schapire's vote: all past weights predict, each as loudly as it lasted long.

    `decision_function` gives each class's share of the vote, or for two classes the second's lead.

    Parameters
    ----------
    max_voters : int or None
        Each voter costs every prediction time. A run with more keeps 100 to 1,000, evenly spaced.
    max_iter : int or None
        The epochs. None means 10 on 1,000 to 40,000 rows, more on fewer and down to 3 on more.
    tol : float or None
        None runs every epoch. With a number, a clean epoch or a plateau ends the run.
    margin, multiclass, fit_intercept, n_iter_no_change, shuffle, eta0, class_weight
        As in `Perceptron`.
    random_state, n_jobs, verbose
        As in `Perceptron`.

    Attributes
    ----------
    n_voters_ : int
        How many sets of weights vote.
    classes_, n_iter_, converged_, stop_reason_, n_updates_, mistakes_
        As in `Perceptron`.

    Examples
    --------
    >>> from rosenblatt import VotedPerceptron
    >>> model = VotedPerceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.n_voters_, model.predict([[4, 4], [0, 1]])
    (7, array([ 1, -1]))
    """

    def __init__(
        self,
        *,
        max_voters: int | None = MAX_VOTERS,
        margin: float = 0.0,
        multiclass: str = "joint",
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float | None = None,
        n_iter_no_change: int = 5,
        shuffle: bool = True,
        eta0: float = 1.0,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_voters = max_voters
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

    def _epochs(self, rows: int) -> int:
        return voted_epochs(rows) if self.max_iter is None else self.max_iter

    def _train(self, task: Task) -> tuple[Learner, Outcome, dict[str, Any]]:
        limit = None if self.max_voters is None else checked_count("max_voters", self.max_voters)
        return *fit_voted(task, limit), {}

    @property
    def n_voters_(self) -> int:
        vote = self.fitted_model().learner
        assert isinstance(vote, Vote)
        return vote.n_voters
