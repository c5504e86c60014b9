"""What follows the last job: near misses and confirmation, within the time limit and safe from Ctrl-C."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from modsearch import clock
from modsearch.engine.interrupts import Deadline, noting_ctrl_c

# s past the time limit in which the answer is put together, and s after which that gets a bar.
_GRACE, _QUIET = 0.3, 1.0


class Ending:
    """Tells the last stages how long they may take, and shows the confirmation on standard error, if `shown`."""

    def __init__(self, deadline: Deadline, *, shown: bool) -> None:
        self._shown = shown
        self.until = None if deadline.at is None else max(deadline.at, clock.now()) + _GRACE

    @contextmanager
    def confirming(self, *, in_full: bool) -> Iterator[Callable[[int, int], bool]]:
        """Gives `conclude` its `go_on`. A list that was asked for `in_full` is cut short by Ctrl-C alone."""
        start = clock.now()
        bars: list[Any] = []

        def go_on(done: int, total: int) -> bool:
            if self._shown and not bars and clock.now() > start + _QUIET:
                from tqdm import tqdm

                title, pause = "confirming; Ctrl-C lists those done", 0.2 if sys.stderr.isatty() else 2.0
                bar = tqdm(desc=title, total=total, initial=done, unit=" arms", leave=False, mininterval=pause)
                bars.append(stack.enter_context(bar))
            for bar in bars:
                bar.update(done - bar.n)
            return not pressed.is_set() and (in_full or self.until is None or clock.now() < self.until)

        with ExitStack() as stack, noting_ctrl_c() as pressed:
            yield go_on
