"""Ctrl-C, the time limit, workers that come and go, and files. Time is simulated wherever it decides."""

import itertools
import json
import os
import signal
import sys
import threading
import time
import tracemalloc
from concurrent.futures import BrokenExecutor
from contextlib import closing
from types import SimpleNamespace

import joblib
import numpy as np
import pytest

import modsearch as ms
from modsearch import clock
from modsearch.cli.listing import print_search
from modsearch.engine import pools, workers
from modsearch.engine.interrupts import Deadline
from modsearch.engine.progress import Progress
from modsearch.evaluation import conclusion, single_arm
from modsearch.evaluation.batch import BatchEvaluator
from modsearch.evaluation.examination import Examination
from modsearch.evaluation.one_task import OneTask
from modsearch.files import cache
from modsearch.strategy.evolution import _Substitutes
from tests.problems import ids_of, small_task


@pytest.fixture
def wait(monkeypatch):
    """Time stands still, but for what the test waits."""
    now = [0.0]
    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now[0]))
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


def after_each(monkeypatch, owner, name, action):
    usual = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **named: (usual(*given, **named), action())[0])


@pytest.mark.parametrize("by", ["Ctrl-C", "time limit"])
def test_a_confirmation_cut_short_lists_the_best_that_were_confirmed(monkeypatch, wait, capsys, by):
    whole = ms.search(small_task(), top=None, n_jobs=1)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(conclusion, "_FIRST_BATCH", 10)
    after_each(monkeypatch, conclusion, "confirm", lambda: (wait(5), by == "Ctrl-C" and signal.raise_signal(2)))
    cut = ms.search(small_task(), top=200, n_jobs=1, progress=True, time_limit=None if by == "Ctrl-C" else 1)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    assert ids_of(cut) == ids_of(whole)[:5] and cut.summary.feasible == 5 and not cut.complete
    assert cut.summary.not_visited == len(whole.results) - 5 and "cut short" in cut.notes[0]
    assert "confirming" in capsys.readouterr().err


def test_ctrl_c_while_cautions_are_looked_for_prints_the_arms_that_have_theirs(monkeypatch, capsys):
    found = ms.search(small_task(), n_jobs=1)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    after_each(monkeypatch, Examination, "_examine", lambda: signal.raise_signal(signal.SIGINT))
    print_search(found, True, None)
    signal.signal(signal.SIGINT, usual)
    answer = json.loads(capsys.readouterr().out)
    assert answer["results"] == found.to_dict()["results"][:1] and not answer["complete"]


def test_the_time_limit_never_counts_compiling(monkeypatch, wait):
    def compile_():
        with clock.stopped():
            wait(30)

    after_each(monkeypatch, OneTask, "_screen", compile_)
    assert ms.search(ms.load_task("shelf"), time_limit=3, n_jobs=1).complete


def test_nor_does_it_count_the_workers_compiling(monkeypatch, wait):
    def in_turn(calls, *_):
        """The first job compiles, and the deadline seems to pass before it says so."""
        for function, arguments, _ in calls:
            answer = function(*arguments)
            if answer.outcome.evaluated and not compiled:
                compiled.append(wait(30))
                later = [function(*arguments) for function, arguments, _ in calls]
                yield from [answer._replace(compiling=30.0), *later]
            else:
                yield answer

    compiled = []
    monkeypatch.setattr(workers, "results_of", in_turn)
    with joblib.parallel_config("threading", n_jobs=2):
        found = ms.search(ms.load_task("shelf"), time_limit=20)
    assert compiled and found.to_dict() == ms.search(ms.load_task("shelf"), n_jobs=1).to_dict()


def test_a_process_and_its_workers_announce_compiling_once(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(cache, "_shared_mark", tmp_path / "mark")
    for _ in range(3):
        monkeypatch.setattr(cache, "_announced", False)
        cache.announce_compiling()
    assert capsys.readouterr().err.count("Compiling") == 1


def test_near_misses_are_explained_only_while_there_is_time(monkeypatch, wait):
    goals = [{"name": f"g{k}", "position": [0.3, 0.001 * k, 0.2 if k < 40 else 3]} for k in range(50)]
    after_each(monkeypatch, single_arm, "try_goal", lambda: wait(10))
    (nearest,) = ms.search(small_task(goals=goals), time_limit=1, n_jobs=1).closest
    assert "out of reach" in nearest.reason and "49 of its goals were not examined" in nearest.reason


def test_the_screen_of_a_long_job_stops_at_the_limit(monkeypatch, wait):
    task = small_task(goals=[{"position": [0.3, 0.001 * k, 0.2]} for k in range(100)])
    after_each(monkeypatch, type(BatchEvaluator(_problem(task)).tasks.each[0].screen), "screen", lambda: wait(2))
    found = ms.search(task, pareto="force,stiffness", time_limit=1, n_jobs=1)
    assert found.summary.checked == 5 and found.results and not found.complete
    assert any("only the first 25 goals" in note for note in found.notes)
    assert {c.goal for c in found.results[0].cautions} <= {None, *(goal.name for goal in task.goals[:25])}


def _problem(task):
    from modsearch.metrics.ranking import make_ranking
    from modsearch.strategy.posing import pose_problem

    return pose_problem(task, task.space, make_ranking("mass", 1))[1]


def test_substitutes_have_the_same_role_and_take_linear_memory():
    def module(k):
        return SimpleNamespace(kind=k % 3 == 0, inlet=SimpleNamespace(plug=0), outlet=SimpleNamespace(plug=k == 4))

    modules, numbers = tuple(map(module, range(3000))), np.arange(3000)
    tracemalloc.start()
    drawn = _Substitutes(modules).draw(numbers, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ((drawn % 3 == 0) == (numbers % 3 == 0)).all() and drawn[4] == 4 and len(set(drawn)) > 1500
    assert peak < 300 * len(modules)


def test_an_abort_with_calls_still_waiting_leaves_lokys_thread_alive(monkeypatch):
    """More calls wait than loky's queue takes, which is the state that an abort otherwise meets only by chance."""
    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    monkeypatch.setattr(pools, "_AHEAD", 50)
    usual = joblib.externals.loky.process_executor._ExecutorManagerThread.kill_workers

    def kill_workers(self, reason=""):
        failures.extend(self.work_ids_queue.queue)
        usual(self, reason)

    monkeypatch.setattr(joblib.externals.loky.process_executor._ExecutorManagerThread, "kill_workers", kill_workers)
    with closing(pools.results_of(itertools.repeat((time.sleep, (0.02,), {})), 2, Deadline(None))) as results:
        next(results)
    assert failures == []


def test_a_worker_that_dies_halfway_through_its_answer_is_noticed():
    def die():
        frame = sys._getframe()
        while "result_queue" not in frame.f_locals:
            frame = frame.f_back
        os.write(frame.f_locals["result_queue"]._writer.fileno(), (1000).to_bytes(4, "big") + b"half")
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(BrokenExecutor):
        list(pools.results_of(iter([(die, (), {})]), 2, Deadline(None)))
    assert list(pools.results_of(iter([(abs, (-3,), {})]), 2, Deadline(None))) == [3]


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    private = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    private["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0", "allowed_failures": 0}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **private) as cluster,
        pools.dask_backend(cluster.scheduler_address),
    ):
        yield cluster


def test_dask_workers_get_work_as_they_join_and_may_die(cluster):
    def slow_pid():
        time.sleep(0.05)
        return os.getpid()

    pids = set()
    with closing(pools.results_of(itertools.repeat((slow_pid, (), {}), 2000), -1, Deadline(None))) as results:
        pids.add(next(results))
        cluster.scale(2)
        while len(pids) < 2:
            pids.add(next(results))
    assert os.getpid() not in pids
    with pytest.raises(BrokenExecutor):
        list(pools.results_of(iter([(os._exit, (1,), {})]), -1, Deadline(None)))


def test_the_search_goes_on_here_when_the_scheduler_is_lost(monkeypatch):
    def lost(calls, *_):
        function, arguments, _ = next(calls)
        if len(arguments[3].rows):
            raise pools.ClusterLost
        yield function(*arguments)

    monkeypatch.setattr(workers, "results_of", lost)
    with joblib.parallel_config("threading", n_jobs=2), pytest.warns(ms.ModsearchWarning, match="scheduler was lost"):
        found = ms.search(small_task())
    assert found.to_dict() == ms.search(small_task(), n_jobs=1).to_dict()


@pytest.mark.parametrize("budget", [None, 4000])
def test_the_bar_and_the_warning_give_one_estimate(wait, capsys, budget):
    from modsearch.cli.main import _show_warning

    problem = SimpleNamespace(size=1_081_000, ranking=SimpleNamespace(names=["mass"]))
    walk = SimpleNamespace(banded=bool(budget), counts_cuts=False, all_barred=False, paths=problem.size)
    schedule = SimpleNamespace(walk=walk, finished=False, tally=SimpleNamespace(evaluated=100, feasible=0))
    schedule.is_sweeping, schedule.standing = True, lambda: (3.0, 2.4, 0.2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("modsearch.engine.progress.warn", _show_warning)
        progress = Progress(problem, schedule, shown=True, deadline=Deadline(None), budget=budget)
        for seconds, done in ((3, 100), (27, 1000)):
            wait(seconds)
            schedule.tally.evaluated = done
            progress.update()
        print(progress._bar, file=sys.stderr)
        progress.close()
    err = capsys.readouterr().err
    assert "best mass 3, bound 2.4, gap 20.0%" in err
    assert "inf" not in err and ("90 s left" if budget else "9 hours left") in err
    assert budget or any(line.startswith("warning") and "take 9 hours." in line for line in err.splitlines())
