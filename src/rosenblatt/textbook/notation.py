"""Writing a unit down, in bias, threshold or augmented notation."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_exact, format_short

NOTATIONS = ("bias", "threshold", "augmented")
Writer = Callable[[Fraction], str]


def check_notation(notation: str) -> None:
    if notation not in NOTATIONS:
        raise InputError(f"The notation is {notation!r}. Choose {', '.join(NOTATIONS)}.")


def format_vector(values: Iterable[Fraction], write: Writer = format_short) -> str:
    return f"({', '.join(map(write, values))})"


def with_minus(text: str) -> str:
    """Numbers' text with a true minus sign."""
    return text.replace("-", "−").replace("e−", "e-")


def formula(w: Sequence[Fraction], b: Fraction, names: Sequence[str], notation: str) -> str:
    """The unit's output, exactly: `sgn(x1 + x2 − 3)`."""
    check_notation(notation)
    names = [name if name.isidentifier() else f"[{name}]" for name in names]
    if notation == "augmented":
        weights = with_minus(format_vector([*w, b], format_exact))
        return f"sgn({weights}·({', '.join(names)}, 1))"
    terms = list(zip(w, names, strict=True))
    if notation == "threshold":
        return f"sgn({_sum([*terms, (Fraction(-1), 'θ')])}), θ = {with_minus(format_exact(-b))}"
    return f"sgn({_sum([*terms, (b, '')])})"


def _sum(terms: Iterable[tuple[Fraction, str]]) -> str:
    text = ""
    for value, name in terms:
        if value == 0:
            continue
        size = format_exact(abs(value))
        if name:
            size = name if size == "1" else f"({size})·{name}" if "/" in size else f"{size}·{name}"
        sign = "−" if value < 0 else "+"
        text += f" {sign} {size}" if text else sign.strip("+") + size
    return text or "0"
