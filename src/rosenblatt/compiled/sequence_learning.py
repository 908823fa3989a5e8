"""The training loop of the structured perceptron (Collins, 2002).

Find the best tagging, with a bonus for each wrong tag so that the truth must win by a margin. Where
it differs from the truth, add the truth's features and subtract its own.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled import simd
from rosenblatt.compiled.compiling import inlined, kernel
from rosenblatt.compiled.learning import IN_ORDER, random_bits, shuffle
from rosenblatt.compiled.row_operations import Sparse, add, span
from rosenblatt.compiled.viterbi import Chain, Trellis, new_trellis, score_tokens, viterbi

_FEWEST_TO_DROP_FROM = 10
_MOST_WEAR = 65535


class ChainRule(NamedTuple):
    margin: float
    """In squared lengths of the token's row."""
    outside: int
    """The tag for no span, or -1. Giving it to a span's token costs `miss` more margins."""
    miss: float
    drops: bool
    """Whether an eighth of the features are hidden at random, so that none is leant on."""
    settled: float
    """If not 0, a feature's step is this over the root of the updates it has had."""


@inlined
def _take_token(rows: Sparse, row: int, hidden: np.uint64, kept: Sparse, token: int) -> np.float32:
    """Copy a row but for the yes-or-no features whose bit is set, and return its squared length."""
    start, stop = span(rows, row)
    count, length = np.uint64(kept.starts[token]), np.float32(1)  # The move counts as a feature.
    if stop - start < _FEWEST_TO_DROP_FROM:
        hidden = np.uint64(0)
    for entry in range(start, stop):
        value = rows.values[entry]
        kept.values[count], kept.indices[count] = value, rows.indices[entry]
        is_hidden = hidden >> (entry - start & np.uint64(63)) & np.uint64(value == 1)
        count += np.uint64(1) - is_hidden
        length += value * value
    kept.starts[token + 1] = count
    return length


@inlined
def _fetch_sentence(rows: Sparse, bounds: np.ndarray, sentence: int) -> None:
    start = rows.starts[bounds[sentence]]
    count = min(rows.starts[bounds[sentence + 1]] - start, 256)
    simd.prefetch(rows.values, start, count)
    simd.prefetch(rows.indices, start, count)


@inlined
def _fetch_weights(rows: Sparse, token: int, weights: np.ndarray) -> None:
    start, stop = span(rows, token)
    for entry in range(start, stop):
        first = rows.indices[entry] * weights.shape[1]
        simd.prefetch_one(weights, first)
        simd.prefetch_one(weights, first + weights.shape[1] - 1)


@inlined
def _add_move(
    chain: Chain,
    sums: Chain,
    trellis: Trellis,
    tag: int,
    following: int,
    step: np.float32,
    lag: np.float32,
) -> None:
    chain.moves[tag, following] += step
    trellis.ceilings[tag] = max(trellis.ceilings[tag], chain.moves[tag, following])
    if lag != 0:
        sums.moves[tag, following] += step * lag


@kernel
def learn_tags(
    rows: Sparse,
    bounds: np.ndarray,
    truth: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    seed: int,
    seen: int,
    averaged: int,
    rule: ChainRule,
    chain: Chain,
    sums: Chain,
    wear: np.ndarray,
) -> int:
    """Learn `order[start:stop]`, and count the tokens that caused an update.

    `seen` sentences came before, of which `averaged` are in the average; if that is -1, `sums` is
    left alone. It follows the algebra of `averaging`. `wear` counts each feature's updates.
    """
    if seed != IN_ORDER:
        shuffle(order, start, stop, seed, seen)
    trellis, edge, mistakes = new_trellis(bounds, chain.moves), len(chain.moves) - 1, 0
    longest, entries = len(trellis.scores), 1
    for sentence in order[start:stop]:
        entries = max(entries, rows.starts[bounds[sentence + 1]] - rows.starts[bounds[sentence]])
    values, indices = np.empty(entries, np.float32), np.empty(entries, np.int32)
    kept = Sparse(values, indices, np.zeros(longest + 1, np.int64))
    margins, guess = np.empty(longest, np.float32), np.empty(longest, np.int32)
    move_step = np.float32(rule.settled / 16 if rule.settled else 1)

    for position in range(start, stop):
        first = bounds[order[position]]
        count = bounds[order[position] + 1] - first
        _fetch_sentence(rows, bounds, order[min(position + 1, stop - 1)])
        if count == 0:
            continue
        draw = random_bits(np.uint64(seed) ^ np.uint64(seen + position - start) << np.uint64(24))
        for token in range(count):
            bits = random_bits(draw + np.uint64(token))
            hidden = bits & random_bits(bits) & random_bits(~bits) if rule.drops else np.uint64(0)
            margins[token] = rule.margin * _take_token(rows, first + token, hidden, kept, token)
            _fetch_weights(kept, token, chain.weights)
        score_tokens(kept, 0, count, chain, trellis)
        for token in range(count):
            trellis.scores[token, truth[first + token]] -= margins[token]
            if rule.outside >= 0 and truth[first + token] != rule.outside:
                trellis.scores[token, rule.outside] += np.float32(rule.miss) * margins[token]
        viterbi(trellis, chain.moves, guess[:count])

        lag = np.float32(0 if averaged < 0 else averaged + position - start)
        was_right = was_guessed = edge
        for token in range(count + 1):
            right = truth[first + token] if token < count else edge
            guessed = guess[token] if token < count else edge
            if right != guessed or was_right != was_guessed:
                _add_move(chain, sums, trellis, was_right, right, move_step, lag)
                _add_move(chain, sums, trellis, was_guessed, guessed, -move_step, lag)
            was_right, was_guessed = right, guessed
            if right != guessed:
                mistakes += 1
                for entry in range(kept.starts[token], kept.starts[token + 1]):
                    wear[indices[entry]] = updates = min(wear[indices[entry]] + 1, _MOST_WEAR)
                    if rule.settled:
                        values[entry] *= rule.settled / np.sqrt(updates)
                add(kept, token, np.float32(1), right, chain.weights.T, lag, sums.weights.T)
                add(kept, token, np.float32(-1), guessed, chain.weights.T, lag, sums.weights.T)
    return mistakes
