"""The two ways in which a search is cut short: Ctrl-C and the time limit."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Deadline:
    """A time limit that starts with the first work, so that compiling and replaying do not use it up."""

    def __init__(self, seconds: float | None) -> None:
        self._seconds = seconds
        self.at: float | None = None

    def start(self) -> None:
        """Start the clock, unless it runs already."""
        if self.at is None and self._seconds is not None:
            self.at = time.monotonic() + self._seconds

    @property
    def is_set(self) -> bool:
        """Whether there is a time limit at all."""
        return self._seconds is not None

    @property
    def wall_time(self) -> float | None:
        """The `time.time` of the deadline, which means the same on another machine."""
        return None if self.at is None else self.at - time.monotonic() + time.time()

    @property
    def passed(self) -> bool:
        """Whether time is up."""
        return self.at is not None and time.monotonic() > self.at


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. Processes that start inside it never get one."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or usual is not signal.default_int_handler:
        yield
        return
    pressed: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, usual)
    if pressed:
        raise KeyboardInterrupt
