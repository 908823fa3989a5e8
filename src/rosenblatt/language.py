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
from typing import Any

from rosenblatt.errors import InputError

LANGUAGES = {"en": "English", "zh": "中文"}
_default = "en"
_in_block = ContextVar[str]("language")


def translate(message: str) -> str:
    return _catalogue(current_language()).gettext(message)


def say(message: str, /, **fields: object) -> str:
    """`message` translated, with its `{fields}` filled in."""
    return translate(message).format(**fields)


def say_count(one: str, several: str, n: int, /, **fields: object) -> str:
    """Like `say`, in the wording that suits the number `{n}`."""
    return str(Phrase(one, several, n=n, **fields))


class Phrase:
    """A message that is put into words, in the language of the moment, each time it is printed."""

    def __init__(self, one: str, several: str = "", /, **fields: Any) -> None:
        self._one, self._several, self._fields = one, several, fields

    def __str__(self) -> str:
        catalogue, fields = _catalogue(current_language()), self._fields
        if self._several:
            return catalogue.ngettext(self._one, self._several, fields["n"]).format(**fields)
        return translate(self._one).format(**fields)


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
