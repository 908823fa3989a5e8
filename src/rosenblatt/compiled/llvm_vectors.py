"""A small vocabulary for writing vector instructions.

Numba's own vectoriser stops at 256 bits, won't reorder a sum without `fastmath`, and finishes
short rows one element at a time. The loops in `simd` are therefore built from these words.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba.core import cgutils

Value = Any
I32, I64 = ir.IntType(32), ir.IntType(64)


class Variable:
    """A value that a loop carries from one turn to the next."""

    def __init__(self, builder: ir.IRBuilder, first: Value) -> None:
        self._builder = builder
        self._slot = cgutils.alloca_once_value(builder, first)

    def get(self) -> Value:
        return self._builder.load(self._slot)

    def set(self, value: Value) -> None:
        self._builder.store(value, self._slot)


class _LoopHints(ir.MDValue):
    """A loop's hints must list themselves first, which llvmlite's own hash can't follow."""

    __hash__ = object.__hash__


class Lanes:
    """Builds instructions on the widest vectors of one float type that the target CPU has."""

    def __init__(self, context: Any, builder: ir.IRBuilder, dtype: Any) -> None:
        self.builder = builder
        self.is_wide = "+avx512f" in context.codegen().magic_tuple()[2]
        self.scalar = context.get_data_type(dtype)
        self.bits = bits = 8 * context.get_abi_sizeof(self.scalar)
        self.count = (512 if self.is_wide else 256) // bits
        self.vector = ir.VectorType(self.scalar, self.count)
        self.zeros = self.vector(None)
        self._integer = ir.IntType(bits)
        self._suffix = f"v{self.count}f{bits}"

    def call(self, name: str, returns: ir.Type, *arguments: Value) -> Value:
        kind = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments)

    def variable(self, first: Value = None) -> Variable:
        return Variable(self.builder, self.zeros if first is None else first)

    def pick(self, vectors: list[Value], positions: Any) -> Value:
        """The lanes at `positions` of one vector, or of two laid end to end."""
        chosen = ir.VectorType(I32, len(positions))(list(positions))
        return self.builder.shuffle_vector(vectors[0], vectors[-1], chosen)

    def repeat(self, value: Value, count: int = 0) -> Value:
        single = self.builder.insert_element(ir.VectorType(value.type, 1)(None), value, I32(0))
        return self.pick([single], [0] * (count or self.count))

    def assemble(self, values: list[Value]) -> Value:
        vector = ir.VectorType(values[0].type, len(values))(None)
        for lane, value in enumerate(values):
            vector = self.builder.insert_element(vector, value, I32(lane))
        return vector

    def bits_of(self, mask: Value) -> Value:
        """A mask as an integer, with the first lane lowest."""
        return self.builder.zext(self.builder.bitcast(mask, ir.IntType(mask.type.count)), I64)

    def lanes_where(self, comparison: str, number: Value, count: int = 0) -> Value:
        """A mask of the lanes whose own number compares so with `number`."""
        count = count or self.count
        numbers = ir.VectorType(I32, count)(list(range(count)))
        limit = self.repeat(self.builder.trunc(number, I32), count)
        return self.builder.icmp_signed(comparison, numbers, limit)

    def load(self, start: Value, offset: Value, mask: Value = None) -> Value:
        """Lanes outside `mask` are zero, and their memory is never touched."""
        place = self._place(start, offset, self.vector)
        if mask is None:
            return self.builder.load(place, align=1)
        name = f"masked.load.{self._suffix}.p0"
        return self.call(name, self.vector, place, I32(1), mask, self.zeros)

    def store(self, start: Value, offset: Value, value: Value, mask: Value = None) -> None:
        place = self._place(start, offset, value.type)
        if mask is None:
            self.builder.store(value, place, align=1)
        else:
            self.call(f"masked.store.{self._suffix}.p0", ir.VoidType(), value, place, I32(1), mask)

    def add_to(self, start: Value, offset: Value, change: Value) -> Value:
        old = self.builder.load(self._place(start, offset, change.type), align=1)
        self.store(start, offset, new := self.builder.fadd(old, change))
        return new

    def prefetch(self, place: Value) -> None:
        place = self.builder.bitcast(place, ir.IntType(8).as_pointer())
        self.call("prefetch.p0", ir.VoidType(), place, I32(0), I32(3), I32(1))

    def _place(self, start: Value, offset: Value, kind: ir.Type) -> Value:
        return self.builder.bitcast(self.builder.gep(start, [offset]), kind.as_pointer())

    def multiply_add(self, a: Value, b: Value, c: Value) -> Value:
        """Fused on some CPUs and not on others, so only estimates may use it."""
        return self.call(f"fmuladd.{self._suffix}", self.vector, a, b, c)

    def abs(self, vector: Value) -> Value:
        return self.call(f"fabs.v{vector.type.count}f{self.bits}", vector.type, vector)

    def smaller(self, a: Value, b: Value) -> Value:
        """Of two whole numbers."""
        return self.call("smin.i64", I64, a, b)

    def larger(self, a: Value, b: Value) -> Value:
        return self.builder.select(self.builder.fcmp_ordered(">", a, b), a, b)

    def larger_size(self, a: Value, b: Value) -> Value:
        """`larger` for absolute values. Their bits order as integers do, with NaN on top."""
        bits = [self.builder.bitcast(v, ir.VectorType(self._integer, v.type.count)) for v in (a, b)]
        top = self.builder.select(self.builder.icmp_signed(">", *bits), *bits)
        return self.builder.bitcast(top, a.type)

    def reduce(self, combine: Callable[[Value, Value], Value], vector: Value) -> Value:
        while half := vector.type.count // 2:
            low, high = range(half), range(half, 2 * half)
            vector = combine(self.pick([vector], low), self.pick([vector], high))
        return self.builder.extract_element(vector, I32(0))

    def totals(self, vectors: list[Value], group: int) -> list[Value]:
        """Each vector's sum, `group` sums to a result. Sharing the shuffles makes this cheap."""
        count, step = self.count, 1
        while len(vectors) > 1 and step < count:  # Lane k ends with the sum of vector k.
            kept = [k + count * bool(k & step) for k in range(count)]
            swapped = [k ^ step for k in range(count)]
            pairs = [vectors[k : k + 2] for k in range(0, len(vectors), 2)]
            vectors = [
                self.builder.fadd(
                    self.pick(p, kept), self.pick([self.pick(p[::-1], kept)], swapped)
                )
                for p in pairs
            ]
            step *= 2
        while (half := vectors[0].type.count // 2) >= step:
            halves = self.pick(vectors, range(half)), self.pick(vectors, range(half, 2 * half))
            vectors = [self.builder.fadd(*halves)]
        starts = range(0, vectors[0].type.count, group)
        return [self.pick([v], range(k, k + group)) for v in vectors for k in starts]

    @contextmanager
    def loop(self, start: Value, stop: Value, step: int = 1) -> Iterator[Value]:
        with cgutils.for_range_slice(self.builder, start, stop, I64(step)) as (index, _):
            yield index
            latch = self.builder.block
        # Most of these loops turn a few times, and unrolling them only adds branches.
        module = self.builder.module
        option = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        hints = module.add_metadata([ir.MetaDataString(module, str(len(module.metadata))), option])
        hints.__class__, hints.operands = _LoopHints, (hints, option)
        latch.terminator.set_metadata("llvm.loop", hints)

    @contextmanager
    def until(self) -> Iterator[Callable[[Value], None]]:
        """Repeat the body, which is given `end_if(condition)` to leave by."""
        builder = self.builder
        again, done = builder.append_basic_block(), builder.append_basic_block()

        def end_if(condition: Value) -> None:
            builder.cbranch(condition, done, rest := builder.append_basic_block())
            builder.position_at_end(rest)

        builder.branch(again)
        builder.position_at_end(again)
        yield end_if
        builder.branch(again)
        builder.position_at_end(done)

    def sweep(self, start: Value, stop: Value, body: Callable[[Value, Value], None]) -> None:
        """Call `body(offset, mask)` for each whole vector of a range, then for what is left."""
        left = self.builder.and_(self.builder.sub(stop, start), I64(self.count - 1))
        whole = self.builder.sub(stop, left)
        with self.loop(start, whole, self.count) as offset:
            body(offset, None)
        with self.builder.if_then(self.builder.icmp_signed("!=", left, I64(0))):
            body(whole, self.lanes_where("<", left))
