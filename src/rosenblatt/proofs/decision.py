"""Whether classes are separable: two by one hyperplane, and more by a score for each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from rosenblatt.errors import InputError
from rosenblatt.exact.exact_matrix import ExactMatrix
from rosenblatt.language import say
from rosenblatt.proofs.chance import cover_share
from rosenblatt.proofs.clock import TIME_LIMIT, Clock
from rosenblatt.proofs.joint_search import decide_jointly, overlap_of
from rosenblatt.proofs.joint_verdict import JointVerdict, Verdicts
from rosenblatt.proofs.problem import Plane
from rosenblatt.proofs.question import Question, read_classes
from rosenblatt.proofs.search import Search
from rosenblatt.proofs.verdict import Verdict

AnyVerdict = Verdict | JointVerdict


class NotSeparableError(InputError):
    """The question has an answer only for separable data. `verdict` holds the witness."""

    def __init__(self, verdict: AnyVerdict, consequence: str) -> None:
        super().__init__(f"{consequence} {verdict.explain()}")
        self.verdict, self._consequence = verdict, consequence

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.verdict, self._consequence)


def separability(
    X: Any, y: Any, *, fit_intercept: bool = True, time_limit: float | None = TIME_LIMIT
) -> Any:
    """Prove that a perceptron can get every row right, or that it can't.

    Parameters
    ----------
    X : array, nested list, data frame or sparse matrix
        A number means the decimal that it prints as, so 0.1 is one tenth.
    y : array of labels
        The larger of two labels is the positive one.
    fit_intercept : bool
        If false, hyperplanes must pass through the origin.
    time_limit : float or None
        Seconds after which `UndecidedError` is raised.

    Returns
    -------
    Verdict, or with more than two classes, Verdicts: the joint answer, which is also a dictionary
    of each class's verdict against the rest.

    Examples
    --------
    >>> corners = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(corners, [0, 0, 0, 1])
    Verdict(separable=True, w=(2, 2), b=-3)
    >>> separability(corners, [0, 1, 1, 0])
    Verdict(separable=False, rows=(0, 1, 2, 3), weights=(0.5, 0.5, 0.5, 0.5))
    >>> in_a_line = separability([[0], [1], [2]], ["a", "b", "c"])
    >>> in_a_line.separable, in_a_line["b"].separable
    (True, False)
    """
    with Clock(say("Checking"), time_limit) as clock:
        question = Question(*read_classes(X, y), bool(fit_intercept), clock)
        labels = question.labels
        sides = ((labels[k], question.codes == k) for k in range(len(labels) == 2, len(labels)))
        verdicts = decide_each(question.matrix, sides, question.intercept, clock)
        if len(labels) == 2:
            return verdicts[0]
        return Verdicts(decide_together(question, verdicts), zip(labels, verdicts, strict=True))


def decide_each(
    matrix: ExactMatrix, sides: Iterable[tuple[Any, np.ndarray]], intercept: bool, clock: Clock
) -> list[Verdict]:
    """For each label and the rows that have it, the verdict against the rest, with its chance."""
    search = Search(matrix, intercept, clock)
    verdicts = [search.decide(is_positive, label) for label, is_positive in sides]
    chance = cover_share(matrix, search.scaled)
    for verdict in verdicts:
        verdict.chance = chance
    return verdicts


def decide_together(question: Question, verdicts: Sequence[Verdict]) -> JointVerdict:
    """The joint verdict, helped by each class's verdict against the rest."""
    if sum(not verdict for verdict in verdicts) < 2:
        # Rows score above 0 for their own class and below for the others. One class can keep 0.
        zero = question.zero_plane
        joint = JointVerdict.separating(question, [v.planes[1] if v else zero for v in verdicts])
    else:
        joint = decide_jointly(question, _suspects(question.codes, verdicts))
    joint.chance = verdicts[0].chance
    return joint


def decide(question: Question) -> AnyVerdict:
    """The one verdict that says whether a perceptron converges."""
    if len(question.labels) == 2:
        search = Search(question.matrix, question.intercept, question.clock)
        return search.decide(question.codes == 1, question.labels[1])
    present = np.unique(question.codes).tolist()
    return decide_jointly(question, combinations(present, 2) if len(present) == 2 else ())


def verdict_of_planes(question: Question, planes: Sequence[Plane]) -> AnyVerdict:
    """The verdict that a score for each class proves. Of two classes, the first must score 0."""
    if len(planes) > 2:
        return JointVerdict.separating(question, planes)
    return Verdict(True, *planes[1], positive=question.labels[1], fit_intercept=question.intercept)


def overlapping_pairs(question: Question, verdicts: Sequence[Verdict]) -> Iterator[JointVerdict]:
    """A witness for each pair of classes that no hyperplane parts."""
    # A class that is separable from the rest is separable from each of them.
    entangled = [code for code, verdict in enumerate(verdicts) if not verdict]
    for pair in combinations(entangled, 2):
        if (witness := overlap_of(question, *pair)) is not None:
            yield witness


def all_hold(
    verdicts: Sequence[AnyVerdict],
    separable: bool,
    intercept: bool,
    matrix: ExactMatrix,
    labels: list[Any],
    codes: np.ndarray,
) -> bool:
    """Whether each verdict proves this answer about all the classes together."""
    kind = Verdict if len(labels) == 2 else JointVerdict
    return all(
        isinstance(verdict, kind)
        and (verdict.separable, verdict.fit_intercept) == (separable, intercept)
        and verdict.holds(matrix, labels, codes)
        for verdict in verdicts
    )


def _suspects(codes: np.ndarray, verdicts: Sequence[Verdict]) -> list[tuple[int, int]]:
    """Each entangled class with the one that its witness draws on most, the most telling first."""
    found = []
    for code, verdict in enumerate(verdicts):
        met = codes[list(verdict.rows or ())].tolist()
        others = [other for other in met if other != code and not verdicts[other]]
        if others:
            counts = np.bincount(others)
            found.append((-counts.max() / len(others), code, int(counts.argmax())))
    return [(code, other) for _, code, other in sorted(found)]
