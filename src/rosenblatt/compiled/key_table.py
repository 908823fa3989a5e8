"""A hash table in one array. A slot holds a key in its upper 40 bits, and a value in the other 24.

A key is 35 bits of a hash and then 5 bits that say what was hashed. An empty slot is 0. Model files
hold these keys, so changing a constant here needs a new format version.
"""

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import inlined, kernel

VALUE_BITS, KIND_BITS = np.uint64(24), np.uint64(5)
VALUE_MASK, KIND_MASK = np.uint64((1 << 24) - 1), np.uint64((1 << 5) - 1)
NOTHING = np.uint64(0)
ABSENT = np.int32(-1 << 30)
_ONE = np.uint64(1)
_AHEAD = 24


@inlined
def mix(digest: np.uint64, more: int | np.uint64) -> np.uint64:
    """The hash of what `digest` stands for, followed by `more`."""
    value = (np.uint64(digest) ^ np.uint64(more)) * np.uint64(0x9E3779B97F4A7C15)
    return (value ^ value >> np.uint64(32)) + _ONE


@inlined
def key_of(digest: int | np.uint64, kind: int) -> np.uint64:
    spread = (np.uint64(digest) + np.uint64(kind + 1)) * np.uint64(0xBF58476D1CE4E5B9)
    key = (spread >> VALUE_BITS + KIND_BITS) << KIND_BITS | np.uint64(kind)
    return max(key, KIND_MASK + _ONE + np.uint64(kind)) << VALUE_BITS


@inlined
def kind_of(key: np.uint64) -> np.uint64:
    return key >> VALUE_BITS & KIND_MASK


@inlined
def _home(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return key >> VALUE_BITS + KIND_BITS & np.uint64(len(slots) - 1)


@inlined
def expect(slots: np.ndarray, key: np.uint64) -> None:
    """Start loading the slot where a search for `key` begins."""
    simd.prefetch_one(slots, _home(slots, key))


@inlined
def place_of(slots: np.ndarray, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or else the empty one where it belongs."""
    place = _home(slots, key)
    while min(slots[place], (slots[place] ^ key) >> VALUE_BITS) != NOTHING:
        place = place + _ONE & np.uint64(len(slots) - 1)
    return place


@kernel
def new_table(entries: np.ndarray, room: int) -> np.ndarray:
    """A table of these slots' contents, which `room` entries will leave at least half empty."""
    size = 64
    while size < 2 * room:
        size *= 2
    slots = np.zeros(size, np.uint64)
    for entry in entries:
        if entry != NOTHING:
            slots[place_of(slots, entry)] = entry
    return slots


@kernel
def enter_keys(
    keys: np.ndarray, slots: np.ndarray, count: int, widths: np.ndarray, width: int, most: int
) -> tuple[np.ndarray, int, int]:
    """Give each new key the next `widths[kind]` numbers from `width` on, while below `most`.

    Returns the table, its count of entries and the next free number.
    """
    for at in range(len(keys)):
        expect(slots, keys[min(at + _AHEAD, len(keys) - 1)])
        place = place_of(slots, keys[at])
        if slots[place] == NOTHING and keys[at] != NOTHING and width < most:
            slots[place] = keys[at] | np.uint64(width)
            count, width = count + 1, width + widths[kind_of(keys[at])]
            if 2 * count > len(slots):
                slots = new_table(slots, count)
    return slots, count, width


@inlined
def look_up(keys: np.ndarray, slots: np.ndarray, found: np.ndarray) -> None:
    """Write each key's value, or ABSENT."""
    last = np.uint64(len(keys) - 1)
    for at in range(np.uint64(len(keys))):
        expect(slots, keys[min(at + np.uint64(_AHEAD), last)])
        entry = slots[place_of(slots, keys[at])]
        found[at] = ABSENT if entry == NOTHING else np.int32(entry & VALUE_MASK)
