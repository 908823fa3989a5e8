"""The lines of a report that say how good a model is, with the most telling first."""

import math
from typing import Any

from rosenblatt.cli.facts import percent
from rosenblatt.pipeline.rarity import rare_classes

_MOST_ITEMISED, _FEWEST_ROWS = 6, 10

Report = dict[str, Any]
Facts = list[tuple[str, str]]


def training_facts(report: Report, where: str) -> Facts:
    rows, multilabel = report["measured_rows"], report["multilabel"]
    overall = _accuracy(report, multilabel, f" {where}")
    overall += _doubt(report, None if multilabel or report["measured_on"] == "training" else rows)
    if "shares" not in report:
        return overall
    by_class = _by_class(report, _worth_naming(report["shares"], rows)) + _fairer_figures(report)
    return _in_order(report, report["shares"], rows, multilabel, overall, by_class)


def evaluation_facts(result: Report) -> Facts:
    multilabel, setting = result["exact_match"] is not None, []
    if (threshold := result["threshold"]) is not None:
        subject = "each label" if result["positive_class"] is None else result["positive_class"]
        setting = [("Threshold", f"{subject} wherever its probability is at least {threshold:g}")]
    overall, by_class = _accuracy(result, multilabel), _fairer_figures(result)
    if multilabel:
        overall += [
            ("Exact", f"{percent(result['exact_match'])} of the rows had every label right")
        ]
    overall += [] if setting else _doubt(result, None if multilabel else result["rows"])
    if result["log_loss"] is not None:
        by_class += [("Log loss", f"{result['log_loss']:.4f}")]
    rows = result["rows"] if multilabel else sum(result["support"])
    shares = [count / rows for count in result["support"]]
    return setting + _in_order(result, shares, rows, multilabel, overall, by_class)


def _in_order(
    report: Report,
    shares: list[float],
    rows: int,
    multilabel: bool,
    overall: Facts,
    by_class: Facts,
) -> Facts:
    """Accuracy comes first, unless it would hide what becomes of a rare class."""
    named = set(_worth_naming(shares, rows))
    if not (rare := [at for at in rare_classes(shares, multilabel) if at in named]):
        return overall + by_class
    at = rare[0]
    text = f"{report['classes'][at]}, in {percent(shares[at])} of the rows: recall "
    text += f"{percent(report['recall'][at])}, precision {percent(report['precision'][at])}"
    return [("Rare class", text), *by_class, *overall]


def _worth_naming(shares: list[float], rows: int) -> list[int]:
    """Among many classes, some look rare or weak by chance alone."""
    is_few = len(shares) <= _MOST_ITEMISED
    return [at for at, share in enumerate(shares) if is_few or share * rows >= _FEWEST_ROWS]


def _accuracy(report: Report, multilabel: bool, where: str = "") -> Facts:
    what = " of the yes-or-no answers" if multilabel else ""
    return [
        ("Accuracy", percent(report["accuracy"]) + what + where),
        ("Baseline", f"{percent(report['baseline'])}, by always giving the majority class"),
    ]


def _doubt(report: Report, rows: int | None) -> Facts:
    """A lead that chance could have given on so many `rows` is none."""
    accuracy, baseline = report["accuracy"], report["baseline"]
    if accuracy == 1 or _is_ahead(accuracy, baseline, baseline * (1 - baseline), rows):
        return []
    auc, fewer = report.get("auc"), rows and rows * baseline * (1 - baseline)
    ranks = auc is not None and _is_ahead(auc, 0.5, 1 / 6, fewer)
    if ranks and report.get("balanced"):  # Accuracy was given up on purpose.
        return []
    text = f"The {'accuracy' if ranks else 'model'} is no better than the baseline"
    text += f", as far as {rows:,} rows can show." if accuracy > baseline + 1e-9 else "."
    if ranks:
        text += " But the rows are ranked better than by chance, which --threshold puts to use."
    return [("Note", text)]


def _is_ahead(figure: float, chance: float, variance: float, rows: float | None) -> bool:
    return figure - chance > 1e-9 + (2 * math.sqrt(abs(variance) / rows) if rows else 0)


def _by_class(report: Report, chosen: list[int]) -> Facts:
    """Among many classes, those with the least recall."""
    classes, more = report["classes"], ""
    if len(classes) > _MOST_ITEMISED:
        chosen = sorted(chosen, key=lambda at: report["recall"][at] or 0)[:_MOST_ITEMISED]
        more = f" (the lowest; --json has all {len(classes):,})"

    def each(key: str) -> str:
        return ", ".join(f"{percent(report[key][at])} for {classes[at]}" for at in chosen)

    return [("Recall", each("recall") + more), ("Precision", each("precision"))] if chosen else []


def _fairer_figures(report: Report) -> Facts:
    balanced = percent(report["balanced_accuracy"])
    facts = [("Balanced", f"{balanced} accuracy, with every class counting alike")]
    auc, precision = report.get("auc"), report.get("average_precision")
    if auc is not None and precision is not None:
        text = (
            f"AUC {auc:.3f}, average precision {precision:.3f} for {report.get('positive_class')}"
        )
        facts.append(("Ranking", text))
    return facts
