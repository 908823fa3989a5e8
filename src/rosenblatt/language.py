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
_default = "en"
_in_block = ContextVar[str]("language")


def say(message: str, /, **fields: object) -> str:
    """`message` translated, with its `{fields}` filled in."""
    return _catalogue(current_language()).gettext(message).format(**fields)


def say_count(one: str, several: str, n: int, /, **fields: object) -> str:
    """Like `say`, in the wording that suits the number `{n}`."""
    return _catalogue(current_language()).ngettext(one, several, n).format(n=n, **fields)


def later(message: str) -> str:
    """Mark a constant for the catalogue. Pass it to `say` where it is used."""
    return message


def current_language() -> str:
    return _in_block.get(_default)


def set_language(language: str) -> None:
    """Write tables, verdicts and pictures in "en" or "zh" from now on."""
    global _default
    _default = _checked(language)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Use `language` inside the block only, whatever other threads use."""
    token = _in_block.set(_checked(language))
    try:
        yield
    finally:
        _in_block.reset(token)


def _checked(language: str) -> str:
    if language not in LANGUAGES:
        raise InputError(f"The language is {language!r}. Choose {', '.join(LANGUAGES)}.")
    return language


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    if language == "en":
        return gettext.NullTranslations()
    import polib

    # Compiled here, in some milliseconds, so that there is no .mo file to go stale.
    source = polib.pofile(str(Path(__file__).parent / "locale" / f"{language}.po"))
    return gettext.GNUTranslations(io.BytesIO(source.to_binary()))
