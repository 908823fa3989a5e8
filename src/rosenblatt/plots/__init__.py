"""Pictures of runs and fitted estimators. Each `plot_` function takes an `ax` and returns it."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that writing a page doesn't wait for Matplotlib.
_HOMES = {
    "plot_boundary": "boundary",
    "plot_loss": "curves",
    "plot_mistakes": "curves",
    "plot_verdict": "proof",
    "save_plot": "figures",
    "save_page": "page",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
