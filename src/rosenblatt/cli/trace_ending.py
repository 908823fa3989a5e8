"""How `rosenblatt trace` ends: the run beside what theory promises, or the verdict on its data."""

import math
from typing import Any, NamedTuple

from rosenblatt import proofs
from rosenblatt.textbook import Run

_SECONDS = 10  # The table is the answer that was asked for, so it isn't kept waiting long.


class Ending(NamedTuple):
    sentences: list[str]
    facts: dict[str, Any]


def compare_with_theory(run: Run, X: Any, data: Any) -> Ending:
    signs, ending = run.steps.data.signs, Ending([], {"separable": run.converged or None})
    if signs.min() == signs.max():
        return Ending(["Every row has the same target, so there is nothing to separate."], {})
    try:
        if not run.converged:
            verdict = proofs.separability(X, signs, time_limit=_SECONDS)
            ending.facts["separable"] = verdict.separable
            if not verdict.separable:
                ending.facts["witness_lines"] = data.lines[list(verdict.rows)].tolist()
                ending.sentences.append(verdict.explain(data.lines, data.unit))
                ending.sentences.append("No run on this data can converge.")
                return ending
            ending.sentences.append(f"{verdict.explain()} A longer run would converge.")
        _add_bound(ending, run, proofs.mistake_bound(X, signs, time_limit=_SECONDS).bound)
        if run.converged:
            margin, best = run.margin, proofs.max_margin(X, signs, time_limit=_SECONDS).margin
            ending.facts.update(margin=margin, best_margin=best)
            ending.sentences.append(f"Margin: {margin:.4g}, against the best possible, {best:.4g}.")
    except proofs.UndecidedError:
        sought = "the bound and margin" if ending.facts["separable"] else "separability"
        ending.sentences.append(f"Settling {sought} takes longer: run `rosenblatt check`.")
    return ending


def _add_bound(ending: Ending, run: Run, bound: float) -> None:
    if run.form == "batch" or any(run.w0) or run.b0:
        ending.sentences.append(
            f"Updates: {run.n_updates:,}. The bound of {_written(bound)} from (R/γ)² doesn't "
            "apply: it is for runs from zero that take one row at a time."
        )
        return
    ending.facts["bound"] = bound if math.isfinite(bound) else None
    ending.sentences.append(
        f"Updates: {run.n_updates:,}, against a bound of {_written(bound)} from (R/γ)²."
    )


def _written(bound: float) -> str:
    """Updates are whole, so rounding down keeps the bound true."""
    if math.isinf(bound):
        return "more than 1e+308"
    return f"{math.floor(bound):,}" if bound < 1e15 else f"about {bound:.3g}"
