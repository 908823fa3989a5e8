"""Association units in words: the rule that a unit stands for, and what the weights say."""

import math
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.unit_layer import TESTS, UNITS
from rosenblatt.features.association_units import Association, meanings
from rosenblatt.features.scaling import Scaling
from rosenblatt.features.vocabulary import Vocabulary

Bits = tuple[int, ...]
"""Some of a group's tests."""

_SHORT_RULES: list[Bits] = [
    *combinations(range(TESTS), 1),
    *combinations(range(TESTS), 2),
    *combinations(range(4), 3),
]
_BEGINNINGS = [tuple(range(depth)) for depth in range(TESTS + 1)]
_FAINT = 0.01
_RAREST_SHARE = 0.005
_ROUNDING = 2.0**-21
_DAYS_SHOWN = 2_900_000  # To the year 9999.


class Range(NamedTuple):
    """What a rule asks of one column: to exceed `low`, unless that is None, and not `high`."""

    column: int
    low: float | None
    high: float


Conditions = tuple[Range, ...]


class UnitRules:
    def __init__(self, association: Association, scaling: Scaling, vocabulary: Vocabulary) -> None:
        self._association, self._layer = association, association.layer
        self._encoder, self._scaling = vocabulary.encoder, scaling
        self._vocabulary = vocabulary
        self._meanings = meanings(vocabulary)

    def name(self, column: int) -> str:
        """The rule of the unit that has this column."""
        group, unit = divmod(column, UNITS)
        return self._words(self._conditions(group, {bit: unit >> bit & 1 for bit in range(TESTS)}))

    def test_name(self, group: int, test: int, passes: int) -> str:
        """In words, or empty if every row answers so."""
        conditions = self._conditions(group, {test: passes})
        return self._words(conditions) if conditions else ""

    def credits(self, weights: np.ndarray) -> np.ndarray:
        """For each unit and test, how far its answer moves the mean weight of the units left.

        A unit's credits add up to its own part of the score, less the mean of its group's.
        """
        cube = self._cube(weights * self._layer.strength)
        totals, means = cube * self._shares, [np.zeros_like(cube)]
        for bits in _BEGINNINGS[:-1]:
            means.append(np.where(self._rows[bits] > 0, self._means(totals, bits), means[-1]))
        steps = np.diff([*means[1:], cube], axis=0).astype(np.float32)
        return steps.transpose(1, *range(TESTS + 1, 1, -1), 0).reshape(-1, TESTS)

    def strongest(self, weights: np.ndarray, count: int) -> list[tuple[str, float]]:
        """Short rules, each with what it adds to the score, given the units' own weights.

        A rule is a few of a group's tests. What it adds is the mean weight of the units that meet
        it, less that of the whole group, summed over the groups that hold it. It is telling if it
        holds for many rows, and would add less without any one of its tests.
        """
        rules, places = self._short_rules
        totals = self._cube(weights * self._layer.strength) * self._shares
        means = {bits: self._means(totals, bits) for bits in ((), *_SHORT_RULES)}
        added, telling = np.zeros((2, len(rules) + 1))  # The last is for what makes no rule.
        for bits, place in places.items():
            effect = means[bits] - means[()]
            gains = (means[bits] - means[fewer] for fewer in combinations(bits, len(bits) - 1))
            least = reduce(np.minimum, (np.sign(effect) * gain for gain in gains))
            # Fewer groups share a long rule, since all of its thresholds must agree.
            reach = self._rows[bits] ** 0.5 * len(bits) ** 2
            np.add.at(added, place, effect)
            np.add.at(telling, place, np.sign(effect) * least.clip(0) * reach)
        telling = np.abs(telling[:-1])
        # Of the rules that differ only in their thresholds, the most telling speaks for all.
        best: dict[object, int] = {}
        for at in np.argsort(-telling, kind="stable").tolist():
            if len(best) == count or telling[at] <= _FAINT * telling.max():
                break
            best.setdefault(
                tuple((r.column, r.low is None, r.high == np.inf) for r in rules[at]), at
            )
        return [(self._words(rules[at]), float(added[at])) for at in best.values()]

    @cached_property
    def _short_rules(self) -> tuple[list[Conditions], dict[Bits, np.ndarray]]:
        """The distinct rules, and which of them each answer to a few of a group's tests is."""
        numbers: dict[Conditions, int] = {}
        seen: set[tuple[int, Conditions]] = set()
        places = {bits: np.full(self._rows[bits].shape, -1) for bits in _SHORT_RULES}
        for bits, place in places.items():
            for group, *answers in np.argwhere(self._rows[bits] >= _RAREST_SHARE).tolist():
                rule = self._conditions(group, {bit: answers[bit] for bit in bits})
                if rule and (group, rule) not in seen:
                    seen.add((group, rule))
                    place[group, *answers] = numbers.setdefault(rule, len(numbers))
        return list(numbers), places

    def importances(self, coef: np.ndarray) -> dict[str, float]:
        """Each of the data's columns' share in the spread of the scores, greatest first."""
        layer, variances = self._layer, self._association.variances
        moved = np.zeros(layer.columns.shape)
        for weights in coef[:, : layer.width]:
            totals = self._cube(weights * layer.strength) * self._shares
            means = [self._means(totals, bits) for bits in _BEGINNINGS]
            for test, (before, after) in enumerate(pairwise(means)):
                squares = self._rows[_BEGINNINGS[test + 1]] * (after - before) ** 2
                moved[:, test] += squares.reshape(len(moved), -1).sum(axis=1)
        linear = (coef[:, layer.width :][:, : len(variances)] ** 2.0).sum(axis=0) * variances
        names, sources = self._sources()
        # The groups say much the same, so their spreads add up, where a group's own variances do.
        tested = sources[layer.columns]
        spreads = np.sqrt(np.bincount(sources[: len(linear)], linear, len(names)))
        for own, parts in zip(tested, moved, strict=True):
            spreads += np.bincount(own, parts, len(names)) / (math.sqrt(parts.sum()) or 1)
        shares = spreads / (spreads.sum() or 1)
        return {names[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}

    def _sources(self) -> tuple[list[str], np.ndarray]:
        """The data's columns, and the one behind each linear column."""
        encoder, ids = self._encoder, self._vocabulary.ids
        if encoder.libsvm:
            count = self._scaling.width + self._vocabulary.width
            return [self._linear_name(at) for at in range(count)], np.arange(count)
        names = [
            *(column.name for column in encoder.numbers),
            *encoder.texts,
            *encoder.categoricals,
        ]
        places = {name: at for at, name in enumerate(names)}
        sources = len(encoder.numbers) + (ids >> encoder.text_bits)
        is_category = ids >= encoder.text_end
        categories = (ids[is_category] - encoder.text_end).tolist()
        sources[is_category] = [places[encoder.categories[at][0]] for at in categories]
        return names, np.append(np.arange(len(encoder.numbers)), sources)

    def _cube(self, values: np.ndarray) -> np.ndarray:
        """A value for each unit, indexed by its group and then by its answer to each test."""
        cube = values.astype(np.float64).reshape(-1, *[2] * TESTS)
        return cube.transpose(0, *range(TESTS, 0, -1))

    @cached_property
    def _shares(self) -> np.ndarray:
        firings = self._association.firings
        return self._cube(firings) / firings[0].sum()

    @cached_property
    def _rows(self) -> dict[Bits, np.ndarray]:
        """The share of the rows that give each answer to some tests."""
        return {bits: _summed(self._shares, bits) for bits in (*_SHORT_RULES, *_BEGINNINGS)}

    def _means(self, totals: np.ndarray, bits: Bits) -> np.ndarray:
        return _summed(totals, bits) / np.maximum(self._rows[bits], 1e-300)

    def _conditions(self, group: int, answers: dict[int, int]) -> Conditions:
        ranges: dict[int, Range] = {}
        for bit, passes in answers.items():
            column = self._layer.columns.item(group, bit)
            threshold = self._layer.thresholds.item(group, bit)
            _, low, high = ranges.get(column, (column, None, math.inf))
            if not passes:
                ranges[column] = Range(column, low, min(high, threshold))
            elif threshold > -math.inf or self._has_gaps(column):
                ranges[column] = Range(
                    column, threshold if low is None else max(low, threshold), high
                )
        # To be of one category is to be of no other.
        known = {self._category(r.column)[0] for r in ranges.values() if r.low is not None} - {None}
        needed = (
            r
            for r in ranges.values()
            if r.low is not None or self._category(r.column)[0] not in known
        )
        return tuple(sorted(needed))

    def _linear_name(self, column: int) -> str:
        at = column - self._scaling.width
        return self._scaling.name(column) if at < 0 else self._vocabulary.name(at)

    def _has_gaps(self, column: int) -> bool:
        return column < self._layer.number_count and bool(self._association.has_gaps[column])

    def _category(self, column: int) -> tuple[str | None, str]:
        """The column's name and value, or None if it holds a number."""
        encoder, at = self._encoder, column - self._layer.number_count
        if at < 0 or encoder.libsvm:
            return None, ""
        return encoder.categories[self._vocabulary.ids[at] - encoder.text_end]

    def _words(self, rule: Conditions) -> str:
        parts = [words for part in rule for words in self._words_for(part, len(rule) > 1)]
        return " and ".join(parts) or "always"

    def _words_for(self, wanted: Range, has_company: bool) -> Iterator[str]:
        (column, low, high), (source, value) = wanted, self._category(wanted.column)
        if source is not None:
            forms = ("= " + value, "≠ " + value) if value else ("is empty", "is not empty")
            yield from [f"{source} {forms[0]}"] * (low is not None)
            yield from [f"{source} {forms[1]}"] * (high < math.inf)
            return
        name = self._linear_name(column)
        if low is not None and low > -math.inf:
            yield f"{name} > {self._value(column, low)}"
        elif low is not None and not math.isfinite(high):
            yield f"{name} is not missing"
        if high == -math.inf:
            yield f"{name} is missing"
        elif high < math.inf:
            words = f"{name} ≤ {self._value(column, high)}"
            if low is None and self._has_gaps(column):
                words = f"({words} or missing)" if has_company else f"{words} or missing"
            yield words

    def _value(self, column: int, threshold: float) -> str:
        """The shortest number, in the data's own units, that is the threshold but for rounding."""
        origin, unit = (float(part[column]) for part in self._meanings)
        value, doubt = threshold * unit + origin, abs(threshold * unit) * _ROUNDING
        shorts = (0.0, *(float(f"{value:.{digits}e}") for digits in range(17)))
        value = next((short for short in shorts if abs(short - value) <= doubt), value)
        numbers = self._encoder.numbers
        if column < len(numbers) and numbers[column].role == "date" and abs(value) < _DAYS_SHOWN:
            moment = str(np.datetime64(round(value * 86_400), "s"))
            return moment.removesuffix("T00:00:00").replace("T", " ")
        return repr(value).removesuffix(".0")


def _summed(cube: np.ndarray, bits: Bits) -> np.ndarray:
    """Over the answers to all tests but these."""
    return cube.sum(axis=tuple(1 + bit for bit in range(TESTS) if bit not in bits), keepdims=True)
