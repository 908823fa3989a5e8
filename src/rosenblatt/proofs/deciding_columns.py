"""Which columns make the classes separable."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.engine.matrices import column_names
from rosenblatt.exact.exact_matrix import as_array
from rosenblatt.language import say
from rosenblatt.phrases import listed
from rosenblatt.proofs.certificate import are_positions, brief
from rosenblatt.proofs.clock import TIME_LIMIT, Clock
from rosenblatt.proofs.decision import AnyVerdict, NotSeparableError, all_hold, decide
from rosenblatt.proofs.joint_search import JointSpace
from rosenblatt.proofs.kesler import KeslerRows
from rosenblatt.proofs.newton import minimise
from rosenblatt.proofs.question import Question, read_classes

_REWEIGHTINGS = 12
_SHOWN = 20


@dataclass(repr=False)
class SeparatingColumns:
    """Columns that separate the classes by themselves, and of which none can be dropped.

    Attributes
    ----------
    columns : tuple of int
        Counted from 0, in order.
    separator : Verdict or JointVerdict
        The proof that `X[:, columns]` is separable.
    witnesses : tuple of verdicts
        For each of the columns, the proof that the others aren't.
    names : tuple of str, or None
        The columns' names, if X has any.
    """

    columns: tuple[int, ...]
    separator: AnyVerdict
    witnesses: tuple[AnyVerdict, ...]
    names: tuple[str, ...] | None = None

    def verify(self, X: Any, y: Any) -> bool:
        """Whether both claims are proved for X and y. No search is run."""
        matrix, labels, codes = read_classes(X, y)
        if not are_positions(self.columns, matrix.shape[1]) or len(self.witnesses) != len(
            self.columns
        ):
            return False
        chosen, intercept = matrix.over(np.array(self.columns, int)), self.separator.fit_intercept
        places = np.arange(len(self.columns))
        return all_hold([self.separator], True, intercept, chosen, labels, codes) and all(
            all_hold([witness], False, intercept, chosen.over(np.delete(places, k)), labels, codes)
            for k, witness in enumerate(self.witnesses)
        )

    def explain(self) -> str:
        columns = listed(self.names or self.columns, _SHOWN)
        if len(self.columns) == 1:
            return say("Column {columns} separates the classes by itself.", columns=columns)
        return say(
            "These {n:,} columns separate the classes, and none can be dropped: {columns}.",
            n=len(self.columns),
            columns=columns,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "columns": list(self.columns),
            "names": self.names and list(self.names),
            "separator": self.separator.to_dict(),
            "witnesses": [witness.to_dict() for witness in self.witnesses],
        }

    def __repr__(self) -> str:
        return f"SeparatingColumns(columns={brief(self.columns)})"


def separating_columns(
    X: Any, y: Any, *, fit_intercept: bool = True, time_limit: float | None = TIME_LIMIT
) -> SeparatingColumns:
    """A set of columns that still separates the classes, such as one that leaks the label.

    None of them can be dropped, though another set may be smaller. The arguments are those of
    `separability`. Data that isn't separable raises `NotSeparableError`, with the witness.

    >>> separating_columns([[5, 0, 1], [1, 0, 2], [4, 1, 2], [2, 1, 1]], [0, 0, 1, 1]).columns
    (1,)
    """
    with Clock(say("Finding the columns"), time_limit) as clock:
        question = Question(*read_classes(X, y), bool(fit_intercept), clock)
        if not (verdict := decide(question)):
            raise NotSeparableError(verdict, "No columns separate the classes.")
        return separating_columns_of(question, column_names(X))


def separating_columns_of(question: Question, names: Sequence[str] | None) -> SeparatingColumns:
    """`separating_columns`, for classes that are known to be separable."""
    ranked = _ranked(question)

    def decide_over(columns: np.ndarray) -> AnyVerdict:
        return decide(question.over(np.sort(columns)))

    size = 1
    while not (separator := decide_over(ranked[:size])):
        size = min(2 * size, len(ranked))
    # A witness for some columns is one for any fewer, so a column that was needed stays needed.
    waiting, needed, step = ranked[:size], dict[int, AnyVerdict](), max(1, size // 4)
    while len(waiting):
        step = min(step, len(waiting))
        if verdict := decide_over(np.append(waiting[:-step], list(needed)).astype(int)):
            separator, waiting, step = verdict, waiting[:-step], 2 * step
        elif step > 1:
            step //= 2
        else:
            needed[int(waiting[-1])], waiting = verdict, waiting[:-1]
    columns = tuple(sorted(needed))
    named = tuple(names[column] for column in columns) if names else None
    return SeparatingColumns(columns, separator, tuple(needed[column] for column in columns), named)


def _ranked(question: Question) -> np.ndarray:
    """The columns that may matter, the likeliest first.

    Each round fits a wide margin and scales every column by its weight, so that the weak ones
    fade (Weston, Elisseeff, Schölkopf and Tipping, 2003).
    """
    space = JointSpace(question)
    Z, columns = space.Z, space.scaled.columns
    sizes, ranks = np.ones(Z.short.shape[1]), np.zeros(Z.short.shape[1])
    live = np.arange(len(sizes))
    for _ in range(_REWEIGHTINGS):
        fading = KeslerRows(Z.short[:, live] * sizes[live], Z.pairs)
        if sparse.issparse(fading.short):
            fading.short = fading.short.tocsr()
        w = np.zeros(fading.shape[1])
        for ridge in 1, 1e-2, 1e-4:
            w = minimise(fading, np.ones(Z.shape[0]), ridge, w, question.clock, precise=False)
        sizes[live] *= np.ptp(fading.by_class(w), axis=0)
        if not (largest := sizes[live].max()) > 0:
            break
        sizes[live] = np.sqrt(sizes[live] / largest)
        sizes[len(columns) :] = 1
        ranks[live] += sizes[live]
        live = live[sizes[live] > 1e-3]
    order = columns[np.argsort(-(ranks + 100 * sizes)[: len(columns)], kind="stable")]
    alone = _alone(question, order)
    return np.concatenate([alone, order[~np.isin(order, alone)]])


def _alone(question: Question, columns: np.ndarray) -> np.ndarray:
    """The first of the columns, if any, in which each class keeps to a range of its own."""
    ends = []
    for code in range(len(question.labels)):
        rows = question.matrix.floats[question.codes == code][:, columns]
        ends.append([as_array(end).ravel() for end in (rows.min(axis=0), rows.max(axis=0))])
    low, high = np.sort(np.array(ends), axis=0).transpose(1, 0, 2)
    apart = (high[:-1] < low[1:]).all(axis=0)
    if not question.intercept:
        apart &= (high[0] < 0) & (low[1] > 0)
    return columns[apart][:1]
