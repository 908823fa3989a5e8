"""What `Tagger` and `Segmenter` share: scikit-learn's conventions, around one `SequenceModel`."""

import os
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from rosenblatt.engine.parameters import Schedule
from rosenblatt.estimators.fit_inputs import draw_seed
from rosenblatt.progress import progress_bar
from rosenblatt.sequences.chain_model import TRAINING_BATCH, ChainModel, ChainSettings
from rosenblatt.sequences.sentences import Examples
from rosenblatt.sequences.sequence_model import SequenceModel


class SequenceEstimator(BaseEstimator):
    max_iter: int
    margin: float
    miss_cost: float
    shuffle: bool
    random_state: Any
    verbose: int
    _model: SequenceModel | None = None

    def fitted_model(self) -> SequenceModel:
        """The model inside. Raises `NotFittedError` if there is none."""
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call 'fit' first.")
        return self._model

    def _settings(self, seed: int = 0) -> ChainSettings:
        schedule = Schedule(self.max_iter, tol=None, shuffle=self.shuffle, seed=seed)
        return ChainSettings(schedule, self.margin, self.miss_cost)

    def _fit(self, blank: ChainModel, examples: Examples) -> Self:
        settings = self._settings(draw_seed(self.random_state))
        with progress_bar("Training", self.max_iter, show=bool(self.verbose)) as report:
            outcome = blank.fit(examples.batches(TRAINING_BATCH), settings, report)
        self._model = SequenceModel(blank, settings)
        self.n_iter_, self.mistakes_ = len(outcome.mistakes), outcome.mistakes
        return self

    def _learn(self, chain: ChainModel, examples: Examples) -> Self:
        settings = self._settings()
        chain.learn(examples, settings)
        if chain.learner.seen:
            self._model = self._model or SequenceModel(chain, settings)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `rosenblatt.load` and the commands read."""
        kind = next(c for c in type(self).__mro__ if c.__module__.startswith("rosenblatt."))
        parameters = {name: getattr(self, name) for name in kind().get_params()}
        # A lexicon is in the model as hashes, and a generator has already given its seed.
        parameters.pop("lexicon", None)
        if hasattr(self.random_state, "randint"):
            parameters["random_state"] = self.fitted_model().settings.schedule.seed
        self.fitted_model().save(path, kind=kind.__name__, parameters=parameters)

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        """The estimator that `save` wrote. Most callers want `rosenblatt.load`."""
        estimator = cls(**header["parameters"])
        estimator._model = SequenceModel.restore(header, arrays)
        return estimator
