"""The Perceptron estimator."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from rosenblatt.engine.epochs import fit_rows
from rosenblatt.engine.given_weights import start_from
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix, check_finite, is_sparse
from rosenblatt.engine.parameters import (
    Rule,
    Schedule,
    checked_choice,
    checked_count,
    checked_number,
)
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.validation_rows import split_rows
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.base import array_model, outcome_attributes, training
from rosenblatt.estimators.online import RULE_PARAMETERS, OnlineClassifier
from rosenblatt.features.array_scaling import ArrayScaling, are_badly_scaled
from rosenblatt.labels.classes import Targets


class Perceptron(OnlineClassifier):
    """A linear classifier that learns from its mistakes; a drop-in for scikit-learn's.

    Parameters
    ----------
    average : "auto", True or False
        Whether the model is the mean of the weights after every row. "auto" keeps the last weights
        if they fit every row, and the mean otherwise. A stream follows whichever predicts better.
    margin : float
        Update also on rows that are right by no more than this score.
    multiclass : "joint" or "ovr"
        Whether the true class must beat the best other one, or each class is learned on its own.
    standardize : bool
        Whether to scale the columns inside. `coef_` and `intercept_` are for X as it was given.
    penalty : None, "l2", "l1" or "elasticnet"
    alpha : float
        The strength of the penalty.
    l1_ratio : float
        The L1 share of "elasticnet".
    fit_intercept : bool
    max_iter : int
        The most epochs that `fit` runs.
    tol : float or None
        The fall in the share of mistakes that counts as progress. None turns the plateau rule off.
    shuffle : bool
        Whether each epoch, and each batch, takes its rows in a new random order.
    verbose : int
        Above 0, `fit` shows a progress bar.
    eta0 : float
        The step size.
    n_jobs : int or None
        The most threads to use. The model doesn't depend on it.
    random_state : int, RandomState or None
    early_stopping : bool
        Whether to hold rows out, and stop when the accuracy on them no longer rises.
    validation_fraction : float
        The share of rows that early stopping holds out.
    n_iter_no_change : int
        How many epochs without progress make a plateau.
    class_weight : dict, "balanced" or None
    warm_start : bool
        Whether `fit` starts from the current `coef_` and `intercept_`.

    Attributes
    ----------
    coef_, intercept_, classes_, n_features_in_, feature_names_in_, n_iter_, t_
        As in scikit-learn.
    converged_ : bool
        Whether the last epoch made no update.
    stop_reason_ : "converged", "plateau", "early_stopping", "max_iter" or "partial_fit"
    n_updates_ : int
        How many times a row of `coef_` has been updated.
    mistakes_ : array of int
        Those updates, epoch by epoch.
    online_error_ : float
        The share of the rows given to `partial_fit` that `predict` got wrong just before.

    Examples
    --------
    >>> from rosenblatt import Perceptron
    >>> model = Perceptron(shuffle=False).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.n_updates_
    (array([[1., 1.]]), array([-3.]), 7)
    """

    def __init__(
        self,
        *,
        average: bool | str = "auto",
        margin: float = 0.0,
        multiclass: str = "joint",
        standardize: bool = False,
        penalty: str | None = None,
        alpha: float = 1e-4,
        l1_ratio: float = 0.15,
        fit_intercept: bool = True,
        max_iter: int = 1000,
        tol: float | None = 1e-3,
        shuffle: bool = True,
        verbose: int = 0,
        eta0: float = 1.0,
        n_jobs: int | None = None,
        random_state: Any = 0,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        n_iter_no_change: int = 5,
        class_weight: Any = None,
        warm_start: bool = False,
    ) -> None:
        self.average = average
        self.margin = margin
        self.multiclass = multiclass
        self.standardize = standardize
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.fit_intercept = fit_intercept
        self.max_iter = max_iter
        self.tol = tol
        self.shuffle = shuffle
        self.verbose = verbose
        self.eta0 = eta0
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.class_weight = class_weight
        self.warm_start = warm_start

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def settings(self) -> tuple[Rule, Schedule]:
        """The parameters, checked, as the engine takes them."""
        self._threads()
        checked_count("verbose", self.verbose, 0)
        checked_choice("standardize", self.standardize, True, False)
        checked_choice("warm_start", self.warm_start, True, False)
        checked_choice("early_stopping", self.early_stopping, True, False)
        if checked_number("validation_fraction", self.validation_fraction, 0, 1, above=True) == 1:
            raise InputError("The 'validation_fraction' parameter must be below 1.")
        seed = fit_inputs.draw_seed(self.random_state)
        schedule = Schedule(self.max_iter, self.tol, self.n_iter_no_change, self.shuffle, seed)
        return Rule(*RULE_PARAMETERS(self)), schedule

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Train until an epoch is clean, progress has ended, or `max_iter` epochs have run.

        A 2-D `y` of 0 and 1, or of -1 and 1, trains one independent unit for each column.
        """
        rule, schedule = self.settings()
        rows, names, targets = fit_inputs.read_training_data(X, y, allow_layer=True)
        count, width = rows.shape
        weights = fit_inputs.read_row_weights(sample_weight, count)
        order, held_out = self._choose_rows(targets.codes, weights, schedule.seed)

        if self.standardize or (weights is not None and not weights.all()):
            check_finite(rows, names)  # Training checks only the rows that it visits, as scaled.
        scaling = None
        if self.standardize:
            scaling, rows = ArrayScaling.fit(
                rows, centre=rule.fit_intercept, threads=self._threads()
            )

        form = width, rows.dtype, is_sparse(rows)
        learner = self.new_learner(rule, targets, form, coef_init, intercept_init, scaling=scaling)
        with training(rows, names, self.max_iter, self.verbose) as report:
            outcome = fit_rows(
                learner,
                rows,
                targets.codes,
                schedule,
                weights,
                order,
                held_out,
                report,
                seeks_conflict=True,
            )
        return self.adopt_fit(learner, outcome, targets, names, scaling, rows)

    def new_learner(
        self,
        rule: Rule,
        targets: Targets,
        form: tuple[int, np.dtype, bool],
        coef_init: Any,
        intercept_init: Any,
        counts: Any = None,
        scaling: ArrayScaling | None = None,
    ) -> LinearLearner:
        """What a fit starts from, for rows whose width, type and sparseness are `form`."""
        width, dtype, sparse = form
        is_layer = targets.classes.multilabel
        learner = LinearLearner(rule, len(targets.classes), width, dtype, is_layer, sparse)
        learner.threads = self._threads()
        learner.weigh_classes(
            fit_inputs.class_weight_table(
                self.class_weight, targets, is_complete=True, counts=counts
            )
        )
        if self.warm_start:
            labels = targets.classes.labels
            if not np.array_equal(getattr(self, "classes_", labels), labels):
                raise InputError(
                    f"warm_start needs the same classes as before, {self.classes_}, "
                    f"but y has {labels}."
                )
            coef, intercept = self._given_weights()
            coef_init = coef if coef_init is None else coef_init
            intercept_init = intercept if intercept_init is None else intercept_init
        if coef_init is not None or intercept_init is not None:
            start_from(learner, coef_init, intercept_init)
            if scaling:
                start = scaling.in_learners_units(learner.predictor(last=True))
                learner.start_from(start.coef, start.intercept)
        return learner

    def _choose_rows(self, codes: np.ndarray, weights: Any, seed: int) -> tuple[Any, Any]:
        """The rows to train on, or None for all, and those that early stopping holds out."""
        used = None if weights is None else np.flatnonzero(weights)
        if used is not None and not len(used):
            raise InputError("Every sample weight is zero, so there is nothing to learn from.")
        if not self.early_stopping:
            return used, None
        strata = codes if codes.ndim == 1 else np.zeros(len(codes), np.int32)
        parts = split_rows(strata if used is None else strata[used], self.validation_fraction, seed)
        if not len(parts[1]):
            raise InputError("early_stopping has no row to hold out: each class has only one.")
        return parts if used is None else (used[parts[0]], used[parts[1]])

    def adopt_fit(
        self,
        learner: LinearLearner,
        outcome: Outcome,
        targets: Targets,
        names: list[str] | None,
        scaling: ArrayScaling | None,
        rows: Matrix,
    ) -> Self:
        """Become the model of a run of the engine, made by `fit` or on a cluster.

        `rows` are the training rows, or a sample of them.
        """
        model = array_model(learner, targets.classes, names, scaling)
        weights = model.predictor
        assert isinstance(weights, LinearPredictor)
        if not (any(outcome.mistakes) or weights.intercept.any() or weights.coef.any()):
            raise InputError(
                f"Every row's weight is zero in {learner.dtype}, so there is nothing to learn from."
            )
        gave_up = not outcome.converged and self.tol is not None
        if gave_up and not scaling and are_badly_scaled(rows):
            message = (
                "Training ended without converging, on columns of very different size or offset, "
                "which the plain rule learns badly. Use standardize=True."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        elif outcome.stop_reason == "max_iter" and outcome.was_improving:
            message = (
                f"Maximum number of iterations ({len(outcome.mistakes)}) reached while the "
                "mistakes were still falling. Raise max_iter to improve the fit."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self._adopt(
            model,
            t_=learner.rows_seen + 1.0,
            _streaming=OnlineClassifier._streaming,
            **outcome_attributes(outcome),
        )
        return self
