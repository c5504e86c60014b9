"""Working through a schedule: jobs go to the workers or come from a stored run, and outcomes into the account."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, count
from typing import TYPE_CHECKING

from modsearch.engine.interrupts import Deadline, uninterrupted
from modsearch.engine.progress import Progress
from modsearch.engine.workers import Workers
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.strategy.schedule import Schedule

if TYPE_CHECKING:
    from modsearch.runs.writer import RunWriter


class Driver:
    """Runs one search."""

    def __init__(self, schedule: Schedule, workers: Workers, store: "RunWriter | None", deadline: Deadline) -> None:
        self._schedule, self._workers, self._store, self._deadline = schedule, workers, store, deadline
        self._serial = map(str, count())
        self._out: dict[str, Job] = {}
        self._stored: deque[str] = deque()
        self._unfinished: list[Job] = []
        # What the deadline cut off. It is taken up again if a worker then reports that it was compiling.
        self._cut_off: list[Iterator[Job]] = []

    def run(self, progress: Progress) -> None:
        """Go on until the schedule ends, time is up, or the user interrupts."""
        with suppress(KeyboardInterrupt):
            for jobs in self._schedule.rounds():
                self._work(self._schedule.tally.with_layouts_held(jobs), progress)
                while (self._unfinished or self._cut_off) and not self._deadline.passed:
                    rest, self._unfinished, self._cut_off = chain(*self._cut_off, self._unfinished), [], []
                    self._work(rest, progress)
                if self._deadline.passed:
                    return

    def _work(self, jobs: Iterator[Job], progress: Progress) -> None:
        with closing(self._workers.run(self._new(jobs), self._deadline)) as outcomes:
            for name, outcome in outcomes:
                self._replay()
                with uninterrupted():
                    self._add(name, outcome)
                    if self._store and outcome.evaluated:
                        self._store.save(name, outcome, self._schedule.summary())
                progress.update()
        self._replay()
        progress.update()

    def _new(self, jobs: Iterator[Job]) -> Generator[tuple[str, Job], None, None]:
        """The jobs that are not stored. joblib draws from this in a thread of its own, so the rest are only noted."""
        store = self._store
        for job in jobs:
            name = store.name(job) if store else next(self._serial)
            if len(job.rows):
                self._out[name] = job._replace(rows=job.rows[:0].copy())
            if store and store.has(name):
                self._stored.append(name)
            elif len(job.rows):
                self._deadline.start()
                yield name, job
            elif not (store and store.replaying):
                self._deadline.start()
            if self._deadline.passed:
                self._cut_off.append(jobs)
                return

    def _replay(self) -> None:
        while self._store and self._stored:
            with uninterrupted():
                name = self._stored.popleft()
                self._add(name, self._store.reuse(name))

    def _add(self, name: str, outcome: Outcome) -> None:
        job = self._out.pop(name)
        self._schedule.add(job, outcome)
        if len(outcome.rest) and not (job.screen_only or job.band):
            self._unfinished.append(self._workers.evaluator.sequel(job, outcome))
