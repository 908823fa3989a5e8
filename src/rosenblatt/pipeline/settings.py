"""The choices that training from a file takes."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

from rosenblatt.engine.parameters import (
    Rule,
    Schedule,
    checked_choice,
    checked_count,
    checked_number,
)
from rosenblatt.engine.registry import AUTO, LEARNERS, LearnerKind
from rosenblatt.engine.unit_choice import unit_epochs
from rosenblatt.errors import InputError
from rosenblatt.features.ngrams import DEFAULT_NGRAMS, MAX_NGRAMS
from rosenblatt.files.read_options import ColumnChoices

_MARGIN, _WIDE_MARGIN = 3.0, 10.0
_MOST_EPOCHS = 50
_FEWEST_STEPS = 5_000  # A handful of rows needs more epochs.
# Training and saving this many takes about a gigabyte.
_MOST_WEIGHTS = 3 << 23


@dataclass(frozen=True)
class Settings(ColumnChoices):
    """See `train`. Columns are given by name, or by position from 1."""

    estimator: str = AUTO
    kernel: str | None = None
    gamma: float | None = None
    degree: int | None = None
    epochs: int | None = None
    relative_margin: float | None = None
    """Users write `margin`. It counts in mean squared row lengths, where a `Rule`'s is a score."""
    balanced: bool = False
    weight: str | int | None = None
    seed: int = 0
    holdout: bool = True
    ngrams: int = DEFAULT_NGRAMS
    max_features: int | None = None

    @classmethod
    def chosen(cls, margin: float | None = None, **options: Any) -> Self:
        """From the keywords of `train`."""
        return cls(relative_margin=margin, **options)

    def options(self) -> dict[str, Any]:
        """The inverse of `chosen`."""
        return {name.removeprefix("relative_"): value for name, value in asdict(self).items()}

    def __post_init__(self) -> None:
        for name in ("numeric", "categorical", "text", "ignore"):
            given = getattr(self, name) or ()
            vars(self)[name] = (given,) if isinstance(given, str | int) else tuple(given)
        self._check_estimator()
        for name in ("epochs", "max_features"):
            if getattr(self, name) is not None:
                checked_count(name, getattr(self, name))
        if self.relative_margin is not None:
            checked_number("margin", self.relative_margin, 0, 1e6)
        checked_choice("balanced", self.balanced, True, False)
        if not isinstance(self.weight, str | int | None):
            raise InputError("`weight` names a column of the data. Put the weights in a column.")
        if self.weight is not None and not self.learner.streams:
            raise InputError(f"The {self.estimator} estimator takes --balanced, but not --weight.")
        checked_count("seed", self.seed, 0)
        if checked_count("ngrams", self.ngrams) > MAX_NGRAMS:
            raise InputError(f"The 'ngrams' parameter must be at most {MAX_NGRAMS}.")

    def _check_estimator(self) -> None:
        checked_choice("estimator", self.estimator, AUTO, *LEARNERS)
        checked_choice("kernel", self.kernel, None, "rbf", "poly", "linear")
        for name in ("kernel", "gamma", "degree"):
            if getattr(self, name) is not None and self.estimator != "kernel":
                raise InputError(f"--{name} applies only with --estimator kernel.")
        if self.degree is not None:
            checked_count("degree", self.degree)
            if self.kernel != "poly":
                raise InputError("--degree applies only with --kernel poly.")
        if self.gamma is not None:
            checked_number("gamma", self.gamma, 0, above=True)
            if self.kernel == "linear":
                raise InputError("The linear kernel has no --gamma.")

    @property
    def learner(self) -> LearnerKind:
        return LEARNERS["perceptron" if self.estimator == AUTO else self.estimator]

    @property
    def has_units(self) -> bool:
        return self.estimator == "association"

    def rule(self, mean_square: float, is_wide: bool = False) -> Rule:
        """The update rule, for rows whose squared length is `mean_square` on average.

        A wide margin guards against overfitting, above all on text, but takes epochs to reach.
        """
        margin = self.relative_margin
        if margin is None:
            margin = min(_WIDE_MARGIN if is_wide else _MARGIN, 1 + (self.epochs or math.inf) / 3)
        return Rule(margin=margin * (mean_square + 1), average=True)

    def schedule(self, rows: float = math.inf) -> Schedule:
        if self.has_units:
            return Schedule(max_iter=self.epochs or unit_epochs(rows), tol=None, seed=self.seed)
        if self.epochs is None:
            most = max(_MOST_EPOCHS, int(_FEWEST_STEPS / rows))
            return Schedule(max_iter=most, seed=self.seed)
        return Schedule(max_iter=self.epochs, tol=None, seed=self.seed)

    def most_features(self, classes: int) -> int:
        return self.max_features or _MOST_WEIGHTS // (classes if classes > 2 else 1)
