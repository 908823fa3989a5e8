"""Noticing that the label column doesn't hold classes."""

import warnings

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes, LabelTally
from rosenblatt.phrases import listed, shown

_MOST_ROWS = 1_000_000


def _are_codes(numbers: pl.Series) -> bool:
    """Whether distinct numbers count up from 0 or 1, with few gaps."""
    return bool(numbers.min() in (0, 1) and (numbers < 1.5 * len(numbers)).all())


def check_looks_like_classes(labels: pl.Series, name: str, others: pl.DataFrame) -> None:
    """Refuse a label column of measurements or identifiers, and suggest better ones."""
    counts = labels.drop_nulls().unique_counts()
    rows, distinct, singles = int(counts.sum()), len(counts), int((counts == 1).sum())
    numbers = labels.unique().drop_nulls().cast(pl.Float64, strict=False)
    is_numeric = numbers.null_count() <= len(numbers) // 10
    is_fractional = is_numeric and bool((numbers.drop_nans() % 1 != 0).any())
    mostly_distinct = distinct > rows / 2
    if is_fractional and (distinct > 20 or (mostly_distinct and distinct > 3)):
        seems = "continuous"
    elif mostly_distinct and singles > distinct / 2 and distinct > 12:
        seems = "continuous, or like an identifier" if is_numeric else "like text or an identifier"
    elif is_numeric and distinct > 30 and singles >= distinct / 10 and not _are_codes(numbers):
        seems = "continuous"
    else:
        return
    sizes = {column.name: column.drop_nulls().n_unique() for column in others}
    likelier = sorted(
        (n for n in sizes if 2 <= sizes[n] <= min(100, rows / 2)), key=sizes.__getitem__
    )
    choices = ", ".join(f"{shown(n)} ({sizes[n]} values)" for n in likelier[:8])
    advice = f"Likelier columns for --label: {choices}. " if likelier else ""
    raise InputError(
        f"The label column {shown(name)} looks {seems}: it has {distinct:,} different values in "
        f"{rows:,} rows, such as {listed(labels.drop_nulls().unique(maintain_order=True)[:3])}, "
        f"but a classifier needs classes. {advice}If these are classes, add --exact-labels."
    )


def check_new_labels(classes: Classes, tally: LabelTally, name: str) -> None:
    """Before a model is trained further: would the labels that it doesn't know make classes?"""
    unknown = classes.unknown(tally)
    if classes.multilabel or not unknown:
        return
    counts = np.array(list(unknown.values()))
    counts = -(-counts // max(1, counts.sum() // _MOST_ROWS))
    labels = pl.Series(list(unknown)).gather(np.repeat(np.arange(len(counts)), counts))
    check_looks_like_classes(labels, name, pl.DataFrame())
    if len(unknown) > 1 and (classes.targets(tally.codes) < 0).all():
        warnings.warn(
            f"None of the labels {listed(unknown, 6)} is among the model's classes, "
            f"{listed(classes.names, 6)}. They are added as new classes.",
            stacklevel=1,
        )
