"""Opening a model file of any kind."""

import os
from typing import Any

import rosenblatt
from rosenblatt.engine.registry import LEARNERS, SEQUENCE_KIND, TASKS
from rosenblatt.files.model_file import read_model, reporting_damage
from rosenblatt.pipeline.corpus_route import restore_any_model
from rosenblatt.pipeline.model import KIND


def load(path: str | os.PathLike[str]) -> Any:
    """The model that was saved at `path`: an estimator, or a model trained from files.

    The file holds only data, so loading runs no code from it.
    """
    header, arrays = read_model(path)
    with reporting_damage(path):
        if header["kind"] in (*(kind.estimator for kind in LEARNERS.values()), *TASKS.values()):
            return getattr(rosenblatt, header["kind"]).restore(header, arrays)
        if header["kind"] not in (KIND, SEQUENCE_KIND):
            raise ValueError(f"unknown kind of model {header['kind']!r}")
        return restore_any_model(header, arrays)
