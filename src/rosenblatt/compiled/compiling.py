"""How kernels are compiled, dispatched and cached."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.extending import intrinsic, overload, typeof_impl
from numba.np.numpy_support import as_dtype

Function = TypeVar("Function", bound=Callable[..., Any])
Bundle = TypeVar("Bundle", bound=type)

# Numba's passes for what no kernel uses: `with`, closures, array arithmetic and literal types.
_NEEDLESS_PASSES = {
    "AnnotateTypes",
    "FindLiterallyCalls",
    "InlineClosureLikes",
    "InlineInlinables",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "NopythonRewrites",
    "WithLifting",
}
_FREEING_PASS = "IRLegalization"  # Drops each variable after its last use.


class _StepLibrary(JITCodeLibrary):
    """A step's LLVM code, left as it is. Only the kernels that link it are optimised and run."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _KernelCompiler(Compiler):
    """Numba's compiler, less the passes that would only take time."""

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        needless = _NEEDLESS_PASSES | (set() if self.state.flags.nrt else {_FREEING_PASS})
        pipeline.passes = [each for each in pipeline.passes if each[0].__name__ not in needless]
        pipeline.finalize()
        return [pipeline]


class _StepCompiler(_KernelCompiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


# No `fastmath`, which would reorder sums, and no `parallel`, which doesn't survive a fork.
_OPTIONS: Any = {
    "error_model": "numpy",
    "fastmath": False,
    "no_cfunc_wrapper": True,
    "pipeline_class": _KernelCompiler,
}
_INNER: Any = _OPTIONS | {
    "no_cpython_wrapper": True,
    "_nrt": False,
    "pipeline_class": _StepCompiler,
}


def kernel(function: Callable[..., Any], *, allocates: bool = True) -> Any:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS | {"_nrt": allocates})(function)
    with suppress(RuntimeError):  # Nowhere is writable, so each process compiles for itself.
        compiled._cache = _SourceCache(function, allocates)
    return compiled


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that makes no arrays, and so needs no reference counts."""
    return kernel(function, allocates=False)


def shortcut(compiled: Any) -> Callable[..., Any]:
    """Call a kernel as `call(key, *arguments)`, where equal keys promise equal argument types.

    Numba takes ten times as long to work out the types as a kernel takes over a single row.
    """
    entries: dict[Any, Callable[..., Any]] = {}

    def call(key: Any, *arguments: Any) -> Any:
        if (entry := entries.get(key)) is None:
            entry = entries[key] = compiled.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return call


def inlined(function: Function) -> Function:
    """Compile a step of a kernel into its caller."""
    return numba.njit(forceinline=True, **_INNER)(function)


def called(function: Function) -> Function:
    """Compile a step of a kernel that is too rare or too long to inline."""
    return numba.njit(**_INNER)(function)


def by_kind(declaration: Callable[..., Any]) -> Any:
    """Declare a step whose body is picked, when compiling, by the class of its first argument.

    Give the bodies with `@step.on(SomeNamedTuple)`, or `@step.on(tuple)` for all other kinds.
    """
    bodies: dict[type, Callable[..., Any]] = {}

    @overload(declaration, jit_options=_INNER | {"forceinline": True}, strict=False)
    def choose(first: Any, *others: Any) -> Callable[..., Any]:
        return next(bodies[kind] for kind in first.instance_class.__mro__ if kind in bodies)

    def on(*kinds: type) -> Callable[[Function], None]:
        def register(body: Function) -> None:
            body.__qualname__ = (
                f"{declaration.__name__}_on_{kinds[0].__name__}"  # Names its symbol.
            )
            bodies.update(dict.fromkeys(kinds, body))

        return register

    declaration.on = on  # type: ignore[attr-defined]
    return declaration


def read_only(bundle: Bundle) -> Bundle:
    """Mark a NamedTuple of the caller's arrays.

    Kernels can't write to them, and memory maps need no compiled copy of their own.
    """

    @typeof_impl.register(bundle)
    def describe(value: Any, context: Any) -> types.Type:
        members = [typeof_impl(member, context) for member in value]
        return types.BaseTuple.from_types([m.copy(readonly=True) for m in members], bundle)

    return bundle


@cast(Callable[[Any], Any], intrinsic)
def frozen(context: Any, array: types.Array) -> Any:
    """The same array, read-only, so that steps that only read it are compiled for one type."""
    return array.copy(readonly=True)(array), lambda context, builder, kinds, values: values[0]


class FloatLimits(NamedTuple):
    bits: int
    eps: float
    tiny: float
    max: float


@cast(Callable[[Any], Any], intrinsic)
def limits_of(context: Any, array: types.Array) -> Any:
    """`np.finfo(array.dtype)`. A kernel that used that would import SciPy whenever it is loaded."""
    known = np.finfo(as_dtype(array.dtype))
    limits = FloatLimits(*(getattr(known, field) for field in FloatLimits._fields))
    kind = numba.typeof(limits)
    return kind(array), lambda context, builder, *_: context.get_constant_generic(
        builder, kind, limits
    )


@cache
def source_stamp(file: Path, package: Path = Path(__file__).parent) -> str:
    """A hash of a module and of every module under `package` that it imports, however far."""
    sources, waiting = {}, [file]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = path.read_bytes()
            waiting += _imported(sources[path].decode(), package)
    return hashlib.sha256(b"".join(sorted(sources.values()))).hexdigest()


@cache
def _imported(source: str, package: Path) -> list[Path]:
    start = rf"^\s*(?:from|import) rosenblatt\.{package.name}\b"
    found = []
    for module, names in re.findall(start + r"([\w.]*)(?: import (\([^)]*|.*))?", source, re.M):
        place = package.joinpath(*module.split("."))
        found += [place, *(place / name for name in re.findall(r"\w+", names))]
    files = (path for place in found for path in (place.with_suffix(".py"), place / "__init__.py"))
    return [path for path in files if path.is_file()]


class _SourceCache(FunctionCache):
    """Numba's cache, which on its own would miss an edit to a helper in another file."""

    def __init__(self, function: Callable[..., Any], needs_runtime: bool) -> None:
        super().__init__(function)
        self._needs_runtime = needs_runtime
        self._stamp = source_stamp(Path(function.__code__.co_filename))

    def _select_files(self, signature: Any, codegen: Any) -> None:
        # Processes that compile different signatures at once would race for a shared index.
        key = (self._stamp, signature, codegen.magic_tuple(), vars(numba.config)["BOUNDSCHECK"])
        name = f"{self._impl.filename_base}.{hashlib.sha256(repr(key).encode()).hexdigest()[:20]}"
        self._cache_file = IndexDataCacheFile(self._cache_path, name, self._stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select_files(signature, context.codegen())
        with suppress(Exception):  # A damaged file is only a miss.
            if self._needs_runtime:
                rtsys.initialize(context)
            # Numba's own method would first import its whole library, and SciPy's.
            if (compiled := self._load_overload(signature, context)) is not None:
                return compiled
        logging.getLogger("rosenblatt.compiling").info("Compiling %s", self._py_func.__name__)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        self._select_files(signature, result.codegen)
        with suppress(OSError):  # Nor is a full disk a reason to stop training.
            self.flush()
            super().save_overload(signature, result)
