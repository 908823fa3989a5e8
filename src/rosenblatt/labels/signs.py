"""Which label is the positive one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact
from rosenblatt.labels.codes import encode_labels
from rosenblatt.labels.plausibility import refuse_continuous
from rosenblatt.language import say
from rosenblatt.phrases import listed

# As text, each of these sorts before its opposite, but nobody means it to be the negative class.
_PLUS, _MINUS = ("+", "正"), ("-", "−", "负", "負")


class Labels(NamedTuple):
    """What −1 and +1 stand for."""

    negative: Any
    positive: Any

    def texts(self) -> list[str]:
        """Both as text, and 1.0 as 1."""
        return [str(x).removesuffix(".0") if isinstance(x, float) else str(x) for x in self]

    def legend(self) -> list[str]:
        """Both as text, each saying which side it is."""
        negative, positive = self.texts()
        return ["−1", "+1"] if self == (-1, 1) else [f"{negative} (−1)", f"{positive} (+1)"]


def sorted_classes(y: Any) -> tuple[list[Any], np.ndarray]:
    """The distinct labels in order, and each row's position among them."""
    classes, codes = encode_labels(y)
    refuse_continuous(classes, len(codes))
    return list(classes) if classes.dtype.kind in "mM" else classes.tolist(), codes


def classes_of(y: Any) -> tuple[list[Any], np.ndarray]:
    """Like `sorted_classes`, but of two labels the second is the one a reader takes as positive."""
    labels, codes = sorted_classes(y)
    if len(labels) == 2 and str(labels[0]).startswith(_PLUS) and str(labels[1]).startswith(_MINUS):
        return labels[::-1], 1 - codes
    return labels, codes


def find_label(given: Any, labels: Sequence[Any]) -> int:
    """Where `given` is among the labels. As typed, `+1` spells 1 and `yes` spells "Yes"."""
    for spell in (str, _loosely):
        matches = [k for k, label in enumerate(labels) if spell(given) == spell(label)]
        if len(matches) == 1:
            return matches[0]
    raise InputError(
        say(
            "No row has the label {label}. The labels are {labels}.",
            label=repr(given),
            labels=listed(labels),
        )
    )


def signs_of(y: Any, positive: Any = None, *, others: Any = ()) -> tuple[np.ndarray, Labels]:
    """Each row's +1 or −1, and the labels they stand for.

    A column with one label borrows the second from `others`, such as a layer's other columns.
    """
    names, codes = classes_of(y)
    if len(names) == 1:
        pair = next((pair for pair in others if len(pair) == 2 and names[0] in pair), None)
        if pair is None:
            raise InputError(
                say(
                    "Every label is {label}, but a perceptron needs two classes.",
                    label=repr(names[0]),
                )
            )
        codes, names = codes + pair.index(names[0]), list(pair)
    if positive is None and len(names) > 2:
        raise InputError(
            say(
                "There are {n} labels ({labels}), but a unit tells two apart. Name the "
                "positive one (positive=, or --positive) to trace it against the rest.",
                n=len(names),
                labels=listed(names),
            )
        )
    chosen = 1 if positive is None else find_label(positive, names)
    negative = names[1 - chosen] if len(names) == 2 else say("not {label}", label=names[chosen])
    return np.where(codes == chosen, 1, -1), Labels(negative, names[chosen])


def _loosely(label: Any) -> Any:
    text = str(label).strip().casefold()
    try:
        return exact({"true": 1, "false": 0}.get(text, text))
    except InputError:
        return text
