"""A trained model's parts, and what it does with rows that have been through its features."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.engine.given_weights import GivenWeights
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.predictors import LinearPredictor, Predictor
from rosenblatt.engine.registry import Learner
from rosenblatt.engine.stream import Stream
from rosenblatt.engine.watched_pass import watched
from rosenblatt.errors import InputError
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.chain import ArrayFeatures, Features
from rosenblatt.forking import new_lock
from rosenblatt.labels.classes import Classes, Targets
from rosenblatt.pipeline.calibration import probabilities

if TYPE_CHECKING:
    from rosenblatt.files.reading import Layout

_ROWS_BEFORE_A_NEW_CLASS = 16  # What the past then counts for in a stream's average.


@dataclass(eq=False, repr=False)
class MatrixModel:
    """The base of `Model`, which adds tables, records and the model file."""

    features: Features | ArrayFeatures
    classes: Classes
    learner: Learner
    sharpness: np.ndarray | None = None
    layout: "Layout | None" = None
    """How the training file was read, if there was one."""
    report: dict[str, Any] = field(default_factory=dict)
    stream: Stream | None = None
    """The learner's wrapper for learning a few rows at a time, once it has."""

    def __post_init__(self) -> None:
        self.lock = new_lock()  # No field, since Dask hashes those.
        """Held while the model learns, and by whatever may run beside that in other threads."""

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {
            name: value for name, value in vars(self).items() if name not in ("lock", "_server")
        }
        return type(self), (self.features, self.classes, self.learner), kept

    def __repr__(self) -> str:
        return f"<Model of {len(self.classes)} classes and {self.features.width:,} features>"

    @property
    def classes_(self) -> np.ndarray:
        return self.classes.labels.copy()

    @cached_property
    def predictor(self) -> Predictor:
        """Answers follow any edit of its weights, and so does further training."""
        return self._learned_predictor()

    @property
    def array_scaling(self) -> ArrayScaling | None:
        return self.features.scaling if isinstance(self.features, ArrayFeatures) else None

    def _learned_predictor(self) -> Predictor:
        learned, scaling = self.learner.predictor(), self.array_scaling
        if scaling and isinstance(learned, LinearPredictor):
            return scaling.in_callers_units(learned)
        return learned

    def answer(self, X: Matrix, as_scores: bool = False, threads: int | None = None) -> np.ndarray:
        """Each row's class number, or its scores."""
        # A stream works out only the weights that the rows use.
        if self.stream is None or "predictor" in vars(self) or self.array_scaling:
            return self.predictor.answer(X, as_scores, threads)
        return self.stream.answer(X, as_scores, threads)

    def learn(
        self,
        X: Matrix,
        targets: Targets,
        old_positions: np.ndarray,
        *,
        features: Features | ArrayFeatures | None = None,
        rule: Rule,
        past_rows: int,
        is_eager: bool = False,
        class_weights: np.ndarray | None = None,
        row_weights: np.ndarray | None = None,
        seed: int | None = None,
        threads: int | None = None,
        on_learned: Callable[[int], None] = lambda updates: None,
    ) -> None:
        """Make one pass, whole or not at all, and tell `on_learned` the number of updates.

        The `features` and the targets' classes may have grown from the model's own, whose class k
        is then number `old_positions[k]`. A fit that the stream follows counts for `past_rows`.
        """
        stream = self._open_stream(rule)
        (draft := stream.learner.draft()).widen(X.shape[1], spare=X.shape[1] // 8)
        if draft.state.w is not stream.learner.state.w:
            stream = Stream(draft.draft(), stream.rows_tested, stream.rows_wrong)
        draft.threads, has_new_class = threads, len(targets.classes) > draft.n_classes
        if rule.average == "auto" and (draft.watch is None or has_new_class):
            past_rows = _ROWS_BEFORE_A_NEW_CLASS if has_new_class else past_rows
            draft = watched(draft, past_rows, is_eager)
        if rule != draft.rule:
            draft.set_rule(rule)
        if has_new_class:
            draft.add_classes(len(targets.classes), old_positions)
        if class_weights is not None:
            draft.weigh_classes(class_weights)

        def adopt(updates: int) -> None:
            self.sharpness = self.sharpness if len(targets.classes) == len(self.classes) else None
            self.features, self.classes = features or self.features, targets.classes
            self.learner, self.stream = stream.learner, stream
            vars(self).pop("predictor", None)
            self.stop_serving()
            on_learned(updates)

        order = np.arange(X.shape[0]) if row_weights is None else np.flatnonzero(row_weights)
        stream.feed(draft, old_positions, X, targets.codes, row_weights, order, seed, adopt)

    def learn_row(self, row: np.ndarray, code: int, updates: np.ndarray) -> bool:
        """`Stream.feed_one`. Returns False, having done nothing, if the row needs `learn`."""
        if self.stream is None or "predictor" in vars(self):
            return False
        return self.stream.feed_one(row, code, updates)

    def _open_stream(self, rule: Rule) -> Stream:
        """`rule` is for weights that come with none."""
        learner, stream = self._current_learner(), self.stream
        if stream and stream.learner is learner:
            return stream
        tested = (stream.rows_tested, stream.rows_wrong) if stream else ()
        if isinstance(learner, GivenWeights):
            return Stream(learner.learner(rule), *tested)
        return Stream(self.growing_learner, *tested)

    def _current_learner(self) -> Learner:
        """The learner, unless its weights have been edited."""
        shown = vars(self).get("predictor")
        if isinstance(self.learner, LinearLearner) and isinstance(shown, LinearPredictor):
            own, scaling = self._learned_predictor(), self.array_scaling
            assert isinstance(own, LinearPredictor)
            pairs = (own.coef, shown.coef), (own.intercept, shown.intercept)
            if not all(np.array_equal(*pair) for pair in pairs):
                given = scaling.in_learners_units(shown) if scaling else shown
                return GivenWeights(given, len(self.classes))
        return self.learner

    @property
    def growing_learner(self) -> LinearLearner:
        if type(self.learner) is not LinearLearner:
            raise InputError(
                "A pocket, voted or kernel model can't be trained further. Train a new one on all "
                "the rows, or use the default estimator, which can."
            )
        return self.learner

    @property
    def rows_learned(self) -> int:
        """From files, since the first training."""
        trained = self.report.get("rows", 0) + self.report.get("earlier_rows", 0)
        return trained + (self.stream.rows_tested if self.stream else 0)

    @property
    def growing_features(self) -> Features:
        if not isinstance(self.features, Features) or self.layout is None:
            raise InputError(
                "This model was saved by an estimator. If it is a Perceptron, train it further "
                "in Python, with rosenblatt.load(path).partial_fit(X, y)."
            )
        return self.features

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if self.sharpness is None:
            raise InputError(
                "This model has no probabilities, because no rows were held out to calibrate "
                "them since its classes were last added to. That takes `rosenblatt train`, or "
                "`--resume`, on ten rows or more. Use scores instead."
            )
        return probabilities(scores, self.sharpness, self.classes.multilabel)

    def stop_serving(self) -> None:
        """Drop what was prepared for lone rows, before the model changes."""
        vars(self).pop("_server", None)
