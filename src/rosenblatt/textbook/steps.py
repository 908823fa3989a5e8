"""The record of a run. Only weights are stored; the rest is worked out when it is asked for."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, overload

from rosenblatt.exact.decimals import format_short
from rosenblatt.textbook.algorithms import Snapshot
from rosenblatt.textbook.notation import format_vector
from rosenblatt.textbook.point_set import LabelledPoints


class Step:
    """One update. `row` and `score` say what caused it; all else describes its result."""

    def __init__(self, steps: "Steps", number: int) -> None:
        self._steps, self._data, self._state = steps, steps.data, steps.states[number]
        #: How many updates have been made, counting this one. 0 is the start.
        self.number = number
        #: The mistaken row, from 0. None at the start and in the batch form.
        self.row = self._state.row
        self.b = self._state.b

    @cached_property
    def w(self) -> tuple[Fraction, ...]:
        return self._state.w.fractions()

    @property
    def threshold(self) -> Fraction:
        """θ = −b."""
        return -self.b

    @property
    def rows(self) -> tuple[int, ...]:
        """Every row that this update used: one, or in the batch form all the mistakes."""
        if self.row is not None:
            return (self.row,)
        return self._steps.after(self.number - 1).mistaken_rows if self.number else ()

    @property
    def score(self) -> Fraction | None:
        """The row's w·x + b before the update."""
        if self.row is None:
            return None
        before = self._steps.states[self.number - 1]
        return before.w.dot(self._data.x[self.row]) + before.b

    @property
    def mistaken_rows(self) -> tuple[int, ...]:
        return tuple(self._data.mistakes(self._state.w, self.b).tolist())

    @property
    def mistakes(self) -> int:
        """The number of mistakes left."""
        counts = self._steps.mistake_counts
        if self.number not in counts:
            counts[self.number] = len(self._data.mistakes(self._state.w, self.b))
        return counts[self.number]

    @cached_property
    def loss(self) -> Fraction:
        """−Σ y(w·x + b) over the mistakes left."""
        return self._data.loss(self._state.w, self.b)

    @property
    def alpha(self) -> tuple[Fraction, ...] | None:
        """In the dual form, α for every row."""
        return self._steps.alpha_after(self.number) if self._steps.form == "dual" else None

    @property
    def pocket(self) -> "Step | None":
        """In the pocket form, the step with the fewest mistakes so far."""
        return self._steps.after(self._state.pocket) if self._steps.form == "pocket" else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Any, ...]:
        return self.number, self.row, self.w, self.b

    def __repr__(self) -> str:
        weights = f"w={format_vector(self.w)}, b={format_short(self.b)}"
        return f"Step(number={self.number}, row={self.row}, {weights})"


class Steps(Sequence[Step]):
    """One `Step` for each update, so `steps[0]` is update number 1."""

    def __init__(self, data: LabelledPoints, states: list[Snapshot], form: str) -> None:
        self.data, self.states, self.form = data, states, form
        self.mistake_counts: dict[int, int] = {}
        self._latest_alpha: tuple[int, tuple[Fraction, ...]] = 0, ()

    def after(self, updates: int) -> Step:
        """The step with this number. 0 is the start."""
        return Step(self, updates)

    def with_start(self) -> Iterator[Step]:
        return map(self.after, range(len(self.states)))

    def alpha_after(self, updates: int) -> tuple[Fraction, ...]:
        done, known = self._latest_alpha  # Reading steps in order then takes linear time.
        if not known or done > updates:
            done, known = 0, (Fraction(0),) * len(self.data.y)
        alpha = list(known)
        for state in self.states[done + 1 : updates + 1]:
            if state.row is not None and state.alpha is not None:
                alpha[state.row] = state.alpha
        self._latest_alpha = updates, (result := tuple(alpha))
        return result

    def __len__(self) -> int:
        return len(self.states) - 1

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        numbers = range(1, len(self.states))
        if isinstance(index, slice):
            return list(map(self.after, numbers[index]))
        if not -len(self) <= index < len(self):
            raise IndexError(f"There is no steps[{index}]: the run made {len(self)} updates.")
        return self.after(numbers[index])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        shown = [*self[:5], "…", *self[-5:]] if len(self) > 20 else self[:]
        return "[" + ",\n ".join(map(str, shown)) + "]"
