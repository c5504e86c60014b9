"""Running jobs: in this process, on joblib's workers, or on a Dask cluster. Workers get rows, never models."""

import atexit
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import Any

from modsearch.engine.interrupts import Deadline, uninterrupted
from modsearch.errors import ModsearchError, warn
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.outcome import Job, Outcome
from modsearch.evaluation.problem import Problem

# s. Starting workers takes about this long, so unless they were asked for they wait until it can pay.
_LAUNCH_TIME = 1.5
_MOST_LOSSES = 4

_worker = threading.local()
Named = tuple[Any, Job]


class Workers:
    """Evaluates named jobs. `n_jobs` is joblib's; -1 uses every core once the search has proved long enough."""

    def __init__(self, problem: Problem, n_jobs: int) -> None:
        self.evaluator = BatchEvaluator(problem)
        self._token = uuid.uuid4().hex
        chosen, configured = _callers_choice()
        self._n_jobs = configured if n_jobs == -1 and configured else n_jobs
        self._eager = self._n_jobs != 1 and (self._n_jobs != -1 or chosen)
        self._worked = 0.0
        self._payload: bytes | None = None
        self._starting: Iterable[None] = ()
        if self._eager and not chosen:
            import joblib

            # They load their libraries while this process does the same.
            with _backend(self._n_jobs), uninterrupted():
                launch = joblib.Parallel(self._n_jobs, return_as="generator", batch_size=1)
                self._starting = launch(joblib.delayed(_load_libraries)() for _ in range(self._n_jobs))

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
            start = time.monotonic()
            outcome = self.evaluator.evaluate(job, deadline.at)
            self._worked += time.monotonic() - start
            yield name, outcome

    def _farm_out(self, jobs: Iterator[Named], deadline: Deadline) -> Iterator[tuple[Any, Outcome]]:
        import joblib

        pending: dict[Any, Job] = {}
        resend, losses = self._payload is None, 0
        payload = self._payload = self._payload or _packed(self.evaluator.problem)

        def calls(again: list[Named]) -> Iterator[Any]:
            for count, (name, job) in enumerate(chain(again, jobs)):
                pending[name] = job
                # A large problem goes along only until the workers are likely to have it.
                along = payload if len(payload) < 300_000 or count < len(again) or (resend and count < 8) else None
                yield joblib.delayed(_evaluate)(self._token, along, name, job, deadline.wall_time)

        while True:
            options = {"return_as": "generator_unordered", "batch_size": 1, "pre_dispatch": "3*n_jobs"}
            try:
                with _backend(self._n_jobs), warnings.catch_warnings():
                    warnings.filterwarnings("ignore", r".*tasks.* (cancelled|not used)", UserWarning)
                    outcomes: Any = (_ for _ in ())
                    try:
                        with uninterrupted():
                            outcomes = joblib.Parallel(self._n_jobs, **options)(calls(list(pending.items())))
                        for name, outcome in outcomes:
                            if outcome is not None:
                                del pending[name]
                                losses = 0
                                yield name, outcome
                    finally:
                        # loky's thread fails if it is stopped before it has taken up a job that was just sent.
                        time.sleep(0.05 if pending else 0)
                        outcomes.close()
            except BrokenExecutor:
                losses += 1
                if losses == _MOST_LOSSES:
                    raise ModsearchError("workers keep dying, perhaps for lack of memory; try --jobs 1") from None
                warn("a worker was lost; its work is being done again")
                continue
            if not pending:
                return


@contextmanager
def dask_backend(address: str) -> Iterator[None]:
    """Send joblib's work to the Dask scheduler at `address`."""
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ModsearchError("--dask needs the extra `dask`: in the checkout, run pip install '.[dask]'") from None
    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(address, timeout=10))
            client.wait_for_workers(1, timeout=120)
        except (OSError, ValueError) as error:
            raise ModsearchError(f"--dask {address}: no scheduler with a worker answers there: {error}") from None
        stack.enter_context(joblib.parallel_config(backend="dask"))
        yield


def _callers_choice() -> tuple[bool, int | None]:
    """Whether the active joblib backend is to be used in place of loky, and the number of jobs set with it."""
    if (joblib := sys.modules.get("joblib")) is None:
        return False, None
    backend, n_jobs = joblib.parallel.get_active_backend()
    return not isinstance(backend, joblib.parallel.LokyBackend) and backend.supports_return_generator, n_jobs


@contextmanager
def _backend(n_jobs: int) -> Iterator[None]:
    import joblib

    if _callers_choice()[0]:
        yield
        return
    with joblib.parallel_config("loky", max_nbytes=None, initializer=_follow_parent, initargs=(os.getpid(),)):
        # The first lock and the first pool each start a helper process, which unblocks Ctrl-C. That must be over
        # before the workers start with it blocked.
        with multiprocessing.get_context("spawn").Lock(), joblib.Parallel(n_jobs):
            pass
        yield


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000)  # collecting during imports only delays the start
    atexit.register(gc.freeze)  # and at the end, the parent's exit

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _load_libraries() -> None:
    from modsearch.kernels.compiling import load_compiler

    load_compiler()


def _packed(problem: Problem) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(problem.portable()))
    except (TypeError, pickle.PicklingError) as error:
        raise ModsearchError(f"a metric cannot be sent to the workers ({error}); use one job") from None


def _evaluate(
    token: str, payload: bytes | None, name: Any, job: Job, until: float | None
) -> tuple[Any, Outcome | None]:
    """A worker's part. No outcome means that it has not been sent the problem yet."""
    if getattr(_worker, "token", None) != token:
        if payload is None:
            return name, None
        _worker.evaluator = None  # frees the last problem's memory first
        try:
            problem = pickle.loads(payload)
        except (ImportError, AttributeError) as error:
            raise ModsearchError(f"a worker lacks something that the task or a metric needs: {error}") from None
        _worker.evaluator, _worker.token = BatchEvaluator(problem), token
    return name, _worker.evaluator.evaluate(job, None if until is None else until - time.time() + time.monotonic())
