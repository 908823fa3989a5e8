"""What every learner offers, and the one list of them. Importing this loads none of them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np

    from rosenblatt.engine.predictors import Predictor
    from rosenblatt.engine.stopping import Outcome
    from rosenblatt.engine.update_log import Task


class Learner(Protocol):
    """What training leaves. Its class has `restore(header, arrays)`, the inverse of `snapshot`."""

    n_classes: int
    n_features: int
    layer: bool

    def predictor(self) -> "Predictor": ...

    def snapshot(self) -> tuple[dict[str, Any], dict[str, "np.ndarray"]]: ...


class LearnerChoices(Protocol):
    """What a user of `train` may have set. None asks for the learner's own default."""

    @property
    def epochs(self) -> int | None: ...
    @property
    def relative_margin(self) -> float | None: ...
    @property
    def kernel(self) -> str | None: ...
    @property
    def gamma(self) -> float | None: ...
    @property
    def degree(self) -> int | None: ...


class Trainer(Protocol):
    def __call__(self, task: "Task", choices: LearnerChoices) -> tuple[Learner, "Outcome"]: ...


class LearnerKind(NamedTuple):
    estimator: str
    """The public class, whose name is the `kind` of the files that it saves."""
    module: str
    learner: str
    trainer: str | None = None
    """A `Trainer` that needs all the rows at once. Without one, the ordinary loop serves."""

    @property
    def streams(self) -> bool:
        """Whether it learns a few rows at a time: from disk, on a cluster, or later on."""
        return self.trainer is None

    def train(self, task: "Task", choices: LearnerChoices) -> tuple[Learner, "Outcome"]:
        trainer: Trainer = self._find(str(self.trainer))
        return trainer(task, choices)

    def restore(self, header: dict[str, Any], arrays: dict[str, "np.ndarray"]) -> Learner:
        return self._find(self.learner).restore(header, arrays)

    def _find(self, name: str) -> Any:
        return getattr(import_module(f"rosenblatt.{self.module}"), name)


LEARNERS = {
    "perceptron": LearnerKind("Perceptron", "engine.linear_learner", "LinearLearner"),
    "association": LearnerKind("AssociationPerceptron", "engine.linear_learner", "LinearLearner"),
    "pocket": LearnerKind(
        "PocketPerceptron", "engine.pocket_training", "PocketLearner", "train_pocket"
    ),
    "voted": LearnerKind("VotedPerceptron", "engine.vote", "Vote", "train_voted"),
    "kernel": LearnerKind("KernelPerceptron", "engine.dual_training", "DualForm", "train_dual"),
}
"""By the name that `--estimator` takes."""

AUTO = "auto"
"""The default, which compares "perceptron" and "association" on held-out rows."""

TASKS = {"tag": "Tagger", "segment": "Segmenter"}
"""The estimators that label whole sequences, by the name that `--task` takes."""

SEQUENCE_KIND = "sequence"
"""The `kind` of a file that `train` writes for either."""


def restore_learner(header: dict[str, Any], arrays: dict[str, "np.ndarray"]) -> Learner:
    """The learner whose `snapshot()` this is."""
    if (name := dict(header).get("estimator", "perceptron")) not in LEARNERS:
        raise ValueError(f"unknown kind of learner {name!r}")
    return LEARNERS[name].restore(header, arrays)
