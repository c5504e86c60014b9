"""The progress bar, and the notice that a search will take long."""

import math
import os
import sys
from typing import Any

from modsearch import clock
from modsearch.engine.interrupts import Deadline
from modsearch.errors import warn
from modsearch.evaluation.problem import Problem
from modsearch.metrics.text import format_number
from modsearch.strategy.schedule import Schedule

_ADVICE = (
    "Set --time-limit or --gap, or press Ctrl-C, for the best so far; add --out to resume later; "
    "or narrow the space, as with --use or --max-modules."
)
# s an assembly on one core, at the least, and the time from which a search counts as long.
_LEAST_COST, _LONG = 1e-6, 3600.0
# s after which a best-first search that has more than this gap counts as long.
_PATIENCE, _WIDE_GAP = 30.0, 0.1
# tqdm's own estimate of the time left knows of no limit, and would differ from the warning's.
_LAYOUTS = {
    True: "{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}, {rate_fmt}{postfix}]",
    False: "{n_fmt}{unit} [{elapsed}, {rate_fmt}{postfix}]",
}


class Progress:
    """Follows a schedule on standard error, if `shown`. A long search without a limit gets a warning."""

    def __init__(
        self, problem: Problem, schedule: Schedule, *, shown: bool, deadline: Deadline, budget: int | None
    ) -> None:
        self._problem, self._schedule, self._deadline = problem, schedule, deadline
        self._warned = deadline.is_set or budget is not None
        self._budget = budget if budget is not None and budget < problem.size else None
        self._start = self._updated = clock.now()
        self._bar: Any = None
        self._shown = shown
        if not (schedule.walk.banded or schedule.finished or schedule.walk.all_barred):
            self._warn_if_long(schedule.walk.paths * _LEAST_COST / (os.cpu_count() or 1), measured=False)

    def update(self) -> None:
        """Note that work was done."""
        now, walk, tally = clock.now(), self._schedule.walk, self._schedule.tally
        if now - self._updated < (0.2 if sys.stderr.isatty() else 2.0):
            return
        self._updated, total, done = now, self._budget or self._problem.size, tally.evaluated
        if walk.counts_cuts and not (walk.banded or self._budget):
            done += walk.cuts().by_bound.total()
        left = (now - self._start) * (total / max(done, 1) - 1)
        best, bound, gap = self._schedule.standing()
        if walk.banded and now - self._start > _PATIENCE and (gap is None or gap > _WIDE_GAP):
            state = "no arm has been found yet" if gap is None else f"the gap is {gap:.0%}, and may not close soon"
            self._warn(f"the best arms are not proven yet: {state}")
        elif not walk.banded and self._schedule.is_sweeping and now - self._start > 5.0:
            self._warn_if_long(left)
        if not self._shown:
            return
        # A best-first search ends when it has its proof, which no count foretells.
        has_end = bool(self._budget) or not walk.banded
        name = self._problem.ranking.names[0]
        words = ["none feasible yet" if best is None else f"best {name} {format_number(best)}"]
        words += [] if bound is None else [f"bound {format_number(bound)}"]
        words += [] if gap is None else [f"gap {gap:.1%}"]
        if has_end or self._deadline.is_set:
            soonest = min(left if has_end else math.inf, self._deadline.left)
            words.append(f"{'at most ' * walk.banded}{_duration(max(soonest, 0.0))} left")
        if self._bar is None:
            from tqdm import tqdm

            options = {"unit": " arms", "unit_scale": True, "leave": False, "bar_format": _LAYOUTS[has_end]}
            self._bar = tqdm(total=float(total) if has_end else None, initial=done, file=sys.stderr, **options)
        self._bar.set_postfix_str(", ".join(words), refresh=False)
        self._bar.update(max(done - self._bar.n, 0))

    def close(self) -> None:
        """Take the bar away."""
        if self._bar is not None:
            self._bar.close()

    def _warn_if_long(self, seconds: float, *, measured: bool = True) -> None:
        if seconds >= _LONG:
            long = _duration(seconds) if measured else "hours at the least"
            self._warn(
                f"no bound shortens this search enough: checking {self._problem.size:,} assemblies may take {long}"
            )

    def _warn(self, finding: str) -> None:
        if not self._warned:
            self._warned = True
            warn(f"{finding}. {_ADVICE}")


def _duration(seconds: float) -> str:
    for unit, length, most in (("s", 1, 120), ("min", 60, 120), ("hours", 3600, 100), ("days", 86_400, 800)):
        if seconds < length * most:
            return f"{seconds / length:.0f} {unit}"
    return "years"
