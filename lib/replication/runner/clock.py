"""Time a fit without numba's compiling, which only the first fit of a process pays for."""

import time
from collections.abc import Callable
from typing import TypeVar

from numba.core.event import install_timer

Result = TypeVar("Result")


def timed_without_compiling(
    call: Callable[[], Result], clock: Callable[[], float] = time.perf_counter
) -> tuple[Result, float]:
    """numba holds one lock while it compiles a function or loads it from its cache."""
    compiling: list[float] = []
    start = clock()
    with install_timer("numba:compiler_lock", compiling.append):
        result = call()
    return result, max(clock() - start - sum(compiling), 0.0)
