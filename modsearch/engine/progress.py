"""The progress bar, and the notice that a search will take long."""

import os
import sys
import time
from typing import Any

from modsearch.errors import warn
from modsearch.evaluation.problem import Problem
from modsearch.strategy.schedule import Schedule

_ADVICE = "Set --time-limit, or press Ctrl-C, for the best so far; add --out to resume later; or narrow the space."
# s an assembly on one core, at the least, and the time from which a search counts as long.
_LEAST_COST, _LONG = 1e-6, 3600.0
_PATIENCE = 20.0


class Progress:
    """Follows a schedule on standard error, if `shown`. Unless it is `limited`, a long search gets a warning."""

    def __init__(self, problem: Problem, schedule: Schedule, *, shown: bool, limited: bool) -> None:
        self._problem, self._schedule, self._warned = problem, schedule, limited
        self._start = self._updated = time.monotonic()
        self._bar: Any = None
        self._shown = shown
        if not (schedule.walk.banded or schedule.finished):
            self._warn_if_long(problem.size * _LEAST_COST / (os.cpu_count() or 1))

    def update(self) -> None:
        """Note that work was done."""
        now, walk, tally = time.monotonic(), self._schedule.walk, self._schedule.tally
        if now - self._updated < (0.2 if sys.stderr.isatty() else 2.0):
            return
        self._updated = now
        done = tally.evaluated + (walk.cuts().by_bound.total() if walk.counts_cuts and not walk.banded else 0)
        if now - self._start > (_PATIENCE if walk.banded else 5.0):
            self._warn_if_long((now - self._start) * (self._problem.size / max(done, 1) - 1))
        if not self._shown:
            return
        if self._bar is None:
            from tqdm import tqdm

            total = None if walk.banded else float(self._problem.size)
            self._bar = tqdm(total=total, initial=done, unit=" arms", unit_scale=True, leave=False, file=sys.stderr)
        reached = f", up to {self._problem.ranking.names[0]} {walk.reached:.4g}" if walk.banded else ""
        self._bar.set_postfix_str(f"{tally.feasible:,} feasible{reached}", refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        """Take the bar away."""
        if self._bar is not None:
            self._bar.close()

    def _warn_if_long(self, seconds: float) -> None:
        if self._warned or seconds < _LONG:
            return
        self._warned, size = True, f"{self._problem.size:,} assemblies"
        hours = seconds / 3600
        long = f"{hours:,.0f} hours" if hours < 100 else f"{hours / 24:,.0f} days" if hours < 20_000 else "years"
        if self._schedule.walk.banded:
            warn(f"the best arms are not proven yet; at worst, checking {size} would take {long}. {_ADVICE}")
        else:
            warn(
                f"no bound shortens this search, and checking {size} may take {long} or more. {_ADVICE} "
                "A search for the top arms by mass, cost or dof ends early."
            )
