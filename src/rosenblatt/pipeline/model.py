"""A trained model: features, classes, a learner and a calibration. It predicts, saves and loads.

Whatever reads tables is imported on use, so that an estimator, which wraps a `Model` and gives it
arrays, never waits for Polars.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rosenblatt.engine.given_weights import GivenWeights
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.predictors import LinearPredictor, Predictor
from rosenblatt.engine.registry import Learner, restore_learner
from rosenblatt.engine.stream import Stream
from rosenblatt.engine.watched_pass import watched
from rosenblatt.errors import InputError
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.cells import Texts
from rosenblatt.features.chain import ArrayFeatures, Features
from rosenblatt.files.model_file import nest, read_model, reporting_damage, unnest, write_model
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.forking import new_lock, polars_is_usable
from rosenblatt.labels.classes import Classes, LabelSets, Targets
from rosenblatt.pipeline.calibration import checked_sharpness, probabilities
from rosenblatt.pipeline.deciding import Threshold
from rosenblatt.pipeline.strongest import strongest_features
from rosenblatt.pipeline.training_report import checked_report

if TYPE_CHECKING:
    from rosenblatt.files.reading import Layout
    from rosenblatt.pipeline.evaluation import Evaluation
    from rosenblatt.pipeline.explaining import Explainer
    from rosenblatt.pipeline.new_rows import NewRows
    from rosenblatt.pipeline.serving import Server

KIND = "pipeline"
Label = str | int | Sequence[str | int] | None
_ROWS_BEFORE_A_NEW_CLASS = 16  # What the past then counts for in a stream's average.


@dataclass(eq=False, repr=False)
class Model:
    """What `rosenblatt.train` returns, and `rosenblatt.load` reads back.

    Its methods take a path, a list of paths, a pandas or Polars frame, a dictionary of columns or
    an array. Columns are matched by name if both sides have names, and otherwise by position.
    `report` holds what `rosenblatt train --json` prints.
    """

    features: Features | ArrayFeatures
    classes: Classes
    learner: Learner
    sharpness: np.ndarray | None = None
    layout: "Layout | None" = None
    """How the training file was read, if there was one."""
    report: dict[str, Any] = field(default_factory=dict)
    stream: Stream | None = None
    """The learner's wrapper for learning a few rows at a time, once it has."""

    lock: RLock = field(default_factory=new_lock)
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

    # Rows that have been through the features.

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

    # Files, frames and other tables.

    def open(
        self,
        data: Any,
        reading: ReadOptions | None = None,
        label: Label = None,
        *,
        need_label: bool = False,
    ) -> AbstractContextManager["NewRows"]:
        from rosenblatt.pipeline.new_rows import open_new_rows

        return open_new_rows(
            self.features,
            self.layout,
            data,
            reading,
            label,
            need_label=need_label,
            report=self.report,
        )

    def _answers(self, data: Any, reading: ReadOptions | None, as_scores: bool) -> np.ndarray:
        with self.lock if self.stream else nullcontext():
            return np.concatenate(
                [self.answer(X, as_scores) for X in self._matrices(data, reading)]
            )

    def _matrices(self, data: Any, reading: ReadOptions | None) -> Iterator[Matrix]:
        if getattr(data, "shape", ())[:1] == (0,):
            yield np.empty((0, self.features.width), np.float32)
            return
        if not polars_is_usable():
            from rosenblatt.pipeline.serving import record_matrices

            if matrices := record_matrices(self, data, reading.missing if reading else ()):
                yield from matrices
                return
        with self.open(data, reading) as rows:
            yield from map(rows.matrix, rows.batches())

    def predict(self, data: Any, *, reading: ReadOptions | None = None) -> np.ndarray:
        """Each row's label. A multilabel model gives a 0 or 1 for each of `classes_`."""
        return self.classes.decode(self._answers(data, reading, False))

    def decision_function(self, data: Any, *, reading: ReadOptions | None = None) -> np.ndarray:
        """A score for each row and class. Two classes share one, positive for the second."""
        scores = self._answers(data, reading, True)
        return scores[:, 0] if scores.shape[1] < len(self.classes) else scores

    def predict_proba(self, data: Any, *, reading: ReadOptions | None = None) -> np.ndarray:
        """The probability of each of `classes_`, calibrated on rows held out from training."""
        with self.lock if self.stream else nullcontext():
            scores = (self.answer(X, True) for X in self._matrices(data, reading))
            return np.concatenate([self.probabilities(part) for part in scores])

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if self.sharpness is None:
            raise InputError(
                "This model has no probabilities, because no rows were held out to calibrate "
                "them. That takes `rosenblatt train` on ten rows or more. Use scores instead."
            )
        return probabilities(scores, self.sharpness, self.classes.multilabel)

    def explainer(self) -> "Explainer":
        from rosenblatt.pipeline.explaining import Explainer

        return Explainer(self)

    def explain_one(self, row: Mapping[str, Any] | str) -> dict[str, float]:
        """What each feature, word or rule added to a row's score: greatest first, "(bias)" last.

        The values add up to `decision_function`'s score, or to its highest if it has several.
        """
        with self.lock:
            return self.explainer().all_reasons(*self.row_matrix(row))

    def evaluate(
        self,
        data: Any,
        y: Any = None,
        *,
        label: Label = None,
        reading: ReadOptions | None = None,
        threshold: float | str | None = None,
    ) -> "Evaluation":
        """Compare the predictions with the data's label column, or with `y`."""
        from rosenblatt.pipeline.evaluation import evaluate_rows

        with self.open(data, reading, label, need_label=y is None) as rows:
            return evaluate_rows(self, rows, y, Threshold.of(self, threshold))

    def score(self, data: Any, y: Any = None) -> float:
        """The accuracy that `evaluate` finds."""
        return self.evaluate(data, y).accuracy

    def partial_fit(
        self,
        data: Any,
        y: Any = None,
        *,
        label: Label = None,
        reading: ReadOptions | None = None,
        exact_labels: bool = False,
    ) -> Self:
        """Make one pass over more rows, in their order. A failure leaves the model as it was.

        New classes, categories and words are added; the scaling of known columns stays.
        """
        from rosenblatt.pipeline.continuing import learn_rows

        with self.lock:
            features = self.growing_features
            self.stop_serving()
            with self.open(data, reading, label, need_label=y is None) as rows:
                learn_rows(self, features, rows, y, exact_labels)
        return self

    # One row: a dictionary, or a string for a model of one text column.

    @cached_property
    def _server(self) -> "Server":
        from rosenblatt.pipeline.serving import Server

        return Server(self)

    def stop_serving(self) -> None:
        """Drop what was prepared for lone rows, before the model changes."""
        vars(self).pop("_server", None)

    def predict_one(self, row: Any) -> Any:
        """The label that `predict` gives. A multilabel model gives a Boolean for each label."""
        with self.lock:
            return self._server.label(self, row)

    def predict_proba_one(self, row: Any) -> dict[Any, float]:
        """Each label's probability, as `predict_proba` gives it."""
        with self.lock:
            chances = self.probabilities(self._server.scores(self, row))
            return dict(zip(self._server.labels, chances[0].tolist(), strict=True))

    def learn_one(self, row: Any, label: Any) -> None:
        """What `partial_fit` does with this row. A multilabel model takes a list of labels."""
        with self.lock:
            self._server.learn(self, row, label)

    def row_matrix(self, row: Any) -> tuple[Matrix, list[Texts]]:
        """The row as the engine takes it, and its texts."""
        return self._server.matrix(self, row)

    # What it has learned.

    def strongest_weights(self, count: int = 10) -> list[dict[str, Any]]:
        """Each class's bias and its `count` weights of greatest magnitude, by feature name.

        Two classes share one entry, whose positive weights speak for the second. A model that
        isn't linear has none. With association units, two thirds are short rules, whose weight
        is what they add to the score.
        """
        if not isinstance(self.predictor, LinearPredictor):
            return []
        coef, biases = self.predictor.coef, self.predictor.intercept.tolist()
        labels = self.classes.labels.tolist()[-len(biases) :]
        return [
            {
                "class": label,
                "bias": bias,
                "strongest": [
                    {"feature": name, "weight": weight}
                    for name, weight in strongest_features(self.features, weights, count)
                ],
            }
            for label, bias, weights in zip(labels, biases, coef, strict=True)
        ]

    def column_importances(self) -> dict[str, float]:
        """With association units, each column's share in the scores' spread, greatest first."""
        rules = self.features.rules if isinstance(self.features, Features) else None
        if rules is None or not isinstance(self.predictor, LinearPredictor):
            return {}
        return rules.importances(self.predictor.coef)

    def summary(self, count: int = 10) -> dict[str, Any]:
        """What `rosenblatt inspect --json` prints."""
        return {
            "classes": self.classes.labels.tolist(),
            "multilabel": self.classes.multilabel,
            "features": self.features.width,
            "training": self.report or None,
            "weights": self.strongest_weights(count),
            "importances": dict(islice(self.column_importances().items(), count)),
        }

    # The model file.

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one data-only file, atomically."""
        with self.lock:
            write_model(path, *self.snapshot())

    def snapshot(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        learner, arrays = self._current_learner().snapshot()
        header: dict[str, Any] = {"kind": KIND, "learner": learner}
        optional = {"outputs": self.classes.outputs, "sharpness": self.sharpness}
        arrays = nest("learner", arrays) | {"classes": self.classes.labels}
        if isinstance(self.features, Features):
            header["features"], own = self.features.snapshot()
            arrays |= nest("features", own)
        elif self.features.names:
            optional["feature_names"] = np.array(self.features.names, object)
        if self.array_scaling:
            arrays |= nest("scaling", self.array_scaling.snapshot())
        if self.layout:
            header |= {"layout": self.layout.to_dict(), "report": self.report}
        if self.stream:
            header["tested"] = [self.stream.rows_tested, self.stream.rows_wrong]
        return header, arrays | {name: a for name, a in optional.items() if a is not None}

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Any model file, an estimator's included, without importing scikit-learn."""
        header, arrays = read_model(path)
        with reporting_damage(path):
            return cls.restore(header, arrays)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        learner = restore_learner(header["learner"], unnest("learner", arrays))
        features: Features | ArrayFeatures = ArrayFeatures(learner.n_features)
        layout, report, stream = None, {}, None
        if "features" in header:
            features = Features.restore(header["features"], unnest("features", arrays))
            if header["kind"] == KIND:
                layout = _fitting_layout(header["layout"], features)
                report = checked_report(header["report"])
            elif features.width - features.unit_count != len(features.encoder.columns):
                raise ValueError("an estimator's columns aren't all numbers")
        elif (names := arrays.get("feature_names")) is not None:
            features = ArrayFeatures(len(names), [*map(str, names)])
        if isinstance(features, ArrayFeatures) and (own := unnest("scaling", arrays)):
            features = replace(features, scaling=ArrayScaling.restore(own, features.width))
        labels = arrays["classes"]
        if features.width != learner.n_features or labels.shape != (learner.n_classes,):
            raise ValueError("the weights don't fit the features and classes")
        classes = Classes(labels)
        if learner.layer:
            classes = LabelSets(labels, arrays.get("outputs", np.arange(2)).reshape(2))
        if "tested" in header and isinstance(learner, LinearLearner):
            tested, wrong = header["tested"]
            stream = Stream(learner, int(tested), float(wrong))
        sharpness = checked_sharpness(arrays.get("sharpness"), classes)
        return cls(features, classes, learner, sharpness, layout, report, stream)


def _fitting_layout(stored: Any, features: Features) -> "Layout":
    from rosenblatt.files.reading import Layout

    layout, encoder = Layout.from_dict(stored), features.encoder
    numeric, names = set(layout.numeric), tuple(column.name for column in encoder.columns)
    is_numeric = {"number": True, "date": False, "text": False}
    kinds_agree = all(
        is_numeric.get(column.role, column.name in numeric) == (column.name in numeric)
        for column in encoder.columns
    )
    fits = encoder.libsvm or (names == layout.features and kinds_agree)
    if layout.sparse != encoder.libsvm or not fits:
        raise ValueError("the features don't fit the columns")
    return layout
