"""The searches that a kit is made from. They go a round at a time, so that they can take turns."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.kit.arms import Arm
from modsearch.metrics.ranking import make_ranking
from modsearch.metrics.registry import SUMS
from modsearch.results.result import Summary
from modsearch.robot.assembly import Assembly
from modsearch.strategy.bound_tables import sum_limits
from modsearch.strategy.posing import pose_problem
from modsearch.strategy.schedule import Plan, Schedule
from modsearch.strategy.tally import Tally
from modsearch.strategy.tried import row_hashes
from modsearch.tasks.task import Task

# Work is counted in sets that are sifted. An arm counts for so many on the screen, and in the exact checks; and so
# does the making of a search, and each round.
_SCREENED, _CHECKED, _POSED, _ROUND = 6, 500, 2000, 50
# A job's list ends at so many arms, which bounds the memory.
_MOST_LISTED = 2_000_000


class Round(NamedTuple):
    """Jobs of one search. Without a search, it is only a chance to stop."""

    search: "Search | None"
    jobs: Iterator[Job]


Rounds = Iterator[Round]


class Work:
    """How much has been done, by a count that depends on no clock."""

    def __init__(self) -> None:
        self.done = 0.0


class Search:
    """For the one arm for all the `tasks` that costs least to buy. `name` tells it from the kit's other searches.

    `gap` and `start_from` are as for `search`.
    """

    def __init__(
        self, name: str, tasks: Sequence[Task], seed: int, total: Work, *, gap: float | None = None,
        start_from: Sequence[Assembly] | None = None,
    ) -> None:  # fmt: skip
        self.name, self._total, self.work, self.ended = name, total, 0.0, False
        self.numbered, problem = pose_problem(tasks[0], tasks[0].space, make_ranking("to_buy", 1), tasks[1:])
        problem = replace(problem, seed=seed, confirm_each=True, defers_checks=True)
        self.problem = self.numbered.with_shortcuts(problem, budgeted=False)
        plan = Plan(gap=gap, start_from=None if start_from is None else self.numbered.pack(self.problem, start_from))
        self.schedule = Schedule(self.problem, self.numbered, plan, self._tally()) if problem.size else None
        self._rounds = self.schedule.rounds() if self.schedule else iter(())
        self._count(_POSED)

    def _tally(self) -> Tally | None:
        return None

    def advance(self) -> Rounds:
        """Its next round, unless it has `ended`."""
        jobs = next(self._rounds, None)
        self.ended = jobs is None
        if jobs is not None:
            yield Round(self, self._counted(jobs))

    def add(self, job: Job, outcome: Outcome) -> None:
        """Take in the outcome of one of the present round's jobs."""
        assert self.schedule is not None
        self.schedule.add(job, outcome)

    def summary(self) -> Summary:
        """The account so far."""
        return self.schedule.summary() if self.schedule else Summary(0)

    def best(self) -> Arm | None:
        """The cheapest arm so far."""
        finds = self.schedule.tally.candidates() if self.schedule else None
        return Arm.of(self.problem, finds) if finds and len(finds.rows) else None

    @property
    def has_arm(self) -> bool:
        """Whether there is a `best`."""
        return self.schedule is not None and self.schedule.tally.best() is not None

    def _counted(self, jobs: Iterator[Job]) -> Iterator[Job]:
        self._count(_ROUND)
        for job in jobs:
            self._count(len(job.rows) * (1 if job.band else _SCREENED if job.screen_only else _CHECKED))
            yield job

    def _count(self, work: float) -> None:
        self.work += work
        self._total.done += work


class _UpToLimit(Tally):
    """An arm that is not the cheapest for its job may still be in the cheapest kit, so the cutoff is set outside."""

    limit = np.zeros((0, 2))

    def cutoff(self) -> Array:
        return self.limit


class Listing(Search):
    """A search for one job that goes on past its cheapest arm, and lists every arm that passes the screen.

    Only those that a kit would take get the exact checks. `checked` has their arms, or None, by the rows' hashes.
    """

    def __init__(self, name: str, task: Task, seed: int, total: Work) -> None:
        self._passed: list[Array] = []
        self._checking, self._listed = False, 0
        self.checked: dict[int, Arm | None] = {}
        # Best first finds nothing until it is nearly done, so evolution looks for a first arm.
        super().__init__(name, [task], seed, total, start_from=())

    def _tally(self) -> Tally:
        self._limited = _UpToLimit(self.problem, self.numbered.decisions.row_width())
        self._heaviest = sum_limits(self.problem, self.numbered.decisions, self.numbered.numbers, SUMS.index("mass"))[1]
        return self._limited

    def limit_to(self, cost: float) -> None:
        """From now on, leave out arms that cost more than this to buy."""
        self._limited.limit = np.array([[cost, self._heaviest + 1e-6]])

    @property
    def is_limited(self) -> bool:
        """Whether `limit_to` has been called."""
        return bool(len(self._limited.limit)) if self.schedule else False

    @property
    def level(self) -> float:
        """Every arm that costs less than this to buy is listed, as far as the limit goes."""
        return math.inf if self.schedule is None or self.schedule.finished else self.schedule.open_bound() or 0.0

    @property
    def least(self) -> float:
        """No arm for the job costs less to buy."""
        return (self.schedule.standing()[1] or 0.0) if self.schedule else math.inf

    @property
    def is_full(self) -> bool:
        """Whether the list may grow no more."""
        return self._listed > _MOST_LISTED

    def add(self, job: Job, outcome: Outcome) -> None:
        """See `Search`."""
        if job.screen_only and len(outcome.rest):
            self._passed.append(outcome.rest)
            self._listed += len(outcome.rest)
        for place, name in enumerate(row_hashes(outcome.finds.rows).tolist()):
            self.checked[name] = Arm.of(self.problem, outcome.finds.take(slice(place, place + 1)))
        if not self._checking:
            super().add(job, outcome)

    def rows(self) -> Array:
        """The listed arms that have not failed a check, in an order that depends on no worker."""
        rows = np.concatenate([self._limited.candidates().rows, *self._passed])
        names, first = np.unique(row_hashes(rows), return_index=True)
        failed = np.array([name for name, arm in self.checked.items() if arm is None], names.dtype)
        self._passed = [rows[first[~np.isin(names, failed)]]]
        return self._passed[0]

    def check(self, rows: Array) -> Generator[Round, None, list[Arm | None]]:
        """Give these arms the exact checks, unless they have had them."""
        names = row_hashes(rows).tolist()
        if new := [place for place, name in enumerate(names) if name not in self.checked]:
            self._checking = True
            yield Round(self, self._counted(Job(rows[place : place + 1], np.zeros((0, 2))) for place in new))
            self._checking = False
        return [self.checked.setdefault(name, None) for name in names]
