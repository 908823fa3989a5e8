"""Wolfe's algorithm (1976) in exact arithmetic. It is slow, but always ends with the answer.

It finds the shortest Σ λz over weights λ ≥ 0 that sum to 1 within each group of rows. With one
group that is the point of a convex hull nearest the origin; with two, the gap between two hulls.
"""

from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from rosenblatt.proofs.clock import Clock


class Corral(NamedTuple):
    """The solution. Every number is to be divided by `denominator`."""

    weights: dict[int, int]  # By row, and positive.
    point: np.ndarray
    levels: list[int]  # The least z·point in each group.
    denominator: int


def nearest_point(
    block: np.ndarray, groups: np.ndarray, start: dict[int, int], clock: Clock
) -> Corral:
    """Solve for the integer rows of `block`. `start` guesses some rows' weights, at any scale."""
    rows, group = block.tolist(), groups.tolist()
    matrix, count = fmpz_mat(rows), max(group) + 1
    cold = {group.index(g): fmpq(1) for g in range(count)}
    totals = [sum(start[i] for i in start if group[i] == g) for g in range(count)]
    weights = {i: fmpq(start[i], totals[group[i]]) for i in start} if all(totals) else cold
    while True:
        clock.tick(f"working exactly on {len(weights):,} rows")
        members = list(weights)
        corral = fmpz_mat([rows[i] for i in members])
        try:
            solution = _affine_minimum(corral, [group[i] for i in members], count)
        except ZeroDivisionError:  # Only a guess can hold dependent rows.
            weights = cold
            continue
        target = dict(zip(members, solution.entries(), strict=False))
        if falling := [i for i in members if target[i] < 0]:
            step = min(weights[i] / (weights[i] - target[i]) for i in falling)
            target = {i: weights[i] + step * (target[i] - weights[i]) for i in members}
        weights = {i: weight for i, weight in target.items() if weight > 0}
        if falling:
            continue

        whole, denominator = solution.numer_denom()
        shares, levels = whole.entries()[:-count], whole.entries()[-count:]
        point = (fmpz_mat([shares]) * corral).transpose()
        excess = [
            score - levels[g] for score, g in zip((matrix * point).entries(), group, strict=True)
        ]
        worst = min(range(len(rows)), key=excess.__getitem__)
        if excess[worst] >= 0:
            return Corral(
                {i: int(share) for i, share in zip(members, shares, strict=True) if share},
                np.array(list(map(int, point.entries())), object),
                list(map(int, levels)),
                int(denominator),
            )
        weights[worst] = fmpq(0)


def _affine_minimum(corral: fmpz_mat, group: list[int], count: int) -> fmpq_mat:
    """The best weights if they may be negative, followed by each group's level."""
    gram = (corral * corral.transpose()).tolist()
    system = [row + [-(g == k) for k in range(count)] for row, g in zip(gram, group, strict=True)]
    system += [[int(g == k) for g in group] + [0] * count for k in range(count)]
    return fmpz_mat(system).solve(fmpz_mat([[0]] * len(group) + [[1]] * count))
