"""Calls on other processes: joblib's loky, the caller's own joblib backend, or a Dask cluster."""

import atexit
import gc
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import islice
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from modsearch.engine.interrupts import Deadline, uninterrupted
from modsearch.errors import ModsearchError
from modsearch.files.cache import share_notice

Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]
# Calls under way for each worker, so that none waits for its next.
_AHEAD = 3
# s between two counts of a cluster's workers.
_RECOUNT = 0.5


class ClusterLost(Exception):
    """The Dask scheduler no longer answers."""


def callers_choice() -> tuple[Any, int | None]:
    """The active joblib backend if it is to be used in place of loky, and the number of jobs set with it."""
    if (joblib := sys.modules.get("joblib")) is None:
        return None, None
    backend, n_jobs = joblib.parallel.get_active_backend()
    usable = not isinstance(backend, joblib.parallel.LokyBackend) and backend.supports_return_generator
    return backend if usable else None, n_jobs


def launch(n_jobs: int, function: Callable[[], None]) -> Iterator[None]:
    """Start loky's workers, and let them call `function` in the background."""
    import joblib

    with _backend(n_jobs), uninterrupted():
        return iter(joblib.Parallel(n_jobs, return_as="generator", batch_size=1)([(function, (), {})] * n_jobs))


def results_of(calls: Iterator[Call], n_jobs: int, deadline: Deadline) -> Generator[Any, None, None]:
    """What the calls return, in any order. Raises BrokenExecutor if a worker was lost with its work."""
    import joblib

    if (client := getattr(callers_choice()[0], "client", None)) is not None and hasattr(client, "nthreads"):
        yield from _on_cluster(calls, client, deadline)
        return
    options = {"return_as": "generator_unordered", "batch_size": 1, "pre_dispatch": f"{_AHEAD}*n_jobs"}
    with _backend(n_jobs), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r".*tasks.* (cancelled|not used)", UserWarning)
        # loky replaces a worker whose memory has grown, as it does with the screens of several tasks. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        results: Any = (_ for _ in ())
        over = threading.Event()
        try:
            with uninterrupted():
                results = (parallel := joblib.Parallel(n_jobs, **options))(calls)
                if isinstance(parallel._backend, _loky()):
                    threading.Thread(target=_watch_pipe, args=(parallel._backend._workers, over), daemon=True).start()
            yield from results
        finally:
            over.set()
            results.close()


def _watch_pipe(executor: Any, over: threading.Event) -> None:
    """If a worker dies halfway through an answer, loky waits for the rest for ever. Closing the pipe ends that."""
    dead: set[int] = set()
    while not over.wait(1.0):
        with suppress(AttributeError, OSError, ValueError):  # loky has cleared up by itself
            processes = list(executor._processes.values())
            before, dead = dead, {p.pid for p in processes if wait([p.sentinel], 0) and p.exitcode}
            if before & dead:
                for process in (p for p in processes if p.exitcode is None):
                    os.kill(process.pid, signal.SIGKILL)
                executor._result_queue._writer.close()
                return


def _on_cluster(calls: Iterator[Call], client: Any, deadline: Deadline) -> Iterator[Any]:
    """joblib counts a cluster's workers only once, and works in this process if it finds one."""
    from distributed import KilledWorker

    running: set[Any] = set()
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    counted, threads = -_RECOUNT, 0
    try:
        while True:
            try:
                if time.monotonic() >= counted + _RECOUNT:
                    counted, threads = time.monotonic(), sum(client.nthreads().values())
            except (OSError, RuntimeError, AttributeError):  # the last two once the client has closed itself
                raise ClusterLost from None
            for function, arguments, _ in islice(calls, max(_AHEAD * max(threads, 1) - len(running), 0)):
                try:
                    running.add(future := client.submit(function, *arguments, pure=False))
                except Exception as error:
                    raise error if client.status == "running" else ClusterLost from None
                future.add_done_callback(finished.put)
            if not running or (deadline.passed and not threads):
                return
            try:
                running.remove(future := finished.get(timeout=_RECOUNT))
                result = future.result()
            except queue.Empty:
                continue
            except KilledWorker:
                raise BrokenExecutor from None
            except (CancelledError, OSError):
                raise ClusterLost from None
            yield result
    finally:
        for future in running:
            future.release()


@contextmanager
def dask_backend(address: str) -> Iterator[None]:
    """Send the work to the Dask scheduler at `address`."""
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


@contextmanager
def _backend(n_jobs: int) -> Iterator[None]:
    import joblib

    if callers_choice()[0]:
        yield
        return
    backend = _loky()(nesting_level=0, initializer=_follow_parent, initargs=(os.getpid(), share_notice()))
    with joblib.parallel_config(backend, max_nbytes=None):
        # The first lock and the first pool each start a helper process, which unblocks Ctrl-C. That must be over
        # before the workers start with it blocked.
        with multiprocessing.get_context("spawn").Lock(), joblib.Parallel(n_jobs):
            pass
        yield


@cache
def _loky() -> Any:
    from joblib.parallel import LokyBackend

    class Loky(LokyBackend):
        def abort_everything(self, ensure_ready: bool = True) -> None:
            # On an abort loky forgets the waiting calls but not their numbers, and its thread dies looking one up.
            # Calls are sent under joblib's lock, and none is once joblib has begun to abort.
            with self.parallel._lock, suppress(queue.Empty, AttributeError):
                while True:
                    self._workers._work_ids.get_nowait()
            super().abort_everything(ensure_ready)

    return Loky


def _follow_parent(parent: int, notice: Path | None) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000)  # collecting during imports only delays the start
    atexit.register(gc.freeze)  # and at the end, the parent's exit
    if notice is not None:
        share_notice(notice)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
