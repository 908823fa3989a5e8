"""`partial_fit`: the estimator's side of learning from a stream."""

from abc import abstractmethod
from collections.abc import Collection
from functools import partial
from operator import attrgetter
from typing import Any, Self

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import as_rows, check_finite, column_names, is_sparse
from rosenblatt.engine.parameters import Rule, Schedule
from rosenblatt.engine.stream import Stream
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.linear import LinearClassifier, start_from
from rosenblatt.labels.codes import encode_labels

RULE_PARAMETERS = attrgetter(
    "eta0", "margin", "multiclass", "average", "fit_intercept", "penalty", "alpha", "l1_ratio"
)


class OnlineClassifier(LinearClassifier):
    class_weight: Any
    early_stopping: bool
    n_updates_: int
    t_: float
    # The settings that the stream last trained with, and the code of each class.
    _streaming: tuple[Any, dict[Any, int]] = (None, {})

    @abstractmethod
    def settings(self) -> tuple[Rule, Schedule]: ...

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch, going on from where training last stopped.

        `classes` may list classes that are yet to come; others are added as they appear.
        """
        settings = RULE_PARAMETERS(self), self.class_weight, self.early_stopping
        last_settings, code_of = self._streaming
        if (
            type(X) is np.ndarray
            and sample_weight is None
            and settings == last_settings
            and not self._has_read_out()
            and (code := _single_code(y, classes, code_of)) is not None
            and self._stream is not None
            and self._stream.feed_one(X, code, mistakes := np.zeros(1, np.int64))
        ):
            self.mistakes_ = mistakes
            self.n_updates_ += mistakes.item()
            self.t_ += 1
            return self
        self._learn_batch(X, y, classes, sample_weight)
        return self

    def _learn_batch(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
        rule, schedule = self.settings()
        if self.early_stopping:
            raise InputError("early_stopping should be False with partial_fit.")
        is_fitted = self.__sklearn_is_fitted__()
        if _is_empty(X) and _is_empty(y):
            return
        table = self._known_features(X) if is_fitted else as_rows(X)
        count, width = table.shape
        batch = fit_inputs.read_targets(y, count, allow_layer=True)
        weights = fit_inputs.read_row_weights(sample_weight, count)
        order = np.arange(count) if weights is None else np.flatnonzero(weights)
        if not len(order):
            return
        fit_inputs.check_trainable(table.shape)
        if len(order) < count:
            check_finite(table, column_names(X))  # Training checks only the rows that it visits.

        targets, old_positions = self._extend_classes(batch, classes)
        if is_fitted:
            stream = self._current_stream(rule)
        else:
            shape = len(targets.classes), width, table.dtype, batch.outputs is not None
            stream = Stream(LinearLearner(rule, *shape, is_sparse(table)))
            if "coef_" in self.__dict__ or "intercept_" in self.__dict__:
                start_from(stream.learner, *self._given_weights())
        draft = stream.learner.draft()
        draft.threads = self._threads()
        if rule != draft.rule:
            draft.set_rule(rule)
        if len(targets.classes) > draft.n_classes:
            draft.add_classes(len(targets.classes), old_positions)
        draft.weigh_classes(
            fit_inputs.class_weight_table(self.class_weight, targets, is_complete=False)
        )
        names = self.__dict__.get("feature_names_in_") if is_fitted else column_names(X)
        adopt = partial(self._adopt_batch, stream, targets, names, len(order))
        seed = schedule.shuffle_seed
        try:
            stream.feed(draft, old_positions, table, targets.codes, weights, order, seed, adopt)
        except InputError:
            check_finite(table, column_names(X))  # The same error, with the column's name.
            raise

    def _adopt_batch(
        self, stream: Stream, targets: fit_inputs.Targets, names: Any, rows: int, updates: int
    ) -> None:
        class_weight = None if self.class_weight is None else dict(self.class_weight)
        code_of = {label: code for code, label in enumerate(targets.classes.tolist())}
        for stale in ("coef_", "intercept_"):
            self.__dict__.pop(stale, None)
        self._adopt(
            names,
            classes_=targets.classes,
            n_features_in_=stream.learner.n_features,
            n_iter_=1,
            t_=self.__dict__.get("t_", 1.0) + rows,
            converged_=False,
            stop_reason_="partial_fit",
            n_updates_=self.__dict__.get("n_updates_", 0) + updates,
            mistakes_=np.array([updates]),
            _outputs=targets.outputs,
            _stream=stream,
            _streaming=(
                (RULE_PARAMETERS(self), class_weight, False),
                {} if names is not None else code_of,
            ),
        )

    def _extend_classes(
        self, batch: fit_inputs.Targets, declared: Any
    ) -> tuple[fit_inputs.Targets, Any]:
        """The batch in terms of every class so far, and where the model's are among those."""
        known = np.asarray(self.classes_) if self.__sklearn_is_fitted__() else None
        is_layer = batch.outputs is not None
        if known is not None and (
            is_layer != (self._outputs is not None)
            or (is_layer and len(known) != len(batch.classes))
        ):
            needed = "one label" if self._outputs is None else f"{len(known)} outputs"
            raise InputError(
                f"y has shape {batch.codes.shape}, but the model needs {needed} a row."
            )
        if is_layer:
            keeps_outputs = known is not None and batch.codes.all()  # It shows no "off" value.
            return batch._replace(outputs=self._outputs) if keeps_outputs else batch, batch.classes
        classes, codes = batch.classes, batch.codes
        if declared is not None and not isinstance(declared, Collection):
            raise InputError(f"classes must be a list of labels. Got {declared!r} instead.")
        if declared is not None and len(declared):
            listed = encode_labels(declared if hasattr(declared, "dtype") else list(declared))[0]
            classes, _, positions = fit_inputs.merge_classes(listed, classes)
            if len(classes) > len(listed):
                raise InputError(f"y holds {batch.classes}, but classes lists only {listed}.")
            codes = positions[codes]
        classes, old, new = fit_inputs.merge_classes(classes if known is None else known, classes)
        return fit_inputs.Targets(classes, new[codes]), old

    @property
    def online_error_(self) -> float:
        """The running test-then-train error: NaN until a model has met a new batch."""
        if self._stream is None:
            raise AttributeError("online_error_ is kept from the first fit or partial_fit.")
        tested = self._stream.rows_tested
        return self._stream.rows_wrong / tested if tested else float("nan")


def _single_code(y: Any, classes: Any, code_of: dict[Any, int]) -> int | None:
    """The class number of a `y` that holds one known label, if `classes` adds nothing."""
    labels = y.tolist() if type(y) is np.ndarray else y
    listed = classes.tolist() if type(classes) is np.ndarray else classes
    if type(labels) is not list or len(labels) != 1:
        return None
    try:
        return code_of.get(labels[0]) if listed is None or listed == list(code_of) else None
    except (TypeError, ValueError):  # A layer's row, or classes in a series.
        return None


def _is_empty(batch: Any) -> bool:
    """Whether this is a list of nothing, which has no width to check."""
    return getattr(batch, "shape", None) == (0,) or (isinstance(batch, list | tuple) and not batch)
