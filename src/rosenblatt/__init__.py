"""Fast, exact perceptrons: train a classifier, trace the algorithm, prove separability."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    "Perceptron": "estimators.perceptron",
    "PocketPerceptron": "estimators.pocket",
    "VotedPerceptron": "estimators.voted",
    "KernelPerceptron": "estimators.kernel",
    "trace": "textbook",
    "gradient_descent": "textbook",
    "loss": "textbook",
    "loss_gradient": "textbook",
    "separability": "proofs",
    "max_margin": "proofs",
    "mistake_bound": "proofs",
    "NotSeparableError": "proofs",
    "UndecidedError": "proofs",
    "train": "pipeline",
    "load": "loading",
    "InputError": "errors",
    "RosenblattError": "errors",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
