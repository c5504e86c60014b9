"""The progress bar, and the notice that a search will take long."""

import math
import os
import sys
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from modsearch import clock
from modsearch.engine.interrupts import Deadline
from modsearch.errors import warn
from modsearch.evaluation.problem import Problem
from modsearch.metrics.text import format_number
from modsearch.results.cautions import listed
from modsearch.strategy.schedule import Schedule

if TYPE_CHECKING:
    from modsearch.kit.schedule import KitSchedule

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


class Bar(ABC):
    """Follows a search on standard error, if `shown`. A long one gets a warning, unless it is `limited`."""

    def __init__(self, *, shown: bool, deadline: Deadline, limited: bool = False) -> None:
        self._shown, self._deadline, self._warned = shown, deadline, deadline.is_set or limited
        self._start = self._updated = clock.now()
        self._bar: Any = None

    def update(self) -> None:
        """Note that work was done."""
        if (now := clock.now()) - self._updated >= (0.2 if sys.stderr.isatty() else 2.0):
            self._updated = now
            self._report(now - self._start)

    def close(self) -> None:
        """Take the bar away."""
        if self._bar is not None:
            self._bar.close()

    @abstractmethod
    def _report(self, elapsed: float) -> None: ...

    def _show(self, done: int, total: int | None, words: list[str]) -> None:
        if not self._shown:
            return
        if self._bar is None:
            from tqdm import tqdm

            options = {"unit": " arms", "unit_scale": True, "leave": False, "bar_format": _LAYOUTS[total is not None]}
            self._bar = tqdm(total=total and float(total), initial=done, file=sys.stderr, **options)
        self._bar.set_postfix_str(", ".join(words), refresh=False)
        self._bar.update(max(done - self._bar.n, 0))

    def _warn(self, finding: str) -> None:
        if not self._warned:
            self._warned = True
            warn(f"{finding}. {_ADVICE}")


class KitProgress(Bar):
    """Follows the search for a kit."""

    def __init__(self, schedule: "KitSchedule", *, shown: bool, deadline: Deadline) -> None:
        super().__init__(shown=shown, deadline=deadline)
        self._schedule = schedule

    def _report(self, elapsed: float) -> None:
        schedule = self._schedule
        cost, bound, waiting = schedule.cost, schedule.bound, schedule.waiting
        gap = (cost - bound) / (cost or 1.0)
        if elapsed > _PATIENCE and (waiting or gap > _WIDE_GAP):
            names = listed([schedule.listings[job].problem.task.name for job in waiting] or [""])
            state = f"no arm has been found yet for {names}" if waiting else f"the gap is {gap:.0%}"
            self._warn(f"the cheapest kit is not proven yet: {state}")
        words = [f"arms for {len(schedule.arms)} of {len(schedule.listings)} jobs"] * bool(waiting)
        words += _standing("to_buy", cost, bound, gap) if schedule.arms else []
        words += ["comparing with one arm"] * schedule.is_settled
        words += [f"at most {_duration(max(self._deadline.left, 0.0))} left"] * (self._deadline.at is not None)
        searches = (*schedule.listings, schedule.single)
        self._show(sum(each.schedule.tally.evaluated for each in searches if each and each.schedule), None, words)


class Progress(Bar):
    """Follows a schedule."""

    def __init__(
        self, problem: Problem, schedule: Schedule, *, shown: bool, deadline: Deadline, budget: int | None
    ) -> None:
        super().__init__(shown=shown, deadline=deadline, limited=budget is not None)
        self._problem, self._schedule = problem, schedule
        self._budget = budget if budget is not None and budget < problem.size else None
        if not (schedule.walk.banded or schedule.finished or schedule.walk.all_barred):
            self._warn_if_long(schedule.walk.paths * _LEAST_COST / (os.cpu_count() or 1), measured=False)

    def _report(self, elapsed: float) -> None:
        walk, total, done = self._schedule.walk, self._budget or self._problem.size, self._schedule.tally.evaluated
        if walk.counts_cuts and not (walk.banded or self._budget):
            done += walk.cuts().by_bound.total()
        left = elapsed * (total / max(done, 1) - 1)
        best, bound, gap = self._schedule.standing()
        if walk.banded and elapsed > _PATIENCE and (gap is None or gap > _WIDE_GAP):
            state = "no arm has been found yet" if gap is None else f"the gap is {gap:.0%}, and may not close soon"
            self._warn(f"the best arms are not proven yet: {state}")
        elif not walk.banded and self._schedule.is_sweeping and elapsed > 5.0:
            self._warn_if_long(left)
        # A best-first search ends when it has its proof, which no count foretells.
        has_end = bool(self._budget) or not walk.banded
        words = _standing(self._problem.ranking.names[0], best, bound, gap)
        if has_end or self._deadline.is_set:
            soonest = min(left if has_end else math.inf, self._deadline.left)
            words.append(f"{'at most ' * walk.banded}{_duration(max(soonest, 0.0))} left")
        self._show(done, total if has_end else None, words)

    def _warn_if_long(self, seconds: float, *, measured: bool = True) -> None:
        if seconds >= _LONG:
            long = _duration(seconds) if measured else "hours at the least"
            self._warn(
                f"no bound shortens this search enough: checking {self._problem.size:,} assemblies may take {long}"
            )


def _standing(name: str, best: float | None, bound: float | None, gap: float | None) -> list[str]:
    words = ["none feasible yet" if best is None else f"best {name} {format_number(best)}"]
    words += [] if bound is None else [f"bound {format_number(bound)}"]
    return words + ([] if gap is None else [f"gap {gap:.1%}"])


def _duration(seconds: float) -> str:
    for unit, length, most in (("s", 1, 120), ("min", 60, 120), ("hours", 3600, 100), ("days", 86_400, 800)):
        if seconds < length * most:
            return f"{seconds / length:.0f} {unit}"
    return "years"
