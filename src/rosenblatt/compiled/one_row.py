"""The kernels of the encoder and the feature steps, joined into one call for a lone row.

A call from Python costs more than any of them does on one row, and so does each argument.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.compiling import kernel
from rosenblatt.compiled.feature_loops import assemble, narrow_columns, standardise
from rosenblatt.compiled.row_operations import Sparse
from rosenblatt.compiled.scoring import NOBODY, Scratch, Weights, score_rows
from rosenblatt.compiled.simd import BLOCK, PADDING
from rosenblatt.compiled.tokens import CHARACTER_CLASSES, count_ngrams, split_tokens, table_size

RECIPE = np.dtype(
    [
        *((name, "i8") for name in ("numbers", "texts", "ngrams", "text_bits", "bends")),
        ("text_length", "f8"),
    ]
)
FAILED = -1


class RowRoom(NamedTuple):
    """Where a row is written. Line 0 is before the feature steps, and line 1 after them."""

    numbers: np.ndarray  # float32 [2, number]
    ids: np.ndarray  # int32 [2, entry]: ids, then columns.
    values: np.ndarray  # float32 [2, entry]
    starts: np.ndarray  # int32 [2, 2]: 0, and the number of entries.


@kernel
def _text_entries(
    text: np.ndarray, recipe: Any, column: int, ids: np.ndarray, values: np.ndarray
) -> int:
    hashes, ends = np.empty(len(text) + 1, np.uint64), np.full(4, len(text), np.int64)
    no_spans, bits = np.empty((0, 2), np.uint32), recipe.text_bits
    split_tokens(text, ends[:1], CHARACTER_CLASSES, hashes, ends[1:2], no_spans)
    place = recipe.ngrams, bits, column << bits
    seen = np.zeros(table_size(ends[1] * (recipe.ngrams + 1), bits), np.uint32)
    return count_ngrams(hashes, ends[1:2], *place, ends[2:], ids, values, no_spans, seen)


@kernel
def write_row(
    text: bytes,
    cells: np.ndarray,
    recipes: np.ndarray,
    narrowing: np.ndarray,
    terms: np.ndarray,
    lookup: np.ndarray,
    room: RowRoom,
) -> None:
    """`cells` has the numbers, where each text but the last ends, and the categories' ids.

    `narrowing` holds the encoder's origins and factors, and `terms` are the scaling step's.
    """
    recipe, content = recipes[0], np.frombuffer(text, np.uint8)
    numbers, ids, values, starts = room
    at, count, start = recipe.numbers, 0, 0
    if at:
        narrow_columns(cells[:at].reshape(at, 1), narrowing[0], narrowing[1], numbers[:1])
        for column in range(at):
            numbers[1, column] = numbers[0, column]
        standardise(numbers[1:], terms, recipe.bends != 0)
    for column in range(recipe.texts):
        is_last = column == recipe.texts - 1
        end = len(content) if is_last else int(cells[at])
        count += _text_entries(
            content[start:end], recipe, column, ids[0, count:], values[0, count:]
        )
        at, start = at + (not is_last), end
    for id_ in cells[at:]:
        ids[0, count], values[0, count] = id_, 1
        count += 1
    bounds = np.zeros((2, 2), np.int64)
    bounds[0, 1] = starts[0, 1] = count
    texts = recipe.texts << recipe.text_bits, recipe.text_bits, recipe.text_length
    before, after = (bounds[0], ids[0], values[0]), (bounds[1], ids[1], values[1])
    starts[1, 1] = assemble(numbers[1:], *before, lookup, *texts, *after)


@kernel
def classify_text(
    text: bytes,
    recipes: np.ndarray,
    lookup: np.ndarray,
    w: np.ndarray,
    bias: np.ndarray,
    scores: np.ndarray,
) -> int:
    """The class number of a row that is a text and nothing else, or FAILED. It needs no room.

    Unless `scores` is empty, it fills those instead.
    """
    recipe, units = recipes[0], len(bias)
    most = len(text) * (recipe.ngrams + 1)
    ids, values = np.empty((2, most), np.int32), np.empty((2, most), np.float32)
    whole, narrow = np.zeros(units + 7, np.int64), np.zeros(3, np.int32)
    whole[1] = _text_entries(np.frombuffer(text, np.uint8), recipe, 0, ids[0], values[0])
    texts = 1 << recipe.text_bits, recipe.text_bits, recipe.text_length
    before, after = (whole[:2], ids[0], values[0]), (whole[2:4], ids[1], values[1])
    narrow[1] = assemble(np.empty((1, 0), np.float32), *before, lookup, *texts, *after)

    rows = Sparse(values[1], ids[1], narrow[:2])
    dots = np.empty((BLOCK + 1, units + PADDING), np.float32)
    scratch = Scratch(dots, whole[5:], np.empty(narrow[1], np.int64))
    bad = score_rows(rows, whole[4:5], Weights(w, bias), units > 1, scratch, scores, narrow[2:])
    return narrow[2] if bad == NOBODY else FAILED
