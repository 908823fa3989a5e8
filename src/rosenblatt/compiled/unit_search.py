"""Choosing the tests of association units.

A row that a perceptron got wrong is a *vote*: for its own class, and against the rival that beat
it. A group splits the classes into two sides at random, and looks for tests whose cells hold
lopsided votes. A cell with n votes and a lead of d is worth (d² - n) / (n + 4), which is nothing
on average if the votes are noise.

Inputs are seen as *levels*: how many of the input's edges a value exceeds. The first edge is
-infinity, so level 0 is a missing value. A test is an input and a *bar*, the level to reach.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.compiled.compiling import inlined, lean_kernel, read_only
from rosenblatt.compiled.unit_simd import CANDIDATES, TESTS, UNITS, count_passes, count_passes_of

MOST_EDGES = 255
_ALL = CANDIDATES - 1  # This lane's bar is 0, so it counts every vote.
_DAMPING = np.float32(4)
_HAIR = 2.0**-22
_TENS = np.array([float(f"1e{power}") for power in range(38, -46, -1)])


@read_only
class Votes(NamedTuple):
    rows: np.ndarray
    own: np.ndarray
    rival: np.ndarray


@read_only
class Lots(NamedTuple):
    """The random choices of each group."""

    inputs: np.ndarray  # [group, CANDIDATES]
    sides: np.ndarray  # Boolean [group, class]
    first_vote: np.ndarray  # [group]
    chances: np.ndarray  # [group, TESTS, CANDIDATES], from 0 to 1


class Edges(NamedTuple):
    values: np.ndarray  # [input, MOST_EDGES + 1], ending in infinities
    counts: np.ndarray
    variety: np.ndarray  # The share of each input's values that aren't its commonest.


def new_tallies(most_votes: int) -> tuple[np.ndarray, ...]:
    """One thread's working space in `choose_tests`."""
    table, room = np.empty((most_votes, CANDIDATES), np.uint8), np.empty(most_votes, np.uint8)
    counts, tried = np.zeros((UNITS, CANDIDATES), np.int16), np.zeros(CANDIDATES, np.uint8)
    return table, room, counts, tried, np.empty(CANDIDATES, np.float32)


@inlined
def _edge_between(low: float, high: float, origin: float, unit: float, may_count: bool) -> float:
    """A threshold in the gap, which is a short decimal in the column's own units."""
    middle, reach = (low + high) / 2 * unit + origin, (high - low) / 4 * unit
    if may_count and abs(reach - 0.25) + abs(middle % 1 - 0.5) < 1e-3:
        # Of whole numbers people say "over 40", and 40 itself mustn't pass by a rounding.
        return min(low + abs(low) * _HAIR, (low + high) / 2)
    for step in _TENS:
        short = np.rint(middle / step) * step
        if abs(short - middle) <= reach and low <= np.float32((short - origin) / unit) < high:
            return (short - origin) / unit
    return low


@lean_kernel
def find_edges(
    columns: np.ndarray, origins: np.ndarray, units: np.ndarray, edges: Edges, starts: np.ndarray
) -> None:
    """Fill `edges` from each input's sorted values, which stand for `value * unit + origin`.

    Where there are too many gaps, those beside common values are the likeliest to be kept.
    `starts` is for those of each run of equal values: zeros, one more than there are values.
    """
    for place in range(len(columns)):
        values, runs, present = columns[place], 1, 1
        while present < len(values) and not np.isnan(values[present]):
            starts[runs] = present
            runs += values[present] > values[present - 1]
            present += 1
        starts[runs] = present
        total, longest = 0.0, len(values) - present
        for run in range(runs):
            total += np.sqrt(starts[run + 1] - starts[run])
            longest = max(longest, starts[run + 1] - starts[run])
        own, count, passed = edges.values[place], 1, 0.0
        for run in range(1, runs):
            passed += np.sqrt(starts[run] - starts[run - 1])
            next_size = np.sqrt(starts[run + 1] - starts[run])
            is_due = runs <= MOST_EDGES or (passed + next_size) * MOST_EDGES >= count * total
            if is_due and count < MOST_EDGES:
                low, high = np.float64(values[starts[run] - 1]), np.float64(values[starts[run]])
                own[count] = _edge_between(low, high, origins[place], units[place], runs > 2)
                count += 1
        own[0], own[count:], edges.counts[place] = -np.inf, np.inf, count
        edges.variety[place] = 1 - longest / len(values)


@inlined
def _gather(
    levels: np.ndarray, votes: Votes, lots: Lots, group: int, table: np.ndarray, places: np.ndarray
) -> int:
    """Copy the levels of the votes that are between the group's sides, and count them."""
    sides, inputs, vote = lots.sides[group], lots.inputs[group], lots.first_vote[group]
    count = 0
    for _ in range(len(votes.rows)):
        side = sides[votes.own[vote]]
        if side != sides[votes.rival[vote]]:
            row, line = levels[np.uint64(votes.rows[vote])], table[count]
            for lane in range(CANDIDATES):
                line[lane] = row[np.uint64(inputs[lane])]
            places[count] = side
            count += 1
            if count == len(places):
                break
        vote = vote + 1 if vote + 1 < len(votes.rows) else 0
    return count


@inlined
def _worth(against: np.float32, given: np.float32) -> np.float32:
    count = against + given
    return ((given - against) * (given - against) - count) / (count + _DAMPING)


@inlined
def _best_lane(counts: np.ndarray, cells: int, worth: np.ndarray) -> int:
    """The candidate that splits the cells best. Clears the counts for the next."""
    worth[:] = 0
    for cell in range(cells):
        against, given = counts[2 * cell], counts[2 * cell + 1]
        all_against, all_given = np.float32(against[_ALL]), np.float32(given[_ALL])
        if all_against + all_given > 1:
            for lane in range(CANDIDATES):
                no, yes = np.float32(against[lane]), np.float32(given[lane])
                worth[lane] += _worth(no, yes) + _worth(all_against - no, all_given - yes)
    for cell in range(2 * cells):
        for lane in range(CANDIDATES):
            counts[cell, lane] = 0
    # Any split is better than none, since a pattern such as parity shows only in its last test.
    best, most = 0, -np.inf
    for lane in range(_ALL):
        if worth[lane] > most and worth[lane] != worth[_ALL]:
            best, most = lane, worth[lane]
    return best


@lean_kernel
def choose_tests(
    levels: np.ndarray,
    edge_counts: np.ndarray,
    votes: Votes,
    tallies: tuple[np.ndarray, ...],
    lots: Lots,
    start: int,
    stop: int,
    inputs: np.ndarray,
    bars: np.ndarray,
) -> None:
    """Fill `inputs[group]` and `bars[group]` for a range of groups, one test after another.

    Each input first tries the level of a random vote, and the best input then tries a spread.
    """
    table, room, counts, tried, worth = tallies
    for group in range(start, stop):
        places = room[: _gather(levels, votes, lots, group, table, room)]  # 2 * cell + side
        for test in range(TESTS):
            chances = lots.chances[group, test]
            for lane in range(_ALL):
                level = table[np.int64(chances[lane] * len(places)), lane]
                tried[lane] = min(level + 1, edge_counts[lots.inputs[group, lane]])
            count_passes(table, tried, places, counts)
            best = _best_lane(counts, 1 << test, worth)
            chosen, bar = lots.inputs[group, best], tried[best]
            if edge_counts[chosen] > 2:
                for lane in range(_ALL - 1):
                    level = np.int64((lane + chances[_ALL]) * edge_counts[chosen] / (_ALL - 1))
                    tried[lane] = level + 1
                tried[_ALL - 1] = bar
                count_passes_of(table, best, tried, places, counts)
                bar = tried[_best_lane(counts, 1 << test, worth)]
            inputs[group, test], bars[group, test] = chosen, bar
            if test + 1 < TESTS:
                for vote in range(len(places)):
                    places[vote] |= (table[vote, np.uint64(best)] >= bar) << (test + 1)
