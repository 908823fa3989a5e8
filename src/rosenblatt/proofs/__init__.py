"""Separability with a certificate either way, its causes, the best margin and the mistake bound."""

from rosenblatt.proofs.clock import UndecidedError
from rosenblatt.proofs.conflicting_rows import Conflicts, conflicts
from rosenblatt.proofs.deciding_columns import SeparatingColumns, separating_columns
from rosenblatt.proofs.decision import NotSeparableError, separability
from rosenblatt.proofs.joint_verdict import JointVerdict, Verdicts
from rosenblatt.proofs.margins import MaxMargin, MistakeBound, max_margin, mistake_bound
from rosenblatt.proofs.verdict import Verdict

__all__ = [
    "Conflicts",
    "JointVerdict",
    "MaxMargin",
    "MistakeBound",
    "NotSeparableError",
    "SeparatingColumns",
    "UndecidedError",
    "Verdict",
    "Verdicts",
    "conflicts",
    "max_margin",
    "mistake_bound",
    "separability",
    "separating_columns",
]
