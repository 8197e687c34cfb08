"""How Python becomes machine code here. No fast-math: ratings must repeat to the last bit."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
# In a kernel, int() keeps a narrow field narrow and unsigned.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def kernel(function: Function) -> Function:
    """A function called from Python. It is cached on disk and runs without the GIL."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[return-value]


def inline(function: Function) -> Function:
    """A function called from kernels, and still plain Python elsewhere.

    It may slice arrays but neither create nor return them. That spares reference counting, which is slow.
    """
    return register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)
