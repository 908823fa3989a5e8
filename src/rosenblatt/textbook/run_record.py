"""A run as plain values, for JSON."""

from collections.abc import Sequence
from typing import Any

from rosenblatt.exact.decimals import format_exact
from rosenblatt.textbook.account import SMALL
from rosenblatt.textbook.history import UnitHistory
from rosenblatt.textbook.steps import Step

_JSON_GRAM_ROWS = 500


def as_record(runs: Sequence[UnitHistory], notation: str) -> dict[str, Any]:
    units = [_run_record(run, notation) for run in runs]
    if len(units) == 1:
        return units[0]
    columns = {"w": "w", "b": "b", "thresholds": "threshold"}
    return {
        "converged": all(unit["converged"] for unit in units),
        "updates": sum(unit["updates"] for unit in units),
        **{name: [unit[key] for unit in units] for name, key in columns.items()},
        "units": [{"name": run.name, **unit} for run, unit in zip(runs, units, strict=True)],
    }


def _run_record(run: UnitHistory, notation: str) -> dict[str, Any]:
    rows = len(run.steps.data.y)
    negative, positive = (
        label if isinstance(label, int | float) else str(label) for label in run.labels
    )
    record = {
        "form": run.form,
        "order": run.order if isinstance(run.order, str) else [row + 1 for row in run.order],
        "eta": format_exact(run.eta),
        "seed": run.seed,
        "rows": rows,
        "first_row": 1,
        "features": list(run.feature_names),
        "positive": positive,
        "negative": negative,
        "converged": run.converged,
        "stop_reason": run.stop_reason,
        "message": run.message,
        "updates": run.n_updates,
        "model": run.formula(notation),
        **_weights_record(run.result),
        "threshold": format_exact(run.threshold),
    }
    if not run.fit_intercept:
        record["fit_intercept"] = False
    if run.strict:
        record["strict"] = True
    if run.alpha is not None:
        record["alpha"] = list(map(format_exact, run.alpha))
        if rows <= _JSON_GRAM_ROWS:
            record["gram"] = [list(map(format_exact, row)) for row in run.gram]
    steps = [_step_record(run, step) for step in run.steps]
    return record | {"start": _weights_record(run.start), "steps": steps}


def _weights_record(step: Step) -> dict[str, Any]:
    return {
        "w": list(map(format_exact, step.w)),
        "b": format_exact(step.b),
        "loss": format_exact(step.loss),
        "mistakes": step.mistakes,
    }


def _step_record(run: UnitHistory, step: Step) -> dict[str, Any]:
    y = run.steps.data.y
    record: dict[str, Any] = {"step": step.number}
    if step.row is None or (score := step.score) is None:
        record["rows"] = [row + 1 for row in step.rows]
    else:
        record |= {"row": step.row + 1, "y": y[step.row], "score": format_exact(score)}
    if (alpha := run.steps.states[step.number].alpha) is not None:
        record["alpha_of_row"] = format_exact(alpha)
        if len(y) <= SMALL:
            record["alpha"] = list(map(format_exact, step.alpha or ()))
    if step.pocket:
        record["pocket"] = step.pocket.number
    return record | _weights_record(step)
