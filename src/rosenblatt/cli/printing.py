"""The reports that train, evaluate and inspect print. They are plain text, never markup."""

import json
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from rosenblatt.phrases import printable
from rosenblatt.text_table import print_table

_MOST_LISTED = 40
_MOST_CONFUSED = 20
_STOP_REASONS = {
    "converged": "a pass made no mistakes",
    "plateau": "the mistakes had stopped falling",
    "max_iter": "that was the limit (--epochs sets it)",
}
_MEASURED_ON = {
    "cross-validation": "on held-out rows (five-fold cross-validation of all {:,})",
    "held-out": "on {:,} held-out rows",
    "training": "on {:,} training rows (none were held out)",
}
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
    _fact("Rows", f"{report['rows']:,} ({report['format']})")
    several = ", several a row" if report["multilabel"] else ""
    classes = f"{len(report['classes']):,} classes{several}: {_listed(report['classes'], 12)}"
    _fact("Label", f"{report['label']}, with {classes}" if report["columns"] else classes)
    by_role = defaultdict(list)
    for column in report["columns"]:
        by_role[column["role"]].append(column)
    for role, title in _ROLES.items():
        if by_role[role]:
            _fact(title, _listed(_column_notes(by_role[role])) + _left_out(role))
    _fact("Features", f"{report['features']:,}")
    if report["estimator"] != "perceptron":
        _fact("Estimator", report["estimator"])
    reason = _STOP_REASONS.get(report["stop_reason"], report["stop_reason"])
    _fact("Epochs", f"{report['epochs']:,}; stopped because {reason}")
    where = _MEASURED_ON.get(report["measured_on"], "on {:,} rows").format(report["measured_rows"])
    if report["resumed"] and report["measured_on"] != "training":
        where += ", which the resumed model may have met before"
    _fact("Accuracy", f"{_percent(report['accuracy'])}{_answers(report['multilabel'])} {where}")
    _fact("Baseline", f"{_percent(report['baseline'])}, by always giving the majority class")
    if "test_rows" in report:
        _fact("Test", f"{_percent(report['test_accuracy'])} on {report['test_rows']:,} rows")
    if "model" in report:
        _fact("Saved", f"{report['model']}, trained on all the rows")


def print_evaluation(result: dict[str, Any]) -> None:
    classes, confusion = result["classes"], result["confusion"]
    _fact("Rows", f"{result['rows']:,}")
    _fact("Accuracy", _percent(result["accuracy"]) + _answers(result["exact_match"] is not None))
    _fact("Baseline", f"{_percent(result['baseline'])}, by always giving the majority class")
    if result["exact_match"] is not None:
        _fact("Exact", f"{_percent(result['exact_match'])} of the rows had every label right")
    print()
    figures = zip(classes, result["precision"], result["recall"], result["support"], strict=True)
    rows = [(label, _percent(p), _percent(r), f"{count:,}") for label, p, r, count in figures]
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
        print_training(summary["training"] | {"classes": classes, "features": summary["features"]})
    else:
        _fact("Classes", _listed(classes))
        _fact("Features", f"{summary['features']:,}")
    if not units:
        print("\nThis model isn't linear, so its features have no weights.")
    for unit in units:
        against = f", and negative ones for {classes[0]}" if len(units) < len(classes) else ""
        print("\n" + printable(f"Positive weights speak for {unit['class']}{against}"))
        rows = [(f"{item['weight']:+.4g}", item["feature"]) for item in unit["strongest"]]
        print_table([*rows, (f"{unit['bias']:+.4g}", "(bias)")], "><")


def _column_notes(columns: list[dict[str, Any]]) -> list[str]:
    """Each column's name and peculiarity. A run of unnamed ones becomes "columns 1-8"."""
    notes: list[str] = []
    first = last = -1
    for column in columns:
        name, count = column["name"], column.get("categories") or column.get("missing")
        number = name.removeprefix("column ")
        if count:
            notes.append(f"{name} ({count:,} {'values' if 'categories' in column else 'missing'})")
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


def _answers(multilabel: bool) -> str:
    return " of the yes-or-no answers" if multilabel else ""


def _fact(title: str, text: str) -> None:
    width = max(40, shutil.get_terminal_size((10_000, 0)).columns - 1)
    indents: dict[str, Any] = {"initial_indent": f"{title:<13}", "subsequent_indent": " " * 13}
    print("\n".join(textwrap.wrap(printable(text), width, break_on_hyphens=False, **indents)))


def _listed(items: Sequence[Any], most: int = _MOST_LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def _percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{min(share, 0.9999) if share < 1 else share:.2%}"
