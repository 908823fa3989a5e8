"""Wolfe's algorithm (1976) on long integers. It is slow, but always ends with the answer.

It finds the shortest Σ λz over weights λ ≥ 0 that sum to 1 within each group of rows. With one
group that is the point of a convex hull nearest the origin; with two, the gap between two hulls.
"""

from typing import Any, NamedTuple

import numpy as np
from flint import arb_mat, ctx, fmpq, fmpz, fmpz_mat

from rosenblatt.proofs.clock import LONG_ARITHMETIC, Clock

_CHEAP_WORK = 100_000  # About 16 rows at the usual precision.
_GAP = 2**40


class Corral(NamedTuple):
    """The solution. Every number is to be divided by `denominator`."""

    weights: dict[int, int]  # By row, and positive.
    point: np.ndarray
    levels: list[int]  # The least z·point in each group.
    denominator: int


def nearest_point(
    block: np.ndarray, groups: np.ndarray, start: dict[int, int], clock: Clock, bits: int = 0
) -> Corral:
    """Solve for the integer rows of `block`. `start` guesses some rows' weights, at any scale.

    Given `bits`, large systems are solved at that precision, which doubles whenever progress stops,
    and the point's length is within one part in 2**40 of the least. It must then not be zero.
    """
    rows, group = block.tolist(), groups.tolist()
    matrix, count = fmpz_mat(rows), max(group) + 1
    sides = [np.flatnonzero(groups == g).tolist() for g in range(count)]
    totals = [sum(start.get(i, 0) for i in side) for side in sides]
    safe = {side[0]: fmpq(1) for side in sides}
    weights = {i: fmpq(start[i], totals[group[i]]) for i in start} if all(totals) else safe
    shortest = None
    while True:
        clock.tick(LONG_ARITHMETIC, len(weights))
        members = list(weights)
        corral = fmpz_mat([rows[i] for i in members])
        precision = bits if len(members) ** 2 * bits > _CHEAP_WORK else 0
        try:
            shares, whole = _affine_minimum(corral, [group[i] for i in members], precision)
        except ZeroDivisionError:  # A guess held dependent rows, or rounding made them seem so.
            weights, bits, shortest = safe, 2 * bits, None
            continue
        target = {i: fmpq(share, whole) for i, share in zip(members, shares, strict=True)}
        if falling := [i for i in members if target[i] < 0]:
            step = min(weights[i] / (weights[i] - target[i]) for i in falling)
            target = {i: weights[i] + step * (target[i] - weights[i]) for i in members}
        weights = {i: weight for i, weight in target.items() if weight > 0}
        if falling:
            continue

        point = (fmpz_mat([shares]) * corral).transpose()
        scores = (matrix * point).entries()
        worst = [min(side, key=scores.__getitem__) for side in sides]
        parts = [(i, share * scores[i]) for i, share in zip(members, shares, strict=True)]
        squared = sum(part for _, part in parts)
        gaps = [
            sum(part for i, part in parts if group[i] == g) - whole * scores[worst[g]]
            for g in range(count)
        ]
        if sum(gaps) * _GAP <= (squared if precision else 0):
            return Corral(
                {i: int(share) for i, share in zip(members, shares, strict=True) if share},
                np.array(list(map(int, point.entries())), object),
                [int(scores[i]) for i in worst],
                int(whole),
            )
        entering, length = worst[gaps.index(max(gaps))], fmpq(squared, whole**2)
        if entering in weights or (shortest is not None and length >= shortest):
            bits *= 2
        safe, shortest = dict(weights), length
        weights.setdefault(entering, fmpq(0))


def _affine_minimum(corral: fmpz_mat, group: list[int], bits: int) -> tuple[list[fmpz], fmpz]:
    """The best weights if they may be negative, as numerators and one denominator."""
    count = max(group) + 1
    gram = (corral * corral.transpose()).tolist()
    size = max(row[k] for k, row in enumerate(gram)) if bits else 1
    system: list[list[Any]] = [
        [*row, *(size * (g == k) for k in range(count))] for row, g in zip(gram, group, strict=True)
    ]
    system += [[size * (g == k) for g in group] + [0] * count for k in range(count)]
    goal = [[0]] * len(group) + [[size]] * count
    if not bits:
        ratios: Any = fmpz_mat(system).solve(fmpz_mat(goal))
        numerators, whole = ratios.numer_denom()
        return numerators.entries()[:-count], whole
    with ctx.workprec(bits):
        solution = arb_mat(system).solve(arb_mat(goal), algorithm="approx").entries()
    shares, whole = [_fixed_point(value, bits) for value in solution[:-count]], fmpz(1) << bits
    for g in range(count):
        side = [k for k in range(len(group)) if group[k] == g]
        shares[max(side, key=shares.__getitem__)] += whole - sum(shares[k] for k in side)
    return shares, whole


def _fixed_point(value: Any, bits: int) -> fmpz:
    mantissa, exponent = value.mid().man_exp()
    shift = int(exponent) + bits
    return mantissa << shift if shift >= 0 else mantissa >> -shift
