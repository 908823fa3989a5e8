"""Solving a large integer system exactly, by Dixon's p-adic lifting (1982).

The solution is found one base-p digit at a time. The prime is small enough for every matrix
product to be exact in doubles, so BLAS does the work, several times faster than FLINT's solver.
"""

import math
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat

_LIFT_FROM = 70
_PROBES = 5
_SMALL_FACTORS = math.lcm(*range(1, 33))
_SPARE_BITS = 160


def solve_integers(A: np.ndarray, b: np.ndarray) -> tuple[list[fmpz], fmpz]:
    """Numerators and a positive denominator for x in Ax = b, or ZeroDivisionError if singular."""
    if len(A) >= _LIFT_FROM and (solution := _lift(A, b)):
        return solution
    ratios: Any = fmpz_mat(A.tolist()).solve(fmpz_mat(b[:, None].tolist()))
    numerators, denominator = ratios.numer_denom()
    return numerators.entries(), denominator


def _lift(A: np.ndarray, b: np.ndarray) -> tuple[list[fmpz], fmpz] | None:
    size = len(A)
    prime = math.isqrt(2**54 // size)  # A sum of products of digits within ±p/2 stays under 2**52.
    while not fmpz(prime).is_prime():
        prime -= 1
    digits = _split(np.column_stack([A, b]), prime)
    limbs = np.concatenate([digit[:, :-1] for digit in digits]).astype(float)
    try:
        inverse = nmod_mat(size, size, digits[0][:, :-1].ravel().tolist(), prime).inv().entries()
    except ZeroDivisionError:
        return None
    solver = _centred(np.fromiter(map(int, inverse), np.int64), prime).reshape(size, size) * 1.0

    # Hadamard's bound on the numerators and denominator. One fraction takes twice their length to
    # recover, but several with a common denominator take little more than once.
    bits = sum((row @ row).bit_length() for row in np.column_stack([A, b])) // 2
    steps = int((bits * (1 + 1 / _PROBES) + _SPARE_BITS) / math.log2(prime)) // 2 + 1
    residual = np.array([digit[:, -1] for digit in digits] + [np.zeros(size, np.int64)])
    found = np.empty((2 * steps, size))
    for x in found:
        x[:] = _centred((solver @ _centred(residual[0], prime)).astype(np.int64), prime)
        residual[:-1] -= (limbs @ x).astype(np.int64).reshape(-1, size)
        residual[1] += residual[0] // prime
        residual[:-1], residual[-1] = residual[1:], 0

    pairs = found[::2].astype(np.int64) + prime * found[1::2].astype(np.int64)
    powers = [fmpz(1)]
    for _ in range(steps):
        powers.append(powers[-1] * prime**2)
    modulus = powers.pop()
    images = fmpz_mat([powers]) * fmpz_mat(pairs.tolist())
    return _recover(images, modulus, bits)


def _recover(images: fmpz_mat, modulus: fmpz, bits: int) -> tuple[list[fmpz], fmpz] | None:
    """The fractions behind some residues, from a short vector in a lattice of mixtures of them."""
    mixing = np.random.default_rng(0).integers(1, 1000, (images.ncols(), _PROBES))
    probes = (images * fmpz_mat(mixing.tolist())).entries()
    lattice: list[Any] = [[1, *probes]]
    lattice += [[0] + [modulus * int(j == k) for j in range(_PROBES)] for k in range(_PROBES)]
    # The mixtures may all have cancelled a small factor of the denominator.
    denominator = abs(fmpz_mat(lattice).lll()[0, 0]) * _SMALL_FACTORS
    half = modulus // 2
    numerators = [(image * denominator + half) % modulus - half for image in images.entries()]
    longest = max(value.bit_length() for value in [*numerators, denominator])
    return (numerators, denominator) if denominator and longest < bits + 64 else None


def _split(values: np.ndarray, prime: int) -> list[np.ndarray]:
    """Base-p digits between -p/2 and p/2, lowest first."""
    digits: list[np.ndarray] = []
    while not digits or values.any():
        if values.dtype == object and abs(values).max() < 2**62:
            values = values.astype(np.int64)
        values = values + prime // 2
        digits.append((values % prime).astype(np.int64) - prime // 2)
        values //= prime
    return digits


def _centred(values: np.ndarray, prime: int) -> np.ndarray:
    return (values + prime // 2) % prime - prime // 2
