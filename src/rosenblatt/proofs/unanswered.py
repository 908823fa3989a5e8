"""The two ways in which a question about separability goes without its answer."""

from typing import Any

from rosenblatt.errors import InputError, RosenblattError
from rosenblatt.proofs.verdict import Verdict


class UndecidedError(RosenblattError, RuntimeError):
    """A time or size limit came before a proof. It says nothing about the answer."""


class NotSeparableError(InputError):
    """Data with no separator has no margin. `verdict` holds the witness."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(f"There is no margin and no mistake bound. {verdict.explain()}")
        self.verdict = verdict

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.verdict,)
