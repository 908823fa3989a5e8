"""Fast, exact perceptrons: train a classifier, trace the algorithm, prove separability."""

import lazy_loader

from rosenblatt import forking  # noqa: F401  It must be there before any fork.

# The names in __init__.pyi load on first use, so that the command line starts without scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
