"""Bringing the content of an older model file up to the current format."""

from typing import Any

import numpy as np

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def _from_version_1(header: Header, arrays: Arrays) -> None:
    if "features" in header:
        header["features"]["steps"] = [{"kind": "scaling"}, {"kind": "vocabulary", "sparing": []}]
        arrays["features/category_shares"] = np.empty(0, np.float32)
        for name, value in {"lows": -1e15, "highs": 1e15, "pivots": 0, "gains": 0}.items():
            arrays[f"features/{name}"] = np.full_like(arrays["features/means"], value)


MIGRATIONS = {1: _from_version_1}
"""Each changes the content of its version, in place, into that of the next."""
