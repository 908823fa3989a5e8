"""A classifier whose `coef_` and `intercept_` come from a training state, unless they are set."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import float_type, is_sparse
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.predictors import LinearPredictor, count_units
from rosenblatt.engine.stream import Stream
from rosenblatt.errors import InputError
from rosenblatt.estimators.base import Arrays, Classifier, Header
from rosenblatt.estimators.fit_inputs import read_numbers
from rosenblatt.files.model_file import nest, unnest


class LinearClassifier(Classifier):
    """The weights are worked out when first read. From then on they are the user's to keep or to
    edit: predictions follow them, and training goes on from them if they were changed."""

    _stream: Stream | None = None
    _REPORTED = (*Classifier._REPORTED, "t_")

    @cached_property
    def coef_(self) -> Any:
        """The weights: a row for each class, or a single row for two classes."""
        return self._read_out("coef_")

    @cached_property
    def intercept_(self) -> np.ndarray:
        """The bias of each row of `coef_`."""
        return self._read_out("intercept_")

    def _read_out(self, name: str) -> Any:
        if self._stream is None:
            raise AttributeError(f"This {type(self).__name__} has no {name} until it is fitted.")
        model = self._stream.learner.predictor()
        self.__dict__.setdefault("coef_", model.coef)
        self.__dict__.setdefault("intercept_", model.intercept)
        return self.__dict__[name]

    def _has_read_out(self) -> bool:
        return "coef_" in self.__dict__ or "intercept_" in self.__dict__ or self._stream is None

    def _model(self) -> LinearPredictor:
        coef, intercept = self.coef_, np.asarray(self.intercept_)
        if type(coef) is not np.ndarray and not is_sparse(coef):
            coef = np.atleast_2d(np.asarray(coef))
        if not intercept.ndim:
            intercept = np.full(coef.shape[0], intercept)
        classes, is_layer = len(self.classes_), self._outputs is not None
        if coef.shape[0] not in (classes, count_units(classes, is_layer)):
            raise InputError(f"coef_ has shape {coef.shape}, but there are {classes} classes_.")
        return LinearPredictor(coef, intercept, is_layer)

    def _given_weights(self) -> tuple[Any, Any]:
        """`coef_` and `intercept_`, or None. Either may have been set by hand before any fit."""
        return getattr(self, "coef_", None), getattr(self, "intercept_", None)

    def _answer(self, table: Any, as_scores: bool) -> np.ndarray:
        source: Any = self._model() if self._has_read_out() else self._stream
        return source.answer(table, as_scores, self.n_jobs and self._threads())

    def _current_stream(self, rule: Rule) -> Stream:
        """The training state whose model is `coef_` and `intercept_`."""
        stream = self._stream
        if stream is not None and not self._has_read_out():
            return stream
        shown = self._model()
        if stream is not None and not is_sparse(shown.coef):
            own = stream.learner.predictor()
            if np.array_equal(own.coef, shown.coef) and np.array_equal(
                own.intercept, shown.intercept
            ):
                return stream
        coef = shown.coef.toarray() if is_sparse(shown.coef) else shown.coef
        learner = LinearLearner(
            rule, len(self.classes_), coef.shape[1], float_type(coef), shown.layer
        )
        start_from(learner, coef, shown.intercept)
        return Stream(learner, *(() if stream is None else (stream.rows_tested, stream.rows_wrong)))

    def sparsify(self) -> Self:
        """Store `coef_` as a CSR matrix and drop the training state, to save memory."""
        from scipy import sparse

        self.check_fitted()
        self.__dict__.update(coef_=sparse.csr_matrix(self.coef_), intercept_=self.intercept_)
        self._stream = None
        return self

    def densify(self) -> Self:
        """Store `coef_` as an array again."""
        self.check_fitted()
        if is_sparse(self.coef_):
            self.coef_ = self.coef_.toarray()
        return self

    def _export_state(self) -> tuple[Header, Arrays]:
        stream = self._current_stream(Rule())
        learner, arrays = stream.learner.snapshot()
        header = {
            "learner": learner,
            "tested": [stream.rows_tested, stream.rows_wrong],
            "sparsified": is_sparse(self.__dict__.get("coef_")),
        }
        return header, nest("learner", arrays)

    def _import_state(self, header: Header, arrays: Arrays) -> None:
        learner = LinearLearner.restore(header["learner"], unnest("learner", arrays))
        if self.classes_.shape != (learner.n_classes,) or learner.layer != ("outputs" in arrays):
            raise ValueError("the classes don't match the weights")
        tested, wrong = header["tested"]
        self._stream = Stream(learner, int(tested), float(wrong))
        self.n_features_in_ = learner.n_features
        if header["sparsified"]:
            self.sparsify()


def start_from(learner: LinearLearner, coef: Any, intercept: Any) -> None:
    """Check starting weights, either of which may be None, and give them to a new learner."""
    shapes = {"coef": (learner.units, learner.n_features), "intercept": (learner.units,)}
    start = []
    for (name, shape), given in zip(shapes.items(), (coef, intercept), strict=True):
        given = np.zeros(shape) if given is None else given.toarray() if is_sparse(given) else given
        values = read_numbers(f"The starting {name}", given, learner.dtype)
        if values.shape != shape and (learner.units > 1 or values.size != shape[-1]):
            raise InputError(
                f"The starting {name} ({name}_init, or {name}_ with warm_start) does not match the "
                f"dataset: it has shape {values.shape}, and {shape} is needed."
            )
        if not np.isfinite(values).all():
            raise InputError(f"The starting {name} holds NaN or infinity.")
        start.append(values.reshape(shape))
    learner.start_from(*start)
