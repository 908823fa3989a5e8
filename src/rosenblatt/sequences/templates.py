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
from rosenblatt.sequences.alphabet import Strings, alphabet, offsets, plain, shape
from rosenblatt.sequences.feature_table import FeatureTable, Template, kinds_of
from rosenblatt.sequences.word_list import WordList

Sentence = Sequence[Any]
"""Of strings, or of dictionaries of features."""

_SIZES = range(kernels.AFFIXES + 1)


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

    @abstractmethod
    def names(self, packed: Packed, features: list[Found]) -> Iterator[str]: ...

    def _locate(self, packed: Packed, feature: Found) -> tuple[int, str, int, range]:
        """A feature's kind, its offset as text, and the positions of its key and its sentence."""
        kind = int(kinds_of(np.array(feature.key)))
        offset = self.templates[kind].first + feature.place
        sentence = packed.bounds.searchsorted(feature.position, "right") - 1
        where, span = f"[{offset:+}]" if offset else "", range(*packed.bounds[sentence:][:2])
        return kind, where, int(feature.position + offset), span


class TokenFeatures(SequenceFeatures):
    """A word, its affixes and its shape, with those of its neighbours."""

    kind = "tokens"
    templates = (
        Template("bias"),
        Template("spelling={token}"),
        Template("word{where}={word}", -2, 2),
        Template("shape{where}={shape}", -1, 1),
        Template("shape={shape}, given the sentence's capitals"),
        Template("length={length}"),
        Template("two words{where}={before} {word}", 0, 1),
        Template("two endings{where}={ending} {suffix[2]}", 0, 1),
        *(Template(f"prefix{size}={{prefix[{size}]}}") for size in _SIZES[1:]),
        *(Template(f"suffix{size}{{where}}={{suffix[{size}]}}", -1, 1) for size in _SIZES[1:3]),
        *(Template(f"suffix{size}={{suffix[{size}]}}") for size in _SIZES[3:]),
    )

    def pack(self, sentences: Sequence[Sentence]) -> Packed:
        return Packed(Strings.of(list(chain.from_iterable(sentences))), offsets(sentences))

    def keys(self, packed: Packed, is_training: bool) -> np.ndarray:
        return kernels.token_keys(*packed.strings, packed.bounds, alphabet())

    def names(self, packed: Packed, features: list[Found]) -> Iterator[str]:
        for feature in features:
            kind, where, at, sentence = self._locate(packed, feature)
            word = plain(token := packed.strings.spelt(at))
            before = plain(packed.strings.spelt(at - 1)) if at - 1 in sentence else "^"
            yield self.templates[kind].name.format(
                where=where,
                token=token,
                word=word,
                before=before,
                ending=before[-2:],
                shape="".join(mark for mark, _ in groupby(shape(token).replace("~", ""))),
                length=len(token) if len(token) < 12 else "12+",
                prefix=[word[:size] for size in _SIZES],
                suffix=[word[-size:] for size in _SIZES],
            )


class CharacterFeatures(SequenceFeatures):
    """A character and its neighbours, their pairs and kinds, and the known words that cover it."""

    kind = "characters"
    templates = (
        Template("character{where}={here}", -2, 2),
        Template("pair{where}={before}{here}", -1, 2),
        Template("neighbours{where}={before}_{after}", -1, 1),
        Template("kinds={kinds}{repeats}"),
        *(
            Template(name.replace("WORD", f"{source} word"))
            for source in ("training", "listed")
            for name in ("WORD={lengths}", "WORD={places}, at {here}", "WORD={lengths}, at {here}")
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
        text = packed.strings.codes, packed.bounds, alphabet()
        cover = kernels.cover_by_words(*text, self.words.slots, is_training)
        return kernels.character_keys(*text, cover, self.words.flags)

    def names(self, packed: Packed, features: list[Found]) -> Iterator[str]:
        codes = packed.strings.codes
        cover = kernels.cover_by_words(codes, packed.bounds, alphabet(), self.words.slots, True)
        for feature in features:
            kind, where, at, sentence = self._locate(packed, feature)
            near = "".join(
                chr(codes[k]) if k in sentence else "^$"[k > at] for k in range(at - 2, at + 2)
            )
            earlier, before, here, after = map(plain, near)
            column = 3 * ("listed" in self.templates[kind].name)
            words = zip(("start", "inside", "end"), cover[at, column:].tolist(), strict=False)
            lengths = {place: length for place, length in words if length}
            yield self.templates[kind].name.format(
                where=where,
                before=before,
                here=here,
                after=after,
                kinds="".join(
                    mark if mark.isalnum() or mark in "^$" else "." for mark in shape(near[1:])
                ),
                repeats=", repeated" * (here in (earlier, before)),
                places=" and ".join(lengths) or "none",
                lengths=" and ".join(f"{place} of {n}" for place, n in lengths.items()) or "none",
            )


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
