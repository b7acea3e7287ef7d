"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from numba import njit, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Missing scores are NaN and open intervals are infinite, so the flags that rule those out stay off.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}


@cache
def source_stamp(folder: Path) -> bytes:
    """A digest of all code that a kernel in `folder` may call: that folder and the shared engine code."""
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def kernel(function: Function) -> Function:
    """Compile `function` on first use and keep the machine code on disk.

    Numba checks only the function's own file, and would run stale code after a callee elsewhere
    changed, so its stamp is replaced with one that covers the callees.
    """
    compiled = njit(cache=True, **_OPTIONS)(function)
    compiled._cache._cache_file._source_stamp = source_stamp(Path(function.__code__.co_filename).parent)
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    # Left unset, the flag would be inherited from an `inline` caller, and compiling would take twice as long.
    return _callee(function, forceinline=False)


def inline(function: Function) -> Function:
    """A `routine` small and hot enough to be merged into each caller."""
    return _callee(function, forceinline=True)


class _ForLinking(JITCodeLibrary):
    """Code that becomes machine code only inside a kernel.

    Numba would optimise and assemble it, with all its callees, again at every level of calls.
    """

    codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        """The kernel does this."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _CalleeCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _ForLinking(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def _callee(function: Function, **options: bool) -> Function:
    settings: dict[str, Any] = _OPTIONS | options
    settings |= {"no_cpython_wrapper": True, "pipeline_class": _CalleeCompiler}
    compiled: Any = njit(**settings)(function)
    template = compiled.get_call_template
    # Numba would otherwise compile it again for every constant that it is called with.
    compiled.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return cast(Function, compiled)
