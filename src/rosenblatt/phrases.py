"""Users' text and lists, made short and harmless for a message."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

from rosenblatt.language import say


def printable(text: str) -> str:
    """`text` on one line, with what would control a terminal spelt out."""
    if text.isprintable():
        return text
    return "".join(
        repr(character)[1:-1] if unicodedata.category(character)[0] == "C" else character
        for character in " ".join(text.splitlines())
    )


def shown(value: object, limit: int = 40) -> str:
    """Text in quotes, cut short and with its control characters spelt out."""
    if not isinstance(value, str):
        return repr(value)[: limit + 2]
    return repr(str(value) if len(value) <= limit else value[:limit] + "…")


def listed(items: Iterable[object], limit: int = 12, write: Callable[[Any], str] = shown) -> str:
    items = list(items)
    first, more = ", ".join(map(write, items[:limit])), len(items) - limit
    return say("{items} and {n:,} more", items=first, n=more) if more > 0 else first


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def typed_items(text: str) -> list[str]:
    """The items of a list as people type it: `1,2`, `(1, 2)` or `1 2`."""
    return re.split(r"\s*[,，]\s*|\s+", text.strip("()[]（） "))
