"""Which rows keep the classes from being separable, and how few could.

Finding the fewest is NP-hard. Any weights give an upper bound, the rows that they get wrong.
Witnesses that share no row give a lower one, since each must lose a row.
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.language import say, say_count
from rosenblatt.proofs.certificate import Lines, are_positions, brief, name_rows
from rosenblatt.proofs.clock import Clock, UndecidedError
from rosenblatt.proofs.decision import AnyVerdict, all_hold, decide, verdict_of_planes
from rosenblatt.proofs.equal_rows import twins
from rosenblatt.proofs.joint_search import JointSpace
from rosenblatt.proofs.question import Question, read_classes
from rosenblatt.proofs.trimmed_fit import trimmed_fits
from rosenblatt.proofs.verify import outscored

TIME_LIMIT = 60.0
_PATIENCE = 25  # Rows tried one after another in vain.
_SHOWN = 20


@dataclass(repr=False)
class Conflicts:
    """Rows whose removal leaves the rest separable, and a proved limit on how few would do.

    Attributes
    ----------
    rows : tuple of int
        Counted from 0, in order. There are none if the data is separable.
    at_least : int
        No smaller number of rows is enough.
    separator : Verdict or JointVerdict
        The proof that the other rows are separable.
    witnesses : tuple of verdicts
        `at_least` proofs of inseparability, no two of which share a row.
    """

    rows: tuple[int, ...]
    at_least: int
    separator: AnyVerdict
    witnesses: tuple[AnyVerdict, ...]

    @property
    def fewest(self) -> bool:
        """Whether it is proved that no fewer rows would do."""
        return len(self.rows) == self.at_least

    def verify(self, X: Any, y: Any) -> bool:
        """Whether both bounds are proved for X and y. No search is run."""
        matrix, labels, codes = read_classes(X, y)
        used = [row for witness in self.witnesses for row in set(witness.rows or ())]
        if not are_positions(self.rows, len(codes)) or len(set(self.rows)) < len(self.rows):
            return False
        rest, intercept = (
            np.delete(np.arange(len(codes)), list(self.rows)),
            self.separator.fit_intercept,
        )
        return (
            len(set(used)) == len(used)
            and self.at_least <= len(self.witnesses)
            and all_hold([self.separator], True, intercept, matrix.take(rest), labels, codes[rest])
            and all_hold(self.witnesses, False, intercept, matrix, labels, codes)
        )

    def explain(self, lines: Lines = None, unit: str = "line") -> str:
        """The answer in plain words. `lines` gives each row's line number in its file."""
        if not self.rows:
            return say("No row needs to be removed.")
        rows = name_rows(self.rows, lines, unit, _SHOWN)
        if self.fewest:
            return say_count(
                "Without {rows} the rest are separable. {n:,} row is the fewest possible.",
                "Without {rows} the rest are separable. {n:,} rows are the fewest possible.",
                len(self.rows),
                rows=rows,
            )
        return say(
            "Without {rows} the rest are separable. That is {n:,} rows, and at least {least:,} "
            "must go.",
            rows=rows,
            n=len(self.rows),
            least=self.at_least,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": list(self.rows),
            "at_least": self.at_least,
            "fewest": self.fewest,
            "separator": self.separator.to_dict(),
            "witnesses": [witness.to_dict() for witness in self.witnesses],
        }

    def __repr__(self) -> str:
        return f"Conflicts({len(self.rows):,} rows={brief(self.rows)}, at_least={self.at_least})"


def conflicts(
    X: Any, y: Any, *, fit_intercept: bool = True, time_limit: float | None = TIME_LIMIT
) -> Conflicts:
    """A small set of rows without which the classes are separable, such as mislabelled ones.

    The arguments are those of `separability`. Out of time, it returns the bounds that it has.

    >>> found = conflicts([[0], [1], [2], [3], [4], [5]], [0, 1, 0, 0, 1, 1])
    >>> found.rows, found.at_least
    ((1,), 1)
    """
    with Clock(say("Finding the rows"), time_limit) as clock:
        return conflicts_of(Question(*read_classes(X, y), bool(fit_intercept), clock))


def conflicts_of(question: Question) -> Conflicts:
    bounds, clock = _Bounds(question), question.clock
    steps = (bounds.decide, 0.5), (bounds.fit, 0.5), (bounds.put_back, 0.3), (bounds.pack, 0.9)
    for step, share in steps:
        if bounds.removed.sum() > len(bounds.witnesses):
            with suppress(UndecidedError), clock.share(share):
                step()
    rows = tuple(np.flatnonzero(bounds.removed).tolist())
    return Conflicts(rows, len(bounds.witnesses), bounds.separator, tuple(bounds.witnesses))


class _Bounds:
    """The best of each bound so far. Both are always proved, so any step can be cut off."""

    def __init__(self, question: Question) -> None:
        self.question, codes = question, question.codes
        self.twins: list[AnyVerdict] = []
        self.witnesses = self.twins  # Until a longer list is found.
        self.leads, self.rivals = np.zeros(len(codes)), codes
        self.mislabelled = False
        # To begin with, every row is given the commonest class.
        commonest = np.bincount(codes).argmax() if question.intercept else -1
        zero = question.zero_plane
        wins = [int(code == commonest) for code in range(len(question.labels))]
        planes = [zero._replace(b=zero.b + win - wins[0]) for win in wins]
        self.separator, self.removed = verdict_of_planes(question, planes), codes != commonest

    def decide(self) -> None:
        """Equal rows make the smallest witnesses, and are often all that is in the way."""
        rest = np.ones(len(self.removed), bool)
        for kept, outvoted in twins(self.question.matrix.floats, self.question.codes):
            if not (verdict := self._decide(np.sort([kept, outvoted]))):
                self.twins.append(verdict)
                rest[outvoted] = False
        if verdict := self._decide(np.flatnonzero(rest)):
            self._offer(verdict)
        elif not self.twins:
            self.witnesses = [verdict]

    def fit(self) -> None:
        space, fewest, best = JointSpace(self.question), len(self.removed), None
        wide, thin = len(self.removed) / 200, 0.01
        try:
            for ridge, share in (wide, 1), (wide, 0.1), (thin, 0.1), (thin, 0.02):
                for w in trimmed_fits(space, ridge, share):
                    if (wrong := ((leads := space.leads(w)) <= 0).sum()) < fewest:
                        fewest, best = wrong, w
                if ridge == wide and _stand_out(leads, self.question.codes):
                    self.mislabelled, best = True, w
                if self.mislabelled or fewest <= len(self.witnesses):
                    return
        finally:
            if best is not None:
                self.leads, self.rivals = space.leads(best), space.best_rivals(best)
                planes = space.planes(best, self.leads[self.leads > 0].min(initial=1))
                self._offer(verdict_of_planes(self.question, planes))

    def put_back(self) -> None:
        """Try the removed rows one by one, from the nearest miss on."""
        failures = 0
        for row in [] if self.mislabelled else self._removed_by_lead()[::-1]:
            if self.removed[row] and failures < _PATIENCE:
                verdict = self._decide(np.union1d(np.flatnonzero(~self.removed), row))
                failures = 0 if verdict else failures + 1
                if verdict:
                    self._offer(verdict)

    def pack(self) -> None:
        """Give each removed row a witness of its own. Then look for any among the rows left."""
        codes, found, failures = self.question.codes, list(self.twins), 0
        free, random = np.ones(len(codes), bool), np.random.default_rng(0)
        free[[row for witness in found for row in witness.rows or ()]] = False

        def take_witness(rows: np.ndarray) -> bool:
            if verdict := self._decide(np.sort(rows)):
                return False
            free[list(verdict.rows or ())] = False
            found.append(verdict)
            self.witnesses = max(self.witnesses, found, key=len)
            return True

        few = 10 * (self.question.matrix.shape[1] + 2)
        for row in self._removed_by_lead():
            if free[row] and failures < _PATIENCE:
                concerned = (codes == codes[row]) | (codes == self.rivals[row])
                rows = np.append(
                    row, random.permutation(np.flatnonzero(free & concerned & ~self.removed))
                )
                taken = (len(rows) > 2 * few and take_witness(rows[:few])) or take_witness(rows)
                failures = 0 if taken else failures + 1
        while (free & self.removed).any() and take_witness(np.flatnonzero(free)):
            pass

    def _removed_by_lead(self) -> np.ndarray:
        rows = np.flatnonzero(self.removed)
        return rows[np.argsort(self.leads[rows])]

    def _decide(self, rows: np.ndarray) -> AnyVerdict:
        verdict = decide(self.question.take(rows))
        if verdict.rows:
            verdict.rows = tuple(rows[list(verdict.rows)].tolist())
        return verdict

    def _offer(self, separator: AnyVerdict) -> None:
        question = self.question
        removed = outscored(question.matrix, question.codes, separator.planes).any(axis=1)
        if removed.sum() < self.removed.sum():
            self.separator, self.removed = separator, removed


def _stand_out(leads: np.ndarray, codes: np.ndarray) -> bool:
    """Whether a clear gap parts the classes, with a few rows on its far side.

    Those are the rows that the user is after, even if a thin, tilted margin could take some in.
    """
    wrong = leads <= 0
    few = 0 < wrong.mean() <= 0.02 and (np.bincount(codes, wrong) <= np.bincount(codes) / 3).all()
    return bool(few and abs(leads).min() > 0.05 * np.median(leads))
