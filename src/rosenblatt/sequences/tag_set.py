"""The tags that training has met, and the rules that they follow."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.phrases import listed, shown
from rosenblatt.sequences.spans import Scheme

MOST_TAGS = 5_000
Tag = Hashable


@dataclass
class TagSet:
    """Numbers the tags in the order met, so that a new one moves no other."""

    tags: list[Tag] = field(default_factory=list)
    breaches: list[int] = field(default_factory=lambda: [0, 0])
    """How often training broke the usual rules for spans, and those of IOB1."""

    def with_tags(self, sentences: Sequence[Sequence[Tag]], first_sentence: int = 0) -> "TagSet":
        """This tag set, or a wider copy if the sentences have other tags."""
        try:
            new = [t for t in dict.fromkeys(chain.from_iterable(sentences)) if t not in self._codes]
        except TypeError:
            new = list(chain.from_iterable(sentences))
        if not new:
            return self
        kind = str if isinstance((self.tags or new)[0], str) else int | np.integer | np.bool_
        if not all(isinstance(tag, kind) for tag in new):
            for number, tags in enumerate(sentences, first_sentence):
                for place, tag in enumerate(tags):
                    if not isinstance(tag, kind):
                        raise InputError(
                            f"Sentence {number}, token {place} has the tag {shown(tag)}. "
                            "Tags must be all strings or all whole numbers."
                        )
        tags = self.tags + [tag.item() if isinstance(tag, np.generic) else tag for tag in new]
        if len(tags) > MOST_TAGS:
            raise InputError(
                f"There are more tags than the limit of {MOST_TAGS:,}: {listed(tags, 6)}. "
                "Are these the tags, and not the words?"
            )
        return TagSet(tags, self.breaches.copy())

    def encode(self, sentences: Sequence[Sequence[Tag]]) -> np.ndarray:
        return np.fromiter(map(self._codes.__getitem__, chain.from_iterable(sentences)), np.int32)

    @cached_property
    def _codes(self) -> dict[Tag, int]:
        return {tag: code for code, tag in enumerate(self.tags)}

    @cached_property
    def spellings(self) -> np.ndarray:
        return np.array(self.tags, object)

    @cached_property
    def scheme(self) -> Scheme | None:
        return Scheme.of(self.tags)

    @cached_property
    def _bars(self) -> list[np.ndarray]:
        return [self.scheme.barred(iob1=iob1) for iob1 in (False, True)] if self.scheme else []

    @property
    def outside(self) -> int:
        """The number of the tag for no span, or -1."""
        return self._codes.get("O", -1) if self.scheme else -1

    def observe(self, codes: np.ndarray, bounds: np.ndarray) -> None:
        """Count the moves of these training sentences that each set of rules bars."""
        if self.scheme:
            before = np.concatenate([codes[-1:], codes, codes[-1:]])
            before[bounds] = len(self.tags)
            for rules, bars in enumerate(self._bars):
                self.breaches[rules] += int(np.count_nonzero(bars[before[: len(codes)], codes]))

    @property
    def barred(self) -> np.ndarray | None:
        """The moves that no tagging may make. A few slips in training don't make them possible."""
        usual, iob1 = self.breaches
        return self._bars[10 * iob1 < usual] if self.scheme else None
