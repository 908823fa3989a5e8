"""Training and prediction on a Dask cluster, for data that has outgrown one machine."""

from importlib import import_module
from typing import Any

from rosenblatt.errors import MissingExtraError

try:
    import_module("distributed")
except ImportError as error:
    raise MissingExtraError("dask") from error

# Imported on first use, so that training from files needs no scikit-learn.
_HOMES = {
    "fit": "estimator",
    "predict": "prediction",
    "decision_function": "prediction",
    "score": "prediction",
    "ClusterError": "cluster",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
