"""A run's last finished epoch, kept as a model file that also says how to go on."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from rosenblatt.dask.mixed_epochs import Epoch
from rosenblatt.dask.profiles import Profile
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.errors import InputError
from rosenblatt.features.chain import Features
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.vocabulary import Vocabulary
from rosenblatt.files.model_file import reporting_damage
from rosenblatt.labels.classes import Classes
from rosenblatt.pipeline.model import Model
from rosenblatt.pipeline.settings import Settings

_KEY = "unfinished"


def checkpoint_path(output: str | os.PathLike[str]) -> Path:
    return Path(f"{output}.checkpoint")


def fingerprint(features: Features, classes: Classes, profile: Profile) -> str:
    """Differs for other rows, or the same rows in other files."""
    digest = hashlib.sha256(json.dumps(classes.names).encode())
    scaling, ids = features.step(Scaling), features.step(Vocabulary).ids
    for array in (scaling.means, scaling.scales, ids, profile.labels.sums):
        digest.update(array.tobytes())
    digest.update(profile.sizes[profile.sizes > 0].tobytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class RunState:
    """A run's choices, and how far it had come if it was interrupted."""

    settings: Settings
    earlier_path: str | None = None
    """The finished model that the run started from."""
    done: Sequence[Epoch] = ()
    learner: LinearLearner | None = None
    data: str | None = None
    path: Path | None = None

    @classmethod
    def begin(cls, settings: Settings, resume: str | os.PathLike[str] | None) -> Self:
        """`resume` is a finished model, a checkpoint, or an output that has only its checkpoint."""
        if resume is None:
            return cls(settings)
        path = Path(resume)
        if not path.exists() and checkpoint_path(path).exists():
            path = checkpoint_path(path)
        model = Model.read(path)
        if _KEY not in model.report:
            return cls(settings, os.path.abspath(path))
        with reporting_damage(path):
            saved = model.report[_KEY]
            before = Settings.chosen(**saved["settings"])
            done = [Epoch(int(m), int(n), bool(clean), None) for m, n, clean, _ in saved["epochs"]]
            earlier = saved["earlier"] and str(saved["earlier"])
            run = cls(before, earlier, done, model.growing_learner, saved["data"], path)
        return run._with_choices(settings)

    def _with_choices(self, given: Settings) -> Self:
        allowed = Settings().options(), self.settings.options()
        for name, value in given.options().items():
            if name != "epochs" and all(value != options[name] for options in allowed):
                raise InputError(
                    f"{self.path} is from a run with another --{name.replace('_', '-')}. Leave "
                    "that option out to go on with the run, or --resume to start a new one."
                )
        if given.epochs is None:
            return self
        if given.epochs < len(self.done):
            raise InputError(
                f"{self.path} has had {len(self.done):,} epochs already, and --epochs counts "
                "those too. Give a larger number."
            )
        return replace(self, settings=replace(self.settings, epochs=given.epochs))

    def check_data(self, data: str) -> None:
        if self.done and data != self.data:
            raise InputError(
                f"{self.path} is from a run on other rows or labels. Give the same files and "
                "options as then, or leave out --resume to start again."
            )

    def save(self, model: Model, done: Sequence[Epoch], data: str, path: Path) -> None:
        state = {"settings": self.settings.options(), "earlier": self.earlier_path}
        report = model.report | {_KEY: state | {"epochs": done, "data": data}}
        replace(model, report=report).save(path)
