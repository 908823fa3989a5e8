"""Bringing the content of an older model file up to the current format."""

from typing import Any

import numpy as np

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def _from_version_1(header: Header, arrays: Arrays) -> None:
    if "features" in header:
        header["features"]["steps"] = [{"kind": "scaling"}, {"kind": "vocabulary"}]


MIGRATIONS = {1: _from_version_1}
"""Each changes the content of its version, in place, into that of the next."""
