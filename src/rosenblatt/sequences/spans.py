"""Tags that mark spans, such as B-PER and I-PER: which can follow which, and what they delimit."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np

_SPAN_TAG = re.compile(r"([BIESMLU])(?:[-_](.+))?", re.S)
_SAME_AS = {"M": "I", "L": "E", "U": "S"}


class Scheme(NamedTuple):
    """Each tag's part in a span (B, I, E, S, or O for none) and its type, and then the edge's."""

    parts: np.ndarray
    types: np.ndarray

    @classmethod
    def of(cls, tags: Sequence[Hashable]) -> Self | None:
        """None unless the tags are IOB, BIOES or their kin."""
        matches = [_SPAN_TAG.fullmatch(str(tag)) for tag in tags]
        letters = {match[1] for match in matches if match}
        is_typed = any(match and match[2] and match[1] in "BI" for match in matches)
        # Bare letters can be anything, such as B and M for benign and malignant.
        is_bare = all(
            match or tag == "O" for match, tag in zip(matches, tags, strict=True)
        ) and any(letters >= set(needed) for needed in ("BI", "BES", "BME"))
        if not (is_typed or is_bare):
            return None
        parts = [_SAME_AS.get(match[1], match[1]) if match else "O" for match in matches]
        types = [match[2] or "" if match else "" for match in matches]
        return cls(np.array([*parts, "O"]), np.array([*types, ""]))

    def _has(self, parts: str) -> np.ndarray:
        return np.isin(self.parts, list(parts))

    def _may_join(self) -> np.ndarray:
        return self._has("BI")[:, None] & (self.types[:, None] == self.types)

    def joins(self) -> np.ndarray:
        """Whether one tag and the next lie in one span, as conlleval reads them."""
        return self._may_join() & self._has("IE")

    def barred(self, *, iob1: bool) -> np.ndarray:
        """Which tag can't follow which. In IOB1 a span starts with I unless it touches another."""
        if iob1:
            return self._has("B") & ~self._may_join()
        if "B" not in self.parts:
            return np.zeros((len(self.parts),) * 2, bool)
        must_go_on = self._has("BI" if "E" in self.parts else "")
        return (must_go_on[:, None] | self._has("IE")) & ~self.joins()

    def spans(self, tags: np.ndarray, bounds: np.ndarray) -> set[tuple[int, int, str]]:
        """The first token, last token and type of each span in these sentences."""
        joined = np.zeros(len(tags) + 1, bool)
        joined[1:-1] = self.joins()[tags[:-1], tags[1:]]
        joined[bounds] = False
        inside = self.parts[tags] != "O"
        first, last = np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:])
        return set(
            zip(first.tolist(), last.tolist(), self.types[tags[first]].tolist(), strict=True)
        )
