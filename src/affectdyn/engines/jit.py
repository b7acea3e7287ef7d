"""How every kernel is compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit, types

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
    """Compile a function that only kernels call. Without a Python wrapper it compiles faster."""
    return _callee(function)


def inline(function: Function) -> Function:
    """A `routine` small and hot enough to be merged into each caller."""
    return _callee(function, forceinline=True)


def _callee(function: Function, **options: bool) -> Function:
    settings: dict[str, Any] = _OPTIONS | options | {"no_cpython_wrapper": True}
    compiled: Any = njit(**settings)(function)
    template = compiled.get_call_template
    # Numba would otherwise compile it again for every constant that it is called with.
    compiled.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
    return cast(Function, compiled)
