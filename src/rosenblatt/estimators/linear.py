"""A classifier with `coef_` and `intercept_`, which the user may also edit or set."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from rosenblatt.engine.given_weights import GivenWeights
from rosenblatt.engine.matrices import is_sparse
from rosenblatt.engine.predictors import LinearPredictor, count_units
from rosenblatt.errors import InputError
from rosenblatt.estimators.base import Arrays, Classifier, Header, array_model
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.model import Model

_PARTS = ("coef_", "intercept_", "classes_")


def _part(name: str, doc: str) -> Any:
    """An attribute of the model. What is assigned waits until the model is next used."""

    def get(self: "LinearClassifier") -> Any:
        if name in (assigned := self._assigned or {}):
            return assigned[name]
        if self._model is None:
            raise AttributeError(f"This {type(self).__name__} has no {name} until it is fitted.")
        if name == "classes_":
            return self._model.classes.labels
        return getattr(self._model.predictor, name[:-1])

    def assign(self: "LinearClassifier", value: Any) -> None:
        self._assigned = (self._assigned or {}) | {name: value}

    return property(get, assign, doc=doc)


class LinearClassifier(Classifier):
    _REPORTED = (*Classifier._REPORTED, "t_")
    _assigned: dict[str, Any] | None = None

    coef_ = _part("coef_", "The weights: a row for each class, or a single row for two classes.")
    intercept_ = _part("intercept_", "The bias of each row of `coef_`.")
    classes_ = _part("classes_", "The labels, sorted.")

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None or len(self._assigned or ()) == len(_PARTS)

    def fitted_model(self) -> Model:
        if self._assigned and self.__sklearn_is_fitted__():
            self._model, self._assigned = self._with_assigned(self._assigned), None
        return self._model or super().fitted_model()

    def _with_assigned(self, assigned: dict[str, Any]) -> Model:
        old, labels = self._model, np.asarray(self.classes_)
        classes = replace(old.classes, labels=labels) if old else Classes(labels)
        if old and len(classes) == len(old.classes) and self._keeps_weights(old, assigned):
            old.classes = classes
            return old
        coef, intercept = self.coef_, np.asarray(self.intercept_)
        if type(coef) is not np.ndarray and not is_sparse(coef):
            coef = np.atleast_2d(np.asarray(coef))
        if not intercept.ndim:
            intercept = np.full(coef.shape[0], intercept)
        if coef.shape[0] not in (len(classes), count_units(len(classes), classes.multilabel)):
            raise InputError(
                f"coef_ has shape {coef.shape}, but there are {len(classes)} classes_."
            )
        given = GivenWeights(LinearPredictor(coef, intercept, classes.multilabel), len(classes))
        names = self.__dict__.get("feature_names_in_")
        return array_model(given, classes, None if names is None else names.tolist())

    @staticmethod
    def _keeps_weights(model: Model, assigned: dict[str, Any]) -> bool:
        """As after `coef_ *= 2`, which edits the model's own array and then assigns it."""
        weights = assigned.keys() - {"classes_"}
        return all(assigned[name] is getattr(model.predictor, name[:-1]) for name in weights)

    def _adopt(self, model: Model, **fitted: Any) -> None:
        super()._adopt(model, **fitted, _assigned=None)

    def _given_weights(self) -> tuple[Any, Any]:
        """`coef_` and `intercept_`, or None. Either may have been set by hand before any fit."""
        return getattr(self, "coef_", None), getattr(self, "intercept_", None)

    def sparsify(self) -> Self:
        """Store `coef_` as a CSR matrix and drop the training state, to save memory."""
        from scipy import sparse

        self.fitted_model()
        self.coef_ = sparse.csr_matrix(self.coef_)
        self.fitted_model()
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        if self._is_sparsified():
            self.coef_ = self.coef_.toarray()
        return self

    def _is_sparsified(self) -> bool:
        return isinstance(self.fitted_model().learner, GivenWeights) and is_sparse(self.coef_)

    def _snapshot(self) -> tuple[Header, Arrays]:
        header, arrays = super()._snapshot()
        return header | {"sparsified": self._is_sparsified()}, arrays

    @classmethod
    def restore(cls, header: Header, arrays: Arrays) -> Self:
        estimator = super().restore(header, arrays)
        return estimator.sparsify() if header["sparsified"] else estimator
