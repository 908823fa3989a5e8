"""The search for weights under which each row's own class beats every other.

Newton's method works on all of Kesler's rows without writing them out. Where it stalls, the
two-class search takes over: first on the pairs of classes that are pressed hardest, and then on
the long rows that press.
"""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from rosenblatt.language import say
from rosenblatt.proofs.clock import UndecidedError
from rosenblatt.proofs.joint_verdict import JointVerdict
from rosenblatt.proofs.kesler import KeslerRows, Rivalries, written_out
from rosenblatt.proofs.newton import descend, pressing
from rosenblatt.proofs.problem import MAX_BLOCK_CELLS, ZERO, Plane, Witness, lowest
from rosenblatt.proofs.question import Question
from rosenblatt.proofs.scaled_rows import ScaledRows
from rosenblatt.proofs.search import Search
from rosenblatt.proofs.sparse_search import is_wide
from rosenblatt.proofs.verify import outscored
from rosenblatt.proofs.witness import certify

_PAIRS_TRIED = 3


def decide_jointly(question: Question, suspects: Iterable[tuple[int, int]] = ()) -> JointVerdict:
    """`suspects` are pairs of classes that may well overlap, which would settle it quickly."""
    tried: set[tuple[int, int]] = set()

    def first_overlap(pairs: Iterable[tuple[int, int]]) -> JointVerdict | None:
        new = (pair for pair in dict.fromkeys((min(p), max(p)) for p in pairs) if pair not in tried)
        for pair in islice(new, _PAIRS_TRIED):
            tried.add(pair)
            if (verdict := overlap_of(question, *pair)) is not None:
                return verdict
        return None

    if (verdict := first_overlap(suspects)) is not None:
        return verdict
    space = JointSpace(question)
    pairs, classes = space.Z.pairs, len(question.labels)
    for outcome in descend(space.Z, space.proven, question.clock):
        if isinstance(outcome, JointVerdict):
            return outcome
        pressure = np.bincount(pairs.own * classes + pairs.rivals, outcome)
        hardest = np.argsort(-pressure)[: min(classes, np.count_nonzero(pressure))].tolist()
        if (verdict := first_overlap(divmod(key, classes) for key in hardest)) is not None:
            return verdict
        core = pressing(outcome)
        core = np.sort(core[lowest(-outcome[core], 4 * space.Z.shape[1] + 16)])
        if isinstance(answer := _settle_some(question, pairs.take(core)), JointVerdict):
            return answer
    return _settle_all(question, pairs, core)


def overlap_of(question: Question, first: int, second: int) -> JointVerdict | None:
    """The witness that two classes overlap, or None if a hyperplane parts them."""
    rows = np.flatnonzero((question.codes == first) | (question.codes == second))
    is_second = question.codes[rows] == second
    search = Search(question.matrix.take(rows), question.intercept, question.clock)
    if not isinstance(answer := search.settle(is_second), Witness):
        return None
    chosen, weights = certify(search.problem(is_second), answer, total=1)
    rivals = np.where(is_second[chosen], first, second)
    return JointVerdict.refuting(question, rows[chosen], rivals, weights)


class JointSpace:
    """Kesler's rows, scaled to suit floating point, and the way back to the user's units."""

    def __init__(self, question: Question) -> None:
        height, classes = len(question.codes), len(question.labels)
        if height * (classes - 1) > MAX_BLOCK_CELLS:
            raise UndecidedError(
                say(
                    "The answer is undecided: {rows:,} rows and {classes:,} classes make more than "
                    "the limit of {most:,} comparisons.",
                    rows=height,
                    classes=classes,
                    most=MAX_BLOCK_CELLS,
                )
            )
        self.question, self.scaled = question, ScaledRows(question.matrix, question.intercept)
        short = self.scaled.signed(np.ones(height))
        small = height * short.shape[1] <= MAX_BLOCK_CELLS
        if self.scaled.is_sparse and small and not is_wide(self.scaled):
            short = short.toarray()
        self.Z = KeslerRows(short, Rivalries.all_of(question.codes, classes))

    def leads(self, w: np.ndarray) -> np.ndarray:
        """How far each row's own class is ahead of its best rival."""
        own, others = self._scores(w)
        return own - others.max(axis=0)

    def best_rivals(self, w: np.ndarray) -> np.ndarray:
        return self._scores(w)[1].argmax(axis=0)

    def _scores(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = np.array(list(map(self.scaled.times, self.Z.by_class(w))))
        places = self.question.codes, np.arange(scores.shape[1])
        own, scores[places] = scores[places], -np.inf
        return own, scores

    def planes(self, w: np.ndarray, lead: float) -> list[Plane]:
        """Short decimals for w, under which a lead as large as this stays positive."""
        return [self.scaled.plane(direction, lead / 2) for direction in self.Z.by_class(w)]

    def proven(self, w: np.ndarray) -> JointVerdict | None:
        if not ((self.Z @ w).min() > 0 and (lead := self.leads(w).min()) > 0):
            return None
        question, planes = self.question, self.planes(w, lead)
        beaten = outscored(question.matrix, question.codes, planes).any()
        return None if beaten else JointVerdict.separating(question, planes)


def _settle_all(question: Question, pairs: Rivalries, core: np.ndarray) -> JointVerdict:
    """The verdict, from a set of pairs that grows until it decides it."""
    while not isinstance(answer := _settle_some(question, pairs.take(core)), JointVerdict):
        beaten = outscored(question.matrix, question.codes, answer)[pairs.rows, pairs.rivals]
        if not beaten.any():
            return JointVerdict.separating(question, answer)
        more = np.random.default_rng(0).permutation(np.flatnonzero(beaten))
        core = np.union1d(core, more[: len(core) + 16])
    return answer


def _settle_some(question: Question, pairs: Rivalries) -> Sequence[Plane] | JointVerdict:
    """Weights that are right for these pairs, or the verdict that none are."""
    long = written_out(question.matrix, pairs, question.intercept)
    search, everyone = Search(long, False, question.clock), np.ones(long.shape[0], bool)
    if isinstance(answer := search.settle(everyone), Witness):
        chosen, weights = certify(search.problem(everyone), answer, total=1)
        return JointVerdict.refuting(question, pairs.rows[chosen], pairs.rivals[chosen], weights)
    width = question.matrix.shape[1]
    step = width + question.intercept
    w = (ZERO,) * step + answer.w
    return [
        Plane(w[start : start + width], w[start + width] if question.intercept else ZERO)
        for start in range(0, len(w), step)
    ]
