"""The reports that train, evaluate and inspect print. They are plain text, never markup."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from rosenblatt.cli.facts import percent, print_fact
from rosenblatt.phrases import printable
from rosenblatt.pipeline.rarity import rare_classes
from rosenblatt.text_table import print_table

_MOST_LISTED = 40
_MOST_CONFUSED = 20
_MOST_ITEMISED = 6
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

Report = dict[str, Any]
Facts = list[tuple[str, str]]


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
    if report["estimator"] != "perceptron":
        print_fact("Estimator", report["estimator"])
    if report.get("weight") is not None:
        print_fact(
            "Weights", f"from the column {report['weight']}, in training and in these figures"
        )
    if report.get("balanced"):
        print_fact("Classes", "counted alike, in training and in the probabilities (--balanced)")
    reason = _STOP_REASONS.get(report["stop_reason"], f", {report['stop_reason']}")
    print_fact("Epochs", f"{report['epochs']:,}{reason}")
    where = _MEASURED_ON.get(report["measured_on"], "on {:,} rows").format(report["measured_rows"])
    if report["resumed"] and report["measured_on"] != "training":
        where += ", which the resumed model may have met before"
    is_held_out = report["measured_on"] != "training"
    overall = _accuracy(report, f"{_answers(report['multilabel'])} {where}")
    overall += _doubt(report, report["measured_rows"] if is_held_out else None)
    by_class = _by_class(report) + _ranking(report) if "shares" in report else []
    _facts_by_rarity(report, report.get("shares", []), report["multilabel"], overall, by_class)
    if "latest_accuracy" in report:
        print_fact(
            "Latest rows",
            f"{percent(report['latest_accuracy'])} on the latest {report['latest_rows']:,}, by a "
            "model that saw only earlier ones: the better guide to the next period",
        )
    if "test_rows" in report:
        print_fact("Test", f"{percent(report['test_accuracy'])} on {report['test_rows']:,} rows")
    if "model" in report:
        print_fact("Saved", f"{report['model']}, trained on all the rows")


def print_evaluation(result: dict[str, Any]) -> None:
    classes, confusion = result["classes"], result["confusion"]
    print_fact("Rows", f"{result['rows']:,}")
    multilabel = result["exact_match"] is not None
    if (threshold := result["threshold"]) is not None:
        subject = "each label" if result["positive_class"] is None else result["positive_class"]
        print_fact("Threshold", f"{subject} wherever its probability is at least {threshold:g}")
    overall = _accuracy(result, _answers(multilabel)) + _doubt(result, result["rows"])
    if multilabel:
        overall += [
            ("Exact", f"{percent(result['exact_match'])} of the rows had every label right")
        ]
    by_class = _balanced(result) + _ranking(result)
    if result["log_loss"] is not None:
        by_class += [("Log loss", f"{result['log_loss']:.4f}")]
    total = result["rows"] if multilabel else sum(result["support"])
    shares = [rows / total for rows in result["support"]]
    _facts_by_rarity(result, shares, multilabel, overall, by_class)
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


def _facts_by_rarity(
    report: Report, shares: list[float], multilabel: bool, overall: Facts, by_class: Facts
) -> None:
    """Accuracy comes first, unless it would hide what becomes of a rare class."""
    facts = overall + by_class
    if rare := rare_classes(shares, multilabel):
        share, recall, precision = (
            v[rare[0]] for v in (shares, report["recall"], report["precision"])
        )
        text = f"{report['classes'][rare[0]]}, in {percent(share)} of the rows: "
        text += f"recall {percent(recall)}, precision {percent(precision)}"
        facts = [("Rare class" if len(rare) == 1 else "Rarest class", text), *by_class, *overall]
    for fact in facts:
        print_fact(*fact)


def _accuracy(report: Report, detail: str) -> Facts:
    return [
        ("Accuracy", percent(report["accuracy"]) + detail),
        ("Baseline", f"{percent(report['baseline'])}, by always giving the majority class"),
    ]


def _doubt(report: Report, rows: int | None) -> Facts:
    """A lead that chance could have given on so many `rows` is none."""
    lead, baseline = report["accuracy"] - report["baseline"], report["baseline"]
    noise = 2 * math.sqrt(abs(baseline * (1 - baseline)) / rows) if rows else 0
    if lead > noise + 1e-9 or report["accuracy"] == 1:
        return []
    text = "The model's accuracy is no better than the baseline"
    text += f", as far as {rows:,} rows can show." if lead > 1e-9 else "."
    if _ranks_above_chance(report, rows):
        text += " But it ranks the rows better than chance, which --threshold puts to use."
    return [("Note", text)]


def _ranks_above_chance(report: Report, rows: int | None) -> bool:
    if report.get("auc") is None or not rows:
        return False
    pairs = rows * report["baseline"] * (1 - report["baseline"])
    return report["auc"] > 0.5 and (report["auc"] - 0.5) ** 2 * 12 * pairs > 3**2


def _by_class(report: Report) -> Facts:
    """Among many classes, those with the least recall."""
    classes, recall = report["classes"], report["recall"]
    chosen, more = list(range(len(classes))), ""
    if len(classes) > _MOST_ITEMISED:
        measured = (at for at in chosen if recall[at] is not None)
        chosen = sorted(measured, key=recall.__getitem__)[:_MOST_ITEMISED]
        more = f" (the lowest; --json has all {len(classes):,})"

    def each(key: str) -> str:
        return ", ".join(f"{percent(report[key][at])} for {classes[at]}" for at in chosen)

    return [("Recall", each("recall") + more), ("Precision", each("precision")), *_balanced(report)]


def _balanced(report: Report) -> Facts:
    return [
        (
            "Balanced",
            f"{percent(report['balanced_accuracy'])} accuracy, with every class counting alike",
        )
    ]


def _ranking(report: Report) -> Facts:
    if report.get("auc") is None or report.get("average_precision") is None:
        return []
    precision = f"average precision {report['average_precision']:.3f}"
    return [("Ranking", f"AUC {report['auc']:.3f}, {precision} for {report.get('positive_class')}")]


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


def _answers(multilabel: bool) -> str:
    return " of the yes-or-no answers" if multilabel else ""


def _listed(items: Sequence[Any], most: int = _MOST_LISTED) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more
