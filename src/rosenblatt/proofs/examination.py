"""Everything that can be asked about one data set, each question under a time limit of its own."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rosenblatt.engine.matrices import is_sparse
from rosenblatt.errors import InputError
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.labels.signs import classes_of, find_label
from rosenblatt.language import say
from rosenblatt.proofs import conflicting_rows
from rosenblatt.proofs.certificate import json_label
from rosenblatt.proofs.clock import TIME_LIMIT, Clock, UndecidedError
from rosenblatt.proofs.conflicting_rows import Conflicts, conflicts_of
from rosenblatt.proofs.deciding_columns import SeparatingColumns, separating_columns_of
from rosenblatt.proofs.decision import decide_each, decide_together, overlapping_pairs
from rosenblatt.proofs.joint_verdict import JointVerdict
from rosenblatt.proofs.problem import Problem
from rosenblatt.proofs.question import Question
from rosenblatt.proofs.side_figures import SideFigures, work_out_figures
from rosenblatt.proofs.verdict import Verdict

_LEAST_SIDE_SECONDS = 2.0
_LABEL_SET = re.compile(r"[0-9]+(,[0-9]+)*")  # LIBSVM's way to give a row several labels.


@dataclass
class Contest:
    """One class against another, or against the rest."""

    label: Any
    opponent: Any  # None stands for the rest.
    is_positive: np.ndarray
    verdict: Verdict = field(init=False)
    figures: SideFigures = field(default_factory=SideFigures)

    @property
    def names(self) -> tuple[str, str]:
        """Negative, then positive."""
        return say("the rest") if self.opponent is None else str(self.opponent), str(self.label)


class Examination:
    """Call `decide` first. `seconds`, if given, replaces the time limit of every question."""

    def __init__(
        self,
        matrix: ExactMatrix,
        y: np.ndarray,
        features: Sequence[str],
        *,
        positive: str | None = None,
        intercept: bool = True,
        seconds: float | None = None,
    ) -> None:
        self.matrix, self.features, self.intercept = matrix, features, intercept
        self.labels, codes, members = _classes(y, is_sparse(matrix.floats))
        self.multilabel = bool((members.sum(axis=0) > 1).any())
        paired = len(self.labels) == 2 and not self.multilabel
        asked = [1] if paired else np.flatnonzero(~members.all(axis=1)).tolist()
        if positive is not None:
            asked = [find_label(positive, self.labels)]
        self.contests = [
            Contest(self.labels[k], self.labels[1 - k] if paired else None, members[k][codes])
            for k in asked
        ]
        self.joint: JointVerdict | None = None
        self.overlaps: list[JointVerdict] = []
        self.has_all_overlaps = True
        self.conflicts: Conflicts | None = None
        self.columns: SeparatingColumns | None = None
        self._codes, self._seconds, self._side_seconds = codes, seconds, _LEAST_SIDE_SECONDS

    @property
    def separable(self) -> bool:
        return all(c.verdict for c in self.contests) if self.joint is None else bool(self.joint)

    def require_one_label_a_row(self) -> None:
        if self.multilabel and len(self.contests) > 1:
            raise InputError(say("These rows have several labels. Choose one with --positive."))

    def decide(self) -> None:
        with self._clock(say("Checking"), TIME_LIMIT) as clock:
            sides = ((contest.label, contest.is_positive) for contest in self.contests)
            verdicts = decide_each(self.matrix, sides, self.intercept, clock)
            if len(verdicts) > 1 and not self.multilabel:
                self.joint = decide_together(self._question(clock), verdicts)
        for contest, verdict in zip(self.contests, verdicts, strict=True):
            contest.verdict = verdict
        self._side_seconds = max(_LEAST_SIDE_SECONDS, 2 * clock.spent)

    def find_overlaps(self) -> None:
        if self.joint is None or self.joint:
            return
        self.has_all_overlaps = False
        verdicts = [contest.verdict for contest in self.contests]
        with self._clock(say("Checking"), self._side_seconds) as clock, suppress(UndecidedError):
            for witness in overlapping_pairs(self._question(clock), verdicts):
                self.overlaps.append(witness)
            self.has_all_overlaps = True

    def add_figures(self) -> None:
        """The margin and the bounds of each separable class, if they are quick enough."""
        with self._clock(say("Finding the margin"), self._side_seconds) as clock:
            contests = [contest for contest in self.contests if contest.verdict]
            problems = [
                Problem(self.matrix, 2.0 * contest.is_positive - 1, self.intercept, clock)
                for contest in contests
            ]
            for contest, figures in zip(contests, work_out_figures(problems), strict=True):
                contest.figures = figures

    def find_conflicts(self) -> Conflicts:
        with self._clock(say("Finding the rows"), conflicting_rows.TIME_LIMIT) as clock:
            self.conflicts = conflicts_of(self._question(clock))
        return self.conflicts

    def find_columns(self) -> SeparatingColumns | None:
        """None unless the classes are separable."""
        if self.separable:
            with self._clock(say("Finding the columns"), TIME_LIMIT) as clock:
                self.columns = separating_columns_of(self._question(clock), self.features)
        return self.columns

    def to_dict(self, lines: np.ndarray) -> dict[str, Any]:
        """Every answer so far, for JSON. `lines` gives each row's line number in its file."""

        def placed(answer: Verdict | JointVerdict | Conflicts) -> dict[str, Any]:
            places = {} if answer.rows is None else {"lines": lines[list(answer.rows)].tolist()}
            return answer.to_dict() | places

        each = [
            placed(c.verdict) | (c.figures.to_dict() if c.verdict else {}) for c in self.contests
        ]
        record = each[0]
        if len(each) != 1:
            record = {"separable": self.separable, "chance": record["chance"], "verdicts": each}
        if self.joint is not None:
            record["joint"] = placed(self.joint)
            record["overlapping"] = [list(map(json_label, w.entangled)) for w in self.overlaps]
            record["all_pairs_checked"] = self.has_all_overlaps
        if self.conflicts:
            record["conflicts"] = placed(self.conflicts)
        if self.columns:
            record["separating_columns"] = self.columns.to_dict()
        return record | {"features": list(self.features)}

    def _clock(self, title: str, usual: float) -> Clock:
        return Clock(title, usual if self._seconds is None else self._seconds)

    def _question(self, clock: Clock) -> Question:
        question = Question(self.matrix, self.labels, self._codes, self.intercept, clock)
        if len(self.contests) > 1:
            return question
        (contest,) = self.contests
        labels = [contest.opponent, contest.label]
        return replace(question, labels=labels, codes=contest.is_positive.astype(int))


def _classes(y: np.ndarray, may_be_sets: bool) -> tuple[list[Any], np.ndarray, np.ndarray]:
    """The labels, each row's kind of label, and for each label the kinds that have it."""
    kinds, codes = classes_of(y)
    are_sets = may_be_sets and all(_LABEL_SET.fullmatch(str(kind)) for kind in kinds)
    if not (are_sets and any("," in str(kind) for kind in kinds)):
        return kinds, codes, np.eye(len(kinds), dtype=bool)
    sets = [set(map(int, kind.split(","))) for kind in kinds]
    labels = sorted(set().union(*sets))
    return labels, codes, np.array([[label in each for each in sets] for label in labels])
