"""Numbering the features that training has met. Only their hashes are kept."""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.key_table import KIND_MASK, VALUE_BITS, VALUE_MASK, enter_keys, new_table

_KEY_BYTES = 5


class Template(NamedTuple):
    """A kind of key, and the neighbours from `first` to `last` whose keys a position sees.

    `name` is the pattern that spells a feature for `inspect`.
    """

    name: str
    first: int = 0
    last: int = 0


class FeatureTable:
    """Gives each key a run of feature numbers, one for each neighbour in its template."""

    def __init__(self, templates: tuple[Template, ...]) -> None:
        self._widths = np.array([template.last - template.first + 1 for template in templates])
        self._fill(np.empty(0, np.uint64))

    def _fill(self, keys: np.ndarray) -> None:
        widths = self._widths[kinds_of(keys)]
        self._count, self.width = len(keys), int(widths.sum())
        if self.width > VALUE_MASK:
            raise ValueError("there are too many features")
        self.slots = new_table(keys | (widths.cumsum() - widths).astype(np.uint64), 2 * len(keys))

    def enter(self, keys: np.ndarray, most: int) -> None:
        """Number the keys that are new, until there are `most` features."""
        table = self.slots, self._count, self._widths, self.width
        self.slots, self._count, self.width = enter_keys(keys.ravel(), *table, most)

    def keys(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys in order, and the first feature of each."""
        by_feature = np.zeros(self.width, np.uint64)
        entries = self.slots[self.slots != 0]
        by_feature[entries & VALUE_MASK] = entries & ~VALUE_MASK
        firsts = np.flatnonzero(by_feature)
        return by_feature[firsts], firsts

    def keep(self, wanted: np.ndarray) -> np.ndarray:
        """Forget the keys that have no wanted feature, and return which features are left."""
        keys, firsts = self.keys()
        is_kept = np.logical_or.reduceat(wanted, firsts)
        self._fill(keys[is_kept])
        return is_kept.repeat(self._widths[kinds_of(keys)])

    def snapshot(self) -> np.ndarray:
        return self.keys()[0].astype("<u8").view(np.uint8).reshape(-1, 8)[:, -_KEY_BYTES:]

    def restore(self, saved: np.ndarray) -> None:
        whole = np.zeros((len(saved), 8), np.uint8)
        whole[:, -_KEY_BYTES:] = saved
        self._fill(whole.view("<u8").ravel())


def kinds_of(keys: np.ndarray) -> np.ndarray:
    return keys >> VALUE_BITS & KIND_MASK
