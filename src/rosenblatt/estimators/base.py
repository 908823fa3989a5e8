"""What every estimator shares: scikit-learn's conventions, around one `Model`."""

import os
from abc import ABCMeta
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from rosenblatt.engine.epochs import Report
from rosenblatt.engine.matrices import Matrix, as_table, check_finite, column_names
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.threads import core_count
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.chain import ArrayFeatures
from rosenblatt.files.model_file import write_model
from rosenblatt.labels.classes import Classes
from rosenblatt.labels.codes import merge_labels
from rosenblatt.phrases import listed
from rosenblatt.pipeline.model import Model
from rosenblatt.progress import progress_bar

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


@contextmanager
def training(rows: Matrix, names: Any, epochs: int, verbose: int) -> Iterator[Report | None]:
    """Surround a fit with its progress bar, and name the column if a value isn't finite."""
    try:
        with progress_bar("Training", epochs, show=bool(verbose)) as report:
            yield report if verbose else None
    except InputError:
        check_finite(rows, names)
        raise


def outcome_attributes(outcome: Outcome) -> dict[str, Any]:
    return {
        "n_iter_": len(outcome.mistakes),
        "converged_": outcome.converged,
        "stop_reason_": outcome.stop_reason,
        "n_updates_": sum(outcome.mistakes),
        "mistakes_": np.array(outcome.mistakes),
    }


def _is_lazy(X: Any) -> bool:
    """An xarray has Dask's methods even when it is in memory, and is always taken as an array."""
    return hasattr(X, "__dask_graph__") and not hasattr(type(X), "coords")


def array_model(
    learner: Learner, classes: Classes, names: list[str] | None, scaling: ArrayScaling | None = None
) -> Model:
    return Model(ArrayFeatures(learner.n_features, names, scaling), classes, learner)


class Classifier(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    """A subclass fits a `Model` of an array's columns, and hands it to `_adopt`."""

    n_jobs: int | None = None
    n_features_in_: int
    _model: Model | None = None
    _REPORTED: ClassVar[tuple[str, ...]] = ("n_iter_", "converged_", "stop_reason_", "n_updates_")
    """Fitted attributes that are JSON values, and are saved as they are."""

    @property
    def classes_(self) -> np.ndarray:
        """The labels, sorted."""
        return self.fitted_model().classes.labels

    @classes_.setter
    def classes_(self, labels: Any) -> None:
        model = self.fitted_model()
        model.classes = replace(model.classes, labels=np.asarray(labels))

    def fitted_model(self) -> Model:
        """The model inside. Raises `NotFittedError` if there is none."""
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call 'fit' first.")
        return self._model

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each class, or for two classes one, positive for `classes_[1]`."""
        if type(X) is not np.ndarray and _is_lazy(X):
            return self._lazily("decision_function", X)
        scores = self._answer(self.fitted_model(), X, True)
        return scores.ravel() if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row. A tie goes to the class that comes first in `classes_`."""
        if type(X) is not np.ndarray and _is_lazy(X):
            return self._lazily("predict", X)
        model = self.fitted_model()
        return model.classes.decode(self._answer(model, X, False))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that `predict` gets right."""
        if _is_lazy(X):
            return float(super().score(X, y, sample_weight))
        # Class numbers are compared, since scikit-learn's metrics refuse many types of label.
        model = self.fitted_model()
        answers = self._answer(model, X, False)
        fit_inputs.check_trainable((len(answers), 1))
        is_layer = model.classes.multilabel
        truth = fit_inputs.read_targets(y, len(answers), allow_layer=is_layer, warn=False)
        if truth.codes.shape != answers.shape:
            raise InputError(f"y has shape {truth.codes.shape}, but {answers.shape} is needed.")
        if is_layer:
            is_right = (answers == truth.codes).all(axis=1)
        else:
            _, own, theirs = merge_labels(model.classes.labels, truth.classes.labels)
            is_right = own.take(answers, mode="clip") == theirs[truth.codes]
        weights = fit_inputs.read_row_weights(sample_weight, len(answers))
        if weights is not None and not weights.any():
            raise InputError("Every sample weight is zero, so there is nothing to score.")
        return float(np.average(is_right, weights=weights))

    def _lazily(self, method: str, X: Any) -> Any:
        from rosenblatt.dask.lazy_answers import lazily

        return lazily(self, method, X)

    def _answer(self, model: Model, X: Any, as_scores: bool) -> np.ndarray:
        table = self._known_features(X)
        try:
            return model.answer(table, as_scores, self.n_jobs and self._threads())
        except InputError:
            check_finite(table, column_names(X))  # The same error, with the column's name.
            raise

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _threads(self) -> int | None:
        jobs = self.n_jobs
        if jobs is not None and (not isinstance(jobs, int | np.integer) or jobs == 0):
            raise InputError(f"The 'n_jobs' parameter must be a whole number but 0. Got {jobs!r}.")
        return jobs if jobs is None or jobs > 0 else max(1, core_count() + 1 + jobs)

    def _known_features(self, X: Any) -> Any:
        """X as a table, which must have the columns that the model was fitted on."""
        fitted = self.__dict__
        if "feature_names_in_" in fitted or (type(X) is not np.ndarray and column_names(X)):
            names = fitted.get("feature_names_in_")
            if names is None or column_names(X) != names.tolist():
                validate_data(self, X, reset=False, skip_check_array=True)
                if names is not None and (given := column_names(X)):  # It misses some tables'.
                    raise InputError(f"X has the columns {listed(given)}, not {listed(names)}.")
        table = as_table(X)
        if table.shape[1] != fitted.get("n_features_in_", table.shape[1]):
            raise InputError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return table

    def _adopt(self, model: Model, **fitted: Any) -> None:
        """Take on the results of a fit. Until this call, a failure has changed nothing."""
        self.__dict__.pop("feature_names_in_", None)
        if (columns := model.features.array).names:
            fitted["feature_names_in_"] = np.array(columns.names, dtype=object)
        self.__dict__.update(fitted, _model=model, n_features_in_=columns.width)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its training state to a file that `rosenblatt.load` reads."""
        header, arrays = self._snapshot()
        parameters = self.get_params()
        if isinstance(weights := parameters.get("class_weight"), dict):  # JSON keys are all text.
            arrays["weighted_classes"] = np.fromiter(weights, object)
            parameters["class_weight"] = list(weights.values())
        if isinstance(generator := parameters.get("random_state"), np.random.RandomState):
            name, key, *rest = generator.get_state()
            parameters["random_state"] = [name, np.asarray(key).tolist(), *rest]
        if "mistakes_" in self.__dict__:
            arrays["mistakes"] = self.__dict__["mistakes_"]
        kind = next(c for c in type(self).__mro__ if c.__module__.startswith("rosenblatt."))
        header |= {
            "kind": kind.__name__,
            "parameters": {
                name: parameters[name] for name in kind().get_params() if name in parameters
            },
            "fitted": {
                name: self.__dict__[name] for name in self._REPORTED if name in self.__dict__
            },
        }
        write_model(path, header, arrays)

    def _snapshot(self) -> tuple[Header, Arrays]:
        return self.fitted_model().snapshot()

    @classmethod
    def restore(cls, header: Header, arrays: Arrays) -> Self:
        """The estimator that `save` wrote. Most callers want `rosenblatt.load`."""
        parameters = dict(header["parameters"])
        if "weighted_classes" in arrays:
            labels = arrays["weighted_classes"].tolist()
            parameters["class_weight"] = dict(zip(labels, parameters["class_weight"], strict=True))
        if isinstance(state := parameters.get("random_state"), list):
            if not 0 <= state[2] <= len(state[1]):  # NumPy would read past the key.
                raise ValueError("the random state is out of range")
            parameters["random_state"] = np.random.RandomState()
            parameters["random_state"].set_state(tuple(state))
        estimator = cls(**parameters)
        fitted = {
            name: header["fitted"][name] for name in cls._REPORTED if name in header["fitted"]
        }
        if "mistakes" in arrays:
            fitted["mistakes_"] = arrays["mistakes"]
        estimator._adopt(Model.restore(header, arrays), **fitted)
        return estimator
