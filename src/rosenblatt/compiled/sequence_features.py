"""From code points to the features of each token or character.

A position has a few keys, such as the hash of its word. A key stands for several features, numbered
in a run: one for each neighbour that sees it. So a word is hashed and looked up only once.
sequences/templates.py names the keys, in the order in which they are written here.
"""

from collections.abc import Callable
from typing import cast

import numpy as np

from rosenblatt.compiled.compiling import inlined, kernel
from rosenblatt.compiled.key_table import (
    ABSENT,
    NOTHING,
    VALUE_MASK,
    expect,
    key_of,
    look_up,
    mix,
    place_of,
)

# The kinds of character. SIGN is punctuation or a symbol, and JOINER clings to what precedes it.
SIGN, CAPITAL, SMALL, DIGIT, LETTER, NUMERAL, PICTURE, JOINER, SPACE, EDGE = range(10)
AFFIXES = 5
TOKEN_KEYS = 8 + 2 * AFFIXES
ADDED_KEY = 10
LONGEST_WORD = 24

# In the table of words, a word's value has two flags, and above them its holder: the hash of the
# one training sentence that has the word, or _SHARED.
LISTED, ADDED = 1, 2
_HOLDER, _SHARED = 2, 1
_WORD, _LENGTHS = range(2)

_signed = cast(Callable[[object], int], np.int64)  # Numba's `int` leaves a number unsigned.

# A character's tag: it begins, continues or ends a word, or is one alone.
BEGINS, RUNS, ALONE, ENDS = range(4)


@inlined
def _describe(alphabet: np.ndarray, code: int) -> tuple[int, int]:
    """A character's plain form, and its kind."""
    entry = _signed(alphabet[np.uint64(min(code, 0x10000) + (code >= 0x20000))])
    return (entry >> 8 if code < 0x10000 else _signed(code)), entry & 255


@inlined
def _capitals(codes: np.ndarray, starts: np.ndarray, alphabet: np.ndarray) -> int:
    """Whether none, some or most of these tokens have a capital, which says what one is worth."""
    capitals = others = 0
    for token in range(len(starts) - 1):
        if starts[token] < starts[token + 1]:
            kind = _describe(alphabet, codes[starts[token]])[1]
            capitals, others = capitals + (kind == CAPITAL), others + (kind == SMALL)
    return 0 if capitals == 0 else 1 if capitals < others else 2


@kernel
def token_keys(
    codes: np.ndarray, starts: np.ndarray, bounds: np.ndarray, alphabet: np.ndarray
) -> np.ndarray:
    keys = np.zeros((bounds[-1], TOKEN_KEYS), np.uint64)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        capitals = _capitals(codes, starts[first + 1 : last + 1], alphabet)
        word_before = ending_before = mix(NOTHING, EDGE)
        for token in range(first, last):
            text, row = codes[starts[token] : starts[token + 1]], keys[token]
            exact = word = shape = suffix = ending = NOTHING
            mark_before = -1
            for k in range(len(text)):
                plain, kind = _describe(alphabet, text[k])
                exact, word = mix(exact, text[k]), mix(word, plain)
                mark = EDGE + plain if kind == SIGN else kind
                if mark != mark_before and kind != JOINER:
                    shape, mark_before = mix(shape, mark), mark
                if k < AFFIXES:
                    suffix = mix(suffix, _describe(alphabet, text[len(text) - 1 - k])[0])
                    ending = suffix if k < 2 else ending
                    row[8 + k] = key_of(word, 8 + k)
                    row[8 + AFFIXES + k] = key_of(suffix, 8 + AFFIXES + k)
            row[0] = key_of(NOTHING, 0)
            row[1] = key_of(exact, 1)
            row[2] = key_of(word, 2)
            row[3] = key_of(shape, 3)
            row[4] = key_of(mix(shape, 2 * capitals + (token == first)), 4)
            row[5] = key_of(min(len(text), 12), 5)
            row[6] = key_of(mix(mix(NOTHING, word_before), word), 6)
            row[7] = key_of(mix(mix(NOTHING, ending_before), ending), 7)
            word_before, ending_before = word, ending
    return keys


@kernel
def string_keys(codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    keys = np.empty(len(starts) - 1, np.uint64)
    for string in range(len(keys)):
        digest = NOTHING
        for code in codes[starts[string] : starts[string + 1]]:
            digest = mix(digest, code)
        keys[string] = key_of(digest, 0)
    return keys


@inlined
def _plain_digest(text: np.ndarray, alphabet: np.ndarray) -> np.uint64:
    digest = NOTHING
    for code in text:
        digest = mix(digest, _describe(alphabet, code)[0])
    return digest


@inlined
def _as_holder(text: np.ndarray, alphabet: np.ndarray) -> int:
    return max(_signed(_plain_digest(text, alphabet) & VALUE_MASK) >> _HOLDER, _SHARED + 1)


@kernel
def enter_words(
    codes: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    alphabet: np.ndarray,
    flags: int,
    slots: np.ndarray,
) -> int:
    """Note words with these flags, or with none as words of their sentences. Count the new entries.

    A word has two: its own, and one for its first two characters, with a bit for its length.
    """
    count = word = 0
    for sentence in range(len(bounds) - 1):
        holder = (
            0 if flags else _as_holder(codes[bounds[sentence] : bounds[sentence + 1]], alphabet)
        )
        while starts[word] < bounds[sentence + 1]:
            text = codes[starts[word] : starts[word + 1]]
            word += 1
            if not 2 <= len(text) <= LONGEST_WORD:
                continue
            key = key_of(_plain_digest(text[:2], alphabet), _LENGTHS)
            place = place_of(slots, key)
            count += slots[place] == NOTHING
            slots[place] |= key | np.uint64(1 << len(text) - 2)

            key = key_of(_plain_digest(text, alphabet), _WORD)
            place = place_of(slots, key)
            count += slots[place] == NOTHING
            value = _signed(slots[place] & VALUE_MASK)
            earlier = value >> _HOLDER
            now = _SHARED if earlier and holder and earlier != holder else max(earlier, holder)
            slots[place] = key | np.uint64(now << _HOLDER | value & (LISTED | ADDED) | flags)
    return count


@inlined
def _cover(cover: np.ndarray, start: int, length: int, which: int) -> None:
    """Keep the length of the longest word that begins at, runs through and ends at a character."""
    size = min(length, 6)
    cover[start, which] = size
    for inside in range(start + 1, start + length - 1):
        cover[inside, which + 1] = max(cover[inside, which + 1], size)
    cover[start + length - 1, which + 2] = max(cover[start + length - 1, which + 2], size)


@inlined
def _match_words(plain: np.ndarray, words: np.ndarray, hidden: int, cover: np.ndarray) -> None:
    """Fill in `cover`: three columns for training words, three for listed, and one for added."""
    for start in range(len(plain) - 1):
        coming = min(start + 8, len(plain) - 2)
        pair = mix(mix(NOTHING, plain[coming]), plain[coming + 1])
        expect(words, key_of(pair, _LENGTHS))
        expect(words, key_of(pair, _WORD))
        digest = mix(mix(NOTHING, plain[start]), plain[start + 1])
        lengths = _signed(words[place_of(words, key_of(digest, _LENGTHS))] & VALUE_MASK)
        length = 2
        while lengths:
            if lengths & 1:
                value = _signed(words[place_of(words, key_of(digest, _WORD))] & VALUE_MASK)
                if value >> _HOLDER not in (0, hidden) or value & ADDED:
                    _cover(cover, start, length, 0)
                if value & (LISTED | ADDED):
                    _cover(cover, start, length, 3)
                if value & ADDED:
                    cover[start, 6] = length
            if start + length == len(plain):
                break
            digest = mix(digest, plain[start + length])
            lengths, length = lengths >> 1, length + 1


@inlined
def _number_key(number: int, kind: int) -> np.uint64:
    return key_of(mix(NOTHING, number), kind)


@kernel
def added_key(tag: int) -> np.uint64:
    return _number_key(tag, ADDED_KEY)


@inlined
def _mark_added(lengths: np.ndarray, keys: np.ndarray) -> None:
    """Give the characters of added words a key for their tag. Where two overlap, the first's."""
    at = 0
    while at < len(lengths):
        length = _signed(lengths[at])
        for k in range(length):
            tag = BEGINS if k == 0 else ENDS if k == length - 1 else RUNS
            keys[at + k, ADDED_KEY] = added_key(tag)
        at += max(length, 1)


@kernel
def cover_by_words(
    codes: np.ndarray,
    bounds: np.ndarray,
    alphabet: np.ndarray,
    words: np.ndarray,
    is_training: bool,
) -> np.ndarray:
    """In training a sentence isn't shown the words that it alone holds, as new text wouldn't be."""
    plain, cover = np.empty(len(codes), np.int32), np.zeros((len(codes), 7), np.uint8)
    for at in range(len(codes)):
        plain[at] = _describe(alphabet, codes[at])[0]
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        hidden = _as_holder(codes[first:last], alphabet) if is_training else 0
        _match_words(plain[first:last], words, hidden, cover[first:last])
    return cover


@kernel
def character_keys(
    codes: np.ndarray, bounds: np.ndarray, alphabet: np.ndarray, cover: np.ndarray, flags: int
) -> np.ndarray:
    lists = 2 if flags & LISTED else 1
    keys = np.zeros((len(codes), ADDED_KEY + 1 if flags & ADDED else 4 + 3 * lists), np.uint64)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        earlier, (before, kind_before) = -1, (-1, EDGE)
        here, kind = _describe(alphabet, codes[first]) if first < last else (-1, EDGE)
        for at in range(first, last):
            after, kind_after = _describe(alphabet, codes[at + 1]) if at + 1 < last else (-1, EDGE)
            row, covering = keys[at], cover[at]
            repeats = 2 * (here == earlier) | (here == before)
            row[0] = _number_key(here, 0)
            row[1] = _number_key(before << 32 ^ here, 1)
            row[2] = _number_key(before << 32 ^ after & 0xFFFFFFFF, 2)
            row[3] = _number_key(kind_before << 10 | kind << 6 | kind_after << 2 | repeats, 3)
            for which in range(0, 3 * lists, 3):
                begins, runs, ends = covering[which], covering[which + 1], covering[which + 2]
                lengths = begins << 6 | runs << 3 | ends
                places = (begins > 0) << 2 | (runs > 0) << 1 | (ends > 0)
                row[4 + which] = _number_key(lengths, 4 + which)
                row[5 + which] = _number_key(here << 3 | places, 5 + which)
                row[6 + which] = _number_key(here << 9 | lengths, 6 + which)
            earlier, before, here, kind_before, kind = before, here, after, kind, kind_after
    if flags & ADDED:
        _mark_added(cover[:, 6], keys)
    return keys


@kernel
def windowed_rows(
    keys: np.ndarray, bounds: np.ndarray, views: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each position's features, as sparse rows.

    A row of `views` makes one: the kind of key, how far off it is, and its place in the run.
    """
    kinds, reach = keys.shape[1], 2
    # Rows of ABSENT lie between the sentences, so that no neighbour needs a test of its own.
    found = np.full((len(keys) + reach * len(bounds)) * kinds, ABSENT, np.int32)
    indices, starts = (
        np.empty(len(keys) * len(views) + 1, np.int32),
        np.zeros(len(keys) + 1, np.int64),
    )
    shifts, places = views[:, 1] * kinds + views[:, 0], views[:, 2].copy()
    count = np.uint64(0)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        gaps = reach * (sentence + 1)
        look_up(keys[first:last].ravel(), slots, found[(first + gaps) * kinds :])
        for at in range(first, last):
            for view in range(np.uint64(len(views))):
                feature = found[np.uint64((at + gaps) * kinds + shifts[view])] + places[view]
                indices[count] = feature
                count += np.uint64(feature >= 0)
            starts[at + 1] = count
    return np.ones(count, np.float32), indices[:count], starts


@kernel
def given_rows(
    keys: np.ndarray, values: np.ndarray, picks: np.ndarray, starts: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sparse rows over `keys`, renumbered as features, without those that the table lacks."""
    found = np.empty(len(keys), np.int32)
    look_up(keys, slots, found)
    kept, indices, ends = np.empty_like(values), np.empty_like(picks), np.zeros_like(starts)
    count = 0
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            kept[count], indices[count] = values[entry], found[picks[entry]]
            count += indices[count] >= 0 and values[entry] != 0
        ends[row + 1] = count
    return kept[:count], indices[:count], ends


@kernel
def count_holders(
    indices: np.ndarray, starts: np.ndarray, bounds: np.ndarray, width: int
) -> np.ndarray:
    """For each feature, how many sentences hold it, and one more than the last row that does."""
    holders = np.zeros((width, 2), np.int32)
    for sentence in range(len(bounds) - 1):
        for row in range(bounds[sentence], bounds[sentence + 1]):
            for feature in indices[starts[row] : starts[row + 1]]:
                holders[feature, 0] += holders[feature, 1] <= bounds[sentence]
                holders[feature, 1] = row + 1
    return holders


@kernel
def split_at_spaces(codes: np.ndarray, starts: np.ndarray, alphabet: np.ndarray) -> np.ndarray:
    """Where each string, and each run of spaces or of other characters within it, starts."""
    bounds, count = np.empty(len(codes) + 1, np.int64), 0
    for string in range(len(starts) - 1):
        was_space = False
        for at in range(starts[string], starts[string + 1]):
            is_space = _describe(alphabet, codes[at])[1] == SPACE
            bounds[count] = at
            count += at == starts[string] or is_space != was_space
            was_space = is_space
    bounds[count] = len(codes)
    return bounds[: count + 1]


@kernel
def with_separators(
    codes: np.ndarray,
    bounds: np.ndarray,
    tags: np.ndarray,
    alphabet: np.ndarray,
    separator: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The text with a separator before each word, and how many words precede each character.

    A run of spaces stays whole, and an accent or a joined emoji stays with its character.
    """
    marked, counts = np.empty(2 * len(codes), np.uint32), np.empty(len(codes) + 1, np.int64)
    count = 0
    for run in range(len(bounds) - 1):
        for at in range(bounds[run], bounds[run + 1]):
            kind, is_skin_tone = _describe(alphabet, codes[at])[1], 0x1F3FB <= codes[at] <= 0x1F3FF
            clings = (kind == SPACE) | (kind == JOINER) | is_skin_tone | (codes[at - 1] == 0x200D)
            counts[at], marked[at + count] = count, separator
            count += (at == bounds[run]) | ((tags[at] == BEGINS) | (tags[at] == ALONE)) & ~clings
            marked[at + count] = codes[at]
    counts[len(codes)] = count
    return marked[: len(codes) + count], counts
