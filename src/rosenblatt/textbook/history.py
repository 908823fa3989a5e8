"""What happened to one unit: its settings, its steps, and why they ended."""

from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.errors import InputError
from rosenblatt.labels.signs import Labels
from rosenblatt.language import say, say_count
from rosenblatt.textbook.notation import formula, n_mistakes, n_updates
from rosenblatt.textbook.steps import Step, Steps
from rosenblatt.textbook.trace_arguments import MAX_VALUES


@dataclass(frozen=True, repr=False, eq=False)
class UnitHistory:
    """All that tables and pictures read of a `Run`."""

    steps: Steps
    form: str
    order: str | tuple[int, ...]
    eta: Fraction
    #: What repeats this run. None if nothing in it is random.
    seed: int | None
    #: "converged", "repeated", "limit", "list" when the listed rows ran out, or "zero" when the
    #: strict rule finds no mistake because all the weights are 0.
    stop_reason: str
    #: If it "repeated": the earlier number of updates after which the state was the same.
    repeats: int | None
    labels: Labels
    feature_names: tuple[str, ...]
    name: str = "y"

    @property
    def converged(self) -> bool:
        return self.stop_reason == "converged"

    @property
    def separates(self) -> bool:
        """Whether the last weights put every row strictly on its own side."""
        return self.converged and not (self.strict and self._rows_on_boundary)

    @property
    def fit_intercept(self) -> bool:
        return bool(self.steps.data.x0)

    @property
    def strict(self) -> bool:
        return self.steps.data.strict

    @property
    def n_updates(self) -> int:
        return len(self.steps)

    @property
    def start(self) -> Step:
        return self.steps.after(0)

    @property
    def last(self) -> Step:
        return self.steps.after(self.n_updates)

    @property
    def result(self) -> Step:
        """The step whose weights are the answer: the last, or the one in the pocket."""
        return self.last.pocket or self.last

    @property
    def w(self) -> tuple[Fraction, ...]:
        return self.result.w

    @property
    def b(self) -> Fraction:
        return self.result.b

    @property
    def w0(self) -> tuple[Fraction, ...]:
        return self.start.w

    @property
    def b0(self) -> Fraction:
        return self.start.b

    @property
    def threshold(self) -> Fraction:
        return -self.b

    @property
    def alpha(self) -> tuple[Fraction, ...] | None:
        return self.last.alpha

    @property
    def gram(self) -> tuple[tuple[Fraction, ...], ...]:
        """The inner product of every pair of rows."""
        data = self.steps.data
        if len(data.y) ** 2 > 2 * MAX_VALUES:
            raise InputError(f"The Gram matrix of {len(data.y):,} rows is too large to write out.")
        return tuple(data.gram_row(row).fractions() for row in range(len(data.y)))

    @property
    def message(self) -> str:
        """Why the run ended, in words."""
        updates, left = n_updates(self.n_updates), n_mistakes(self.last.mistakes)
        if self.separates:
            return say("Converged after {updates}: no mistake is left.", updates=updates)
        if self.converged:
            return say_count(
                "Converged after {updates}, but {n:,} row lies on the boundary, "
                "which the strict rule doesn't count as a mistake.",
                "Converged after {updates}, but {n:,} rows lie on the boundary, "
                "which the strict rule doesn't count as a mistake.",
                self._rows_on_boundary,
                updates=updates,
            )
        if self.stop_reason == "zero":
            return say(
                "Stopped after {updates}: while all the weights are 0, every score is 0, which the "
                "strict rule doesn't count as a mistake. So nothing is learned. Start from other "
                "weights (w0), or count y·score ≤ 0 as a mistake.",
                updates=updates,
            )
        if self.stop_reason == "repeated":
            return say(
                "Did not converge: after {updates} the state repeats the one {earlier} exactly, "
                "so the run would cycle for ever.",
                updates=updates,
                earlier=say("after update {n:,}", n=self.repeats)
                if self.repeats
                else say("at the start"),
            )
        if self.stop_reason == "list":
            return say(
                "Did not converge: the list of rows ended after {updates}, with {left} left.",
                updates=updates,
                left=left,
            )
        return say(
            "Did not converge within the limit of {updates}, with {left} left. "
            "Reaching the limit doesn't tell whether a longer run would converge.",
            updates=updates,
            left=left,
        )

    def formula(self, notation: str = "bias") -> str:
        """The model as text, such as `sgn(x1 + x2 − 3)`."""
        return formula(self.w, self.b if self.fit_intercept else None, self.feature_names, notation)

    @property
    def _rows_on_boundary(self) -> int:
        return (self.steps.data.x @ self.steps.states[-1].w).fractions().count(-self.last.b)
