"""The account of a training run, which `train` prints and the model file keeps."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt.features.encoder import UNSEEN

if TYPE_CHECKING:  # Opening a model file needs none of these.
    from rosenblatt.files.reading import Layout
    from rosenblatt.pipeline.job import Job
    from rosenblatt.pipeline.procedure import Fit

_RESUMED_KEYS = ("earlier_rows", "checked_rows", "right_before", "right_now")
_KEYS = {
    int: ("rows", "features", "epochs", "measured_rows"),
    float: ("accuracy", "baseline"),
    bool: ("multilabel", "resumed"),
    str: ("format", "label", "estimator", "stop_reason", "measured_on"),
    list: ("classes", "columns"),
}


def training_report(job: "Job", fit: "Fit", layout: "Layout", description: str) -> dict[str, Any]:
    latest = {}
    if fit.latest and fit.latest.rows:
        latest = {"latest_accuracy": fit.latest.accuracy, "latest_rows": fit.latest.rows}
    return {
        "rows": job.first_pass.rows,
        "format": description,
        "label": ", ".join(layout.labels),
        "classes": job.classes.labels.tolist(),
        "multilabel": job.classes.multilabel,
        "columns": _describe_columns(layout, fit),
        "features": fit.trained.features.width,
        "estimator": _estimator_of(job, fit),
        **({"comparison": comparison.figures()} if (comparison := fit.trained.comparison) else {}),
        "balanced": job.settings.balanced,
        "weight": None if job.settings.weight is None else str(job.settings.weight),
        "resumed": job.start is not None,
        "epochs": len(fit.trained.outcome.mistakes),
        "stop_reason": fit.trained.outcome.stop_reason,
        "accuracy": fit.measure.accuracy,
        "baseline": fit.measure.baseline,
        **fit.measure.figures(is_held_out=fit.sharpness is not None),
        "measured_on": fit.measured_on,
        "measured_rows": fit.measure.rows,
        **latest,
    }


def _estimator_of(job: "Job", fit: "Fit") -> str:
    if fit.trained.features.association:
        return "association"
    return "perceptron" if job.settings.learner.streams else job.settings.estimator


def _describe_columns(layout: "Layout", fit: "Fit") -> list[dict[str, Any]]:
    if layout.sparse:
        return []
    encoder, statistics = fit.trained.features.encoder, fit.trained.statistics
    described: dict[str, dict[str, Any]] = {
        name: {"name": name, "role": "label" if name in layout.labels else "ignored"}
        for name in layout.names
    }
    for column in encoder.columns:
        described[layout.column_of(column.name)]["role"] = column.role
    missing = statistics.rows - statistics.moments[0].astype(np.int64)
    for column, count in zip(encoder.numbers, missing.tolist(), strict=True):
        described[layout.column_of(column.name)]["missing"] = count
    outliers = [] if fit.outliers is None else fit.outliers.tolist()
    for column, count in zip(encoder.numbers, outliers, strict=False):
        described[layout.column_of(column.name)] |= {"outliers": count} if count else {}
    for name, count in Counter(name for name, _ in encoder.categories).items():
        described[name]["categories"] = count
        if (blank := encoder.spellings[name].get("", UNSEEN)) < len(statistics.counts):
            described[name]["empty"] = int(statistics.counts[blank])
    return list(described.values())


def _figures(report: dict[str, Any]) -> list[Any]:
    """Those of `Measure.figures`, which the first model files lack."""
    if "balanced_accuracy" not in report:
        return []
    shares, recall, precision = (list(report[key]) for key in ("shares", "recall", "precision"))
    if not len(shares) == len(recall) == len(precision) == len(report["classes"]):
        raise ValueError("the training report is damaged")
    whole = ("balanced_accuracy", "auc", "average_precision", "log_loss")
    return [*map(float, shares), *recall, *precision, *map(report.get, whole)]


def checked_report(report: dict[str, Any]) -> dict[str, Any]:
    """A report from a model file, once its values are known to be of the right types."""
    values = [(report[key], kind) for kind, keys in _KEYS.items() for key in keys]
    values += [(report.get("latest_accuracy", 0.0), float), (report.get("latest_rows", 0), int)]
    if "earlier_rows" in report:
        values += [(report[key], int) for key in _RESUMED_KEYS]
    for column in report["columns"]:
        values += [(column["name"], str), (column["role"], str)]
        values += [
            (column.get(count, 0), int) for count in ("missing", "categories", "outliers", "empty")
        ]
    if "comparison" in report:
        for name in {"perceptron", "association", report["estimator"]}:
            own = report["comparison"][name]
            values += [(own[key], float) for key in ("accuracy", "balanced_accuracy", "log_loss")]
            values += [(own.get("auc") or 0.0, float)]
    values += [(figure, float) for figure in _figures(report) if figure is not None]
    if not all(type(value) is kind for value, kind in values):
        raise ValueError("the training report is damaged")
    return report
