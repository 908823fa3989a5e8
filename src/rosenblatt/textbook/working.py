"""One step's arithmetic, written out as it would be on paper."""

from collections.abc import Sequence
from fractions import Fraction

from rosenblatt.exact.decimals import format_brief
from rosenblatt.language import Phrase
from rosenblatt.textbook.history import UnitHistory
from rosenblatt.textbook.notation import n_mistakes, with_minus
from rosenblatt.textbook.steps import Step

_TERMS = 8  # Longer sums and vectors are written with a gap in the middle.
Line = str | Phrase


def working(run: UnitHistory, step: Step, notation: str = "bias") -> list[Line]:
    """The lines that lead from the weights before a step to those after it."""
    if step.number == 0:
        lines: list[Line] = [Phrase("Start with {weights}.", weights=_weights(run, step, notation))]
    else:
        before = run.steps.after(step.number - 1)
        if step.row is None:
            lines = _batch(run, before, step, notation)
        elif notation == "augmented":
            lines = _augmented(run, step.row, before, step)
        else:
            lines = _single(run, step.row, before, step, notation)
    left = n_mistakes(step.mistakes)
    lines.append(Phrase("That leaves {left}, and loss {loss}", left=left, loss=_is(step.loss)))
    if step.number and (kept := step.pocket):
        best = n_mistakes(kept.mistakes)
        lines.append(
            Phrase("That is the fewest so far: these weights go in the pocket.")
            if kept.number == step.number
            else Phrase("The pocket keeps step {step}, with {best}.", step=kept.number, best=best)
        )
    return lines


def _single(run: UnitHistory, row: int, before: Step, step: Step, notation: str) -> list[Line]:
    x, y = run.steps.data.x[row].fractions(), run.steps.data.y[row]
    score, eta_y = step.score or Fraction(0), f"{_factor(run.eta)}·{_factor(y)}"
    bias = _bias_update(run, before, step, notation, "ηy", eta_y)
    if run.form == "dual":
        rule, terms = "Σ αyG", _dual_terms(run, row, before, "{}")
        if moved := any(run.w0):
            start = run.steps.states[0].w.dot(run.steps.data.x[row])
            rule, terms = f"w₀·x + {rule}", [_factor(start), *terms]
        total = " + ".join(terms) or "0"
        new_w = f"w = {'w₀ + ' * moved}Σ αyx = {_vector(step.w)}"
        updates = [_alpha_update(run, row, before), *bias, new_w]
    else:
        rule, total = "w·x", _products(before.w, x)
        new_w = f"w ← w + ηyx = {_vector(before.w)} + {eta_y}·{_vector(x)} = {_vector(step.w)}"
        updates = [new_w, *bias]
    if run.fit_intercept and notation == "threshold":
        rule, total = f"{rule} − θ", f"{total} − {_factor(-before.b)}"
    elif run.fit_intercept:
        rule, total = f"{rule} + b", f"{total} + {_factor(before.b)}"
    return [
        _row(row, x, y),
        Phrase("score = {sum}", sum=f"{rule} = {total} {_is(score)}"),
        Phrase("y·score {test}: a mistake", test=_test(run, y * score)),
        *updates,
    ]


def _augmented(run: UnitHistory, row: int, before: Step, step: Step) -> list[Line]:
    x, y = run.steps.data.x[row].fractions(), run.steps.data.y[row]
    z = [y * value for value in _joined(run, x, Fraction(1))]
    old, new = _joined(run, before.w, before.b), _vector(_joined(run, step.w, step.b))
    if run.form == "dual":
        gram = "({} + 1)" if run.fit_intercept else "{}"
        terms = " + ".join(_dual_terms(run, row, before, gram)) or "0"
        rule, total = f"yΣ αy{gram.format('G')}", f"{_factor(y)}·({terms})"
        if moved := any(start := _joined(run, run.w0, run.b0)):
            own = sum(a * b for a, b in zip(start, z, strict=True))
            rule, total = f"ŵ₀·z + {rule}", f"{_factor(own)} + {total}"
        total = f"{rule} = {total}"
        updates = [_alpha_update(run, row, before), f"ŵ = {'ŵ₀ + ' * moved}Σ αz = {new}"]
    else:
        total = _products(old, z)
        updates = [f"ŵ ← ŵ + ηz = {_vector(old)} + {_factor(run.eta)}·{_vector(z)} = {new}"]
    test = f"ŵ·z = {total} {_test(run, y * (step.score or 0))}"
    return [
        _row(row, x, y),
        f"z = y·{'(x, 1)' if run.fit_intercept else 'x'} = {_vector(z)}",
        Phrase("{test}: a mistake", test=test),
        *updates,
    ]


def _batch(run: UnitHistory, before: Step, step: Step, notation: str) -> list[Line]:
    rows = ", ".join("…" if row is None else str(row + 1) for row in _with_gap(step.rows))
    total = [(new - old) / run.eta for new, old in zip(step.w, before.w, strict=True)]
    signs, eta = (step.b - before.b) / run.eta, _factor(run.eta)
    first = Phrase("Mistaken rows: {rows}", rows=rows)
    if notation == "augmented":
        old, new, z = (
            _vector(_joined(run, w, b))
            for w, b in [(before.w, before.b), (step.w, step.b), (total, signs)]
        )
        return [first, f"Σ z = {z}", f"ŵ ← ŵ + ηΣz = {old} + {eta}·{z} = {new}"]
    return [
        first,
        f"Σ yx = {_vector(total)}" + f", Σ y {_is(signs)}" * run.fit_intercept,
        f"w ← w + ηΣyx = {_vector(before.w)} + {eta}·{_vector(total)} = {_vector(step.w)}",
        *_bias_update(run, before, step, notation, "ηΣy", f"{eta}·{_factor(signs)}"),
    ]


def _row(row: int, x: Sequence[Fraction], y: int) -> Phrase:
    return Phrase("Row {row}: x = {x}, y = {y}", row=row + 1, x=_vector(x), y=with_minus(f"{y:+}"))


def _test(run: UnitHistory, margin: Fraction | int) -> str:
    return f"{_is(margin)} {'<' if run.strict else '≤'} 0"


def _dual_terms(run: UnitHistory, row: int, before: Step, gram: str) -> list[str]:
    """αyG for each row used so far. `gram` is the pattern in which to write G."""
    data, alpha = run.steps.data, before.alpha or ()

    def term(other: int) -> str:
        product = gram.format(_factor(data.x[row].dot(data.x[other])))
        return f"{_factor(alpha[other])}·{_factor(data.y[other])}·{product}"

    used = [other for other, value in enumerate(alpha) if value]
    return ["…" if other is None else term(other) for other in _with_gap(used)]


def _alpha_update(run: UnitHistory, row: int, before: Step) -> str:
    name, old = f"α{row + 1}", (before.alpha or ())[row]
    return f"{name} ← {name} + η {_is(old)} + {_number(run.eta)} {_is(old + run.eta)}"


def _bias_update(
    run: UnitHistory, before: Step, step: Step, notation: str, rule: str, change: str
) -> list[str]:
    if not run.fit_intercept:
        return []
    if notation == "threshold":
        return [f"θ ← θ − {rule} {_is(-before.b)} − {change} {_is(-step.b)}"]
    return [f"b ← b + {rule} {_is(before.b)} + {change} {_is(step.b)}"]


def _weights(run: UnitHistory, step: Step, notation: str) -> Line:
    if notation == "augmented":
        return f"ŵ = {_vector(_joined(run, step.w, step.b))}"
    if not run.fit_intercept:
        return f"w = {_vector(step.w)}"
    offset = f"θ {_is(-step.b)}" if notation == "threshold" else f"b {_is(step.b)}"
    return Phrase("w = {w} and {offset}", w=_vector(step.w), offset=offset)


def _joined(run: UnitHistory, vector: Sequence[Fraction], last: Fraction) -> list[Fraction]:
    """An augmented vector. Without an intercept there is nothing to add."""
    return [*vector, last] if run.fit_intercept else [*vector]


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


def _is(value: Fraction | int) -> str:
    text = _number(value)
    return f"≈ {text[1:]}" if text[0] == "≈" else f"= {text}"


def _factor(value: Fraction | int) -> str:
    text = _number(value)
    return f"({text})" if value < 0 or "/" in text else text
