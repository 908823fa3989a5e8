"""Training the pocket, voted and kernel estimators on a file's rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from rosenblatt.engine.dual_form import Kernel
from rosenblatt.engine.dual_training import MARGIN_STEPS, dual_epochs, fit_dual
from rosenblatt.engine.epochs import Report
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.pocket_training import fit_pocket
from rosenblatt.engine.stopping import Outcome
from rosenblatt.engine.update_log import Task
from rosenblatt.engine.vote import fit_voted, voted_epochs
from rosenblatt.errors import InputError
from rosenblatt.files.features.labels import Classes
from rosenblatt.pipeline.settings import Settings


def fit_variant(
    settings: Settings,
    rule: Rule,
    classes: Classes,
    X: Any,
    codes: np.ndarray,
    report: Report | None,
) -> tuple[Any, Outcome]:
    """`rule` is the one that a linear model of these rows would have."""
    if classes.multilabel:
        raise InputError(
            f"The {settings.estimator} estimator takes one label a row, but these rows have "
            "several. Leave --estimator out."
        )
    task = Task(rule, settings.schedule(len(codes)), X, codes, len(classes), report=report)
    if settings.estimator == "pocket":
        return fit_pocket(task)
    if settings.estimator == "voted":
        epochs = settings.epochs or voted_epochs(len(codes))
        return fit_voted(task._replace(schedule=replace(task.schedule, max_iter=epochs, tol=None)))

    kernel = Kernel(settings.kernel or "rbf", settings.gamma or "scale", settings.degree or 3)
    task = task._replace(rule=replace(rule, average="auto"))
    if kernel.has_formula:
        epochs = settings.epochs or dual_epochs(len(codes))
        task = task._replace(schedule=replace(task.schedule, max_iter=epochs))
    return fit_dual(task, kernel, MARGIN_STEPS if settings.margin is None else settings.margin)
