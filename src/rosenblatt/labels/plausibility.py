"""The one test of whether labels are classes, rather than measurements or names of rows."""

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.language import later

_MOST_FRACTIONAL_CLASSES = 20


def is_continuous(numbers: np.ndarray, rows: float) -> bool:
    """Whether these distinct numbers are measurements. A few grades, like 0.5 and 1.5, aren't."""
    distinct = len(numbers)
    is_many = distinct > _MOST_FRACTIONAL_CLASSES or distinct > max(3, rows / 2)
    return is_many and bool((numbers % 1 > 0).any())


def refuse_continuous(labels: np.ndarray, rows: float) -> None:
    """For the distinct `labels` of an array that was passed as y."""
    if labels.dtype == object and all(hasattr(label, "__float__") for label in labels):
        labels = (labels % 1).astype(float)  # Such as fractions, and integers past 64 bits.
    if labels.dtype.kind == "f" and is_continuous(labels, rows):
        raise InputError(
            f"Unknown label type: y is continuous ({len(labels):,} different values, not all of "
            "them whole), but a classifier needs classes."
        )


def other_than_classes(numbers: np.ndarray, counts: np.ndarray) -> str | None:
    """What a column seems to hold, if not classes. Stricter, since the column may be a guess.

    Each distinct label has its rows in `counts`, and in `numbers` its value, or NaN for a word.
    """
    rows, distinct, singles = int(counts.sum()), len(counts), int((counts == 1).sum())
    is_numeric = np.isnan(numbers).sum() <= distinct // 10
    if is_numeric and is_continuous(numbers, rows):
        return later("continuous")
    if distinct > max(12, rows / 2) and singles > distinct / 2:
        return (
            later("continuous, or like an identifier")
            if is_numeric
            else later("like text or an identifier")
        )
    if is_numeric and distinct > 30 and singles >= distinct / 10:
        counts_up = np.nanmin(numbers) in (0, 1) and np.nanmax(numbers) < 1.5 * distinct
        return None if counts_up else later("continuous")
    return None
