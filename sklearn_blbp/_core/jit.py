"""Compile the package's kernels, all with the same numba options."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core.registry import cpu_target

# This asks about numba's target, which NUMBA_CPU_NAME can set to an older processor.
HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, without the GIL, and keep the machine code on disk."""
    jit = partial(numba.njit, nogil=True, error_model="numpy")
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        return jit()(function)
