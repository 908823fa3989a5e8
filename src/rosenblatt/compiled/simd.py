"""The innermost loops, as vector instructions. None of them checks its bounds."""

import inspect
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from rosenblatt.compiled.llvm_vectors import I32, I64, Lanes, Value

BLOCK = 4
"""Dense rows scored together, so that each weight is loaded once for all of them."""

PADDING = 16
"""Arrays that these loops write to have rows of a multiple of this length."""

_GATHERED = 4


class Array:
    """An array argument: its memory, seen as lines that each lie in one piece."""

    def __init__(self, context: Any, builder: Any, kind: types.Array, value: Value) -> None:
        array = context.make_array(kind)(context, builder, value)
        self._builder = builder
        self.data = array.data
        self.is_fortran = kind.layout == "F"
        self.length = builder.extract_value(array.shape, 0 if self.is_fortran else kind.ndim - 1)

    def line(self, number: Value) -> Value:
        return self._builder.gep(self.data, [self._builder.mul(number, self.length)])

    def at(self, position: Value) -> Value:
        return self._builder.load(self._builder.gep(self.data, [position]))


def vector_code(returns: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """Make `build(lanes, array, ...)` callable from a kernel as `build(array, ...)`.

    Integers arrive as int64, and floats in the first array's type, as `returns=float` leaves.
    """

    def wrap(build: Callable[..., Any]) -> Any:
        def declare(typing_context: Any, *given: Any) -> Any:
            dtype = given[0].dtype
            common: dict[Any, Any] = {types.Integer: types.int64, types.Float: dtype}
            kinds = [common.get(type(types.unliteral(k)), types.unliteral(k)) for k in given]

            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Value:
                arguments = [
                    Array(context, builder, kind, value) if isinstance(kind, types.Array) else value
                    for kind, value in zip(kinds, values, strict=True)
                ]
                result = build(Lanes(context, builder, dtype), *arguments)
                return result if returns else context.get_dummy_value()

            return {None: types.none, float: dtype, int: types.int64}[returns](*kinds), generate

        declare.__signature__ = inspect.signature(build)  # type: ignore[attr-defined]
        declare.__name__ = build.__name__
        return intrinsic(declare)

    return wrap


@vector_code(int)
def is_feature_major(lanes: Lanes, w: Array) -> Value:
    """A constant, so that only one of two branches is compiled."""
    return I64(int(w.is_fortran))


@vector_code()
def prefetch(lanes: Lanes, array: Array, start: Value, count: Value) -> None:
    """Ask the cache for `count` elements from `start`, counted through the whole array."""
    _prefetch(lanes, [lanes.builder.gep(array.data, [start])], count)


def _prefetch(lanes: Lanes, places: list[Value], count: Value) -> None:
    builder = lanes.builder
    # The number of turns depends on the count alone, so the loop's end can be predicted.
    with lanes.loop(I64(0), count, 512 // lanes.bits) as offset:
        for place in places:
            lanes.prefetch(builder.gep(place, [offset]))
    for place in places:
        lanes.prefetch(builder.gep(place, [builder.sub(count, I64(1))]))


@vector_code()
def prefetch_one(lanes: Lanes, array: Array, position: Value) -> None:
    lanes.prefetch(lanes.builder.gep(array.data, [position]))


def _reach(lanes: Lanes, count: Value) -> Value:
    return lanes.builder.and_(lanes.builder.add(count, I64(lanes.count - 1)), I64(-lanes.count))


@vector_code(int)
def reach(lanes: Lanes, array: Array, count: Value) -> Value:
    """How far reading `count` elements goes: a load waits even for lines that it masks out."""
    return _reach(lanes, count)


def _block_lines(lanes: Lanes, X: Array, block: Value, first: int = 0) -> list[Value]:
    """The block's rows to score or, from `first=BLOCK`, its rows to fetch."""
    return [X.line(lanes.builder.extract_value(block, first + slot)) for slot in range(BLOCK)]


def _coming_line(lanes: Lanes, X: Array, block: Value, turn: Value) -> Value:
    builder = lanes.builder
    line, *others = _block_lines(lanes, X, block, BLOCK)
    for k, other in enumerate(others, 1):
        is_its_turn = builder.icmp_signed("==", builder.urem(turn, I64(BLOCK)), I64(k))
        line = builder.select(is_its_turn, other, line)
    return line


def _dot_tile(
    lanes: Lanes,
    rows: list[Value],
    units: list[Value],
    stretch: tuple[Value, Value],
    dots: Array,
    first_unit: Value,
    coming: list[Value],
    with_sizes: bool = False,
) -> None:
    """Every row against every unit. A stretch that starts past column 0 adds to `dots`.

    The `coming` rows are fetched inside the loop, where arithmetic hides the wait.
    `with_sizes` also puts each row's Σ|x| in `dots[BLOCK]`.
    """
    builder = lanes.builder
    sums = [[lanes.variable() for _ in units] for _ in rows]
    sizes = [lanes.variable() for _ in rows if with_sizes]

    def accumulate(column: Value, mask: Value) -> None:
        for line in coming:
            lanes.prefetch(builder.gep(line, [column]))
        weights = [lanes.load(unit, column, mask) for unit in units]
        for slot, row in enumerate(rows):
            x = lanes.load(row, column, mask)
            for w, total in zip(weights, sums[slot], strict=True):
                total.set(lanes.multiply_add(x, w, total.get()))
            if with_sizes:
                sizes[slot].set(builder.fadd(sizes[slot].get(), lanes.abs(x)))

    lanes.sweep(*stretch, accumulate)
    results = []
    if units:
        totals = lanes.totals([total.get() for row_sums in sums for total in row_sums], len(units))
        results += [(dots.line(I64(slot)), first_unit, total) for slot, total in enumerate(totals)]
    if with_sizes:
        results += [(dots.line(I64(BLOCK)), I64(0), *lanes.totals([s.get() for s in sizes], BLOCK))]
    with builder.if_else(builder.icmp_signed("==", stretch[0], I64(0))) as (is_first, is_later):
        with is_first:
            for result in results:
                lanes.store(*result)
        with is_later:
            for result in results:
                lanes.add_to(*result)


@vector_code()
def dot_only_unit(
    lanes: Lanes, X: Array, block: Value, start: Value, stop: Value, w: Array, dots: Array
) -> None:
    """Estimate `dots[slot, 0]` and Σ|x| for a block of dense rows."""
    rows, coming = _block_lines(lanes, X, block), _block_lines(lanes, X, block, BLOCK)
    _dot_tile(lanes, rows, [w.data], (start, stop), dots, I64(0), coming, with_sizes=True)


@vector_code()
def dot_all_units(
    lanes: Lanes,
    X: Array,
    block: Value,
    start: Value,
    stop: Value,
    w: Array,
    units: Value,
    dots: Array,
) -> None:
    """Estimate `dots[slot, :units]` and Σ|x| for a block of dense rows."""
    builder = lanes.builder
    rows, coming = _block_lines(lanes, X, block), _coming_line(lanes, X, block, I64(BLOCK - 1))
    _dot_tile(lanes, rows, [], (start, stop), dots, None, [coming], with_sizes=True)
    width = 4 if lanes.is_wide else 2  # As many sums as the registers hold.
    last = builder.sub(units, I64(1))
    with lanes.loop(I64(0), units, width) as first:
        tile = [lanes.smaller(builder.add(first, I64(k)), last) for k in range(width)]
        coming = _coming_line(lanes, X, block, builder.udiv(first, I64(width)))
        _dot_tile(lanes, rows, [w.line(u) for u in tile], (start, stop), dots, first, [coming])


@vector_code()
def dot_one_unit(
    lanes: Lanes,
    X: Array,
    block: Value,
    start: Value,
    stop: Value,
    w: Array,
    unit: Value,
    dots: Array,
) -> None:
    """Estimate `dots[slot, unit]` alone."""
    _dot_tile(lanes, _block_lines(lanes, X, block), [w.line(unit)], (start, stop), dots, unit, [])


def _glance(
    lanes: Lanes,
    X: Array,
    rows: list[Value],
    coming: list[Value],
    weights_at: Callable[[Value, Value], Value],
    terms: Value,
) -> tuple[Value, Value]:
    """One unit's estimated scores for a block of rows, and a slack that covers them all.

    The `terms` are the bias, the margin, and three that make the slack: Σ|x| × peak × rate + floor.
    """
    builder = lanes.builder
    bias, _, peak, rate, floor = (builder.extract_value(terms, k) for k in range(5))
    sums, size = [lanes.variable() for _ in rows], lanes.variable()

    def accumulate(column: Value, mask: Value) -> None:
        for row in coming:
            lanes.prefetch(builder.gep(X.line(row), [column]))
        weights, x = weights_at(column, mask), [lanes.load(X.line(r), column, mask) for r in rows]
        for values, total in zip(x, sums, strict=True):
            total.set(lanes.multiply_add(values, weights, total.get()))
        size.set(builder.fadd(size.get(), reduce(builder.fadd, map(lanes.abs, x))))

    lanes.sweep(I64(0), X.length, accumulate)
    [dots] = lanes.totals([total.get() for total in sums], BLOCK)
    bound = builder.fmul(lanes.reduce(builder.fadd, size.get()), peak)
    slack = builder.fadd(builder.fmul(bound, rate), floor)
    return builder.fadd(dots, lanes.repeat(bias, BLOCK)), lanes.repeat(slack, BLOCK)


@vector_code(int)
def write_signs(
    lanes: Lanes, X: Array, start: Value, stop: Value, w: Array, terms: Value, codes: Array
) -> Value:
    """Set `codes` to whether each row's score is positive, a whole block at a time.

    Returns the row at which it stopped: at a block in doubt, or at too few rows to make one.
    """
    builder = lanes.builder
    position = lanes.variable(start)
    lead = builder.add(builder.udiv(I64(4096 * 8 // lanes.bits), X.length), I64(BLOCK))
    with lanes.until() as end_if:
        here = position.get()
        end_if(builder.icmp_signed(">", following := builder.add(here, I64(BLOCK)), stop))
        rows = [builder.add(here, I64(slot)) for slot in range(BLOCK)]
        coming = [builder.add(row, lead) for row in rows]
        scores, slack = _glance(lanes, X, rows, coming, partial(lanes.load, w.data), terms)
        near = builder.fcmp_unordered("<=", lanes.abs(scores), slack)
        end_if(builder.icmp_signed("!=", lanes.bits_of(near), I64(0)))
        is_high = builder.fcmp_ordered(">", scores, scores.type(None))
        lanes.store(codes.data, here, builder.zext(is_high, ir.VectorType(I32, BLOCK)))
        position.set(following)
    return position.get()


@vector_code(int)
def skim_dense(
    lanes: Lanes,
    X: Array,
    labels: Array,
    order: Array,
    start: Value,
    stop: Value,
    lead: Value,
    w: Array,
    terms: Value,
) -> Value:
    """Count the rows of `order[start:stop]`, a block or more, before the first sure mistake.

    If a doubt or the end comes first, returns ~ the number that were surely right.
    """
    builder = lanes.builder
    margin = lanes.repeat(builder.extract_value(terms, 1), BLOCK)
    final = builder.sub(stop, I64(BLOCK))
    position, result = lanes.variable(start), lanes.variable(start)

    def rows_at(first: Value) -> list[Value]:
        return [order.at(builder.add(first, I64(slot))) for slot in range(BLOCK)]

    with lanes.until() as end_if:
        here = position.get()
        block, coming = rows_at(here), rows_at(lanes.smaller(builder.add(here, lead), final))
        # The weights are padded, and a masked load would wait longer for the last update.
        scores, slack = _glance(lanes, X, block, coming, lambda k, _: lanes.load(w.data, k), terms)
        sides = lanes.assemble([labels.at(row) for row in block])
        is_high = builder.icmp_signed("!=", sides, sides.type(None))
        excess = builder.fsub(builder.select(is_high, scores, builder.fneg(scores)), margin)
        wrong = lanes.bits_of(builder.fcmp_ordered("<", excess, excess.type(None)))
        near = builder.fcmp_unordered("<=", lanes.abs(excess), slack)

        for row in coming:
            lanes.prefetch(builder.gep(X.line(row), [builder.sub(_reach(lanes, X.length), I64(1))]))
        for row in coming:
            lanes.prefetch(builder.gep(labels.data, [row]))

        # Only the test of `wrong` can't be predicted, so only that is waited for.
        passed = builder.sub(here, start)
        result.set(builder.not_(passed))
        end_if(builder.icmp_signed("!=", lanes.bits_of(near), I64(0)))
        result.set(builder.add(passed, builder.cttz(wrong, ir.IntType(1)(0))))
        end_if(builder.icmp_signed("!=", wrong, I64(0)))
        position.set(following := builder.add(here, I64(BLOCK)))
        result.set(builder.not_(builder.sub(following, start)))
        end_if(builder.icmp_signed(">", following, final))
    return result.get()


@vector_code(float)
def largest_size(lanes: Lanes, array: Array, count: Value) -> Value:
    """The largest absolute value among an array's first `count` elements, or NaN."""
    peak = lanes.variable()

    def compare(offset: Value, mask: Value) -> None:
        peak.set(lanes.larger_size(peak.get(), lanes.abs(lanes.load(array.data, offset, mask))))

    lanes.sweep(I64(0), count, compare)
    return lanes.reduce(lanes.larger_size, peak.get())


@vector_code(float)
def add_dense(
    lanes: Lanes, X: Array, row: Value, step: Value, unit: Value, w: Array, lag: Value, sums: Array
) -> Value:
    """Add `step * x` to a unit's weights and `lag` times that to its sums. Return its peak."""
    builder = lanes.builder
    peak = lanes.variable()
    is_averaging = builder.fcmp_unordered("!=", lag, lanes.scalar(0))

    def add(column: Value, mask: Value) -> None:
        change = builder.fmul(lanes.load(X.line(row), column, mask), lanes.repeat(step))
        new = lanes.add_to(w.line(unit), column, change)
        peak.set(lanes.larger(peak.get(), lanes.abs(new)))
        with builder.if_then(is_averaging):
            lanes.add_to(sums.line(unit), column, builder.fmul(change, lanes.repeat(lag)))

    lanes.sweep(I64(0), X.length, add)
    return lanes.reduce(lanes.larger, peak.get())


@vector_code(float)
def dot_sparse_unit(
    lanes: Lanes,
    data: Array,
    indices: Array,
    start: Value,
    stop: Value,
    w: Array,
    unit: Value,
    dots: Array,
    coming: Value,
) -> Value:
    """Estimate `dots[0, unit]` from weights stored unit by unit. Return Σ|xw|.

    The entries in the span `coming` are fetched a little at each turn, so that none is dropped.
    """
    builder, weights = lanes.builder, w.line(unit)
    fetched = lanes.variable(builder.extract_value(coming, 0))
    fetch_end = builder.sub(builder.extract_value(coming, 1), I64(1))

    def fetch() -> None:
        for array in (data, indices):
            lanes.prefetch(builder.gep(array.data, [lanes.smaller(fetched.get(), fetch_end)]))
        fetched.set(builder.add(fetched.get(), I64(2 * _GATHERED)))

    zeros = lanes.repeat(lanes.scalar(0), _GATHERED)
    total, size = lanes.variable(zeros), lanes.variable(zeros)

    def add(values: Value, entries: list[Value]) -> None:
        fetch()
        places = [builder.gep(weights, [builder.zext(indices.at(e), I64)]) for e in entries]
        products = builder.fmul(values, lanes.assemble([builder.load(p) for p in places]))
        total.set(builder.fadd(total.get(), products))
        size.set(builder.fadd(size.get(), lanes.abs(products)))

    def entries_from(first: Value) -> list[Value]:
        return [builder.add(first, I64(k)) for k in range(_GATHERED)]

    with builder.if_then(builder.icmp_signed("<", start, stop)):
        last = builder.sub(stop, I64(1))
        whole = builder.sub(last, builder.and_(builder.sub(last, start), I64(_GATHERED - 1)))
        with lanes.loop(start, whole, _GATHERED) as first:
            entries = entries_from(first)
            add(lanes.assemble([data.at(entry) for entry in entries]), entries)
        # The last entry stands in for any that are missing, which needs no branch.
        entries = [lanes.smaller(entry, last) for entry in entries_from(whole)]
        is_there = lanes.lanes_where("<", builder.sub(stop, whole), _GATHERED)
        values = lanes.assemble([data.at(entry) for entry in entries])
        add(builder.select(is_there, values, zeros), entries)
    fetch()
    fetch()
    builder.store(lanes.reduce(builder.fadd, total.get()), builder.gep(dots.data, [unit]))
    return lanes.reduce(builder.fadd, size.get())


@vector_code()
def prefetch_entries(lanes: Lanes, data: Array, indices: Array, start: Value, count: Value) -> None:
    """`prefetch` for a sparse row, in one loop, since the end of each is mispredicted."""
    builder = lanes.builder
    _prefetch(lanes, [builder.gep(array.data, [start]) for array in (data, indices)], count)


@vector_code(float)
def dot_sparse_units(
    lanes: Lanes, data: Array, indices: Array, start: Value, stop: Value, w: Array, dots: Array
) -> Value:
    """Estimate `dots[0]` from weights stored feature by feature. Return the largest Σ|xw|."""
    builder = lanes.builder
    peak = lanes.variable()

    def score(first_unit: Value, mask: Value) -> None:
        total, size = lanes.variable(), lanes.variable()
        with lanes.loop(start, stop) as entry:
            weights = lanes.load(w.line(builder.zext(indices.at(entry), I64)), first_unit, mask)
            product = builder.fmul(lanes.repeat(data.at(entry)), weights)
            total.set(builder.fadd(total.get(), product))
            size.set(builder.fadd(size.get(), lanes.abs(product)))
        lanes.store(dots.data, first_unit, total.get())
        peak.set(lanes.larger_size(peak.get(), lanes.abs(size.get())))

    lanes.sweep(I64(0), w.length, score)
    return lanes.reduce(lanes.larger_size, peak.get())


def _scores(
    lanes: Lanes, dots: Value, scale: Value, bias: Array, skip: Value, unit: Value, mask: Value
) -> tuple[Value, Value]:
    """A vector of scores, and the mask of those that count."""
    builder = lanes.builder
    offsets = lanes.load(bias.data, unit, mask)
    scores = lanes.multiply_add(lanes.load(dots, unit), lanes.repeat(scale), offsets)
    wanted = lanes.lanes_where("!=", builder.sub(skip, unit))
    return scores, wanted if mask is None else builder.and_(wanted, mask)


@vector_code(float)
def top_score(
    lanes: Lanes, dots: Array, slot: Value, scale: Value, bias: Array, skip: Value
) -> Value:
    """The largest `dots[slot, unit] * scale + bias[unit]` of any unit but `skip`."""
    top = lanes.variable(lanes.repeat(lanes.scalar(float("-inf"))))

    def compare(unit: Value, mask: Value) -> None:
        scores, wanted = _scores(lanes, dots.line(slot), scale, bias, skip, unit, mask)
        top.set(lanes.builder.select(wanted, lanes.larger(scores, top.get()), top.get()))

    lanes.sweep(I64(0), bias.length, compare)
    return lanes.reduce(lanes.larger, top.get())


@vector_code(int)
def units_reaching(
    lanes: Lanes,
    dots: Array,
    slot: Value,
    scale: Value,
    bias: Array,
    skip: Value,
    floor: Value,
    found: Array,
) -> Value:
    """List in `found` the units but `skip` whose score isn't below `floor`, and count them."""
    builder = lanes.builder
    count = lanes.variable(I64(0))

    def collect(unit: Value, mask: Value) -> None:
        scores, wanted = _scores(lanes, dots.line(slot), scale, bias, skip, unit, mask)
        reaching = builder.and_(wanted, builder.fcmp_unordered(">=", scores, lanes.repeat(floor)))
        bits = lanes.variable(lanes.bits_of(reaching))
        # Writing one unit even when there is none spares a branch that can't be predicted.
        with lanes.until() as end_if:
            lane = builder.cttz(bits.get(), ir.IntType(1)(0))
            builder.store(builder.add(unit, lane), builder.gep(found.data, [count.get()]))
            is_found = builder.icmp_signed("!=", bits.get(), I64(0))
            count.set(builder.add(count.get(), builder.zext(is_found, I64)))
            bits.set(builder.and_(bits.get(), builder.sub(bits.get(), I64(1))))
            end_if(builder.icmp_signed("==", bits.get(), I64(0)))

    lanes.sweep(I64(0), bias.length, collect)
    return count.get()
