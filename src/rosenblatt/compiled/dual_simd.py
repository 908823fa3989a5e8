"""Vector loops over a panel: PANEL rows side by side, one in each lane.

No sum crosses lanes and no multiplication is fused, so a row's result depends neither on its
neighbours nor on the CPU.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from rosenblatt.compiled.llvm_vectors import I64, Lanes, Value
from rosenblatt.compiled.simd import Array, vector_code

PANEL = 32
GROUP = 4
"""Dense rows that meet a panel together, so that each of its cells is loaded once for all."""

_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest integer in a double's low bits.
_POWER_OF_TWO = [math.log(2) ** k / math.factorial(k) for k in range(13)]


def _offsets(lanes: Lanes) -> list[Value]:
    return [I64(offset) for offset in range(0, PANEL, lanes.count)]


def _constant(lanes: Lanes, number: float) -> Value:
    return lanes.vector([number] * lanes.count)


def _dot(
    lanes: Lanes,
    cells: Array,
    start: Value,
    stop: Value,
    term: Callable[[Value], tuple[Value, list[Value]]],
    outputs: list[Value],
) -> None:
    """`term(position)` gives a line of `cells`, and what multiplies it for each output."""
    builder, offsets = lanes.builder, _offsets(lanes)
    width = (16 if lanes.is_wide else 8) // len(outputs)  # As many sums as the registers hold.
    for first in range(0, len(offsets), width):
        sums = [(at, [lanes.variable() for _ in outputs]) for at in offsets[first : first + width]]
        with lanes.loop(start, stop) as position:
            line, factors = term(position)
            for offset, totals in sums:
                x = lanes.load(cells.line(builder.zext(line, I64)), offset)
                for factor, total in zip(factors, totals, strict=True):
                    total.set(builder.fadd(total.get(), builder.fmul(x, lanes.repeat(factor))))
        for offset, totals in sums:
            for output, total in zip(outputs, totals, strict=True):
                lanes.store(output, offset, total.get())


def _dense_dots(count: int) -> Any:
    def dot_dense(
        lanes: Lanes, cells: Array, lines: Array, X: Array, group: Array, out: Array
    ) -> None:
        """`out[k]` is each lane's product with row `group[k]`. Feature j is `cells[lines[j]]`."""
        builder, rows = lanes.builder, [X.line(group.at(I64(k))) for k in range(count)]

        def term(column: Value) -> tuple[Value, list[Value]]:
            return lines.at(column), [builder.load(builder.gep(row, [column])) for row in rows]

        _dot(lanes, cells, I64(0), X.length, term, [out.line(I64(k)) for k in range(count)])

    return vector_code()(dot_dense)


dot_dense_row, dot_dense_group = _dense_dots(1), _dense_dots(GROUP)


@vector_code()
def dot_sparse(
    lanes: Lanes,
    cells: Array,
    lines: Array,
    values: Array,
    indices: Array,
    start: Value,
    stop: Value,
    out: Array,
    line: Value,
) -> None:
    def term(entry: Value) -> tuple[Value, list[Value]]:
        return lines.at(lanes.builder.zext(indices.at(entry), I64)), [values.at(entry)]

    _dot(lanes, cells, start, stop, term, [out.line(line)])


def _exp2(lanes: Lanes, exponent: Value) -> Value:
    """2 to a power of at most 0, to 15 digits. Results too small to matter are 0, not subnormal."""
    builder = lanes.builder
    shifted = builder.fadd(exponent, _constant(lanes, _ROUNDER))
    power = builder.fsub(exponent, builder.fsub(shifted, _constant(lanes, _ROUNDER)))
    terms = [_constant(lanes, coefficient) for coefficient in _POWER_OF_TWO]
    while len(terms) > 1:  # Estrin's scheme, whose steps needn't wait for each other.
        pairs = zip(terms[::2], terms[1::2], strict=False)
        odd_one = terms[len(terms) // 2 * 2 :]
        terms = [builder.fadd(low, builder.fmul(high, power)) for low, high in pairs] + odd_one
        power = builder.fmul(power, power)
    integers = ir.VectorType(I64, lanes.count)
    scale = builder.shl(builder.bitcast(shifted, integers), integers([52] * lanes.count))
    result = builder.bitcast(builder.add(builder.bitcast(terms[0], integers), scale), lanes.vector)
    matters = builder.fcmp_ordered(">", exponent, _constant(lanes, -900.0))
    return builder.select(matters, result, lanes.zeros)


@vector_code()
def to_rbf(
    lanes: Lanes, table: Array, line: Value, norms: Array, norm: Value, gamma: Value
) -> None:
    """Turn x·a into exp(-gamma ‖x - a‖²), given each ‖x‖² and ‖a‖²."""
    builder, dots = lanes.builder, table.line(line)
    rate = lanes.repeat(builder.fmul(gamma, lanes.scalar(-1 / math.log(2))))
    inputs = [(at, lanes.load(dots, at), lanes.load(norms.data, at)) for at in _offsets(lanes)]
    for offset, dot, own_norm in inputs:
        square = builder.fsub(builder.fadd(own_norm, lanes.repeat(norm)), builder.fadd(dot, dot))
        exponent = builder.fmul(lanes.larger(square, lanes.zeros), rate)
        lanes.store(dots, offset, _exp2(lanes, exponent))


@vector_code()
def to_polynomial(
    lanes: Lanes, table: Array, line: Value, gamma: Value, coef0: Value, degree: Value
) -> None:
    """Turn x·a into (gamma x·a + coef0) ** degree."""
    builder, dots = lanes.builder, table.line(line)
    for offset in _offsets(lanes):
        scaled = builder.fmul(lanes.load(dots, offset), lanes.repeat(gamma))
        power = lanes.variable(base := builder.fadd(scaled, lanes.repeat(coef0)))
        with lanes.loop(I64(1), degree):
            power.set(builder.fmul(power.get(), base))
        lanes.store(dots, offset, power.get())


@vector_code()
def copy_to(lanes: Lanes, table: Array, line: Value, values: Array, source: Value) -> None:
    for offset in _offsets(lanes):
        lanes.store(table.line(line), offset, lanes.load(values.line(source), offset))


@vector_code()
def add_scaled(
    lanes: Lanes, scores: Array, unit: Value, step: Value, values: Array, line: Value
) -> None:
    """`scores[unit] += step * values[line]`."""
    for offset in _offsets(lanes):
        change = lanes.builder.fmul(lanes.load(values.line(line), offset), lanes.repeat(step))
        lanes.add_to(scores.line(unit), offset, change)


@vector_code()
def vote_by_sign(lanes: Lanes, scores: Array, bias: Array, votes: Value, tally: Array) -> None:
    """Add `votes` to the tally where the one unit's score is positive, and else subtract them."""
    builder = lanes.builder
    up, down = lanes.repeat(votes), lanes.repeat(builder.fneg(votes))
    for offset in _offsets(lanes):
        score = builder.fadd(lanes.load(scores.data, offset), lanes.repeat(bias.at(I64(0))))
        is_positive = builder.fcmp_ordered(">", score, lanes.zeros)
        lanes.add_to(tally.data, offset, builder.select(is_positive, up, down))


@vector_code()
def vote_for_best(lanes: Lanes, scores: Array, bias: Array, votes: Value, tally: Array) -> None:
    """Add `votes` to the tally of the first unit with the highest score."""
    builder = lanes.builder
    tops = [(at, lanes.variable(_constant(lanes, -math.inf))) for at in _offsets(lanes)]

    def score(unit: Value, offset: Value) -> Value:
        return builder.fadd(lanes.load(scores.line(unit), offset), lanes.repeat(bias.at(unit)))

    with lanes.loop(I64(0), bias.length) as unit:
        for offset, top in tops:
            top.set(lanes.larger(score(unit, offset), top.get()))
    with lanes.loop(I64(0), bias.length) as unit:
        for offset, top in tops:
            wins = builder.fcmp_ordered("==", score(unit, offset), top.get())
            share = builder.select(wins, lanes.repeat(votes), lanes.zeros)
            lanes.add_to(tally.line(unit), offset, share)
            top.set(builder.select(wins, _constant(lanes, math.nan), top.get()))
