"""Checking sentences as people give them, and cutting them into batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.phrases import count, shown
from rosenblatt.sequences.alphabet import offsets
from rosenblatt.sequences.tag_set import Tag
from rosenblatt.sequences.templates import (
    GivenFeatures,
    Packed,
    Sentence,
    SequenceFeatures,
    TokenFeatures,
)

LONGEST, _MOST_SCORES = 1_000_000, 1 << 28
_PLAIN = {list, tuple}


class Examples(NamedTuple):
    """Sentences, with a tag for each token unless the tokens are words to learn to split."""

    sentences: Sequence[Sentence]
    tags: Sequence[Sequence[Tag]] | None = None
    first: int = 0
    """The number of the first sentence, for messages."""

    def cut(self, start: int, stop: int) -> "Examples":
        tags = None if self.tags is None else self.tags[start:stop]
        return Examples(self.sentences[start:stop], tags, self.first + start)

    def chosen(self, wanted: list[bool]) -> "Examples":
        tags = None if self.tags is None else list(compress(self.tags, wanted))
        return Examples(list(compress(self.sentences, wanted)), tags, self.first)

    def batches(self, tokens: int) -> Iterator["Examples"]:
        return (self.cut(*ends) for ends in batch_ends(self.sentences, tokens))


def batch_ends(items: Sequence[Sentence], size: int) -> Iterable[tuple[int, int]]:
    """Where to start and stop, so that the items' lengths add up to about `size`."""
    if len(items) == 1:
        return [(0, 1)]
    starts = np.flatnonzero(np.diff(offsets(items)[:-1] // size, prepend=-1))
    return pairwise([*starts.tolist(), len(items)])


def as_lists(sentences: Any, what: str = "tokens") -> Sequence[Sentence]:
    if type(sentences) is list and _PLAIN.issuperset(map(type, sentences)):
        return sentences
    if not _is_list(sentences):
        raise InputError(f"Give a list of {what} for each sentence, not {shown(sentences)}.")
    lists = list(sentences)
    for number, sentence in enumerate(lists):
        if not _is_list(sentence):
            raise InputError(
                f"Sentence {number} is {shown(sentence)}, where a list of {what} should be. "
                "Even a single sentence goes in a list of its own."
            )
    return [s.tolist() if isinstance(s, np.ndarray) else list(s) for s in lists]


def as_strings(strings: Any) -> list[str]:
    if not _is_list(strings):
        raise InputError(f"Give a list of strings, even for one, not {shown(strings)}.")
    texts = list(strings)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Text {number} is {shown(text)}, where a string should be.")
    return texts


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set)


def tagged(sentences: Any, tags: Any) -> Examples:
    sentences, tags = as_lists(sentences), as_lists(tags, "tags")
    if len(sentences) != len(tags):
        raise InputError(
            f"There are tags for {len(tags):,} of {count(len(sentences), 'sentence')}."
        )
    for number, (tokens, own) in enumerate(zip(sentences, tags, strict=True)):
        if len(tokens) != len(own):
            sizes = count(len(tokens), "token"), count(len(own), "tag")
            raise InputError(f"Sentence {number} has {sizes[0]} but {sizes[1]}.")
    return Examples(sentences, tags)


def features_for(sentences: Sequence[Sentence]) -> SequenceFeatures:
    """The first token says what kind they all are."""
    is_text = isinstance(next(chain.from_iterable(sentences), ""), str)
    return TokenFeatures() if is_text else GivenFeatures()


def packed(features: SequenceFeatures, examples: Examples, tags: int) -> Packed:
    """The sentences as arrays, or an error that says which token can't be."""
    try:
        result = features.pack(examples.sentences)
    except TypeError:
        for number, sentence in enumerate(examples.sentences, examples.first):
            for place, token in enumerate(sentence):
                try:
                    features.pack([[token]])
                except TypeError as error:
                    cause = error if isinstance(features, GivenFeatures) else "it isn't a string"
                    raise InputError(
                        f"Sentence {number}, token {place} is {shown(token)}: {cause}."
                    ) from None
        raise
    check_lengths(result.bounds, tags, examples.first)
    return result


def longest_allowed(tags: int) -> int:
    return min(LONGEST, _MOST_SCORES // max(1, tags))


def check_lengths(bounds: np.ndarray, tags: int, first: int = 0) -> None:
    if bounds[-1] > (limit := longest_allowed(tags)) and (sizes := np.diff(bounds)).max() > limit:
        raise InputError(
            f"Sentence {first + sizes.argmax()} has a length of {sizes.max():,}, and with "
            f"{count(tags, 'tag')} the limit is {limit:,}. Cut it into shorter ones."
        )
