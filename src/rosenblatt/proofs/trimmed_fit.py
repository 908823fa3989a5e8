"""Floating-point weights that get few rows wrong: fit, leave the worst rows out, and fit again."""

import math
from collections.abc import Iterator

import numpy as np

from rosenblatt.proofs.joint_search import JointSpace
from rosenblatt.proofs.newton import minimise

_ROUNDS = 200
_LEFT_OUT = -1e30  # A target that every score meets.


def trimmed_fits(space: JointSpace, ridge: float, share: float) -> Iterator[np.ndarray]:
    """Each round's weights. A round leaves out `share` of the rows that are still wrong.

    The ridge falls as it goes, so a wide margin is tried before a thin one. A row that was left
    out comes back once it is on its own side.
    """
    Z, clock = space.Z, space.question.clock
    height = Z.short.shape[0]
    w, left_out = np.zeros(Z.shape[1]), np.zeros(height, bool)
    for _ in range(_ROUNDS):
        targets = np.where(left_out, _LEFT_OUT, 1.0)[Z.pairs.rows]
        w = minimise(Z, targets, ridge, w, clock, precise=False)
        yield w
        leads = (Z @ w).reshape(height, -1).min(axis=1)
        wrong = np.flatnonzero((leads <= 0) & ~left_out)
        if not len(wrong) and not (leads[left_out] > 0).any():
            return
        left_out &= leads <= 0
        left_out[wrong[np.argsort(leads[wrong])[: math.ceil(share * len(wrong))]]] = True
        ridge = max(ridge / 4, 1e-7)
