"""Text as arrays of code points, and what kind of character each is."""

import unicodedata
from collections.abc import Sequence, Sized
from functools import cache
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from rosenblatt.compiled import sequence_features as kinds

_KINDS = {
    **dict.fromkeys(("Lu", "Lt"), kinds.CAPITAL),
    **dict.fromkeys(("Lo", "Lm", "Cn", "Co"), kinds.LETTER),
    **dict.fromkeys(("Mn", "Mc", "Me"), kinds.JOINER),
    "Ll": kinds.SMALL,
    "Nd": kinds.DIGIT,
    "Nl": kinds.NUMERAL,
}
_NUMERALS = "零一二两兩三四五六七八九十百千万萬亿億"
_FULL_WIDTH, _ASCII = slice(0xFF01, 0xFF5F), slice(0x21, 0x7F)


class Strings(NamedTuple):
    """Strings laid end to end. String k runs from `starts[k]` to `starts[k + 1]`."""

    codes: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        return cls(code_points("".join(strings)), offsets(strings))

    def spelt(self, number: int) -> str:
        return text_of(self.codes[self.starts[number] : self.starts[number + 1]])


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text, "utf-32", "surrogatepass"), np.uint32, offset=4)


def text_of(codes: np.ndarray) -> str:
    return str(codes.data, "utf-32-le", "surrogatepass")


def offsets(items: Sequence[Sized]) -> np.ndarray:
    """Where each item would start if all were laid end to end, and where the last would end."""
    return np.fromiter(accumulate(map(len, items), initial=0), np.int64, len(items) + 1)


@cache
def alphabet() -> np.ndarray:
    """For each character, its plain form shifted left by a byte, and its kind.

    Plain is lower case and half width, with 0 for any digit. The last two entries stand for all
    that lies beyond: the plane of emoji, and those of rare Chinese characters.
    """
    text = text_of(np.arange(0x10000, dtype=np.uint32))
    kind = np.array([_KINDS.get(name, kinds.SIGN) for name in map(unicodedata.category, text)])
    kind[np.strings.isspace(code_points(text).view("U1"))] = kinds.SPACE
    kind[code_points(_NUMERALS)] = kinds.NUMERAL
    kind[code_points("\u200c\u200d")] = kinds.JOINER
    plain = code_points(text.replace("İ", "i").replace("Σ", "σ").replace("ς", "σ").lower())
    plain[kind == kinds.DIGIT] = ord("0")
    plain[_FULL_WIDTH] = plain[_ASCII]
    return np.append(plain << 8 | kind, [kinds.PICTURE, kinds.LETTER]).astype(np.uint32)


def plain(text: str) -> str:
    return "".join(c if ord(c) > 0xFFFF else chr(alphabet().item(ord(c)) >> 8) for c in text)


def shape(text: str) -> str:
    """A mark for each character's kind. A sign stands for itself."""
    places = (min(ord(c), 0x10000) + (ord(c) >= 0x20000) for c in text)
    marks = (" Xx0LN*~_"[alphabet().item(place) & 255] for place in places)
    return "".join(plain(c) if mark == " " else mark for c, mark in zip(text, marks, strict=True))
