"""Opening a model file of any kind."""

import os
from typing import Any

import rosenblatt
from rosenblatt.files.model_file import read_model, reporting_damage

_ESTIMATORS = ("Perceptron", "PocketPerceptron", "VotedPerceptron", "KernelPerceptron")


def load(path: str | os.PathLike[str]) -> Any:
    """The model that was saved at `path`: an estimator, or a model trained from files.

    The file holds only data, so loading runs no code from it.
    """
    header, arrays = read_model(path)
    with reporting_damage(path):
        if header["kind"] in _ESTIMATORS:
            return getattr(rosenblatt, header["kind"]).restore(header, arrays)
        if header["kind"] != "pipeline":
            raise ValueError(f"unknown kind of model {header['kind']!r}")
        from rosenblatt.pipeline import Model

        return Model.restore(header, arrays)
