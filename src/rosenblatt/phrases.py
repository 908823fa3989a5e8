"""Users' text and lists, made short and harmless for a message."""

from collections.abc import Callable, Iterable
from typing import Any


def shown(value: object, limit: int = 40) -> str:
    """Text in quotes, cut short and with its control characters spelt out."""
    if not isinstance(value, str):
        return repr(value)[: limit + 2]
    return repr(str(value) if len(value) <= limit else value[:limit] + "…")


def listed(items: Iterable[object], limit: int = 12, write: Callable[[Any], str] = shown) -> str:
    items = list(items)
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(write, items[:limit])) + more
