"""Runs that an earlier release stored, and runs that a later one will meet."""

import hashlib
import io
import json
import shutil
import sqlite3
import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import modsearch as ms
from modsearch.runs import codec, file
from tests.problems import ids_of, small_task

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
# These files stand for what users have stored. If a test of them fails, mend the code, never the files or the hashes.
PINNED = {
    "modules.yaml": "fcba1d7d969997c84f666b6171a4c6da28be573ef77b461cba231a7a6984a08c",
    "results.json": "41895d24e8c35afdac2bd3d4552dec36579f81f6e62ef8322e50458e5bb62864",
    "run/run.sqlite": "04c25516521212e28a6b6bcea940fb3a2c346ba8009d04132dcf19c6365203f5",
    "task.yaml": "ab2ff3f154cebb654402eb99bc92e367f579133f027858f88b707bcb7a59d7d0",
    "wedge.stl": "eafe3cd262679e37061e1a6ea5cc8f6b512d3195bd045db609a29546a314b722",
}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES, tmp_path / "copy")


def resume(folder):
    return ms.search(ms.load_task(folder / "task.yaml"), top=None, out=folder / "run", n_jobs=1)


def assert_as_stored(result):
    expected = json.loads((FIXTURES / "results.json").read_text())["results"]
    for arm, stored in zip(result.to_dict()["results"], expected, strict=True):
        assert (arm["modules"], arm["trajectory"]) == (stored["modules"], stored["trajectory"])
        for name in ("dof", "mass", "cost", "force", "stiffness", "deflection", "cycle_time", "energy"):
            assert arm[name] == pytest.approx(stored[name]), name


def test_the_fixtures_are_those_of_the_first_release():
    files = [path for path in FIXTURES.rglob("*") if path.is_file()]
    assert {str(p.relative_to(FIXTURES)): hashlib.sha256(p.read_bytes()).hexdigest() for p in files} == PINNED


def as_verdicts(version, monkeypatch):
    for module in ("fingerprint", "writer"):
        monkeypatch.setattr(f"modsearch.runs.{module}.verdicts_version", lambda _: version)


def test_a_run_of_format_1_with_a_rated_connector_is_searched_again(folder):
    with pytest.warns(ms.ModsearchWarning, match="searches again"):
        resumed = resume(folder)
    assert resumed.summary.resumed == 0
    assert_as_stored(resumed)


@pytest.mark.filterwarnings("error")
def test_a_run_of_format_1_shows_reports_and_is_reused_where_its_verdicts_hold(folder, monkeypatch):
    as_verdicts(1, monkeypatch)
    assert_as_stored(ms.load_run(folder / "run"))
    ms.write_report(ms.load_run(folder / "run"), folder / "report.html")
    assert (folder / "run/run.sqlite").read_bytes() == (FIXTURES / "run/run.sqlite").read_bytes()
    resumed = resume(folder)
    assert resumed.summary.resumed == resumed.summary.evaluated > 0
    assert_as_stored(resumed)
    assert_as_stored(ms.load_run(folder / "run"))


def test_a_task_of_format_1_gives_the_same_arms_afresh(folder):
    shutil.rmtree(folder / "run")
    assert ids_of(resume(folder)) == ids_of(ms.load_run(FIXTURES / "run"))


def test_figures_are_read_by_the_names_of_their_columns(folder, monkeypatch):
    """The stored columns are reversed, and one is taken away, as if its metric were newer than the run."""
    as_verdicts(1, monkeypatch)
    by_deflection = ids_of(ms.load_run(folder / "run", rank_by="deflection"))
    with closing(sqlite3.connect(folder / "run/run.sqlite")) as database, database:
        (search,) = file.read_fact(database, "searches")
        account = file.read_fact(database, search)
        columns = account["question"]["columns"]
        account["question"]["columns"] = kept = [name for name in columns[::-1] if name != "deflection"]
        database.execute("UPDATE facts SET value = ? WHERE name = ?", (codec.dumps(account), search))
        for name, blob in database.execute("SELECT * FROM ranges").fetchall():
            arrays, archive = dict(np.load(io.BytesIO(blob))), io.BytesIO()
            np.savez(archive, **arrays | {"figures": arrays["figures"][:, [columns.index(name) for name in kept]]})
            database.execute("UPDATE ranges SET outcome = ? WHERE name = ?", (archive.getvalue(), name))
    assert_as_stored(ms.load_run(folder / "run"))
    assert ids_of(ms.load_run(folder / "run", rank_by="deflection")) == by_deflection != ids_of(resume(folder))
    assert_as_stored(resume(folder))


def test_a_run_of_other_verdicts_shows_and_is_searched_again(tmp_path, monkeypatch):
    def search(**options):
        return ms.search(ms.load_task("shelf"), out=tmp_path, n_jobs=1, **options)

    first = search()
    as_verdicts(99, monkeypatch)
    with pytest.warns(ms.ModsearchWarning, match="searches again"):
        assert search(time_limit=0).summary.resumed == 0
    shown = ms.load_run(tmp_path)
    assert shown.complete and ids_of(shown) == ids_of(first)
    with warnings.catch_warnings(action="ignore"):
        assert ids_of(search()) == ids_of(first)
    with warnings.catch_warnings(action="error"):
        assert search().summary.resumed == first.summary.evaluated


def test_another_job_size_reuses_nothing_and_says_so(tmp_path, monkeypatch):
    first = ms.search(small_task(), top=None, out=tmp_path, n_jobs=1)
    monkeypatch.setattr("modsearch.strategy.schedule._largest_job", lambda _: 7)
    with pytest.warns(ms.ModsearchWarning, match="searched again"):
        again = ms.search(small_task(), top=None, out=tmp_path, n_jobs=1)
    assert ids_of(again) == ids_of(first) and again.complete and again.summary.resumed == 0
    assert ids_of(ms.load_run(tmp_path)) == ids_of(first)


@pytest.mark.filterwarnings("error")
def test_a_budget_neither_hides_a_finished_search_nor_spoils_it(tmp_path):
    first = ms.search(ms.load_task("shelf"), out=tmp_path, n_jobs=1)
    assert not ms.search(ms.load_task("shelf"), out=tmp_path, n_jobs=1, budget=300).complete
    assert ms.load_run(tmp_path).complete and ids_of(ms.load_run(tmp_path)) == ids_of(first)
    assert ms.search(ms.load_task("shelf"), out=tmp_path, n_jobs=1).summary.resumed == first.summary.evaluated


def test_a_run_of_a_built_in_database_that_has_changed_is_kept_and_searched_again(tmp_path):
    hebi = ms.load_db("hebi")
    older = ms.Database([replace(module, cost=2 * module.cost) for module in hebi], "hebi", hebi.ignore_collisions)
    first = ms.search(small_task(modules=older), out=tmp_path, n_jobs=1)
    with pytest.warns(ms.ModsearchWarning, match="searches again. The earlier run is kept in .*earlier-1"):
        again = ms.search(small_task(), out=tmp_path, n_jobs=1)
    assert (
        again.summary.resumed == 0 and ms.load_run(tmp_path).results[0].assembly.cost == again.results[0].assembly.cost
    )
    assert ms.load_run(tmp_path / "earlier-1").results[0].assembly.cost == first.results[0].assembly.cost
