"""Separability with a certificate either way, the best margin, and the mistake bound."""

from rosenblatt.proofs.margins import MaxMargin, MistakeBound, max_margin, mistake_bound
from rosenblatt.proofs.search import separability
from rosenblatt.proofs.unanswered import NotSeparableError, UndecidedError
from rosenblatt.proofs.verdict import Verdict, Verdicts

__all__ = [
    "MaxMargin",
    "MistakeBound",
    "NotSeparableError",
    "UndecidedError",
    "Verdict",
    "Verdicts",
    "max_margin",
    "mistake_bound",
    "separability",
]
