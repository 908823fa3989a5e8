"""A classifier together with the way it reads its input."""

import os
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from rosenblatt.engine.registry import restore_learner
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.files.features.scaling import Features
from rosenblatt.files.model_file import nest, read_model, reporting_damage, unnest, write_model
from rosenblatt.files.reading import Layout, ReadOptions
from rosenblatt.pipeline.calibration import probabilities
from rosenblatt.pipeline.evaluation import Evaluation, Scorekeeper
from rosenblatt.pipeline.fitting import Job, Start
from rosenblatt.pipeline.inputs import Inputs, Label, LearnedInputs, PlainInputs, labelled_batches
from rosenblatt.pipeline.report import checked_report
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.survey import Survey
from rosenblatt.pipeline.weights import strongest, with_ngram_names
from rosenblatt.progress import progress_bar

KIND = "pipeline"


@dataclass(eq=False, repr=False)
class Model:
    """What `rosenblatt.train` returns, and `rosenblatt.load` reads back.

    Its methods take a path, a list of paths, a pandas or Polars frame, a dictionary of columns or
    an array. Columns are matched by name if both sides have names, and otherwise by position.
    `report` holds what `rosenblatt train --json` prints.
    """

    inputs: Inputs
    classes: Classes
    learner: Any
    sharpness: np.ndarray | None
    report: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Model of {len(self.classes)} classes and {self.inputs.width:,} features>"

    @property
    def classes_(self) -> np.ndarray:
        return self.classes.labels.copy()

    @cached_property
    def predictor(self) -> Any:
        return self.learner.predictor()

    def predict(self, data: Any, *, reading: ReadOptions | None = None) -> np.ndarray:
        """Each row's label. A multilabel model gives a 0 or 1 for each of `classes_`."""
        codes = np.concatenate([self.predictor.predict(X) for X in self._rows(data, reading)])
        return codes.astype(np.int64) if self.classes.multilabel else self.classes.labels[codes]

    def decision_function(self, data: Any, *, reading: ReadOptions | None = None) -> np.ndarray:
        """A score for each row and class. Two classes share one, positive for the second."""
        scores = np.concatenate([self.predictor.scores(X) for X in self._rows(data, reading)])
        return scores[:, 0] if scores.shape[1] == 1 and not self.classes.multilabel else scores

    def predict_proba(self, data: Any, *, reading: ReadOptions | None = None) -> np.ndarray:
        """The probability of each of `classes_`, calibrated on rows held out from training."""
        scores = (self.predictor.scores(X) for X in self._rows(data, reading))
        return np.concatenate([self.probabilities(part) for part in scores])

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if self.sharpness is None:
            raise InputError(
                "This model has no probabilities, because no rows were held out to calibrate "
                "them. That takes `rosenblatt train` on ten rows or more. Use scores instead."
            )
        return probabilities(scores, self.sharpness, self.classes.multilabel)

    def evaluate(
        self, data: Any, y: Any = None, *, label: Label = None, reading: ReadOptions | None = None
    ) -> Evaluation:
        """Compare the predictions with the data's label column, or with `y`."""
        with (
            self.inputs.open(data, reading, label, need_label=y is None) as source,
            progress_bar("Evaluating", 1) as report,
        ):
            keeper = Scorekeeper(self.classes, source.layout.missing)
            for batch in labelled_batches(source, y):
                keeper.add(batch, self.predictor.predict(self.inputs.rows(batch, source.layout)))
                report(batch.progress, "")
        return keeper.finish(source.name)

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
        start = self.start()
        survey = Survey(deepcopy(start.features.encoder))
        with self.inputs.open(data, reading, label, need_label=y is None) as source:
            parts = [survey.add(batch) for batch in labelled_batches(source, y)]
        classes = survey.classes(source, exact=exact_labels, earlier=self.classes)
        classes.warn_of_unlabelled(survey.tally)
        job = Job(survey, classes, Settings(), start)
        features = job.features(survey.statistics)
        learner = job.resumed_learner(features)
        for rows in parts:
            learner.learn(*job.examples(features, rows))
        features = with_ngram_names(features, learner.predictor(), survey)
        self.sharpness = self.sharpness if classes is self.classes else None
        self.inputs = LearnedInputs(self.learned_inputs.layout, features)
        self.classes, self.learner = classes, learner
        vars(self).pop("predictor", None)
        return self

    def strongest_weights(self, count: int = 10) -> list[dict[str, Any]]:
        """Each class's bias and its `count` weights of greatest magnitude, by feature name.

        Two classes share one entry, whose positive weights speak for the second. A model that
        isn't linear has none.
        """
        if not hasattr(self.predictor, "coef"):
            return []
        coef, biases = self.predictor.coef, self.predictor.intercept.tolist()
        labels = self.classes.labels.tolist()[-len(biases) :]
        return [
            {
                "class": label,
                "bias": bias,
                "strongest": [
                    {"feature": self.inputs.name(at), "weight": float(weights[at])}
                    for at in strongest(weights, count).tolist()
                ],
            }
            for label, bias, weights in zip(labels, biases, coef, strict=True)
        ]

    def summary(self, count: int = 10) -> dict[str, Any]:
        """What `rosenblatt inspect --json` prints."""
        return {
            "classes": self.classes.labels.tolist(),
            "multilabel": self.classes.multilabel,
            "features": self.inputs.width,
            "training": self.report or None,
            "weights": self.strongest_weights(count),
        }

    @property
    def learned_inputs(self) -> LearnedInputs:
        if not isinstance(self.inputs, LearnedInputs):
            raise InputError(
                "This model was saved by an estimator. If it is a Perceptron, train it further "
                "in Python, with rosenblatt.load(path).partial_fit(X, y)."
            )
        return self.inputs

    def start(self) -> Start:
        return Start(self.learned_inputs.features, self.classes, self.learner)

    def _rows(self, data: Any, reading: ReadOptions | None) -> Iterator[Any]:
        if getattr(data, "shape", ())[:1] == (0,):
            yield np.empty((0, self.inputs.width), np.float32)
            return
        with self.inputs.open(data, reading, None, need_label=False) as source:
            for batch in source.batches():
                yield self.inputs.rows(batch, source.layout)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one data-only file, atomically."""
        learner, learner_arrays = self.learner.snapshot()
        features, feature_arrays = self.learned_inputs.features.snapshot()
        header = {
            "kind": KIND,
            "learner": learner,
            "features": features,
            "layout": self.learned_inputs.layout.to_dict(),
            "report": self.report,
        }
        arrays = {"classes": self.classes.labels}
        if self.sharpness is not None:
            arrays["sharpness"] = self.sharpness
        arrays |= nest("learner", learner_arrays) | nest("features", feature_arrays)
        write_model(path, header, arrays)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Any model file, an estimator's included, without importing scikit-learn."""
        header, arrays = read_model(path)
        with reporting_damage(path):
            return cls.restore(header, arrays)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        learner = restore_learner(header["learner"], unnest("learner", arrays))
        labels, sharpness = arrays["classes"], arrays.get("sharpness")
        if header["kind"] == KIND:
            features = Features.restore(header["features"], unnest("features", arrays))
            inputs: Inputs = LearnedInputs(_fitting_layout(header["layout"], features), features)
        else:
            names = arrays.get("feature_names")
            inputs = PlainInputs(learner.n_features, None if names is None else [*map(str, names)])
            if names is not None and len(set(names)) != learner.n_features:
                raise ValueError("the feature names don't fit the weights")
            labels = np.arange(learner.n_classes) if learner.layer else labels
        if inputs.width != learner.n_features or labels.shape != (learner.n_classes,):
            raise ValueError("the weights don't fit the features and classes")
        if sharpness is not None:
            competing = len(labels) > 2 and not learner.layer
            units = len(labels) if competing or learner.layer else 1
            if (
                sharpness.shape != (1 if competing else 2, units)
                or not np.isfinite(sharpness).all()
            ):
                raise ValueError("the calibration doesn't fit the classes")
        report = checked_report(header["report"]) if header["kind"] == KIND else {}
        return cls(inputs, Classes(labels, learner.layer), learner, sharpness, report)


def _fitting_layout(stored: Any, features: Features) -> Layout:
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
