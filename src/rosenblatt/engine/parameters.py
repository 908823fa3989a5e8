"""What to learn (`Rule`) and for how long (`Schedule`)."""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.errors import InputError

_WHOLE = int | np.integer | np.bool_
_CHOOSABLE = str | bool | np.bool_ | None


def checked_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` (or `above` it) to `high`."""
    is_number = type(value) is float or isinstance(value, numbers.Real)
    if is_number and low <= value <= high and math.isfinite(value) and not (above and value == low):
        return float(value)
    limits = f" {'above' if above else 'of at least'} {low:g}" if low > -math.inf else ""
    limits += f" and at most {high:g}" if high < math.inf else ""
    raise InputError(
        f"The {name!r} parameter must be a finite number{limits}. Got {value!r} instead."
    )


def checked_count(name: str, value: Any, low: int = 1) -> int:
    if isinstance(value, _WHOLE) and value >= low:
        return int(value)
    raise InputError(
        f"The {name!r} parameter must be a whole number of at least {low}. Got {value!r} instead."
    )


def checked_choice(name: str, value: Any, *choices: Any) -> Any:
    if isinstance(value, _CHOOSABLE) and value in choices:
        return choices[choices.index(value)]
    listed = ", ".join(map(repr, choices))
    raise InputError(f"The {name!r} parameter must be one of {listed}. Got {value!r} instead.")


@dataclass(frozen=True)
class Rule:
    """How a row changes the weights, and which weights make the model."""

    eta: float = 1.0
    margin: float = 0.0
    multiclass: str = "joint"
    average: bool | str = "auto"
    fit_intercept: bool = True
    penalty: str | None = None
    alpha: float = 1e-4
    l1_ratio: float = 0.15
    draws_margin: bool = False
    """Whether `margin` is only the mean of those that `compiled/drawn_margins.py` draws."""

    def __post_init__(self) -> None:
        vars(self).update(
            eta=checked_number("eta0", self.eta, 0, above=True),
            margin=checked_number("margin", self.margin, 0),
            multiclass=checked_choice("multiclass", self.multiclass, "joint", "ovr"),
            average=checked_choice("average", self.average, "auto", True, False),
            fit_intercept=checked_choice("fit_intercept", self.fit_intercept, True, False),
            penalty=checked_choice("penalty", self.penalty, None, "l2", "l1", "elasticnet"),
            alpha=checked_number("alpha", self.alpha, 0),
            l1_ratio=checked_number("l1_ratio", self.l1_ratio, 0, 1),
            draws_margin=checked_choice("draws_margin", self.draws_margin, True, False),
        )

    @property
    def l1_rate(self) -> float:
        """How far the L1 penalty pulls each weight toward zero at each row."""
        return self._l1_share * self.eta * self.alpha if self.penalty else 0.0

    @property
    def decay(self) -> float:
        """What the L2 penalty multiplies the weights by at each row."""
        return max(0.0, 1 - (1 - self._l1_share) * self.eta * self.alpha) if self.penalty else 1.0

    @property
    def _l1_share(self) -> float:
        return self.l1_ratio if self.penalty == "elasticnet" else float(self.penalty == "l1")


@dataclass(frozen=True)
class Schedule:
    """The order of the rows, and when to stop. `tol=None` turns the plateau rule off."""

    max_iter: int = 1000
    tol: float | None = 1e-3
    n_iter_no_change: int = 5
    shuffle: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        vars(self).update(
            max_iter=checked_count("max_iter", self.max_iter),
            tol=None if self.tol is None else checked_number("tol", self.tol, 0),
            n_iter_no_change=checked_count("n_iter_no_change", self.n_iter_no_change),
            shuffle=checked_choice("shuffle", self.shuffle, True, False),
            seed=checked_count("random_state", self.seed, 0) % 2**62,
        )

    @property
    def shuffle_seed(self) -> int | None:
        return self.seed if self.shuffle else None
