"""Gradient descent on any function, in floating point."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, nearest_float
from rosenblatt.phrases import count
from rosenblatt.textbook.trace_arguments import whole_number

_RUNAWAY = 1e100  # How many times its first size θ may grow before that counts as divergence.
_RISES = 10  # How many ever longer steps uphill count as divergence when the limit is reached.


@dataclass(frozen=True, eq=False)
class Descent:
    """Where gradient descent went. `path[k]` is θ after k steps, and `values[k]` is f there."""

    path: np.ndarray = field(repr=False)
    values: np.ndarray = field(repr=False)
    #: "value" for |f(θ′) − f(θ)| < ε, "step" for ‖θ′ − θ‖ < ε, "diverged" or "limit".
    stop_reason: str
    converged: bool
    message: str

    @property
    def point(self) -> Any:
        return self.path[-1]

    @property
    def n_steps(self) -> int:
        return len(self.path) - 1


def gradient_descent(
    f: Callable[[Any], Any],
    gradient: Callable[[Any], Any],
    start: Any,
    eta: Any = 0.1,
    eps: Any = 1e-8,
    max_steps: int = 10_000,
) -> Descent:
    """Repeat θ ← θ − η∇f(θ) until f or θ changes by less than `eps`.

    `f` and `gradient` are given a float if `start` is a number, and otherwise an array.

    >>> descent = gradient_descent(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3), 0, 0.25, 1e-6)
    >>> descent.stop_reason, round(float(descent.point), 2)
    ('value', 3.0)
    """
    eta, eps = _above_zero(eta, "eta"), _above_zero(eps, "eps")
    max_steps = whole_number(max_steps, "max_steps")
    theta = _numbers(start, "start")
    if theta.size == 0 or not np.isfinite(theta).all():
        raise InputError("start must hold at least one number, and only finite ones.")
    path, values = [theta], [_call(f, theta, (), "f").item()]
    slope = _call(gradient, theta, theta.shape, "gradient")
    if not (math.isfinite(values[0]) and np.isfinite(slope).all()):
        raise InputError("f and its gradient must be finite at the start.")
    far = _RUNAWAY * max(1.0, _length(theta))

    def result(reason: str, message: str, converged: bool = False) -> Descent:
        message = message.format(steps=count(len(path) - 1, "step"))
        return Descent(np.array(path), np.array(values), reason, converged, message)

    for _ in range(max_steps):
        with np.errstate(all="ignore"):
            theta = theta - eta * slope
        if not _length(theta) < far or not math.isfinite(value := _call(f, theta, (), "f").item()):
            return result("diverged", _DIVERGED)
        change, moved = abs(value - values[-1]), _length(theta - path[-1])
        path.append(theta)
        values.append(value)
        earlier, slope = slope, _call(gradient, theta, theta.shape, "gradient")
        if change < eps:
            # Jumping clean across a valley also leaves f as it was.
            if moved >= eps and _length(slope + earlier) <= 1e-9 * _length(earlier):
                return result("value", _BY_VALUE + _BOUNCING)
            return result("value", _BY_VALUE + (_ALSO_BY_STEP if moved < eps else ""), True)
        if moved < eps:
            return result("step", _BY_STEP, True)
    if _running_uphill(path[-_RISES - 1 :], values[-_RISES - 1 :]) and values[-1] > values[0]:
        return result("diverged", _DIVERGED)
    return result("limit", _LIMIT)


_BY_VALUE = "Stopped after {steps}: f changed by less than ε."
_BY_STEP = "Stopped after {steps}: θ moved by less than ε."
_ALSO_BY_STEP = " θ moved by less than ε too."
_BOUNCING = " But θ is bouncing between two points, and has found no minimum. Try a smaller η."
_DIVERGED = "Diverged after {steps}: θ or f is running away. Try a smaller η, if f has a minimum."
_LIMIT = "Reached the limit of {steps} before either ε rule held."


def _running_uphill(path: list[np.ndarray], values: list[float]) -> bool:
    lengths = list(map(_length, np.diff(path, axis=0)))
    return len(path) > _RISES and bool((np.diff(values) > 0).all() and (np.diff(lengths) > 0).all())


def _length(vector: np.ndarray) -> float:
    return math.hypot(*np.ravel(vector).tolist())


def _above_zero(value: Any, name: str) -> float:
    if (number := nearest_float(exact(value, name))) <= 0:
        raise InputError(f"{name} must be above 0, but is {value}.")
    return number


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        return np.array(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a real number or an array of them: {error}") from None


def _call(function: Any, theta: np.ndarray, shape: tuple[int, ...], name: str) -> np.ndarray:
    try:
        with np.errstate(all="ignore"):
            answer = function(theta.copy() if theta.ndim else float(theta))
    except OverflowError:
        return np.full(shape, math.inf)
    if (values := _numbers(answer, f"The result of {name}")).size != math.prod(shape):
        raise InputError(f"{name} returned {values.size} values instead of {math.prod(shape)}.")
    return values.reshape(shape)
