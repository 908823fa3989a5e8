"""Messages in the reader's language. The translations are in `locale/zh.po`.

>>> with speaking("zh"):
...     say("Error: {error}", error="…")
'错误：…'
"""

import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from rosenblatt.errors import InputError

LANGUAGES = {"en": "English", "zh": "中文"}
_current = ContextVar("language", default="en")


def say(message: str, /, **fields: object) -> str:
    """`message` translated, with its `{fields}` filled in."""
    return _catalogue(_current.get()).gettext(message).format(**fields)


def say_count(one: str, several: str, n: int, /, **fields: object) -> str:
    """Like `say`, in the wording that suits the number `{n}`."""
    return _catalogue(_current.get()).ngettext(one, several, n).format(n=n, **fields)


def later(message: str) -> str:
    """Mark a constant for the catalogue. Pass it to `say` where it is used."""
    return message


def current_language() -> str:
    return _current.get()


def set_language(language: str) -> None:
    """Write tables, verdicts and pictures in "en" or "zh" from now on, in this thread."""
    if language not in LANGUAGES:
        raise InputError(f"The language is {language!r}. Choose {', '.join(LANGUAGES)}.")
    _current.set(language)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Use `language` inside the block only."""
    before = current_language()
    set_language(language)
    try:
        yield
    finally:
        set_language(before)


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    import polib

    # Compiled here, in some milliseconds, so that there is no .mo file to go stale.
    source = polib.pofile(str(Path(__file__).parent / "locale" / f"{language}.po"))
    return gettext.GNUTranslations(io.BytesIO(source.to_binary()))
