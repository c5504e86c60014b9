"""The clock of time limits, which stands still while code is compiled."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_holders = 0
_stopped_at = _lost = 0.0


def now() -> float:
    """Seconds, as `time.monotonic`, less those for which this process has stopped the clock."""
    with _lock:
        return (_stopped_at if _holders else time.monotonic()) - _lost


def stopped_for() -> float:
    """How long the clock has stood still in all, in s."""
    with _lock:
        return _lost + (time.monotonic() - _stopped_at if _holders else 0.0)


@contextmanager
def stopped() -> Iterator[None]:
    """Stop the clock. Blocks may nest, and overlap between threads."""
    global _holders, _stopped_at, _lost
    with _lock:
        _stopped_at = _stopped_at if _holders else time.monotonic()
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            _lost += 0.0 if _holders else time.monotonic() - _stopped_at
