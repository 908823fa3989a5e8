"""Refusing a label column that doesn't hold classes, and suggesting a better one."""

import warnings
from collections.abc import Mapping

import numpy as np
import polars as pl

from rosenblatt.errors import InputError
from rosenblatt.labels.classes import Classes
from rosenblatt.labels.plausibility import other_than_classes
from rosenblatt.language import say
from rosenblatt.phrases import listed, shown


def spelling_counts(labels: pl.Series) -> dict[str, int]:
    present = labels.drop_nulls()
    return dict(zip(present.unique(maintain_order=True), present.unique_counts(), strict=True))


def check_looks_like_classes(
    counts: Mapping[str, int], name: str, others: pl.DataFrame | None = None
) -> None:
    """`others` holds the columns that might be the label instead."""
    numbers = pl.Series(list(counts), dtype=pl.String).cast(pl.Float64, strict=False)
    finite = np.nan_to_num(numbers.to_numpy(), nan=np.nan)
    if not (seems := other_than_classes(finite, np.fromiter(counts.values(), int))):
        return
    rows = sum(counts.values())
    columns = () if others is None else others
    sizes = {column.name: column.drop_nulls().n_unique() for column in columns}
    likelier = sorted(
        (n for n in sizes if 2 <= sizes[n] <= min(100, rows / 2)), key=sizes.__getitem__
    )
    choices = ", ".join(say("{name} ({n} values)", name=shown(n), n=sizes[n]) for n in likelier[:8])
    advice = (
        say("Likelier columns for --label: {columns}.", columns=choices)
        if likelier
        else say("--label names another.")
    )
    raise InputError(
        say(
            "The label column {name} looks {seems}: it has {n:,} different values in "
            "{rows:,} rows, such as {examples}, but a classifier needs classes. {advice} "
            "If these are classes, add --exact-labels.",
            name=shown(name),
            seems=say(seems),
            n=len(counts),
            rows=rows,
            examples=listed(list(counts)[:3]),
            advice=advice,
        )
    )


def check_new_labels(classes: Classes, counts: Mapping[str, int], name: str) -> None:
    """Before a model is trained further: would the labels that it doesn't know make classes?"""
    unknown = classes.unknown(counts)
    if classes.multilabel or not unknown:
        return
    check_looks_like_classes(unknown, name)
    if len(unknown) > 1 and (classes.targets(counts) < 0).all():
        warnings.warn(
            f"None of the labels {listed(unknown, 6)} is among the model's classes, "
            f"{listed(classes.names, 6)}. They are added as new classes.",
            stacklevel=1,
        )
