"""Choosing association units from a sample of rows.

The groups come in rounds. Each round looks for its tests among the rows that a perceptron with the
earlier groups got wrong. Those perceptrons are then thrown away: the layer holds no weights.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled.unit_firing import find_levels, new_tile
from rosenblatt.compiled.unit_search import (
    MOST_EDGES,
    Edges,
    Lots,
    Votes,
    choose_tests,
    find_edges,
    new_tallies,
)
from rosenblatt.compiled.unit_simd import CANDIDATES, GROUP_STEP, TESTS, UNITS
from rosenblatt.engine.linear_learner import LinearLearner
from rosenblatt.engine.packing import THREAD_WORK
from rosenblatt.engine.parameters import Rule
from rosenblatt.engine.threads import share_out
from rosenblatt.engine.unit_layer import UnitLayer, readings_of, wiring_of
from rosenblatt.engine.unit_matrix import UnitMatrix, mean_square

_SHARES = (3, 1 / 8)
"""The units' squared length, over that of the linear columns: either they lead, or they correct."""
_FOLDS, _FEWEST_TO_TRY, _ENOUGH_TRIED, _TRIAL_STEPS = 4, 40, 4000, 20_000
_MOST_WEIGHTS = 1 << 23
_EDGE_ROWS = 4096
_MOST_ENTRY_INPUTS = 256
_FEWEST_VOTES, _MOST_VOTES = 16, 8192  # The search can count to 2**15 - 1.


def unit_groups(rows: int, classes: int) -> int:
    """How many groups suit a data set. Past this size, two classes gain little from more."""
    wanted = 128 if classes <= 2 and rows > 30_000 else 256
    return max(1, min(wanted, _MOST_WEIGHTS // (UNITS * classes)) // GROUP_STEP) * GROUP_STEP


def unit_epochs(rows: float) -> int:
    """The units can fit noise, so the epochs are fixed, and not run until the mistakes level."""
    return min(12, max(4, round(200_000 / rows)))


def unit_rule(mean_square: float, classes: int, epochs: int, margin: float | None = None) -> Rule:
    """`margin` counts in mean squared row lengths. A wider one takes more epochs to reach.

    By default two classes draw theirs, which ranks a rare class better at no cost in accuracy.
    """
    draws = margin is None and classes <= 2
    margin = epochs / (6 if draws else 3) if margin is None else margin
    return Rule(margin=margin * (mean_square + 1), average=True, draws_margin=draws)


@dataclass(frozen=True)
class UnitSample:
    """Labelled rows, as `UnitLayer.matrix` takes them."""

    numbers: np.ndarray
    linear: Any
    codes: np.ndarray
    n_classes: int
    origins: np.ndarray
    units: np.ndarray
    """A value of each column stands for `value * unit + origin`."""
    entry_columns: np.ndarray
    """The columns of `linear`, after the numbers, that may be tested."""
    weights: np.ndarray | None = None


class _Tests(NamedTuple):
    inputs: np.ndarray
    bars: np.ndarray


_NO_TESTS = _Tests(np.empty((0, TESTS), np.int32), np.empty((0, TESTS), np.uint8))


def choose_units(sample: UnitSample, groups: int, seed: int, threads: int | None) -> UnitLayer:
    """`groups` is a multiple of `GROUP_STEP`.

    The first two rounds leave rows out, which show whether the units should lead.
    """
    search, count = _Search(sample, seed, threads), len(sample.codes)
    rounds = [max(1, groups // (part * GROUP_STEP)) * GROUP_STEP for part in (8, 4, 2, 1)]
    tests, losses, tried = _NO_TESTS, np.zeros(len(_SHARES)), 0
    folds = search.random.permutation(count) % _FOLDS
    for fold in range(_FOLDS if count >= _FEWEST_TO_TRY else 0):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        tests = search.grown(_NO_TESTS, rounds[:2], kept)
        losses += search.losses(tests, kept, held)
        if (tried := tried + len(held)) >= _ENOUGH_TRIED:
            break
    return search.layer(search.grown(tests, rounds, np.arange(count)), _SHARES[losses.argmin()])


class _Search:
    def __init__(self, sample: UnitSample, seed: int, threads: int | None) -> None:
        self.sample, self.threads, self.random = sample, threads, np.random.default_rng(seed)
        self.columns, self.edges = _inputs_of(sample)
        self.levels = self._levels()
        self.linear_square = mean_square(sample.linear) + 1

    def _levels(self) -> np.ndarray:
        numbers, (edges, counts, _) = self.sample.numbers, self.edges
        levels = np.empty((len(numbers), len(self.columns)), np.uint8)
        rows = readings_of(numbers, self.sample.linear), wiring_of(self.columns, numbers.shape[1])

        def find_range(start: int, stop: int) -> None:
            find_levels(*rows, edges, counts, start, stop, levels, *new_tile(len(edges)))

        share_out(find_range, len(levels), 20 * levels.size // THREAD_WORK, self.threads)
        return levels

    def layer(self, tests: _Tests, share: float) -> UnitLayer:
        """`share` is the units' squared length, over that of the linear columns."""
        strength = float(np.float32(math.sqrt(share * self.linear_square / len(tests.bars))))
        thresholds = self.edges.values[tests.inputs, tests.bars - 1]
        return UnitLayer(
            self.columns[tests.inputs], thresholds, self.sample.numbers.shape[1], strength
        )

    def grown(self, tests: _Tests, rounds: list[int], rows: np.ndarray) -> _Tests:
        """With groups added, from these rows, until there are as many as each round asks for."""
        for groups in rounds:
            if groups > len(tests.bars):
                votes = self._mistakes(tests, rows) if len(tests.bars) else None
                if votes is None or len(votes.rows) < _FEWEST_VOTES:
                    votes = self._guesses(rows)
                new = self._choose(self._shuffled(votes), groups - len(tests.bars), tests)
                tests = _Tests(*map(np.concatenate, zip(tests, new, strict=True)))
        return tests

    def _guesses(self, rows: np.ndarray) -> Votes:
        """The mistakes of guessing by the classes' shares, which a rare class has its part in."""
        rows = np.resize(rows, max(len(rows), 256))
        own = self.sample.codes[rows]
        rival = self.random.permutation(own)
        if not (is_wrong := own != rival).any():
            return Votes(rows, own, (own + 1) % max(2, self.sample.n_classes))
        return Votes(rows[is_wrong], own[is_wrong], rival[is_wrong])

    def _mistakes(self, tests: _Tests, rows: np.ndarray) -> Votes:
        X, logs = self._matrix(tests), list[np.ndarray]()
        learner = self._learner(
            X, Rule(margin=(1 + _SHARES[0]) * self.linear_square, average=False)
        )
        learner.listener = lambda log: logs.append(log.copy())
        self._one_pass(learner, X, rows)
        log = np.concatenate(logs)
        if learner.units > 1:
            log = log[log["step"] < 0]
        own = self.sample.codes[log["row"]]
        return Votes(log["row"], own, log["unit"] if learner.units > 1 else 1 - own)

    def _shuffled(self, votes: Votes) -> Votes:
        """In random order, and with light rows thinned out."""
        order = self.random.permutation(len(votes.rows))
        if self.sample.weights is not None:
            weights = self.sample.weights[votes.rows[order]]
            order = order[weights >= self.random.random(len(order)) * np.quantile(weights, 0.9)]
        return Votes(*(part[order].astype(np.int32) for part in votes))

    def _choose(self, votes: Votes, groups: int, earlier: _Tests) -> _Tests:
        lots, counts = self._lots(votes, groups, earlier), self.edges.counts
        # Groups that see different votes differ. With several classes, half are of no use to each.
        seen = len(votes.rows) * (0.6 if self.sample.n_classes <= 2 else 0.35)
        most = min(max(int(seen), _FEWEST_VOTES), _MOST_VOTES)
        new = _Tests(np.empty((groups, TESTS), np.int32), np.empty((groups, TESTS), np.uint8))

        def choose_range(start: int, stop: int) -> None:
            choose_tests(self.levels, counts, votes, new_tallies(most), lots, start, stop, *new)

        share_out(choose_range, groups, groups * most * 100 // THREAD_WORK, self.threads)
        return new

    def _lots(self, votes: Votes, groups: int, earlier: _Tests) -> Lots:
        """Inputs are tried more often if they vary much, and if they led earlier groups."""
        random, (_, counts, variety) = self.random, self.edges
        odds = np.minimum(1, 3 * np.sqrt(variety) + 0.01) * np.where(counts > 2, 1, 0.5)
        leading = earlier.inputs[:, : TESTS // 2].ravel()
        uses = np.bincount(leading, minlength=len(odds)) / max(1, len(leading))
        limits = np.cumsum(odds / math.fsum(odds) + uses / 2)
        inputs = limits.searchsorted(random.random((groups, CANDIDATES)) * limits[-1])
        first = random.integers(len(votes.rows), size=groups)
        sides = random.integers(2, size=(groups, max(2, self.sample.n_classes)), dtype=bool)
        sides[np.arange(groups), votes.own[first]] = True
        sides[np.arange(groups), votes.rival[first]] = False
        return Lots(
            inputs.astype(np.int32), sides, first, random.random((groups, TESTS, CANDIDATES))
        )

    def losses(self, tests: _Tests, kept: np.ndarray, held: np.ndarray) -> list[float]:
        """How badly a perceptron does on the `held` rows, with the units at each share."""
        fired, sample, losses = self._matrix(tests), self.sample, []
        for share in _SHARES:
            X = replace(fired, strength=self.layer(tests, share).strength)
            epochs = min(8, max(1, round(_TRIAL_STEPS / len(kept))))
            rule = unit_rule((1 + share) * self.linear_square, sample.n_classes, epochs)
            learner = self._learner(X, rule)
            for _ in range(epochs):
                self._one_pass(learner, X, kept)
            leads = _leads(learner, X[held], sample.codes[held])
            losses.append(_loss(leads, None if sample.weights is None else sample.weights[held]))
        return losses

    def _matrix(self, tests: _Tests) -> UnitMatrix:
        layer = self.layer(tests, _SHARES[0])
        return layer.matrix(self.sample.numbers, self.sample.linear, self.threads)

    def _learner(self, X: UnitMatrix, rule: Rule) -> LinearLearner:
        classes = self.sample.n_classes
        learner = LinearLearner(rule, classes, X.shape[1], X.dtype, feature_major=classes > 2)
        learner.threads = self.threads
        return learner

    def _one_pass(self, learner: LinearLearner, X: UnitMatrix, rows: np.ndarray) -> None:
        seed = int(self.random.integers(2**62))
        learner.learn(X, self.sample.codes, self.sample.weights, rows.copy(), seed)


def _inputs_of(sample: UnitSample) -> tuple[np.ndarray, Edges]:
    """The columns that may be tested, and the thresholds that each may be held against."""
    some = slice(None, None, -(-len(sample.codes) // _EDGE_ROWS))
    values, entries = sample.numbers[some].T, sample.entry_columns
    if len(entries):
        linear = sample.linear[some]
        uses = np.bincount(linear.indices[linear.data != 0], minlength=linear.shape[1])[entries]
        entries = np.sort(entries[np.argsort(-uses, kind="stable")[:_MOST_ENTRY_INPUTS]])
        values = np.vstack([values, linear[:, entries].toarray().T])
    count = len(values)
    edges = Edges(
        np.empty((count, MOST_EDGES + 1), np.float32), np.empty(count, np.int32), np.empty(count)
    )
    columns = np.append(np.arange(sample.numbers.shape[1]), entries).astype(np.int32)
    values, starts = np.sort(np.ascontiguousarray(values)), np.zeros(values.shape[1] + 1, np.int64)
    find_edges(values, sample.origins[columns], sample.units[columns], edges, starts)
    return columns, edges


def _leads(learner: LinearLearner, X: UnitMatrix, codes: np.ndarray) -> np.ndarray:
    """How far each row's own class is ahead of the best other."""
    scores = learner.predictor().scores(X, 1).astype(np.float64)
    if learner.units == 1:
        return scores[:, 0] * (2 * codes - 1)
    own = scores[np.arange(len(codes)), codes]
    scores[np.arange(len(codes)), codes] = -np.inf
    return own - scores.max(axis=1)


def _loss(leads: np.ndarray, weights: np.ndarray | None) -> float:
    """The modified Huber loss, at the scale that suits the leads best. Unlike a count of errors,
    it isn't noisy, and it sees how well a rare class is ranked."""
    scaled = np.outer(1.25 ** np.arange(-12, 13), leads / (np.abs(leads).mean() or 1))
    losses = np.where(scaled < -1, -4 * scaled, np.square(np.maximum(0, 1 - scaled)))
    return float(np.average(losses, axis=1, weights=weights).min())
