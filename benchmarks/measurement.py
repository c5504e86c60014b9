"""What a benchmark returns, and the clock that it uses."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

Value = TypeVar("Value")


class Measurement(NamedTuple):
    """One line of the table. `met` is None where there is no target."""

    name: str
    measured: str
    target: str = ""
    met: bool | None = None


def cpu_seconds(work: Callable[[], Value], repeats: int = 1) -> tuple[float, Value]:
    """The median CPU time of `work` in this process, and what its last run returned."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        value = work()
        times.append(time.process_time() - start)
    return sorted(times)[repeats // 2], value
