"""The best tagging of a sentence.

A tagging's score is the sum of `weights[feature, tag]` over each token's features, and of
`moves[tag, next tag]`, whose last row and column stand for a sentence's start and end. Every sum
runs in one fixed order, a tag to a vector's lane, so that all CPUs give the same bits.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import inlined, kernel
from rosenblatt.compiled.llvm_vectors import I64, Lanes, Value
from rosenblatt.compiled.row_operations import Sparse, span
from rosenblatt.compiled.simd import PADDING, Array, vector_code

BARRED = np.float32(-(2**30))
"""The weight of a move that can't be made. An update is too small to change it."""

_FEW_TAGS = 64


class Chain(NamedTuple):
    weights: np.ndarray
    moves: np.ndarray


class Trellis(NamedTuple):
    """Working space."""

    scores: np.ndarray
    ceilings: np.ndarray
    """No move from a tag weighs more than this. Kept only where tags are many."""
    contenders: np.ndarray


@vector_code()
def _add_best_moves(
    lanes: Lanes, before: Array, contenders: Array, count: Value, moves: Array, scores: Array
) -> None:
    """Add to each tag's score the best `before[earlier] + moves[earlier, tag]` of a contender."""
    builder = lanes.builder

    def extend(first: Value, mask: Value) -> None:
        best = lanes.variable(lanes.repeat(lanes.scalar(float("-inf"))))
        with lanes.loop(I64(0), count) as k:
            earlier = contenders.at(k)
            move = lanes.load(moves.line(earlier), first, mask)
            best.set(lanes.larger(builder.fadd(lanes.repeat(before.at(earlier)), move), best.get()))
        lanes.add_to(scores.data, first, best.get())

    lanes.sweep(I64(0), builder.sub(moves.length, I64(1)), extend)


@inlined
def _leader(scores: np.ndarray, tags: int) -> int:
    best = 0
    for tag in range(tags):
        best = tag if scores[tag] > scores[best] else best
    return best


@inlined
def _find_contenders(before: np.ndarray, moves: np.ndarray, trellis: Trellis) -> int:
    """List the tags whose best move could beat the leader's worst. No other can matter."""
    tags = len(moves) - 1
    leader, floor, count = _leader(before, tags), np.float32(np.inf), 0
    for tag in range(tags):
        floor = min(floor, before[leader] + moves[leader, tag])
    for tag in range(tags):
        trellis.contenders[count] = tag
        count += before[tag] + trellis.ceilings[tag] > floor or tag == leader
    return count


@inlined
def _best_before(scores: np.ndarray, moves: np.ndarray, following: int) -> int:
    best, top = 0, np.float32(-np.inf)
    for tag in range(len(moves) - 1):
        score = scores[tag] + moves[tag, np.uint64(following)]
        best, top = (tag, score) if score > top else (best, top)
    return best


@inlined
def viterbi(trellis: Trellis, moves: np.ndarray, path: np.ndarray) -> None:
    """Write the best path, given each token's own scores. Of equal tags the first is taken."""
    scores, tags = trellis.scores, len(moves) - 1
    for tag in range(tags):
        scores[0, tag] += moves[tags, tag]
    for token in range(1, len(path)):
        before = scores[token - 1]
        if token % 64 == 0:  # Or a long sentence's totals would outgrow a float's precision.
            top = before[_leader(before, tags)]
            for tag in range(tags):
                before[tag] -= top
        count = _find_contenders(before, moves, trellis) if tags > _FEW_TAGS else tags
        _add_best_moves(before, trellis.contenders, count, moves, scores[token])
    following = tags
    for token in range(len(path) - 1, -1, -1):
        path[token] = following = _best_before(scores[token], moves, following)


@inlined
def score_tokens(rows: Sparse, first: int, count: int, chain: Chain, trellis: Trellis) -> None:
    for token in range(count):
        start, stop = span(rows, first + token)
        scores = trellis.scores[token]
        simd.dot_sparse_units(rows.values, rows.indices, start, stop, chain.weights, scores)


@kernel
def new_trellis(bounds: np.ndarray, moves: np.ndarray) -> Trellis:
    tags, longest = len(moves) - 1, 0
    for sentence in range(len(bounds) - 1):
        longest = max(longest, bounds[sentence + 1] - bounds[sentence])
    ceilings = np.full(tags + 1, BARRED)
    for tag in range(tags if tags > _FEW_TAGS else 0):
        for following in range(tags):
            ceilings[tag] = max(ceilings[tag], moves[tag, following])
    scores = np.empty((longest, -(-tags // PADDING) * PADDING), np.float32)
    return Trellis(scores, ceilings, np.arange(tags + 1))


@kernel
def best_tags(rows: Sparse, bounds: np.ndarray, chain: Chain) -> np.ndarray:
    """Each token's tag. Sentence k has the rows from `bounds[k]` to `bounds[k + 1]`."""
    tags, trellis = np.empty(bounds[-1], np.int32), new_trellis(bounds, chain.moves)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        if first < last:
            score_tokens(rows, first, last - first, chain, trellis)
            viterbi(trellis, chain.moves, tags[first:last])
    return tags
