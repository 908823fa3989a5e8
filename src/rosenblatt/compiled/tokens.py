"""Splitting UTF-8 text into tokens, and counting hashed n-grams.

Model files depend on every constant here: changing one needs a new format version. That is why
the character classes are fixed ranges, and not those of the installed Unicode tables.
"""

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel

_GAP, _LETTER, _ALONE = 0, 1, 2
# Spaces, controls, and the marks that join words: hyphens, apostrophes and the underscore.
_GAP_RANGES = [
    (0x0000, 0x0020),
    (0x0027, 0x0027),
    (0x002D, 0x002D),
    (0x005F, 0x005F),
    (0x007F, 0x00A0),
    (0x00AD, 0x00AD),
    (0x0F0B, 0x0F0C),  # Tibetan syllable marks
    (0x1361, 0x1361),  # Ethiopic word space
    (0x2000, 0x200B),  # but not the joiners inside words
    (0x200E, 0x2011),
    (0x2019, 0x2019),
    (0x2028, 0x202F),
    (0x205F, 0x206F),
    (0x3000, 0x3000),
    (0xFE00, 0xFE6F),
    (0xFEFF, 0xFEFF),
]
# Unspaced scripts, punctuation and symbols, where each character is a token.
_ALONE_RANGES = [
    (0x00A1, 0x00BF),  # Latin-1 punctuation
    (0x00D7, 0x00D7),
    (0x00F7, 0x00F7),
    (0x060C, 0x060C),  # Arabic comma, semicolon, question mark and full stop
    (0x061B, 0x061F),
    (0x06D4, 0x06D4),
    (0x0964, 0x0965),  # danda
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x0F0D, 0x0F14),  # Tibetan punctuation
    (0x1000, 0x109F),  # Myanmar
    (0x1362, 0x1368),  # Ethiopic punctuation
    (0x1780, 0x17FF),  # Khmer
    (0x2012, 0x205E),  # general punctuation
    (0x20A0, 0x20CF),  # currency signs
    (0x2100, 0x2BFF),  # symbols
    (0x2E00, 0x9FFF),  # Chinese and Japanese, with their punctuation
    (0xAC00, 0xD7AF),  # Korean syllables
    (0xF900, 0xFAFF),
    (0x10000, 0x10000),  # all that lies beyond: emoji and rare Chinese characters
]


def _classify_characters() -> np.ndarray:
    classes = np.full(0x10001, _LETTER, np.uint8)
    classes[:128] = [_LETTER if chr(code).isalnum() else _ALONE for code in range(128)]
    for kind, ranges in ((_ALONE, _ALONE_RANGES), (_GAP, _GAP_RANGES)):
        for first, last in ranges:
            classes[first : last + 1] = kind
    return classes


CHARACTER_CLASSES = _classify_characters()

_FNV_START = np.uint64(0xCBF29CE484222325)
_FNV_PRIME = np.uint64(0x100000001B3)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_ONE = np.uint64(1)


@lean_kernel
def split_tokens(
    text: np.ndarray,
    text_ends: np.ndarray,
    classes: np.ndarray,
    hashes: np.ndarray,
    token_ends: np.ndarray,
    spans: np.ndarray,
) -> np.int64:
    """Hash each word, mark and character of an unspaced script, and return how many there are.

    A hash's lowest bit is set for a lone character. `spans`, unless empty, gets the byte ranges.
    """
    count = np.uint64(0)
    at = np.uint64(0)
    for row in range(len(text_ends)):
        end = np.uint64(text_ends[row])
        while at < end:
            start = at
            value = _FNV_START
            code, size = _decode(text, at)
            kind = classes[min(code, np.uint64(0x10000))]
            at += size
            if kind == _GAP:
                continue
            value = (value ^ code) * _FNV_PRIME
            while kind == _LETTER and at < end:
                code, size = _decode(text, at)
                if classes[min(code, np.uint64(0x10000))] != _LETTER:
                    break
                value = (value ^ code) * _FNV_PRIME
                at += size
            hashes[count] = value << _ONE | np.uint64(kind == _ALONE)
            if len(spans):
                spans[count, 0] = start
                spans[count, 1] = at
            count += _ONE
        token_ends[row] = count
    return np.int64(count)


@inlined
def _decode(text: np.ndarray, at: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The code point at byte `at` of valid UTF-8, with A to Z lowered, and its length in bytes."""
    code = np.uint64(text[at])
    if code < 0x80:
        return code | np.uint64(32 if code - np.uint64(65) < np.uint64(26) else 0), _ONE
    size = np.uint64(2 if code < 0xE0 else 3 if code < 0xF0 else 4)
    code &= np.uint64(0x7F) >> size
    for following in range(_ONE, size):
        code = code << np.uint64(6) | np.uint64(text[at + np.uint64(following)] & 0x3F)
    return code, size


def new_seen(entries: int, bits: int) -> np.ndarray:
    """Room to note where each bucket was last written, for rows of up to so many entries.

    Only a part sized to the row is used, which stays in the fastest cache.
    """
    return np.zeros(table_size.py_func(entries, bits), np.uint32)  # type: ignore[attr-defined]


@lean_kernel
def count_ngrams(
    hashes: np.ndarray,
    token_ends: np.ndarray,
    order: int,
    bits: int,
    first_id: int,
    indptr: np.ndarray,
    ids: np.ndarray,
    values: np.ndarray,
    sources: np.ndarray,
    seen: np.ndarray,
) -> np.int64:
    """Fill a CSR matrix with 1 + log(count) of each row's n-grams, and return its entry count.

    Single tokens fall in the lower half of the 2**bits buckets, and longer n-grams in the upper.
    Runs of lone characters go one order higher than words. `sources`, unless empty, gets the
    first and last token of each entry.
    """
    shift = np.uint64(65 - bits)
    half = np.uint64(1 << (bits - 1))
    count = np.uint64(0)
    begin = 0
    indptr[0] = 0
    for row in range(len(token_ends)):
        end = token_ends[row]
        row_start = count
        mask = np.uint64(table_size((end - begin) * (order + 1), bits) - 1)
        for last in range(begin, end):
            value = np.uint64(0)
            alone = _ONE
            for extra in range(min(order + 1, last - begin + 1)):
                token = hashes[np.uint64(last - extra)]
                alone &= token
                if extra == order and not alone:
                    break
                value = (value ^ value >> np.uint64(32) ^ token) * _GOLDEN
                bucket = (value >> shift) + (half if extra else np.uint64(0))
                feature = np.int32(bucket + np.uint64(first_id))
                slot = bucket & mask
                while seen[slot] > row_start and ids[seen[slot] - _ONE] != feature:
                    slot = (slot + _ONE) & mask
                if seen[slot] > row_start:
                    values[seen[slot] - _ONE] += 1
                    continue
                ids[count] = feature
                values[count] = 1
                if len(sources):
                    sources[count, 0] = last - extra
                    sources[count, 1] = last
                count += _ONE
                seen[slot] = count
        for entry in range(row_start, count):
            if values[entry] > 1:
                values[entry] = 1 + np.log(np.float64(values[entry]))
        indptr[row + 1] = count
        begin = end
    return np.int64(count)


@inlined
def table_size(entries: int, bits: int) -> int:
    size = 2048
    while size < 4 * entries and size < 1 << bits:
        size *= 2
    return size
