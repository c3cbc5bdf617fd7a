"""Numba's options for every kernel, and the scheduling of parallel tasks."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
import torch
from numba.extending import intrinsic
from numpy.typing import NDArray

Float32Array = NDArray[np.float32]
Int8Array = NDArray[np.int8]
UInt8Array = NDArray[np.uint8]
UInt16Array = NDArray[np.uint16]
Int32Array = NDArray[np.int32]
Function = TypeVar("Function")
NUMBA: Any = numba  # its stubs are incomplete


def _create_jit_decorator(**options: object) -> Callable[[Function], Function]:
    # No fastmath flag that changes rounding: with those, newly compiled code and cached code
    # produce different transcripts.
    defaults = {"fastmath": {"nnan", "ninf", "nsz"}, "cache": True, "error_model": "numpy"}
    return cast(Callable[[Function], Function], NUMBA.njit(nogil=True, **defaults, **options))


jit = _create_jit_decorator()
jit_inline = _create_jit_decorator(inline="always")
# Only `prange` loops are parallel: an array expression is too small to repay a thread's wake-up.
jit_parallel = _create_jit_decorator(
    parallel=dict.fromkeys(
        ["comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil", "fusion"],
        False,
    )
)


def get_thread_count() -> int:
    return torch.get_num_threads()


def start_threads() -> None:
    """Give Numba torch's thread count, which follows `OMP_NUM_THREADS`. They share one pool."""
    thread_count = min(get_thread_count(), NUMBA.config.NUMBA_NUM_THREADS)
    NUMBA.set_num_threads(thread_count)
    torch.set_num_threads(thread_count)  # Numba's start-up has overwritten it


def _define_take_task(_typing_context: Any, counter: Any) -> Any:
    def emit_code(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", pointer, context.get_constant(numba.intp, 1), "monotonic")

    return numba.intp(counter), emit_code


# Return `counter[0]`, and increment it atomically. `prange` alone gives each thread an equal share,
# so all would wait for a thread on an efficiency core, or on a core that another process uses.
take_task = cast(Callable[[NDArray[np.intp]], int], intrinsic(_define_take_task))
