"""Restoring a learner of any kind."""

from importlib import import_module
from typing import Any

import numpy as np

from rosenblatt.engine.parameters import checked_choice

# Imported on use, so that a plain perceptron doesn't wait for the others' kernels.
_HOMES = {
    "perceptron": ("linear_learner", "LinearLearner"),
    "pocket": ("pocket_training", "PocketLearner"),
    "voted": ("vote", "Vote"),
    "kernel": ("dual_form", "DualForm"),
}


def restore_learner(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    """The learner whose `snapshot()` this is.

    Each kind has `n_classes`, `n_features`, `layer`, `snapshot()` and `model()`.
    """
    kind = checked_choice("estimator", dict(header).get("estimator", "perceptron"), *_HOMES)
    module, name = _HOMES[kind]
    return getattr(import_module(f"{__package__}.{module}"), name).restore(header, arrays)
