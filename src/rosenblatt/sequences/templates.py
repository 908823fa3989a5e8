"""The three kinds of input, and the features of each: tokens, characters and dictionaries."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, groupby
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rosenblatt.compiled import sequence_features as kernels
from rosenblatt.compiled.row_operations import Sparse
from rosenblatt.sequences.alphabet import Strings, alphabet, code_points, offsets, text_of
from rosenblatt.sequences.feature_table import FeatureTable, Template, kinds_of
from rosenblatt.sequences.word_list import WordList

Sentence = Sequence[Any]
"""Of strings, or of dictionaries of features."""


class Packed(NamedTuple):
    """Sentences as arrays. Sentence k has the positions from `bounds[k]` to `bounds[k + 1]`."""

    strings: Strings
    bounds: np.ndarray
    given: Sparse | None = None
    """For dictionaries, each position's row over `strings`."""


class Found(NamedTuple):
    """A feature: its key, its place in that key's run, and a position that has it."""

    key: np.uint64
    place: int
    position: int


class SequenceFeatures(ABC):
    kind: ClassVar[str]
    templates: ClassVar[tuple[Template, ...]]

    def __init__(self) -> None:
        self.table = FeatureTable(self.templates)
        self._views = np.array(
            [
                (kind, offset, offset - template.first)
                for kind, template in enumerate(self.templates)
                for offset in range(template.first, template.last + 1)
            ]
        )

    @abstractmethod
    def pack(self, sentences: Sequence[Sentence]) -> Packed:
        """Raises TypeError or ValueError for a token of the wrong kind."""

    @abstractmethod
    def keys(self, packed: Packed, is_training: bool) -> np.ndarray: ...

    def rows(self, packed: Packed, keys: np.ndarray) -> Sparse:
        return Sparse(*kernels.windowed_rows(keys, packed.bounds, self._views, self.table.slots))

    def meet(self, packed: Packed) -> None:  # noqa: B027
        """Take note of training sentences, before their keys are asked for."""

    def names(self, packed: Packed, features: list[Found]) -> Iterator[str]:
        for key, place, position in features:
            kind = int(kinds_of(np.array(key)))
            template, offset = self.templates[kind], self.templates[kind].first + place
            sentence = packed.bounds.searchsorted(position, "right") - 1
            around = [
                self._spelt(packed, at) if at in range(*packed.bounds[sentence:][:2]) else None
                for at in range(position + offset - 1, position + offset + 2)
            ]
            where = f"[{offset:+}]" if offset else ""
            yield f"{template.name}{where}{self._value(template.name, *around)}"

    def _spelt(self, packed: Packed, position: int) -> str:
        return packed.strings.spelt(position)

    def _value(self, name: str, before: str | None, here: Any, after: str | None) -> str:
        return ""


class TokenFeatures(SequenceFeatures):
    """A word, its affixes and its shape, with those of its neighbours."""

    kind = "tokens"
    templates = (
        Template("bias"),
        Template("spelling"),
        Template("word", -2, 2),
        Template("shape", -1, 1),
        Template("shape, given the sentence's capitals"),
        Template("length"),
        Template("two words", 0, 1),
        Template("two endings", 0, 1),
        *(Template(f"prefix{size}") for size in range(1, kernels.AFFIXES + 1)),
        *(Template(f"suffix{size}", -1, 1) for size in (1, 2)),
        *(Template(f"suffix{size}") for size in range(3, kernels.AFFIXES + 1)),
    )

    def pack(self, sentences: Sequence[Sentence]) -> Packed:
        return Packed(Strings.of(list(chain.from_iterable(sentences))), offsets(sentences))

    def keys(self, packed: Packed, is_training: bool) -> np.ndarray:
        return kernels.token_keys(*packed.strings, packed.bounds, alphabet())

    def _value(self, name: str, before: str | None, here: str, after: str | None) -> str:
        word, earlier = _plain(here), "^" if before is None else _plain(before)
        values = {
            "spelling": here,
            "word": word,
            "shape": "".join(mark for mark, _ in groupby(_shape(here))),
            "length": str(len(here)) if len(here) < 12 else "12+",
            "two words": f"{earlier} {word}",
            "two endings": f"{earlier[-2:]} {word[-2:]}",
            **{f"prefix{size}": word[:size] for size in range(1, kernels.AFFIXES + 1)},
            **{f"suffix{size}": word[-size:] for size in range(1, kernels.AFFIXES + 1)},
        }
        name = name.partition(",")[0]
        return f"={values[name]}" if name in values else ""


class CharacterFeatures(SequenceFeatures):
    """A character and its neighbours, their pairs and kinds, and the known words that cover it."""

    kind = "characters"
    templates = (
        Template("character", -2, 2),
        Template("pair", -1, 2),
        Template("neighbours", -1, 1),
        Template("kinds and repeats"),
        *(
            Template(name.format(words))
            for words in ("known", "listed")
            for name in (
                "lengths of {} words",
                "character, given its place in {} words",
                "character, given the lengths of {} words",
            )
        ),
        Template("added word"),
    )

    def __init__(self) -> None:
        super().__init__()
        self.words = WordList(np.empty(0, np.uint64))

    def pack(self, sentences: Sequence[Sentence]) -> Packed:
        words = Strings.of(list(chain.from_iterable(sentences)))
        return Packed(words, words.starts[offsets(sentences)])

    def meet(self, packed: Packed) -> None:
        self.words.enter(packed.strings, packed.bounds)

    def keys(self, packed: Packed, is_training: bool) -> np.ndarray:
        words = self.words.slots, self.words.flags
        text = packed.strings.codes, packed.bounds, alphabet()
        return kernels.character_keys(*text, *words, is_training)

    def _spelt(self, packed: Packed, position: int) -> str:
        return chr(packed.strings.codes[position])

    def _value(self, name: str, before: str | None, here: str, after: str | None) -> str:
        left, right = _plain(before or "^"), _plain(after or "$")
        values = {
            "character": _plain(here),
            "pair": left + _plain(here),
            "neighbours": f"{left}_{right}",
            "kinds and repeats": _shape(f"{before or '^'}{here}{after or '$'}", signs=False),
        }
        name = name.partition(",")[0]
        return f"={values[name]}" if name in values else ""


class GivenFeatures(SequenceFeatures):
    """Dictionaries, or lists of names, read as python-crfsuite reads them."""

    kind = "dictionaries"
    templates = (Template("given"),)

    def pack(self, sentences: Sequence[Sentence]) -> Packed:
        tokens = list(chain.from_iterable(sentences))
        try:  # Flat dictionaries, the usual case, need no Python code for each item.
            items, picks = _numbered(map(dict.items, tokens))
            starts = offsets(tokens)
            if any(isinstance(value, tuple | frozenset) for _, value in items):
                raise TypeError
        except TypeError:
            flat = [list(_flattened(token)) for token in tokens]
            (items, picks), starts = _numbered(iter(flat)), offsets(flat)
        names = [
            f"{name}:{value}" if isinstance(value, str) else str(name) for name, value in items
        ]
        values = np.array([_strength(*item) for item in items], np.float32)
        return Packed(Strings.of(names), offsets(sentences), Sparse(values[picks], picks, starts))

    def keys(self, packed: Packed, is_training: bool) -> np.ndarray:
        return kernels.string_keys(*packed.strings)

    def rows(self, packed: Packed, keys: np.ndarray) -> Sparse:
        assert packed.given is not None
        return Sparse(*kernels.given_rows(keys, *packed.given, self.table.slots))

    def names(self, packed: Packed, features: list[Found]) -> Iterator[str]:
        numbers = dict(zip(self.keys(packed, True).tolist(), count()))
        return (packed.strings.spelt(numbers[int(feature.key)]) for feature in features)


FEATURES_BY_KIND = {kind.kind: kind for kind in (TokenFeatures, CharacterFeatures, GivenFeatures)}


def _numbered(tokens: Iterator[Any]) -> tuple[list[tuple[Any, Any]], np.ndarray]:
    """The distinct items of these tokens, and each item's number among them."""
    numbers: dict[tuple[Any, Any], int] = defaultdict(count().__next__)
    picks = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tokens)), np.int32)
    return list(numbers), picks


def _flattened(token: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(token, Mapping):
        for name, value in token.items():
            if isinstance(value, Mapping | list | tuple | set | frozenset):
                yield from _flattened(value, f"{prefix}{name}:")
            else:
                _strength(name, value)
                yield f"{prefix}{name}", value
    elif isinstance(token, list | tuple | set | frozenset) and all(
        isinstance(n, str) for n in token
    ):
        names = token if isinstance(token, Sequence) else sorted(token)
        yield from ((prefix + name, 1) for name in names)
    else:
        raise TypeError("it isn't a dictionary of features or a list of their names")


def _strength(name: Any, value: Any) -> float:
    """Numbers beyond ±1 grow as their logarithm, so that one large value can't drown the rest."""
    if isinstance(value, str):
        return 1.0
    is_number: bool = isinstance(value, float | int | Real | np.bool_)
    if not (is_number and -math.inf < value < math.inf):
        raise TypeError(f"its feature {name!r} is neither text, a Boolean nor a finite number")
    return float(value) if -1 <= value <= 1 else (1 + math.log(abs(value))) * (-1) ** (value < 0)


def _entries(text: str) -> np.ndarray:
    codes = code_points(text)
    return alphabet()[np.minimum(codes, 0x10000) + (codes >= 0x20000)]


def _plain(text: str) -> str:
    codes = code_points(text)
    return text_of(np.where(codes < 0x10000, _entries(text) >> 8, codes))


def _shape(text: str, signs: bool = True) -> str:
    marks = ".Xx0LN*~_"
    kinds = (_entries(text) & 255).tolist()
    return "".join(c if signs and not k else marks[k] for c, k in zip(text, kinds, strict=True))
