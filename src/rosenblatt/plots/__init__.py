"""Pictures of runs and fitted estimators. Each `plot_` function takes an `ax` and returns it."""

import lazy_loader

# The names in __init__.pyi load on first use, so that writing a page doesn't wait for Matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
