"""The two ways in which a search is cut short: Ctrl-C and the time limit."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from modsearch import clock


class Deadline:
    """A time limit that starts with the first work, so that replaying does not use it up. Nor does compiling.

    `at` is a time of `clock.now`.
    """

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self._compiling: dict[str, float] = {}
        self.at: float | None = None

    def start(self) -> None:
        """Start the clock, unless it runs already."""
        if self.at is None and self._seconds is not None:
            self.at = clock.now() + self._seconds

    def allow_for(self, worker: str, seconds: float) -> None:
        """Give back the time that a worker spent compiling. All need the same code, so the longest wait counts."""
        if self.at is not None and seconds:
            before = max(self._compiling.values(), default=0.0)
            self._compiling[worker] = self._compiling.get(worker, 0.0) + seconds
            self.at += max(self._compiling[worker] - before, 0.0)

    @property
    def is_set(self) -> bool:
        """Whether there is a time limit at all."""
        return self._seconds is not None

    @property
    def left(self) -> float:
        """The seconds until time is up; negative after that."""
        return math.inf if self.at is None else self.at - clock.now()

    @property
    def wall_time(self) -> float | None:
        """The `time.time` of the deadline, which means the same on another machine."""
        return None if self.at is None else self.left + time.time()

    @property
    def passed(self) -> bool:
        """Whether time is up."""
        return self.left < 0


@contextmanager
def noting_ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C in the block only sets the event. A second one interrupts."""
    pressed = threading.Event()
    if not _takes_ctrl_c():
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _takes_ctrl_c() -> bool:
    in_main = threading.current_thread() is threading.main_thread()
    return in_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. Processes that start inside it never get one."""
    if not _takes_ctrl_c():
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed:
        raise KeyboardInterrupt
