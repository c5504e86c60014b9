"""Decorators that compile with numba, and the cache that makes it a one-time cost."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from modsearch.files.machine_code import code_folder, keep_code

Compiled = Callable[..., Any]

_PACKAGE = Path(__file__).parents[1]
# Every file that can shape machine code: the kernels, and the constants that they import.
_CONSTANTS = ("collision/pairs.py", "metrics/registry.py", "space/options.py")
SOURCES = (*sorted(_PACKAGE.glob("kernels/**/*.py")), *(_PACKAGE / name for name in _CONSTANTS))

# Without the runtime there is no reference counting on arrays, and no allocation either.
_INNER = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def inner(function: Compiled) -> Compiled:
    """Compile a function that only compiled code calls. It cannot allocate."""
    return _shared(numba.njit(function, forceinline=False, **_INNER))


def inlined(function: Compiled) -> Compiled:
    """As `inner`, for a function that is merged into each caller, so that vectors stay in registers."""
    return _shared(numba.njit(function, forceinline=True, **_INNER))


def _shared(dispatcher: Any) -> Compiled:
    """Stop numba from compiling a copy for each constant argument, and for each length of a record's field.

    This patches a private method, which is why pyproject.toml caps numba's version.
    """
    specialise = dispatcher.get_call_template

    def general(kind: Any) -> Any:
        if isinstance(kind, numba.types.NestedArray):
            return numba.types.Array(kind.dtype, kind.ndim, "A")
        return numba.types.int64 if isinstance(kind, numba.types.IntEnumMember) else numba.types.unliteral(kind)

    dispatcher.get_call_template = lambda kinds, named: specialise(tuple(map(general, kinds)), named)
    return dispatcher


def entry(function: Compiled) -> Compiled:
    """Compile a function that Python calls, on first use, and keep the machine code on disk."""
    return keep_code(numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True), function, _folder())


@cache
def compiled_apart(function: Compiled, *layouts: Any) -> Any:
    """Compile a function of records with these layouts now, or load it. `call_apart` takes the result's `address`.

    The entries hold no copy of such a function, so a task that does not need it never waits for it to compile.
    """
    signature = tuple(map(numba.from_dtype, layouts)), numba.void
    callback = CFunc(function, signature, locals={}, options={"error_model": "numpy", "_nrt": False})
    keep_code(callback, function, _folder()).compile()
    return callback


@intrinsic
def call_apart(typing: Any, address: Any, records: Any) -> Any:
    """Call a function from `compiled_apart` with a tuple of records."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = [builder.extract_value(values[1], k) for k in range(len(records))]
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), pointers)
        return context.get_dummy_value()

    return numba.types.none(address, records), generate


def load_compiler() -> None:
    """Load what numba needs before it can run any compiled code, which takes a fraction of a second."""
    from numba.core.registry import cpu_target

    cpu_target.target_context.refresh()


@cache
def _folder() -> Path | None:
    # numba itself would notice a change only in the entry's own file, not in what it calls.
    return code_folder(SOURCES)
