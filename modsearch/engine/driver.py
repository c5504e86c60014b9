"""Working through a schedule: jobs go to the workers or come from a stored run, and outcomes into the account."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, count
from typing import TYPE_CHECKING, Protocol

from modsearch.engine.interrupts import Deadline, uninterrupted
from modsearch.engine.progress import Bar
from modsearch.engine.workers import Workers
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.results.result import Summary

if TYPE_CHECKING:
    from modsearch.runs.kit import KitWriter
    from modsearch.runs.writer import RunWriter

    Store = RunWriter | KitWriter


class Receiver(Protocol):
    """What takes the outcomes of a search: its `Schedule`, or one of a kit's searches."""

    def add(self, job: Job, outcome: Outcome) -> None:
        """Take one in."""

    def summary(self) -> Summary:
        """The account so far."""


class Driver:
    """Runs the rounds of one search."""

    def __init__(self, receiver: Receiver, workers: Workers, store: "Store | None", deadline: Deadline) -> None:
        self._receiver, self._workers, self._store, self._deadline = receiver, workers, store, deadline
        self._serial = map(str, count())
        self._out: dict[str, Job] = {}
        self._stored: deque[str] = deque()
        self._unfinished: list[Job] = []
        # What the deadline cut off. It is taken up again if a worker then reports that it was compiling.
        self._cut_off: list[Iterator[Job]] = []

    def run(self, rounds: Iterable[Iterator[Job]], progress: Bar) -> None:
        """Go on until the rounds end, time is up, or the user interrupts."""
        with suppress(KeyboardInterrupt):
            for jobs in rounds:
                self.work_through(jobs, progress)
                if self._deadline.passed:
                    return

    def work_through(self, jobs: Iterator[Job], progress: Bar) -> None:
        """Finish one round, unless time is up first."""
        self._work(jobs, progress)
        while (self._unfinished or self._cut_off) and not self._deadline.passed:
            rest, self._unfinished, self._cut_off = chain(*self._cut_off, self._unfinished), [], []
            self._work(rest, progress)

    def _work(self, jobs: Iterator[Job], progress: Bar) -> None:
        with closing(self._workers.run(self._new(jobs), self._deadline)) as outcomes:
            for name, outcome in outcomes:
                self._replay()
                with uninterrupted():
                    self._add(name, outcome)
                    if self._store and (outcome.evaluated or len(outcome.hopes)):
                        self._store.save(name, outcome, self._receiver.summary())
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
        self._receiver.add(job, outcome)
        if len(outcome.rest) and not (job.screen_only or job.band or len(outcome.hopes)):
            self._unfinished.append(self._workers.evaluator.sequel(job, outcome))
