"""Writing a unit down, in bias, threshold or augmented notation."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import format_exact, format_short
from rosenblatt.language import Phrase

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


def formula(w: Sequence[Fraction], b: Fraction | None, names: Sequence[str], notation: str) -> str:
    """The unit's output, exactly: `sgn(x1 + x2 − 3)`. Without an intercept, `b` is None."""
    check_notation(notation)
    names = [name if name.isidentifier() else f"[{name}]" for name in names]
    if notation == "augmented":
        weights, inputs = (w, names) if b is None else ([*w, b], [*names, "1"])
        return f"sgn({with_minus(format_vector(weights, format_exact))}·({', '.join(inputs)}))"
    terms = list(zip(w, names, strict=True))
    if b is None:
        return f"sgn({_sum(terms)})"
    if notation == "threshold":
        return f"sgn({_sum([*terms, (Fraction(-1), 'θ')])}), θ = {with_minus(format_exact(-b))}"
    return f"sgn({_sum([*terms, (b, '')])})"


def n_updates(n: int) -> Phrase:
    return Phrase("{n:,} update", "{n:,} updates", n=n)


def n_mistakes(n: int) -> Phrase:
    return Phrase("{n:,} mistake", "{n:,} mistakes", n=n)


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
