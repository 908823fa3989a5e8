"""A structured perceptron's weights: training them, and saving them small."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rosenblatt.compiled.compiling import shortcut
from rosenblatt.compiled.learning import IN_ORDER
from rosenblatt.compiled.row_operations import Sparse
from rosenblatt.compiled.sequence_learning import ChainRule, learn_tags
from rosenblatt.compiled.viterbi import BARRED, Chain
from rosenblatt.engine.memory import aligned_zeros, check_room
from rosenblatt.engine.packing import SLICE_WORK
from rosenblatt.engine.parameters import Schedule
from rosenblatt.engine.stopping import Outcome, Stopper

_FLOAT = np.dtype(np.float32)
_NO_SUMS = Chain(np.zeros((0, 0), _FLOAT), np.zeros((0, 0), _FLOAT))
_NEGLIGIBLE = 0.25
_ROWS_AT_ONCE = 4096

_learn_tags = shortcut(learn_tags)


class Lesson(NamedTuple):
    """A row and a tag for each position of some sentences."""

    rows: Sparse
    bounds: np.ndarray
    truth: np.ndarray


@dataclass
class ChainLearner:
    chain: Chain
    wear: np.ndarray
    """How many updates each feature has had."""
    seen: int = 0

    @classmethod
    def blank(cls, width: int = 0, tags: int = 0) -> Self:
        check_room(tags, width + tags, _FLOAT, 2)
        weights = aligned_zeros((width, tags), _FLOAT, feature_major=False)
        return cls(
            Chain(weights, np.zeros((tags + 1, tags + 1), _FLOAT)), np.zeros(width, np.uint16)
        )

    def make_room(self, width: int, tags: int) -> None:
        (weights, moves), (old_width, old_tags) = self.chain, self.chain.weights.shape
        if width > old_width or tags > old_tags:
            wider = max(width, old_width * 9 // 8) if width > old_width else old_width
            new = self.blank(wider, tags)
            new.chain.weights[:old_width, :old_tags], new.wear[:old_width] = weights, self.wear
            places = [*range(old_tags), tags]
            new.chain.moves[np.ix_(places, places)] = moves
            self.chain, self.wear = new.chain, new.wear

    def bar(self, barred: np.ndarray | None) -> None:
        moves = self.chain.moves
        moves[moves < BARRED / 2] = 0
        if barred is not None:
            moves[barred] = BARRED

    def learn(
        self,
        lesson: Lesson,
        rule: ChainRule,
        seed: int | None,
        sums: Chain = _NO_SUMS,
        since: int = 0,
    ) -> int:
        """One pass, shuffled by `seed`. Given `sums`, the average began after `since` sentences."""
        sentences, tags = len(lesson.bounds) - 1, len(self.chain.moves)
        work = len(lesson.rows.indices) * (tags + 16) + len(lesson.truth) * tags**2 // 8
        order, step = np.arange(sentences), max(1, sentences * SLICE_WORK * 4 // (work + 1))
        mistakes, seed = 0, IN_ORDER if seed is None else seed
        for start in range(0, sentences, step):
            stop = min(start + step, sentences)
            clock = self.seen, -1 if sums is _NO_SUMS else self.seen - since
            state = self.chain, sums, self.wear
            mistakes += _learn_tags(None, *lesson, order, start, stop, seed, *clock, rule, *state)
            self.seen += stop - start
        return mistakes

    def fit(
        self,
        lessons: Callable[[], Iterable[Lesson]],
        rule: ChainRule,
        schedule: Schedule,
        report: Callable[[float, str], None],
    ) -> Outcome:
        """Learn `lessons()` each epoch, and end with the mean weights of the last four fifths."""
        stopper, sums, since, outcome = Stopper(schedule, run_on=rule.drops), _NO_SUMS, 0, None
        while outcome is None:
            if len(stopper.mistakes) == schedule.max_iter // 5:
                sums, since = self.blank(*self.chain.weights.shape).chain, self.seen
            mistakes = tokens = 0
            for lesson in lessons():
                mistakes += self.learn(lesson, rule, schedule.shuffle_seed, sums, since)
                tokens += len(lesson.truth)
            outcome = stopper.record(mistakes, tokens)
            report(len(stopper.mistakes), f"epoch {len(stopper.mistakes)}: {mistakes:,} mistakes")
        if not outcome.converged:  # Or else the last weights are known to fit.
            for last, total in zip(self.chain, sums, strict=True):
                total /= np.float32(self.seen - since)
                last -= total
        return outcome

    def keep(self, features: np.ndarray) -> None:
        """Keep only these features, and round the weights to 16 bits, which is all they need."""
        weights, self.wear = self.chain.weights, self.wear[features]
        kept = aligned_zeros((len(features), weights.shape[1]), _FLOAT, feature_major=False)
        for start in range(0, len(features), _ROWS_AT_ONCE):
            some = weights.take(features[start : start + _ROWS_AT_ONCE], axis=0)
            bits = (some.view(np.uint32) + 0x8000) >> 16 << 16
            bits *= np.abs(some) >= _NEGLIGIBLE
            kept[start : start + _ROWS_AT_ONCE] = bits.view(_FLOAT)
        self.chain = Chain(kept, self.chain.moves)

    def snapshot(self, width: int) -> dict[str, np.ndarray]:
        """Each feature's non-zero weights, in halves, since the lower are mostly zero."""
        weights = self.chain.weights[:width]
        features, tags = np.nonzero(weights)
        bits, small = weights[features, tags].view(np.uint32), np.min_scalar_type(weights.shape[1])
        return {
            "counts": np.bincount(features, minlength=width).astype(small),
            "tags": tags.astype(small),
            "upper": (bits >> 16).astype(np.uint16),
            "lower": bits.astype(np.uint16),
            "wear": self.wear[:width],
            "moves": self.chain.moves,
        }

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray], width: int, tags: int, seen: int) -> Self:
        """The learner that a snapshot describes. Nothing in it is trusted."""
        learner, counts = cls.blank(width, tags), arrays["counts"]
        if counts.shape != (width,) or counts.sum() != len(arrays["tags"]):
            raise ValueError("the weights have the wrong shape")
        values = (arrays["upper"].astype(np.uint32) << 16 | arrays["lower"]).view(_FLOAT)
        if not (np.isfinite(values).all() and np.isfinite(arrays["moves"]).all()):
            raise ValueError("a weight isn't finite")
        learner.chain.weights[np.arange(width).repeat(counts), arrays["tags"]] = values
        learner.chain.moves[:], learner.wear[:] = arrays["moves"], arrays["wear"]
        learner.seen = seen
        return learner
