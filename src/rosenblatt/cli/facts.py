"""The pieces of a printed report. They are plain text, never markup."""

import shutil
import textwrap
from typing import Any

from rosenblatt.phrases import printable


def print_fact(title: str, text: str) -> None:
    width = max(40, shutil.get_terminal_size((10_000, 0)).columns - 1)
    indents: dict[str, Any] = {"initial_indent": f"{title:<13}", "subsequent_indent": " " * 13}
    print("\n".join(textwrap.wrap(printable(text), width, break_on_hyphens=False, **indents)))


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    return f"{min(share, 0.9999) if share < 1 else share:.2%}"
