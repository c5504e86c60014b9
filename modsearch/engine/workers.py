"""Running jobs: in this process, on joblib's workers, or on a Dask cluster. Workers get rows, never models."""

import pickle
import threading
import time
import uuid
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, suppress
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import Any, NamedTuple

from modsearch import clock
from modsearch.engine.interrupts import Deadline
from modsearch.engine.pools import Call, ClusterLost, callers_choice, launch, results_of
from modsearch.errors import ModsearchError, warn
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.evaluation.problem import Problem

# s. Starting workers takes about this long, so unless they were asked for they wait until it can pay.
_LAUNCH_TIME = 1.5
_MOST_LOSSES = 4
# A larger problem, in bytes, goes along with only so many jobs after a worker was seen to lack it.
_SMALL_PROBLEM, _COPIES = 300_000, 8
# Each process keeps the screens of so many of a kit's problems, which bounds the memory.
_MOST_HELD = 4

_worker = threading.local()
Named = tuple[Any, Job]


class _Answer(NamedTuple):
    """No `outcome` means that the `worker` lacks the problem, or ran out of time. It was `compiling` for so many s."""

    name: Any
    outcome: Outcome | None
    worker: str = ""
    compiling: float = 0.0


class _Posed:
    """A problem, with the `token` by which workers know it, and its `payload` once that has been sent."""

    def __init__(self, problem: Problem, token: tuple[str, int]) -> None:
        self.problem, self.token = problem, token
        self.payload: bytes | None = None

    @cached_property
    def evaluator(self) -> BatchEvaluator:
        return BatchEvaluator(self.problem)


class Workers:
    """Evaluates named jobs. `n_jobs` is joblib's; -1 uses every core once the search has proved long enough."""

    def __init__(self, problem: Problem, n_jobs: int) -> None:
        search, serial = uuid.uuid4().hex, count()
        self._posed = lru_cache(_MOST_HELD)(lambda each: _Posed(each, (search, next(serial))))
        self._present = self._posed(problem)
        chosen, configured = callers_choice()
        self._n_jobs = configured if n_jobs == -1 and configured else n_jobs
        self._eager = self._n_jobs != 1 and (self._n_jobs != -1 or chosen is not None)
        self._worked = 0.0
        self._starting: Iterable[None] = ()
        if self._eager and not chosen:
            # They load their libraries while this process does the same.
            self._starting = launch(self._n_jobs, _load_libraries)

    @property
    def evaluator(self) -> BatchEvaluator:
        """That of this process, for the present problem."""
        return self._present.evaluator

    def turn_to(self, problem: Problem) -> None:
        """From now on, the jobs are those of this problem."""
        self._present = self._posed(problem)

    def prepare(self, empty: Job) -> None:
        """Compile, or load the compiled code, here and then in the workers that are sure to be used."""
        self.evaluator.evaluate(empty)
        with suppress(Exception):  # a worker that was lost here is replaced below
            list(self._starting)
        if self._eager:
            for _ in self._farm_out(((number, empty) for number in range(max(self._n_jobs, 2))), Deadline(None)):
                pass

    def run(self, jobs: Iterator[Named], deadline: Deadline) -> Generator[tuple[Any, Outcome], None, None]:
        """Each job's name and outcome, in any order."""
        for name, job in jobs:
            if self._eager or (self._n_jobs == -1 and self._worked > _LAUNCH_TIME):
                second = next(jobs, None)
                if second is not None or self._eager:
                    yield from self._farm_out(chain([(name, job)], [second] if second else [], jobs), deadline)
                    return
            start = clock.now()
            try:
                outcome = self.evaluator.evaluate(job, deadline.at)
            except TimeoutError:
                return
            self._worked += clock.now() - start
            yield name, outcome

    def _farm_out(self, jobs: Iterator[Named], deadline: Deadline) -> Iterator[tuple[Any, Outcome]]:
        pending: dict[Any, Job] = {}
        posed = self._present
        copies, losses = _COPIES if posed.payload is None else 0, 0
        payload = posed.payload = posed.payload or _packed(posed.problem)

        def calls(again: list[Named]) -> Iterator[Call]:
            nonlocal copies
            for place, (name, job) in enumerate(chain(again, jobs)):
                pending[name], copies = job, copies - 1
                along = payload if len(payload) < _SMALL_PROBLEM or place < len(again) or copies >= 0 else None
                yield _evaluate, (posed.token, along, name, job, deadline.wall_time), {}

        while True:
            try:
                with closing(results_of(calls(list(pending.items())), self._n_jobs, deadline)) as answers:
                    for answer in answers:
                        deadline.allow_for(answer.worker, answer.compiling)
                        if answer.outcome is None:
                            copies = _COPIES
                            continue
                        del pending[answer.name]
                        losses = 0
                        yield answer.name, answer.outcome
            except BrokenExecutor:
                losses += 1
                if losses == _MOST_LOSSES:
                    raise ModsearchError("workers keep dying, perhaps for lack of memory; try --jobs 1") from None
                warn("a worker was lost; its work is being done again")
                continue
            except ClusterLost:
                warn("the Dask scheduler was lost; the search goes on in this process")
                self._n_jobs, self._eager = 1, False
                yield from self.run(chain(pending.items(), jobs), deadline)
                return
            if not pending or deadline.passed:
                return


def _load_libraries() -> None:
    from modsearch.kernels.compiling import load_compiler

    load_compiler()


def _packed(problem: Problem) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(problem.portable()))
    except (TypeError, pickle.PicklingError) as error:
        raise ModsearchError(f"a metric cannot be sent to the workers ({error}); use one job") from None


def _evaluate(token: tuple[str, int], payload: bytes | None, name: Any, job: Job, until: float | None) -> _Answer:
    """A worker's part. `until` is a `time.time`."""
    stopped, deadline = clock.stopped_for(), None if until is None else until - time.time() + clock.now()
    if getattr(_worker, "search", None) != token[0]:
        _worker.search, _worker.evaluators, _worker.id = token[0], {}, uuid.uuid4().hex
    held = _worker.evaluators
    if (evaluator := held.pop(token, None)) is None:
        if payload is None:
            return _Answer(name, None)
        if len(held) == _MOST_HELD:
            del held[next(iter(held))]
        try:
            evaluator = BatchEvaluator(pickle.loads(payload))
        except (ImportError, AttributeError) as error:
            raise ModsearchError(f"a worker lacks something that the task or a metric needs: {error}") from None
    held[token] = evaluator
    outcome = None
    with suppress(TimeoutError):
        outcome = evaluator.evaluate(job, deadline)
    return _Answer(name, outcome, _worker.id, clock.stopped_for() - stopped)
