"""The KernelPerceptron estimator."""

from typing import Any

import numpy as np

from rosenblatt.engine.dual_form import DualForm, Kernel
from rosenblatt.engine.dual_training import CACHE_MEGABYTES, MARGIN_STEPS, dual_epochs, fit_dual
from rosenblatt.engine.matrices import as_table, check_finite
from rosenblatt.engine.parameters import Rule, Schedule, checked_choice, checked_number
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.estimators.variant import Variant


class KernelPerceptron(Variant):
    """The dual form of the perceptron, whose boundary can curve.

    Parameters
    ----------
    kernel : "rbf", "poly", "linear" or "precomputed"
        exp(-gamma ‖x - z‖²), (gamma x·z + coef0) ** degree, x·z, or else X holds each row's kernel
        with every training row.
    gamma : "scale", "auto" or float
        "scale" is 1 / (n_features * X.var()), and "auto" is 1 / n_features.
    degree : int
    coef0 : float
    cache_size : float
        The most kernel values to keep during `fit`, in megabytes. The model doesn't depend on it.
    margin : "auto" or float
        Update also on rows that are right by no more than this score. "auto" is the mean of what an
        update adds to its own row's score, 2 for "rbf"; for "linear" it is 0.
    max_iter : int or None
        The most epochs. None means 30 on a few thousand rows, more on fewer and down to 2 on more;
        for "linear" it is 1,000.
    average, multiclass, fit_intercept, tol, n_iter_no_change, shuffle, eta0, class_weight
        As in `Perceptron`.
    random_state, n_jobs, verbose
        As in `Perceptron`.

    Attributes
    ----------
    support_ : array of int
        The training rows that caused an update.
    support_vectors_ : array or CSR array
        Those rows, unless the kernel is precomputed.
    dual_coef_ : array of shape (1 or n_classes, len(support_))
        A score is `dual_coef_ @ kernel(support_vectors_, x) + intercept_`.
    intercept_ : array
    coef_ : array
        The weights, for the linear kernel only.
    classes_, n_iter_, converged_, stop_reason_, n_updates_, mistakes_
        As in `Perceptron`.

    Examples
    --------
    >>> from rosenblatt import KernelPerceptron
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> KernelPerceptron().fit(corners, [0, 1, 1, 0]).predict(corners)
    array([0, 1, 1, 0])
    """

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        cache_size: float = CACHE_MEGABYTES,
        average: bool | str = "auto",
        margin: float | str = "auto",
        multiclass: str = "joint",
        fit_intercept: bool = True,
        max_iter: int | None = None,
        tol: float | None = 1e-3,
        n_iter_no_change: int = 5,
        shuffle: bool = True,
        eta0: float = 1.0,
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.cache_size = cache_size
        self.average = average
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

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _known_features(self, X: Any) -> Any:
        if self.kernel == "precomputed":  # scikit-learn wants NaN reported before a wrong width.
            check_finite(as_table(X))
        return super()._known_features(X)

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def _rule(self) -> Rule:
        is_auto = isinstance(self.margin, str) and checked_choice("margin", self.margin, "auto")
        margin = 0 if is_auto else self.margin
        return Rule(self.eta0, margin, self.multiclass, self.average, self.fit_intercept)

    def _epochs(self, rows: int) -> int:
        if self.max_iter is not None:
            return self.max_iter
        return Schedule.max_iter if self._kernel().name == "linear" else dual_epochs(rows)

    def _train(self, task: Task) -> tuple[Learner, Outcome, dict[str, Any]]:
        steps = MARGIN_STEPS if isinstance(self.margin, str) else None
        cache_size = checked_number("cache_size", self.cache_size, 0)
        return *fit_dual(task, self._kernel(), steps, cache_size), {}

    @property
    def support_(self) -> np.ndarray:
        return self._fitted().positions

    @property
    def support_vectors_(self) -> Any:
        return self._fitted().support

    @property
    def dual_coef_(self) -> np.ndarray:
        return self._fitted().dual_coef

    @property
    def intercept_(self) -> np.ndarray:
        return self._fitted().intercept

    @property
    def coef_(self) -> np.ndarray:
        if (fitted := self._fitted()).kernel.name != "linear" or fitted.primal is None:
            raise AttributeError("Only a KernelPerceptron with the linear kernel has coef_.")
        return fitted.primal

    def _fitted(self) -> DualForm:
        dual_form = self.fitted_model().learner
        assert isinstance(dual_form, DualForm)
        return dual_form
