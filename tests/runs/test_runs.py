"""Stored runs and workers, with real processes that are killed."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import joblib
import psutil
import pytest

import modsearch as ms
from tests.problems import ids_of, small_task

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
# Exhaustive over 108,000 arms, this takes a few seconds in about 30 ranges.
LONG = ("search", "shelf", "--exhaustive", "--no-collisions", "--rank-by", "stiffness", "--json")


@contextmanager
def running(*arguments, **options):
    command = [sys.executable, "-m", "modsearch", *map(str, arguments)]
    process = psutil.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def finished(*arguments, **options):
    with running(*arguments, **options) as process:
        out, err = process.communicate(timeout=300)
        return process.returncode, out, err


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def stored_ranges(run):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{run}/run.sqlite?mode=ro", uri=True)) as database:
        return database.execute("SELECT count(*) FROM ranges").fetchone()[0]
    return 0


def workers_of(process):
    return [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]


def all_gone(processes):
    def gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(gone, processes))


def same_answer(text, unbroken):
    return json.loads(text) | {"resumed": 0} == unbroken


@pytest.fixture(scope="module")
def unbroken():
    return json.loads(finished(*LONG, "--jobs", 1)[1])


def test_a_run_killed_at_random_points_resumes_to_the_same_answer(unbroken, tmp_path):
    draw, run = random.Random(0), tmp_path / "run"
    for jobs in (1, 2, 1):
        with running(*LONG, "--out", run, "--jobs", jobs) as process:
            wanted = stored_ranges(run) + draw.randint(2, 8)
            wait_for(lambda wanted=wanted: stored_ranges(run) >= wanted)
            time.sleep(draw.uniform(0, 0.05))
            children = process.children()
            process.kill()
            wait_for(lambda children=children: all_gone(children))
        partial = ms.load_run(run, top=None)
        assert not partial.complete and len(partial.results) == partial.summary.feasible
    _, out, _ = finished(*LONG, "--out", run)
    assert same_answer(out, unbroken) and 0 < json.loads(out)["resumed"] < unbroken["evaluated"]
    _, again, _ = finished(*LONG, "--out", run)
    assert same_answer(again, unbroken) and json.loads(again)["resumed"] == unbroken["evaluated"]
    assert same_answer(finished("show", run, "--json")[1], unbroken)


def test_a_killed_worker_and_a_second_writer_change_nothing(unbroken, tmp_path):
    with running(*LONG, "--out", tmp_path, "--jobs", 2) as process:
        wait_for(lambda: stored_ranges(tmp_path) >= 4)
        workers_of(process)[0].kill()
        with pytest.raises(ms.ModsearchError, match="another search is writing"):
            ms.search(ms.load_task("shelf"), out=tmp_path)
        out, err = process.communicate(timeout=300)
    assert "a worker was lost" in err and same_answer(out, unbroken)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_gives_the_best_so_far(jobs, tmp_path):
    endless = ("search", "six-axis", "--rank-by", "force", "--json", "--out", tmp_path, "--jobs", jobs)
    with running(*endless, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for(lambda: stored_ranges(tmp_path) >= 20)
        children = process.children()
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate(timeout=300)
        wait_for(lambda: all_gone(children))
    answer = json.loads(out)
    assert (process.returncode, answer["complete"], "Traceback" in err) == (0, False, False), err
    assert answer["results"] == ms.load_run(tmp_path).to_dict()["results"] != []


def test_a_full_disk_keeps_the_finished_ranges(unbroken, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    status, _, err = finished(*LONG, "--out", tmp_path, "--jobs", 1, preexec_fn=small_disk)
    assert status == 2 and "cannot be written" in err and "Traceback" not in err
    _, out, _ = finished(*LONG, "--out", tmp_path)
    assert same_answer(out, unbroken) and json.loads(out)["resumed"] > 0


@pytest.mark.parametrize("lose_one", [False, True])
def test_dask_gives_the_local_answer(unbroken, lose_one, tmp_path):
    distributed = pytest.importorskip("distributed")
    private = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    private["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **private) as cluster,
        running(*LONG, "--dask", cluster.scheduler_address, "--out", tmp_path) as process,
    ):
        wait_for(lambda: stored_ranges(tmp_path) >= 4)
        assert not workers_of(process)
        if lose_one:
            os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        out, _ = process.communicate(timeout=300)
    assert same_answer(out, unbroken)


def test_a_changed_problem_is_refused_saying_what_changed(tmp_path):
    import trimesh

    def task(size=0.1, **keys):
        trimesh.creation.box([size] * 3).export(tmp_path / "block.stl")
        return small_task(
            obstacles=[{"name": "block", "mesh": str(tmp_path / "block.stl"), "position": [1, 1, 0]}], **keys
        )

    first = ms.search(task(), out=tmp_path / "run", n_jobs=1)
    for changed, words in [
        ({"payload": 0.6}, "the payload of goal 'near'"),
        ({"size": 0.2}, r"obstacle 1 \('block'\)"),
        ({"overrides": {"X5-9": {"cost": 1}}}, "module 'X5-9'"),
        ({"gravity": [0, 0, -1.62]}, "the task's gravity"),
    ]:
        with pytest.raises(ms.ModsearchError, match=f"what changed: {words}"):
            ms.search(task(**changed), out=tmp_path / "run")
    assert ids_of(ms.load_run(tmp_path / "run")) == ids_of(first)


def test_a_stored_run_is_ranked_another_way_without_searching(tmp_path):
    ms.search(small_task(), exhaustive=True, out=tmp_path / "all", n_jobs=1)
    for options in ({"rank_by": "cost,dof", "top": 3}, {"pareto": "mass,cost"}, {"top": None}):
        stored = ms.load_run(tmp_path / "all", **options)
        assert stored.complete and ids_of(stored) == ids_of(ms.search(small_task(), n_jobs=1, **options))
    again = ms.search(small_task(), rank_by="cost", exhaustive=True, out=tmp_path / "all", n_jobs=1).summary
    assert again.resumed == again.evaluated == 162
    ms.search(ms.load_task("shelf"), out=tmp_path / "early", n_jobs=1)
    assert ms.load_run(tmp_path / "early").complete and not ms.load_run(tmp_path / "early", rank_by="cost").complete


def test_a_run_cut_short_by_its_time_limit_shows_all_that_it_found(tmp_path):
    found = ms.search(
        ms.load_task("shelf"), rank_by=lambda _: time.sleep(0.01) or 1, top=None, time_limit=0.3, out=tmp_path, n_jobs=1
    )
    assert ids_of(ms.load_run(tmp_path)) == ids_of(found) and not found.complete


def test_what_is_not_a_run_is_refused_and_left_alone(tmp_path):
    (tmp_path / "run.sqlite").write_text("my notes, " * 200)
    for use in (ms.load_run, lambda run: ms.search(small_task(), out=run)):
        with pytest.raises(ms.ModsearchError, match="damaged, or is not one of modsearch's"):
            use(tmp_path)
    assert (tmp_path / "run.sqlite").read_text() == "my notes, " * 200
    shutil.copytree(FIXTURES / "run", tmp_path / "newer")
    with closing(sqlite3.connect(tmp_path / "newer" / "run.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ms.ModsearchError, match="format 99"):
        ms.load_run(tmp_path / "newer")


def test_a_job_in_slices_gives_the_same_answer_and_resumes_between_them(tmp_path, monkeypatch):
    def search(**options):
        return ms.search(small_task(motion=True), rank_by="cycle_time", top=3, n_jobs=1, **options).to_dict()

    whole = search()
    monkeypatch.setattr("modsearch.evaluation.batch._SLICE", 0)
    assert search() == whole
    answers = [search(out=tmp_path, time_limit=0.1)]
    while not answers[-1]["complete"]:
        answers.append(search(out=tmp_path, time_limit=0.1 * len(answers)))
        assert answers[-1]["checked"] >= answers[-2]["checked"]
    assert answers[-1] | {"resumed": 0} == whole


def test_a_short_search_does_not_hide_a_finished_one(tmp_path):
    everything = ms.search(small_task(), top=None, out=tmp_path, n_jobs=1)
    ms.search(small_task(), rank_by="force", budget=10, out=tmp_path, n_jobs=1)
    assert ms.load_run(tmp_path).ranking.names == ("force",)
    assert ids_of(ms.load_run(tmp_path, rank_by="mass")) == ids_of(everything)
    assert ms.load_run(tmp_path, rank_by="cost").complete


@pytest.mark.parametrize("backend", ["threading", "multiprocessing"])
def test_the_callers_joblib_configuration_gives_the_same_answer(backend):
    with joblib.parallel_config(backend, n_jobs=2):
        configured = ms.search(ms.load_task("shelf")).to_dict()
    assert configured == ms.search(ms.load_task("shelf"), n_jobs=1).to_dict()


def test_compiling_is_announced_once_and_needs_no_writable_home(tmp_path):
    script = "import modsearch as ms; from modsearch.engine.search import *; t = ms.load_task('shelf'); "
    script += "numbered, problem = pose_problem(t, t.space, make_ranking('mass', 1)); numbered.walk(problem)"
    (tmp_path / "file").touch()
    env = os.environ | {"MODSEARCH_CACHE": str(tmp_path / "file" / "cache"), "TMPDIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True) for _ in "12"
    )
    assert (first.returncode, first.stderr.count("Compiling"), second.stderr) == (0, 1, "")
