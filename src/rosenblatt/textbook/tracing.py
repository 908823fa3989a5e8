"""`trace`: checking the settings, running an algorithm, and making sure that it ends."""

import secrets
from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact, format_short
from rosenblatt.labels.signs import classes_of, signs_of
from rosenblatt.language import say
from rosenblatt.progress import progress_bar
from rosenblatt.textbook.algorithms import FORMS, Snapshot, dual_without_gram
from rosenblatt.textbook.exact_array import ExactArray
from rosenblatt.textbook.layer import Layer
from rosenblatt.textbook.notation import n_updates
from rosenblatt.textbook.orders import First, Listed, NoMistakeError, Order, make_order
from rosenblatt.textbook.point_set import LabelledPoints, PointSet
from rosenblatt.textbook.run import Run
from rosenblatt.textbook.steps import Steps
from rosenblatt.textbook.trace_arguments import (
    column_names,
    exact_matrix,
    exact_vector,
    target_columns,
    whole_number,
)

# Every step's weights are kept, at up to about 60 bytes each and 600 bytes a step.
MAX_WEIGHTS_KEPT = 20_000_000
MAX_UNITS = 100
_STEP_OVERHEAD = 10
_GRAM_ROWS, _GRAM_VALUES = 500, 20_000  # Past either, an exact Gram matrix is slow to work out.


def trace(
    X: Any,
    y: Any,
    form: str = "primal",
    order: str | Sequence[int] = "cyclic",
    eta: Any = 1,
    w0: Any = None,
    b0: Any = 0,
    max_updates: int = 10_000,
    seed: int | None = None,
    *,
    fit_intercept: bool = True,
    strict: bool = False,
    positive: Any = None,
    feature_names: Sequence[str] | None = None,
    unit_names: Sequence[str] | None = None,
) -> Run | Layer:
    """Run the perceptron algorithm in exact arithmetic, and record every update.

    Parameters
    ----------
    X : one row a point. A number means the decimal that it prints as.
    y : two labels, of which the larger is positive. Several columns give a `Layer`.
    form : "primal", "batch", "dual" or "pocket".
    order : which mistake comes next: "cyclic", "first" (the lowest row), "random", "shuffled"
        (a cycle shuffled once), or a list of rows from 0. The batch form takes them all.
    eta : the step size, above 0.
    w0, b0 : the start, or "random". A layer takes one start for all its units, or one each.
    max_updates : where to stop a unit that has neither converged nor repeated itself.
    seed : fixes what is random. Without it one is drawn, and kept as `run.seed`.
    fit_intercept : if false, b stays 0. For data that has its own column of ones.
    strict : if true, only y(w·x + b) < 0 is a mistake, so a run from zero never moves.
    positive : the label that counts as +1, against all the others.
    feature_names, unit_names : names to show. A data frame supplies its own.

    Examples
    --------
    >>> run = trace([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> run.formula(), [step.row for step in run.steps]
    ('sgn(x1 + x2 − 3)', [0, 2, 2, 2, 0, 2, 2])
    """
    if not isinstance(form, str) or form not in FORMS:
        raise InputError(f"The form is {form!r}. Choose {', '.join(FORMS)}.")
    if (eta := exact(eta, "eta")) <= 0:
        raise InputError(say("eta must be above 0, but is {eta}.", eta=format_short(eta)))
    max_updates = whole_number(max_updates, "max_updates")
    seed = secrets.randbelow(10**6) if seed is None else whole_number(seed, "seed")
    random = Random(seed)

    points = PointSet(exact_matrix(X))
    rows, width = points.x.shape
    names = tuple(column_names(X, feature_names, width, "x"))
    targets = target_columns(y, rows)
    units = len(targets)
    if units > MAX_UNITS:
        raise InputError(
            say("y has {n:,} columns, but a layer takes at most {most}.", n=units, most=MAX_UNITS)
        )
    unit_names = column_names(y, unit_names, units, "y") if units > 1 else ["y"]
    label_sets = [classes_of(target)[0] for target in targets]
    limit = min(max_updates, MAX_WEIGHTS_KEPT // (units * (width + _STEP_OVERHEAD)))
    drawn = any(map(_is_random, (w0, b0))) or (
        form != "batch" and isinstance(order, str) and order in ("random", "shuffled")
    )

    gram_is_slow = rows > _GRAM_ROWS or rows * width > _GRAM_VALUES
    algorithm = dual_without_gram if form == "dual" and gram_is_slow else FORMS[form]

    runs = []
    starts = _starts(w0, b0, units, width, random)
    if not fit_intercept and (_is_random(b0) or any(b for _, b in starts)):
        raise InputError(say("Without an intercept there is no bias, so leave out b0."))
    for target, name, (w, b) in zip(targets, unit_names, starts, strict=True):
        signs, labels = signs_of(target, positive, others=label_sets)
        data = LabelledPoints(points, signs, bool(fit_intercept), bool(strict))
        choose = make_order(order, rows, random)
        if isinstance(choose, Listed) and (form == "batch" or units > 1):
            raise InputError(
                say("A list of rows suits one unit in the primal, dual or pocket form.")
            )
        if form == "batch":
            choose = First()  # It chooses nothing, so the weights are its whole state.
        # All states share this denominator, so that equal weights have equal numerators.
        start = Snapshot(ExactArray.of(w, eta.denominator * data.x.denominator), b)
        updates = algorithm(data, start.w, b, eta, choose)
        states, reason, repeats = _follow(updates, start, data, choose, limit)
        used = tuple(choose.rows) if isinstance(choose, Listed) else str(order)
        steps, kept_seed = Steps(data, states, form), seed if drawn else None
        runs.append(Run(steps, form, used, eta, kept_seed, reason, repeats, labels, names, name))
    return Layer(tuple(runs)) if units > 1 else runs[0]


def _follow(
    updates: Iterator[Snapshot], start: Snapshot, data: LabelledPoints, order: Order, limit: int
) -> tuple[list[Snapshot], str, int | None]:
    """Collect states until the run ends. Also return why, and which state repeated if one did."""
    states, seen = [start], dict[tuple[int, ...], int]()
    slow = limit * (data.points.whole.size + 20_000) > 2e9
    with progress_bar(say("Tracing"), limit, show=None if slow else False) as report:
        for done in range(limit + 1):
            w, b = states[-1][:2]
            if order.position is not None:
                key = (*w.numerators.tolist(), *b.as_integer_ratio(), order.position)
                if (earlier := seen.setdefault(key, done)) != done:
                    return states, "repeated", earlier
            if done == limit:
                break
            if isinstance(order, Listed):
                if done == len(order.rows):
                    break
                _check_mistake(data, states[-1], order.rows[done], done + 1)
            if (state := next(updates, None)) is None:
                break
            states.append(state)
            if slow and done % 64 == 0:
                report(done, str(n_updates(done)))
    if len(data.mistakes(w, b)) == 0:
        return states, "converged" if b or w.numerators.any() else "zero", None
    return states, "limit" if done == limit else "list", None


def _check_mistake(data: LabelledPoints, state: Snapshot, row: int, update: int) -> None:
    if not data.is_mistake(margin := data.y[row] * (state.w.dot(data.x[row]) + state.b), 0):
        raise NoMistakeError(update, row, margin, data.mistakes(state.w, state.b).tolist())


def _starts(
    w0: Any, b0: Any, units: int, width: int, random: Random
) -> list[tuple[list[Fraction], Fraction]]:
    def draw(size: int) -> list[Fraction]:
        """Two decimal places between −1 and 1, so that the run can be followed on paper."""
        return [Fraction(random.randint(-100, 100), 100) for _ in range(size)]

    if w0 is None or _is_random(w0):
        weights = [[Fraction(0)] * width if w0 is None else draw(width) for _ in range(units)]
    elif units > 1 and np.array(w0, object).ndim == 2:
        if len(w0) != units:
            raise InputError(
                say("w0 has {n} rows, but the layer has {units} units.", n=len(w0), units=units)
            )
        weights = [exact_vector(row, width, "w0") for row in w0]
    else:
        weights = [exact_vector(w0, width, "w0")] * units

    if _is_random(b0):
        biases = draw(units)
    elif isinstance(b0, str) or not np.iterable(b0):
        biases = [exact(b0, "b0")] * units
    elif len(biases := [exact(value, "b0") for value in b0]) != units:
        raise InputError(
            say("b0 needs one value a unit, so {units}, but has {n}.", units=units, n=len(biases))
        )
    return list(zip(weights, biases, strict=True))


def _is_random(start: Any) -> bool:
    return isinstance(start, str) and start == "random"
