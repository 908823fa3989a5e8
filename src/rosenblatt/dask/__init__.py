"""Training and prediction on a Dask cluster, for data that has outgrown one machine."""

from importlib import import_module

import lazy_loader

from rosenblatt.errors import MissingExtraError

try:
    import_module("distributed")
except ImportError as error:
    raise MissingExtraError("dask") from error

# The names in __init__.pyi load on first use, so that training from files needs no scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
