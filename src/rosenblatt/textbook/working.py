"""One step's arithmetic, written out as it would be on paper."""

from collections.abc import Sequence
from fractions import Fraction

from rosenblatt.exact.decimals import format_brief
from rosenblatt.phrases import count
from rosenblatt.textbook.notation import with_minus
from rosenblatt.textbook.run import Run
from rosenblatt.textbook.steps import Step

_TERMS = 8  # Longer sums and vectors are written with a gap in the middle.


def working(run: Run, number: int, notation: str = "bias") -> list[str]:
    """The lines that lead from the weights before update `number` to those after it."""
    step = run.steps.after(number)
    if number == 0:
        lines = [f"Start with {_weights(step, notation)}."]
    else:
        before = run.steps.after(number - 1)
        if step.row is None:
            lines = _batch(run, before, step, notation)
        else:
            lines = _single(run, step.row, before, step, notation)
    lines.append(f"That leaves {count(step.mistakes, 'mistake')}, and loss = {_number(step.loss)}")
    if number and (kept := step.pocket):
        lines.append(
            "That is the fewest so far: these weights go in the pocket."
            if kept.number == number
            else f"The pocket keeps step {kept.number}, with {count(kept.mistakes, 'mistake')}."
        )
    return [line.replace("= ≈", "≈ ") for line in lines]


def _single(run: Run, row: int, before: Step, step: Step, notation: str) -> list[str]:
    data = run.steps.data
    x, y = data.x[row].fractions(), data.y[row]
    score = step.score or Fraction(0)
    lines = [f"Row {row + 1}: x = {_vector(x)}, y = {with_minus(f'{y:+}')}"]
    eta_y = f"{_factor(run.eta)}·{_factor(y)}"

    if notation == "augmented" and run.form != "dual":
        z, old = [y * value for value in (*x, Fraction(1))], [*before.w, before.b]
        return [
            *lines,
            f"z = y·(x, 1) = {_vector(z)}",
            f"ŵ·z = {_products(old, z)} = {_number(y * score)} ≤ 0: a mistake",
            f"ŵ ← ŵ + ηz = {_vector(old)} + {_factor(run.eta)}·{_vector(z)}"
            f" = {_vector([*step.w, step.b])}",
        ]

    name, offset = (
        ("− θ", f"− {_factor(-before.b)}")
        if notation == "threshold"
        else ("+ b", f"+ {_factor(before.b)}")
    )
    if run.form == "dual":
        old_alpha = before.alpha or ()
        rule, terms = _dual_sum(run, row, old_alpha)
        start = "w₀ + " if any(run.w0) else ""
        updates = [
            f"α{row + 1} ← α{row + 1} + η = {_number(old_alpha[row])} + {_number(run.eta)}"
            f" = {_number(old_alpha[row] + run.eta)}",
            _bias_update(before, step, notation, "ηy", eta_y),
            f"w = {start}Σ αyx = {_vector(step.w)}",
        ]
    else:
        rule, terms = "w·x", _products(before.w, x)
        updates = [
            f"w ← w + ηyx = {_vector(before.w)} + {eta_y}·{_vector(x)} = {_vector(step.w)}",
            _bias_update(before, step, notation, "ηy", eta_y),
        ]
    return [
        *lines,
        f"score = {rule} {name} = {terms} {offset} = {_number(score)}",
        f"y·score = {_number(y * score)} ≤ 0: a mistake",
        *updates,
    ]


def _dual_sum(run: Run, row: int, alpha: Sequence[Fraction]) -> tuple[str, str]:
    data = run.steps.data
    x = data.x[row]
    used = [other for other, value in enumerate(alpha) if value]
    terms = [
        "…"
        if other is None
        else f"{_factor(alpha[other])}·{_factor(data.y[other])}·{_factor(x.dot(data.x[other]))}"
        for other in _with_gap(used)
    ]
    if not any(run.w0):
        return "Σ αyG", " + ".join(terms) or "0"
    start = run.steps.states[0].w.dot(x)
    return "w₀·x + Σ αyG", " + ".join([_factor(start), *terms])


def _batch(run: Run, before: Step, step: Step, notation: str) -> list[str]:
    rows = ", ".join("…" if row is None else str(row + 1) for row in _with_gap(step.rows))
    total = [(new - old) / run.eta for new, old in zip(step.w, before.w, strict=True)]
    signs, eta = (step.b - before.b) / run.eta, _factor(run.eta)
    lines = [f"Mistaken rows: {rows}"]
    if notation == "augmented":
        old, new, z = (
            _vector([*w, b]) for w, b in [(before.w, before.b), (step.w, step.b), (total, signs)]
        )
        return [*lines, f"Σ z = {z}", f"ŵ ← ŵ + ηΣz = {old} + {eta}·{z} = {new}"]
    return [
        *lines,
        f"Σ yx = {_vector(total)}, Σ y = {_number(signs)}",
        f"w ← w + ηΣyx = {_vector(before.w)} + {eta}·{_vector(total)} = {_vector(step.w)}",
        _bias_update(before, step, notation, "ηΣy", f"{eta}·{_factor(signs)}"),
    ]


def _bias_update(before: Step, step: Step, notation: str, rule: str, change: str) -> str:
    if notation == "threshold":
        return f"θ ← θ − {rule} = {_number(-before.b)} − {change} = {_number(-step.b)}"
    return f"b ← b + {rule} = {_number(before.b)} + {change} = {_number(step.b)}"


def _weights(step: Step, notation: str) -> str:
    if notation == "augmented":
        return f"ŵ = {_vector([*step.w, step.b])}"
    offset = f"θ = {_number(-step.b)}" if notation == "threshold" else f"b = {_number(step.b)}"
    return f"w = {_vector(step.w)} and {offset}"


def _with_gap(items: Sequence[int]) -> Sequence[int | None]:
    return items if len(items) <= _TERMS else [*items[:4], None, items[-1]]


def _products(left: Sequence[Fraction], right: Sequence[Fraction]) -> str:
    places = _with_gap(range(len(left)))
    return " + ".join(
        "…" if j is None else f"{_factor(left[j])}·{_factor(right[j])}" for j in places
    )


def _vector(values: Sequence[Fraction]) -> str:
    places = _with_gap(range(len(values)))
    return f"({', '.join('…' if j is None else _number(values[j]) for j in places)})"


def _number(value: Fraction | int) -> str:
    return with_minus(format_brief(value))


def _factor(value: Fraction | int) -> str:
    text = _number(value)
    return f"({text})" if value < 0 or "/" in text else text
