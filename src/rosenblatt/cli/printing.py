"""The reports that train, evaluate and inspect print. They are plain text, never markup."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from rosenblatt.cli.facts import percent, print_fact
from rosenblatt.cli.score_facts import evaluation_facts, training_facts
from rosenblatt.phrases import printable
from rosenblatt.pipeline.rarity import rare_classes
from rosenblatt.text_table import print_table

_MOST_LISTED = 40
_MOST_CONFUSED = 20
_STOP_REASONS = {
    "converged": ", until a pass made no mistakes",
    "plateau": ", until the mistakes stopped falling",
    "max_iter": "",
}
_MEASURED_ON = {
    "cross-validation": "on held-out rows (five-fold cross-validation of all {:,})",
    "held-out": "on {:,} held-out rows",
    "training": "on {:,} training rows (none were held out)",
}
_COUNTS = {"categories": "values", "missing": "missing", "outliers": "far out and pulled in"}
_ROLES = {
    "number": "Numbers",
    "date": "Dates",
    "category": "Categories",
    "text": "Text",
    "identifier": "Identifiers",
    "ignored": "Ignored",
}


def print_json(report: dict[str, Any]) -> None:
    print(json.dumps(report, default=str))


def print_training(report: dict[str, Any]) -> None:
    print_fact("Rows", f"{report['rows']:,} ({report['format']})")
    several = ", several a row" if report["multilabel"] else ""
    classes = f"{len(report['classes']):,} classes{several}: {_listed(report['classes'], 12)}"
    print_fact("Label", f"{report['label']}, with {classes}" if report["columns"] else classes)
    by_role = defaultdict(list)
    for column in report["columns"]:
        by_role[column["role"]].append(column)
    for role, title in _ROLES.items():
        if by_role[role]:
            print_fact(title, _listed(_column_notes(by_role[role])) + _left_out(role))
    print_fact("Features", f"{report['features']:,}")
    if "comparison" in report:
        print_fact("Estimator", _choice(report))
    elif report["estimator"] != "perceptron":
        print_fact("Estimator", report["estimator"])
    if report.get("weight") is not None:
        print_fact("Weights", f"from column {report['weight']}, in training and in these figures")
    if report.get("balanced"):
        print_fact("Classes", "counted alike, in training and in the probabilities (--balanced)")
    reason = _STOP_REASONS.get(report["stop_reason"], f", {report['stop_reason']}")
    print_fact("Epochs", f"{report['epochs']:,}{reason}")
    where = _MEASURED_ON.get(report["measured_on"], "on {:,} rows").format(report["measured_rows"])
    if report["resumed"] and report["measured_on"] != "training":
        where += ", from the new data alone, which the resumed model may have met before"
    if "earlier_rows" in report:
        _print_progress(report)
    if report["resumed"] and report["measured_on"] == "training":
        print_fact("Accuracy", "not measured, as no rows were held out: use `rosenblatt evaluate`")
    else:
        for fact in training_facts(report, where):
            print_fact(*fact)
    if "latest_accuracy" in report:
        print_fact(
            "Latest rows",
            f"{percent(report['latest_accuracy'])} on the latest {report['latest_rows']:,}, by a "
            "model that saw only earlier ones: the better guide to the next period",
        )
    if "test_rows" in report:
        text = f"{percent(report['test_accuracy'])} on {report['test_rows']:,} rows"
        text += f"; balanced {percent(report['test_balanced_accuracy'])}"
        print_fact("Test", text + (f", AUC {report['test_auc']:.3f}" if report["test_auc"] else ""))
    if "model" in report:
        print_fact("Saved", f"{report['model']}, trained on all the rows")


def _choice(report: dict[str, Any]) -> str:
    compared, chosen = report["comparison"], report["estimator"]
    other, why = "association", "as association units weren't clearly better"
    if chosen == other:
        other, why = "perceptron", "which beat the linear perceptron"
    ours, theirs = compared[chosen], compared[other]
    key, name, form = "accuracy", "accuracy", ".2%"
    if rare_classes(report.get("shares", [])):
        key, name = "balanced_accuracy", "balanced accuracy"
        if ours.get("auc") and theirs.get("auc"):
            key, name, form = "auc", "AUC", ".3f"
    return (
        f"{chosen}, {why}: {name} {ours[key]:{form}} against {theirs[key]:{form}}, "
        f"log loss {ours['log_loss']:.3f} against {theirs['log_loss']:.3f}"
    )


def _print_progress(report: dict[str, Any]) -> None:
    now, checked, before = (report[key] for key in ("right_now", "checked_rows", "right_before"))
    print_fact(
        "New rows",
        f"{now:,} of {checked:,} right once learned, and {before:,} before; the model had learned "
        f"{report['earlier_rows']:,} rows",
    )


def print_evaluation(result: dict[str, Any]) -> None:
    classes, confusion = result["classes"], result["confusion"]
    print_fact("Rows", f"{result['rows']:,}")
    for fact in evaluation_facts(result):
        print_fact(*fact)
    print()
    figures = zip(classes, result["precision"], result["recall"], result["support"], strict=True)
    rows = [(label, percent(p), percent(r), f"{count:,}") for label, p, r, count in figures]
    print_table([("Class", "Precision", "Recall", "Rows"), *rows], "<>")
    if confusion is None:
        return
    if len(classes) <= _MOST_CONFUSED:
        print("\nConfusion matrix (a row for each true class, a column for each prediction)")
        counts = [(label, *row) for label, row in zip(classes, confusion, strict=True)]
        print_table([("", *classes), *counts], "<>")
        return
    pairs = [
        (n, i, j) for i, row in enumerate(confusion) for j, n in enumerate(row) if n and i != j
    ]
    worst = [
        (classes[i], classes[j], n) for n, i, j in sorted(pairs, reverse=True)[:_MOST_CONFUSED]
    ]
    print("\nCommonest confusions (--json has the whole matrix)")
    print_table([("Class", "Predicted", "Rows"), *worst], "<<>")


def print_inspection(summary: dict[str, Any]) -> None:
    classes, units = summary["classes"], summary["weights"]
    if summary["training"]:
        report = summary["training"]
        if len(classes) != len(report["classes"]):  # Some were added since it was measured.
            report = {key: value for key, value in report.items() if key != "shares"}
        print_training(report | {"classes": classes, "features": summary["features"]})
    else:
        print_fact("Classes", _listed(classes))
        print_fact("Features", f"{summary['features']:,}")
    if not units:
        print("\nThis model isn't linear, so its features have no weights.")
    for unit in units:
        against = f", and negative ones for {classes[0]}" if len(units) < len(classes) else ""
        print("\n" + printable(f"Positive weights speak for {unit['class']}{against}"))
        rows = [(f"{item['weight']:+.4g}", item["feature"]) for item in unit["strongest"]]
        print_table([*rows, (f"{unit['bias']:+.4g}", "(bias)")], "><")
    if summary["importances"]:
        print("\nThe columns that matter most")
        print_table(
            [(f"{share:.0%}", name) for name, share in summary["importances"].items()], "><"
        )


def _column_notes(columns: list[dict[str, Any]]) -> list[str]:
    """Each column's name and peculiarity. A run of unnamed ones becomes "columns 1-8"."""
    notes: list[str] = []
    first = last = -1
    for column in columns:
        name, number = column["name"], column["name"].removeprefix("column ")
        if counts := [
            f"{column[key]:,} {text}" for key, text in _COUNTS.items() if column.get(key)
        ]:
            notes.append(f"{name} ({', '.join(counts)})")
            last = -1
        elif number == name or not number.isdecimal():
            notes.append(name)
            last = -1
        elif int(number) == last + 1 and notes:
            last += 1
            notes[-1] = f"columns {first}-{last}"
        else:
            first = last = int(number)
            notes.append(name)
    return notes


def _left_out(role: str) -> str:
    return "; left out (--numeric or --categorical keeps one)" if role == "identifier" else ""


def _listed(items: Sequence[Any], most: int = _MOST_LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more
