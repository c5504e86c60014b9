"""What follows the last job: near misses, confirmation and cautions, within the time limit and safe from Ctrl-C."""

import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from modsearch import clock
from modsearch.engine.interrupts import Deadline, noting_ctrl_c
from modsearch.evaluation.conclusion import GoOn, cut_short
from modsearch.results.result import SearchResult

# s past the time limit in which the answer is put together, and s after which that gets a bar.
_GRACE, _QUIET = 0.3, 1.0
# s that the cautions take at one goal, and the goals that get them however late it is.
_TIME_A_GOAL, _ALWAYS_EXAMINED = 0.01, 25


class Ending:
    """Tells the last stages how long they may take: `until` a time of `clock.now`, or without limit if that is None."""

    def __init__(self, deadline: Deadline) -> None:
        self.until = None if deadline.at is None else max(deadline.at, clock.now()) + _GRACE

    @property
    def goals_to_examine(self) -> int | None:
        """At how many goals there is time for cautions; None for all."""
        if self.until is None:
            return None
        return max(int(min(self.until - _GRACE - clock.now(), 1e9) / _TIME_A_GOAL), _ALWAYS_EXAMINED)


@contextmanager
def stoppable(title: str, *, shown: bool, until: float | None = None) -> Iterator[GoOn]:
    """For work on the listed arms, which ends at Ctrl-C or `until`. If `shown`, long work has a bar."""
    start = clock.now()
    bars: list[Any] = []

    def go_on(done: int, total: int) -> bool:
        if shown and not bars and clock.now() > start + _QUIET:
            from tqdm import tqdm

            options = {"unit": " arms", "leave": False, "mininterval": 0.2 if sys.stderr.isatty() else 2.0}
            bar = tqdm(desc=f"{title}; Ctrl-C lists those done", total=total, initial=done, **options)
            bars.append(stack.enter_context(bar))
        for bar in bars:
            bar.update(done - bar.n)
        return not pressed.is_set() and clock.now() < (math.inf if until is None else until)

    with ExitStack() as stack, noting_ctrl_c() as pressed:
        yield go_on


def with_cautions(search: SearchResult) -> SearchResult:
    """Work out the cautions now, which for a long list takes longer than confirming it. Ctrl-C shortens the list."""
    with stoppable("looking for cautions", shown=True) as go_on:
        for done, result in enumerate(search.results, 1):
            _ = result.cautions
            if done < len(search.results) and not go_on(done, len(search.results)):
                summary, note = cut_short(search.summary, len(search.results) - done)
                return replace(search, summary=summary, results=search.results[:done], notes=(note, *search.notes))
    return search
