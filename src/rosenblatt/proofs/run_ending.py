"""How a traced run ends: beside what theory promises, or with the verdict on its data."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from rosenblatt.exact.exact_matrix import read_matrix
from rosenblatt.language import say
from rosenblatt.proofs.clock import Clock, UndecidedError
from rosenblatt.proofs.margins import MaxMargin, max_margin_of, mistake_bound_of
from rosenblatt.proofs.search import Search
from rosenblatt.proofs.verdict import Verdict


class TracedRun(Protocol):
    """What is needed of `rosenblatt.trace`'s result."""

    @property
    def form(self) -> str: ...
    @property
    def w0(self) -> Sequence[Fraction]: ...
    @property
    def b0(self) -> Fraction: ...
    @property
    def fit_intercept(self) -> bool: ...
    @property
    def strict(self) -> bool: ...
    @property
    def stop_reason(self) -> str: ...
    @property
    def n_updates(self) -> int: ...
    @property
    def converged(self) -> bool: ...
    @property
    def separates(self) -> bool: ...
    @property
    def margin(self) -> float: ...


@dataclass
class RunEnding:
    """What was settled about a run's data. A part is None if the time ran out before it."""

    run: TracedRun
    lines: np.ndarray | None
    unit: str
    one_class: bool
    verdict: Verdict | None = None
    bound: float | None = None
    best: MaxMargin | None = None

    @property
    def facts(self) -> dict[str, Any]:
        if self.one_class:
            return {}
        known = (self.run.separates or None) if self.verdict is None else self.verdict.separable
        facts: dict[str, Any] = {"separable": known}
        if self.verdict is not None and self.verdict.rows and self.lines is not None:
            facts["witness_lines"] = self.lines[list(self.verdict.rows)].tolist()
        if self.bound is not None and self._bound_applies:
            facts["bound"] = self.bound if math.isfinite(self.bound) else None
        if self.best and self.run.separates:
            facts.update(margin=self.run.margin, best_margin=self.best.margin)
        return facts

    def sentences(self) -> list[str]:
        run, verdict = self.run, self.verdict
        if self.one_class:
            return [say("Every row has the same target, so there is nothing to separate.")]
        if verdict is None and not run.separates:
            return [say("Settling separability takes longer: run `rosenblatt check`.")]
        said = []
        if verdict is not None and not run.separates:
            headline = verdict.headline(self.lines, self.unit)
            if not verdict:
                return [headline] + [say("No run on this data can converge.")] * (not run.strict)
            longer = say("{verdict} A longer run would converge.", verdict=headline)
            said.append(headline if run.converged or run.stop_reason == "zero" else longer)
        if self.bound is not None:
            said.append(self._against_bound(_written(self.bound)))
        if run.separates and self.best:
            margins = {"margin": run.margin, "best": self.best.margin}
            said.append(
                say("Margin: {margin:.4g}, against the best possible, {best:.4g}.", **margins)
            )
        elif run.separates or self.bound is None:
            said.append(say("Settling the bound and margin takes longer: run `rosenblatt check`."))
        return said

    @property
    def _bound_applies(self) -> bool:
        return not (self.run.form == "batch" or any(self.run.w0) or self.run.b0)

    def _against_bound(self, bound: str) -> str:
        fields = {"n": self.run.n_updates, "bound": bound}
        if self._bound_applies:
            return say("Updates: {n:,}, against a bound of {bound} from (R/γ)².", **fields)
        return say(
            "Updates: {n:,}. The bound of {bound} from (R/γ)² doesn't apply: it is for runs from "
            "zero that take one row at a time.",
            **fields,
        )


def compare_with_theory(
    run: TracedRun,
    X: Any,
    signs: np.ndarray,
    lines: np.ndarray | None = None,
    unit: str = "row",
    time_limit: float = 10,
) -> RunEnding:
    """The run is the answer that was asked for, so by default it isn't kept waiting long."""
    ending = RunEnding(run, lines, unit, one_class=signs.min() == signs.max())
    if ending.one_class:
        return ending
    with Clock(say("Checking"), time_limit) as clock, suppress(UndecidedError):
        search = Search(read_matrix(X), run.fit_intercept, clock)
        ending.verdict = search.decide(signs > 0, 1)
        if ending.verdict:
            ending.bound = mistake_bound_of(search.problem(signs > 0)).bound
            ending.best = max_margin_of(search.problem(signs > 0))
    return ending


def _written(bound: float) -> str:
    """Updates are whole, so rounding down keeps the bound true."""
    if math.isinf(bound):
        return say("more than 1e+308")
    return f"{math.floor(bound):,}" if bound < 1e15 else say("about {size:.3g}", size=bound)
