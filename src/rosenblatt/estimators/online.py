"""`partial_fit`: the estimator's side of learning from a stream."""

import math
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any, Self

import numpy as np

from rosenblatt.engine.given_weights import GivenWeights, start_from
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix, as_rows, check_finite, column_names, is_sparse
from rosenblatt.engine.parameters import Rule, Schedule
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.errors import InputError
from rosenblatt.estimators import fit_inputs
from rosenblatt.estimators.base import array_model
from rosenblatt.estimators.linear import LinearClassifier
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.chain import ArrayFeatures
from rosenblatt.labels.classes import Classes, Targets
from rosenblatt.labels.codes import encode_labels, merge_labels
from rosenblatt.labels.plausibility import refuse_continuous
from rosenblatt.pipeline.model import Model

RULE_PARAMETERS = attrgetter(
    "eta0", "margin", "multiclass", "average", "fit_intercept", "penalty", "alpha", "l1_ratio"
)


class OnlineClassifier(LinearClassifier):
    class_weight: Any
    early_stopping: bool
    standardize: bool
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
        settings = RULE_PARAMETERS(self), self.class_weight, self.early_stopping or self.standardize
        last_settings, code_of = self._streaming
        if (
            type(X) is np.ndarray
            and sample_weight is None
            and settings == last_settings
            and not self._assigned
            and (code := _single_code(y, classes, code_of)) is not None
            and self._model is not None
            and self._model.learn_row(X, code, mistakes := np.zeros(1, np.int64))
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
        visited = count if weights is None else int(np.count_nonzero(weights))
        if not visited:
            return
        fit_inputs.check_trainable(table.shape)
        if visited < count or self.standardize or (self._model and self._model.array_scaling):
            check_finite(table, column_names(X))  # Training checks only the rows that it visits.
        model = self.fitted_model() if is_fitted else None
        targets, old_positions = among_all_classes(batch, classes, model.classes if model else None)
        if model is None:
            shape = len(targets.classes), width, table.dtype, targets.classes.multilabel
            learner = LinearLearner(rule, *shape, is_sparse(table))
            if self._assigned:
                start_from(learner, *self._given_weights())
            model = array_model(learner, targets.classes, column_names(X))
        model, features, rows = self._scaled(model, table, rule)
        try:
            model.learn(
                *(rows, targets, old_positions),
                features=features,
                rule=rule,
                past_rows=int(getattr(self, "t_", 1) - 1) // getattr(self, "n_iter_", 1),
                class_weights=fit_inputs.class_weight_table(
                    self.class_weight, targets, is_complete=False
                ),
                row_weights=weights,
                seed=schedule.shuffle_seed,
                threads=self._threads(),
                on_learned=partial(self._adopt_batch, model, visited),
            )
        except InputError:
            check_finite(table, column_names(X))  # The same error, with the column's name.
            raise

    def _scaled(self, model: Model, X: Matrix, rule: Rule) -> tuple[Model, ArrayFeatures, Matrix]:
        """The model to train, its features after this batch, and the batch as it is to see it."""
        features = model.features
        assert isinstance(features, ArrayFeatures)
        if features.scaling:
            scaling = features.scaling.after(X)
            return model, replace(features, scaling=scaling), scaling.transform(X)
        if not self.standardize:
            return model, features, X
        scaling, rows = ArrayScaling.fit(X, centre=rule.fit_intercept, is_whole=False)
        weights = model.predictor
        assert isinstance(weights, LinearPredictor)
        given = GivenWeights(scaling.in_learners_units(weights), len(model.classes))
        features = replace(features, scaling=scaling)
        return Model(features, model.classes, given), features, rows

    def _adopt_batch(self, model: Model, rows: int, updates: int) -> None:
        self._adopt(
            model,
            n_iter_=1,
            t_=self.__dict__.get("t_", 1.0) + rows,
            converged_=False,
            stop_reason_="partial_fit",
            n_updates_=self.__dict__.get("n_updates_", 0) + updates,
            mistakes_=np.array([updates]),
        )
        class_weight = None if self.class_weight is None else dict(self.class_weight)
        needs_checks = "feature_names_in_" in self.__dict__ or model.array_scaling
        labels = [] if needs_checks else model.classes.labels.tolist()
        code_of = {label: code for code, label in enumerate(labels)}
        self._streaming = (RULE_PARAMETERS(self), class_weight, False), code_of

    @property
    def online_error_(self) -> float:
        """The running test-then-train error: NaN until a model has met a new batch."""
        if self._model is None:
            raise AttributeError("online_error_ is kept from the first fit or partial_fit.")
        stream = self._model.stream
        return stream.rows_wrong / stream.rows_tested if stream and stream.rows_tested else math.nan


def among_all_classes(
    batch: Targets, declared: Any, known: Classes | None
) -> tuple[Targets, np.ndarray]:
    """The batch in terms of every class so far, and where the `known` ones are among those."""
    is_layer = batch.classes.multilabel
    if known and (is_layer != known.multilabel or (is_layer and len(known) != len(batch.classes))):
        needed = f"{len(known)} outputs" if known.multilabel else "one label"
        raise InputError(f"y has shape {batch.codes.shape}, but the model needs {needed} a row.")
    labels, codes = batch.classes.labels, batch.codes
    if is_layer:
        # A batch in which every unit is on doesn't show how "off" is written.
        return Targets(known if known and codes.all() else batch.classes, codes), labels
    if declared is not None and not isinstance(declared, Collection):
        raise InputError(f"classes must be a list of labels. Got {declared!r} instead.")
    if declared is not None and len(declared):
        listed = encode_labels(declared if hasattr(declared, "dtype") else list(declared))[0]
        labels, _, positions = merge_labels(listed, labels)
        if len(labels) > len(listed):
            raise InputError(f"y holds {batch.classes.labels}, but classes lists only {listed}.")
        codes = positions[codes]
    labels, old, new = merge_labels(known.labels if known else labels, labels)
    if known is None or len(labels) > len(known):
        refuse_continuous(labels, math.inf if known or declared is not None else len(codes))
    return Targets(Classes(labels), new[codes]), old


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
