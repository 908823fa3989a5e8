"""Vectors and matrices of fractions, quick enough for long runs."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt.exact.decimals import nearest_float


class ExactArray:
    """The numbers `factor * whole / denominator`, where `whole` is an array of Python integers.

    One shared denominator spares the greatest common divisor that `Fraction` finds after each sum,
    and `factor` makes multiplying by a number free.
    """

    __slots__ = ("_factor", "_whole", "denominator")

    def __init__(self, whole: np.ndarray, denominator: int = 1, factor: int = 1) -> None:
        self._whole, self.denominator, self._factor = whole, denominator, factor

    @classmethod
    def of(cls, values: Iterable[Fraction], denominator: int = 1) -> "ExactArray":
        """A vector of `values`, over a multiple of `denominator`."""
        values = list(values)
        common = math.lcm(denominator, *(value.denominator for value in values))
        return cls(np.array([int(value * common) for value in values], object), common)

    @property
    def numerators(self) -> np.ndarray:
        return self._whole if self._factor == 1 else self._whole * self._factor

    @property
    def shape(self) -> tuple[int, ...]:
        return self._whole.shape

    def __getitem__(self, rows: Any) -> "ExactArray":
        return ExactArray(self._whole[rows], self.denominator, self._factor)

    def __rmul__(self, number: Fraction | int) -> "ExactArray":
        return ExactArray(
            self._whole, self.denominator * number.denominator, self._factor * number.numerator
        )

    def __add__(self, other: "ExactArray") -> "ExactArray":
        common = math.lcm(self.denominator, other.denominator)
        mine = self._factor * (common // self.denominator)
        theirs = other._factor * (common // other.denominator)
        left = self._whole if mine == 1 else self._whole * mine
        right = other._whole if abs(theirs) == 1 else other._whole * abs(theirs)
        return ExactArray(left - right if theirs < 0 else left + right, common)

    def __matmul__(self, vector: "ExactArray") -> "ExactArray":
        """This matrix times a vector."""
        products = self.numerators.dot(vector.numerators)
        return ExactArray(products, self.denominator * vector.denominator)

    def dot(self, other: "ExactArray") -> Fraction:
        """The inner product of two vectors."""
        return Fraction(self.numerators.dot(other.numerators), self.denominator * other.denominator)

    def fractions(self) -> tuple[Fraction, ...]:
        """The entries of a vector."""
        return tuple([Fraction(value, self.denominator) for value in self.numerators.tolist()])

    def values(self) -> np.ndarray:
        """Doubles if each prints as the number that it stands for, and otherwise Fractions."""
        whole = self.numerators
        if 10**22 % self.denominator == 0:
            places = next(n for n in range(23) if 10**n % self.denominator == 0)
            if abs(whole).max() * (10**places // self.denominator) < 10**15:
                return self.floats()
        return whole * Fraction(1, self.denominator)

    def floats(self) -> np.ndarray:
        try:
            return (self.numerators / self.denominator).astype(float)
        except OverflowError:
            values = (Fraction(value, self.denominator) for value in self.numerators.flat)
            return np.reshape(list(map(nearest_float, values)), self.shape)
