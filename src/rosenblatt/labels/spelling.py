"""When two spellings of a label or category mean the same thing."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache

import numpy as np

# Not "007", which is a code, and not an exponent so long that writing it out would take a while.
_NUMBER = re.compile(
    r"[+-]?((0|[1-9][0-9]{0,19})(\.[0-9]{0,25})?|\.[0-9]{1,25})([eE][+-]?[0-9]{1,2})?"
)
_MARKERS = {"na", "n/a", "#n/a", "nan", "null", "none", "-"}


def as_number(text: str) -> Decimal | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return Decimal(text) if _NUMBER.fullmatch(text) else None


@lru_cache(1 << 12)
def meaning(text: str, *, fold_letters: bool) -> str:
    """One spelling for "1", "+1" and "1.0", and one for "Spam" and " spam.".

    A single letter keeps its case unless `fold_letters` is set, since "k" and "K" are often codes.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = text.rstrip(".") or text
    if (number := as_number(text)) is not None:
        return format(number.normalize(), "f") if number else "0"
    return text.casefold() if fold_letters or len(text) > 1 else text


def is_missing(spelling: str, among_numbers: bool) -> bool:
    """Among words, "NA" may be North America."""
    return spelling in ("", "?") or (among_numbers and spelling.casefold() in _MARKERS)


def spelling_of(label: object) -> str:
    """A label from Python, as a file would have it."""
    if label is None or label != label:
        return ""
    return str(label).lower() if isinstance(label, bool | np.bool_) else str(label).strip()
