"""The dual form: a score is a sum of terms, each a step times the kernel of one training row.

Training keeps every row's scores. New terms wait in a short list, which each panel of rows catches
up with as its turn comes, and which is added to all rows when it is full.
"""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.compiled import dual_simd
from rosenblatt.compiled.compiling import called, inlined, lean_kernel
from rosenblatt.compiled.dual_panel import RowPanel, dot_panel, load
from rosenblatt.compiled.dual_simd import GROUP, PANEL
from rosenblatt.compiled.learning import note
from rosenblatt.compiled.row_operations import Rows, exact_dot
from rosenblatt.compiled.scoring import NOT_FINITE, Scoring, Scratch
from rosenblatt.compiled.update_rules import Targets, class_weight, direction, find_mistakes

NOT_CACHED = -1


class Formula(NamedTuple):
    """The polynomial kernel, or with a degree of 0 the RBF kernel."""

    gamma: float
    coef0: float
    degree: int


class Basis(NamedTuple):
    """The rows that terms refer to. `cache[slots[row]]` is a row's kernel with every other."""

    rows: Rows
    norms: np.ndarray
    formula: Formula
    slots: np.ndarray
    cache: np.ndarray


class Sums(NamedTuple):
    """The rows that are scored, and `scores[unit, row]` so far, without the bias."""

    rows: Rows
    norms: np.ndarray
    scores: np.ndarray


class Trainee(NamedTuple):
    eta: float
    margin: float
    fit_intercept: bool
    class_weights: np.ndarray
    bias: np.ndarray
    scratch: Scratch


class Summed(NamedTuple):
    """Stands in for the rows where the update rules ask for an exact score: these are."""

    dots: np.ndarray


exact_dot.on(Summed)(lambda rows, row, w, unit, spare: rows.dots[0, unit])


@called
def _open(sums: Sums, order: np.ndarray, start: int, stop: int, panel: RowPanel) -> None:
    load(sums.rows, order, start, stop, panel)
    for lane in range(PANEL):
        row = np.uint64(panel.rows[lane])
        panel.norms[lane] = sums.norms[row]
        for unit in range(len(panel.scores)):
            panel.scores[unit, lane] = sums.scores[unit, row]


@inlined
def _compute(basis: Basis, size: int, panel: RowPanel) -> None:
    """Fill `panel.values` with the kernels of the first `size` rows of the group."""
    gamma, coef0, degree = basis.formula
    dot_panel(basis.rows, size, panel)
    for k in range(size):
        if degree:
            dual_simd.to_polynomial(panel.values, k, gamma, coef0, degree)
        else:
            norm = basis.norms[np.uint64(panel.group[k])]
            dual_simd.to_rbf(panel.values, k, panel.norms, norm, gamma)


@inlined
def _next_group(basis: Basis, terms: np.ndarray, start: int, stop: int, panel: RowPanel) -> int:
    """Compute the kernels that the terms from `start` need, and return how far those reach."""
    size, previous, end = 0, -1, start
    while end < stop:
        row = terms[np.uint64(end)].row
        if row != previous and basis.slots[np.uint64(row)] == NOT_CACHED:
            if size == GROUP:
                break
            panel.group[np.uint64(size)] = row
            size += 1
        previous = row
        end += 1
    _compute(basis, size, panel)
    return end


@called
def _add(basis: Basis, terms: np.ndarray, start: int, stop: int, panel: RowPanel) -> None:
    while start < stop:
        end = _next_group(basis, terms, start, stop, panel)
        previous, computed, line = -1, 0, 0
        for k in range(start, end):
            term = terms[np.uint64(k)]
            slot = basis.slots[np.uint64(term.row)]
            if term.row != previous and slot == NOT_CACHED:
                line = computed
                computed += 1
            elif term.row != previous:
                line = GROUP
                for lane in range(PANEL):
                    row = np.uint64(panel.rows[lane])
                    panel.values[GROUP, lane] = basis.cache[np.uint64(slot), row]
            previous = term.row
            dual_simd.add_scaled(panel.scores, term.unit, term.step, panel.values, line)
        start = end


@lean_kernel
def add_terms(
    basis: Basis, terms: np.ndarray, sums: Sums, order: np.ndarray, panel: RowPanel
) -> None:
    """Add `terms`, which are UPDATE records, to the scores of the rows in `order`."""
    for start in range(0, len(order), PANEL):
        stop = min(start + PANEL, len(order))
        _open(sums, order, start, stop, panel)
        _add(basis, terms, 0, len(terms), panel)
        for lane in range(stop - start):
            for unit in range(len(panel.scores)):
                sums.scores[unit, np.uint64(panel.rows[lane])] = panel.scores[unit, lane]


@lean_kernel
def add_cached(basis: Basis, terms: np.ndarray, scores: np.ndarray, start: int, stop: int) -> None:
    """`add_terms` for a range of rows, if every term is cached. It reads the cache in order."""
    for term in terms:
        totals = scores[term.unit, start:stop]
        values, step = basis.cache[basis.slots[term.row], start:stop], term.step
        for k in range(len(totals)):
            totals[k] += values[k] * step


@lean_kernel
def fill_cache(
    basis: Basis, new: np.ndarray, sums: Sums, order: np.ndarray, panel: RowPanel
) -> None:
    """Store the kernel of each `new` row, which has a slot, with the rows in `order`."""
    for start in range(0, len(order), PANEL):
        _open(sums, order, start, min(start + PANEL, len(order)), panel)
        for first in range(0, len(new), GROUP):
            size = min(GROUP, len(new) - first)
            for k in range(size):
                panel.group[k] = new[first + k]
            _compute(basis, size, panel)
            for k in range(size):
                slot = np.uint64(basis.slots[panel.group[k]])
                for lane in range(PANEL):
                    basis.cache[slot, np.uint64(panel.rows[lane])] = panel.values[k, lane]


@lean_kernel
def learn_terms(
    basis: Basis,
    sums: Sums,
    targets: Targets,
    trainee: Trainee,
    order: np.ndarray,
    time: int,
    waiting: np.ndarray,
    count: int,
    limit: int,
    panel: RowPanel,
) -> Any:
    """Learn from the rows in `order`, until `count` terms waiting have grown to `limit`.

    Returns the rows visited and the new count, or a row whose score isn't finite and NOT_FINITE.
    """
    eta, margin, fit_intercept, class_weights, bias, scratch = trainee
    dots = scratch.dots
    for start in range(0, len(order), PANEL):
        if count >= limit:
            return start, count
        stop = min(start + PANEL, len(order))
        _open(sums, order, start, stop, panel)
        _add(basis, waiting, 0, count, panel)
        for lane in range(stop - start):
            row, before = panel.rows[lane], count
            for unit in range(len(bias)):
                dots[0, unit] = panel.scores[unit, lane]
            scoring = Scoring(Summed(dots), row, 0, dots, 1.0, bias, 0.0, scratch)  # type: ignore[arg-type]
            mistakes = find_mistakes(targets, scoring, margin)
            if mistakes == NOT_FINITE:
                return row, NOT_FINITE
            for k in range(mistakes):
                unit = scratch.units[k]
                weight = class_weight(targets, row, unit, class_weights)
                if weight:
                    step = (2 * direction(targets, row, unit) - 1) * eta * weight
                    bias[unit] += step * fit_intercept
                    note(waiting[count], time + start + lane, row, unit, step)
                    count += 1
            if count > before:
                _add(basis, waiting, before, count, panel)
    return len(order), count
