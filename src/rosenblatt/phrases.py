"""Users' text and lists, made short and harmless for a message."""

import unicodedata
from collections.abc import Callable, Iterable
from typing import Any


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
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(write, items[:limit])) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
