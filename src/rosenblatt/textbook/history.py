"""What happened to one unit: its settings, its steps, and why they ended."""

from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.errors import InputError
from rosenblatt.labels.signs import Labels
from rosenblatt.phrases import count
from rosenblatt.textbook.notation import formula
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
    #: "converged", "repeated", "limit", or "list" when the listed rows ran out.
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
        updates, left = count(self.n_updates, "update"), count(self.last.mistakes, "mistake")
        if self.converged:
            return f"Converged after {updates}: no mistake is left."
        if self.stop_reason == "repeated":
            earlier = f"after update {self.repeats:,}" if self.repeats else "at the start"
            return (
                f"Did not converge: after {updates} the state repeats the one {earlier} exactly, "
                "so the run would cycle for ever."
            )
        if self.stop_reason == "list":
            return f"Did not converge: the list of rows ended after {updates}, with {left} left."
        return (
            f"Did not converge within the limit of {updates}, with {left} left. "
            "Reaching the limit doesn't tell whether a longer run would converge."
        )

    def formula(self, notation: str = "bias") -> str:
        """The model as text, such as `sgn(x1 + x2 − 3)`."""
        return formula(self.w, self.b, self.feature_names, notation)
