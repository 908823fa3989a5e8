"""A trained model: features, classes, a learner and a calibration. It predicts, saves and loads.

Whatever reads tables is imported on use, so that an estimator, which wraps a `Model` and gives it
arrays, never waits for Polars.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.matrices import Matrix
from rosenblatt.engine.predictors import LinearPredictor
from rosenblatt.engine.registry import restore_learner
from rosenblatt.engine.stream import Stream
from rosenblatt.features.array_scaling import ArrayScaling
from rosenblatt.features.chain import ArrayFeatures, Features
from rosenblatt.files.model_file import nest, read_model, reporting_damage, unnest, write_model
from rosenblatt.files.read_options import ReadOptions
from rosenblatt.forking import polars_is_usable
from rosenblatt.labels.classes import Classes, LabelSets
from rosenblatt.pipeline.calibration import checked_sharpness
from rosenblatt.pipeline.deciding import Threshold
from rosenblatt.pipeline.matrix_model import MatrixModel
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


class Model(MatrixModel):
    """What `rosenblatt.train` returns, and `rosenblatt.load` reads back.

    Its methods take a path, a list of paths, a pandas or Polars frame, a dictionary of columns or
    an array. Columns are matched by name if both sides have names, and otherwise by position.
    `report` holds what `rosenblatt train --json` prints.
    """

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

    def explainer(self) -> "Explainer":
        from rosenblatt.pipeline.explaining import Explainer

        return Explainer(self)

    def explain_one(self, row: Mapping[str, Any] | str) -> dict[str, float]:
        """What each feature, word or rule added to a row's score: greatest first, "(bias)" last.

        The values add up to `decision_function`'s score, or to its highest if it has several.
        """
        with self.lock:
            return self.explainer().all_reasons(*self._server.matrix(self, row))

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
