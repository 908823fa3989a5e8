"""The innermost loops of association units, as vector instructions. None checks its bounds."""

from llvmlite import ir

from rosenblatt.compiled.llvm_vectors import I32, I64, Lanes, Value
from rosenblatt.compiled.simd import Array, vector_code

TESTS = 8
"""The tests in a group, whose answers make one byte: the number of the unit that fires."""

UNITS = 1 << TESTS

GROUP_STEP = 16
"""The number of groups is a multiple of this."""

TILE = 32
"""Rows that take a test together."""

CANDIDATES = 32
"""Tests that are tried together."""

_I8, _I16 = ir.IntType(8), ir.IntType(16)
_SUMS = 4  # Running totals enough to hide the wait for each addition.


def _columns(lanes: Lanes, fired: Value, first: Value, count: int) -> list[Value]:
    """The weights' columns for the units that fired in `count` groups, read eight at a time."""
    builder, columns = lanes.builder, []
    for k in range(count):
        group = builder.add(first, I64(k))
        if k % 8 == 0:
            word = builder.load(
                builder.bitcast(builder.gep(fired, [group]), I64.as_pointer()), align=1
            )
        unit = builder.and_(builder.lshr(word, I64(k % 8 * 8)), I64(UNITS - 1))
        columns.append(builder.add(builder.mul(group, I64(UNITS)), unit))
    return columns


@vector_code()
def move_fired(
    lanes: Lanes, plane: Array, fired: Array, row: Value, unit: Value, change: Value
) -> None:
    """Add `change` to one line of weights, or of their sums, for each of a row's units."""
    builder = lanes.builder
    line = builder.gep(plane.data, [unit]) if plane.is_fortran else plane.line(unit)
    with lanes.loop(I64(0), fired.length, GROUP_STEP) as first:
        for column in _columns(lanes, fired.line(row), first, GROUP_STEP):
            place = builder.mul(column, plane.length) if plane.is_fortran else column
            lanes.add_to(line, place, change)


@vector_code(float)
def sum_fired(
    lanes: Lanes, w: Array, fired: Array, row: Value, strength: Value, dots: Array
) -> Value:
    """Add the share of a row's units to the estimates in `dots[0]`. Return the largest Σ|xw|.

    `w` is a single line of weights, or else is stored feature by feature.
    """
    builder, line = lanes.builder, fired.line(row)
    if not w.is_fortran:
        total, size = lanes.variable(), lanes.variable()
        with lanes.loop(I64(0), fired.length, lanes.count) as first:
            weights = lanes.zeros
            for k, column in enumerate(_columns(lanes, line, first, lanes.count)):
                weights = builder.insert_element(weights, w.at(column), I32(k))
            total.set(builder.fadd(total.get(), weights))
            size.set(builder.fadd(size.get(), lanes.abs(weights)))
        share = builder.fmul(lanes.reduce(builder.fadd, total.get()), strength)
        lanes.add_to(dots.data, I64(0), share)
        return builder.fmul(lanes.reduce(builder.fadd, size.get()), strength)

    peak = lanes.variable()

    def score(first_unit: Value, mask: Value) -> None:
        sums = [(lanes.variable(), lanes.variable()) for _ in range(_SUMS)]
        with lanes.loop(I64(0), fired.length, 8) as first:
            for k, column in enumerate(_columns(lanes, line, first, 8)):
                total, size = sums[k % _SUMS]
                weights = lanes.load(w.line(column), first_unit, mask)
                total.set(builder.fadd(total.get(), weights))
                size.set(builder.fadd(size.get(), lanes.abs(weights)))
        for total, size in sums[1:]:
            for kept, other in zip(sums[0], (total, size), strict=True):
                kept.set(builder.fadd(kept.get(), other.get()))
        share, bound = (builder.fmul(part.get(), lanes.repeat(strength)) for part in sums[0])
        lanes.add_to(dots.data, first_unit, share)
        peak.set(lanes.larger_size(peak.get(), lanes.abs(bound)))

    lanes.sweep(I64(0), w.length, score)
    return lanes.reduce(lanes.larger_size, peak.get())


@vector_code()
def take_tests(
    lanes: Lanes, tile: Array, inputs: Array, thresholds: Array, first: Value, words: Array
) -> None:
    """Write a word for each row of the tile, with a bit for each of 32 tests from `first` on."""
    builder, kind = lanes.builder, ir.VectorType(I32, lanes.count)
    answers = {offset: lanes.variable(kind(None)) for offset in range(0, TILE, lanes.count)}
    with lanes.loop(I64(0), I64(32), TESTS) as done:
        for k in range(TESTS):
            test = builder.sub(builder.add(first, I64(31 - k)), done)  # The top bit comes first.
            line = tile.line(builder.zext(inputs.at(test), I64))
            threshold = lanes.repeat(thresholds.at(test))
            for offset, bits in answers.items():
                passes = builder.fcmp_ordered(">", lanes.load(line, I64(offset)), threshold)
                doubled = builder.add(bits.get(), bits.get())
                bits.set(builder.sub(doubled, builder.sext(passes, kind)))
    for offset, bits in answers.items():
        lanes.store(words.data, I64(offset), bits.get())


def _count_passes(
    lanes: Lanes, table: Array, lane: Value, bars: Array, places: Array, counts: Array
) -> None:
    builder = lanes.builder
    levels, totals = ir.VectorType(_I8, CANDIDATES), ir.VectorType(_I16, CANDIDATES)

    def vector(start: Value, kind: ir.Type) -> Value:
        return builder.load(builder.bitcast(start, kind.as_pointer()), align=1)

    heights = vector(bars.data, levels)
    with lanes.loop(I64(0), places.length) as vote:
        if lane is None:
            row = vector(table.line(vote), levels)
        else:
            level = builder.load(builder.gep(table.line(vote), [lane]))
            row = lanes.pick(
                [builder.insert_element(levels(None), level, I32(0))], [0] * CANDIDATES
            )
        passes = builder.sext(builder.icmp_unsigned(">=", row, heights), totals)
        line = counts.line(builder.zext(places.at(vote), I64))
        lanes.store(line, I64(0), builder.sub(vector(line, totals), passes))


@vector_code()
def count_passes(lanes: Lanes, table: Array, bars: Array, places: Array, counts: Array) -> None:
    """For each vote v and lane j, add `table[v, j] >= bars[j]` to `counts[places[v], j]`."""
    _count_passes(lanes, table, None, bars, places, counts)


@vector_code()
def count_passes_of(
    lanes: Lanes, table: Array, lane: Value, bars: Array, places: Array, counts: Array
) -> None:
    """Like `count_passes`, with `table[v, lane]` held against every bar."""
    _count_passes(lanes, table, lane, bars, places, counts)
