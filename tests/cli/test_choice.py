import json
import shutil
from pathlib import Path

import pytest

import modsearch as ms
from tests.formats.exported import KIT

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")

FIXTURES = Path(__file__).parents[1] / "fixtures/format-1"
TASK = """
modules: hebi
space: {slots: [X-base, X5-4, X5LightRight, [X5-9, X8-9], X5-tube-325-180, [X5-4, X5-9], X5-tube-325-0, X5-1, X-tool]}
overrides: {X8-9: {cost: 1}}
base: [{position: [5, 0, 0]}, {position: [0, 0.1, 0]}]
payload: 0.3
goals: [{name: a, position: [0.4, 0.2, 0.2]}, {name: b, position: [0.2, -0.3, 0.3]}]
"""


@pytest.fixture
def listed(cli, tmp_path, monkeypatch):
    """The results of a search that left `job/run` and `job/found.json`."""
    monkeypatch.chdir(tmp_path)
    Path("job").mkdir()
    Path("job/task.yaml").write_text(TASK)
    ran = cli("search", "job/task.yaml", "--out", "job/run", "--json", "--top", "3", "--jobs", "1", "--motion")
    Path("job/found.json").write_text(ran.out)
    results = json.loads(ran.out)["results"]
    assert len(results) == 3, ran.out
    return results


def exported(cli, *arguments):
    ran = cli("export", *arguments, "-o", "arm.json")
    assert ran.status == 0, ran.err
    return json.loads(Path("arm.json").read_text())


@pytest.mark.parametrize("source", ["job/run", "job/found.json"])
def test_a_rank_gives_the_listed_arm_at_its_base(cli, listed, source):
    for arm in listed:
        saved = exported(cli, source, "--rank", arm["rank"])
        assert saved["moduleOrder"] == arm["modules"] and saved["basePose"][0][1][3] == 0.1
        for command in ("evaluate", "analyze"):
            judged = json.loads(cli(command, source, "--rank", arm["rank"], "--json").out)
            assert [judged[key] for key in ("modules", "cost", "base")] == [arm["modules"], arm["cost"], arm["base"]]
            assert judged["force"] == pytest.approx(arm["force"], rel=1e-3) and judged["cycle_time"] > 0
    assert exported(cli, source)["moduleOrder"] == listed[0]["modules"]
    for rank in (0, -1, 99):
        assert "there is no rank" in cli("export", source, "--rank", rank).err


def test_a_run_needs_no_task_and_can_be_ranked_anew(cli, listed):
    Path("job/task.yaml").unlink()
    assert json.loads(cli("evaluate", "job/run", "--rank", 2, "--json").out) == listed[1]
    cheapest = ms.load_run("job/run", rank_by="cost").results[0].assembly.module_ids
    assert exported(cli, "job/run", "--rank-by", "cost")["moduleOrder"] == list(cheapest) != listed[0]["modules"]
    assert not json.loads(cli("evaluate", "job/run", "--base", "9,0,0", "--json").out)["feasible"]
    assert "--task" in cli("export", "job/found.json").err


def test_results_find_a_task_that_moved_with_them_and_notice_new_prices(cli, listed):
    shutil.move("job", "elsewhere")
    assert exported(cli, "elsewhere/found.json", "--rank", 2)["moduleOrder"] == listed[1]["modules"]
    Path("elsewhere/task.yaml").write_text(TASK.replace("X8-9: {cost", "X5-4: {cost"))
    assert "has changed since the search" in cli("export", "elsewhere/found.json").err


def test_the_first_release_s_run_and_results_export(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "old"))
    ids = json.loads(Path("results.json").read_text())["results"][1]["modules"]
    assert exported(cli, "run", "--rank", 2)["moduleOrder"] == ids
    assert "give that with --task" in cli("export", "results.json").err
    assert exported(cli, "results.json", "--rank", 2, "--task", "task.yaml")["moduleOrder"] == ids


def test_bad_choices_say_what_to_do(cli, listed):
    text = Path("job/found.json").read_text()
    damaged = {"cut": text[:900], "q": text.replace('"q": [', '"q": ["x", '), "key": text.replace('"modules"', '"m"')}
    for name, content in damaged.items():
        Path(f"{name}.json").write_text(content)
    for arguments, cause in {
        **{(f"{name}.json",): "the results are damaged" for name in damaged},
        ("job/task.yaml", "--rank", "2"): "is a task",
        ("job/task.yaml",): "is a task",
        ("job",): "no stored run",
        ("job/run", "2"): "belongs to no option",
        ("job/run", "--assembly", "X-base"): "--assembly goes with a task",
        ("job/found.json", "-o", "job/found.json"): "is an input",
        ("job/found.json", "--db", "cobot"): "--db",
    }.items():
        ran = cli("export", *arguments)
        assert ran.status == 2 and cause in ran.err, arguments


def test_ids_may_have_spaces_between_and_within(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in ([" ".join(KIT)], ["\n".join(KIT)], KIT, [f"{id_}," for id_ in KIT]):
        assert exported(cli, "shelf", "--assembly", *words)["moduleOrder"] == KIT
    assert "did you mean 'X8-16'" in cli("export", "shelf", "--assembly", "X-base X8-166 X-tool " * 30).err
    Path("db.yaml").write_text("{extends: hebi, modules: [{id: X-tool big, inlet: X-output, tcp: {}}]}")
    ids = exported(cli, "shelf", "--db", "db.yaml", "--assembly", "X-base X5-1 X-tool big")["moduleOrder"]
    assert ids == ["X-base", "X5-1", "X-tool big"]


def test_our_cobra_export_reads_back(cli, listed):
    saved = exported(cli, "job/run", "--rank", 2)
    judged = json.loads(cli("evaluate", "job/task.yaml", "--assembly", "arm.json", "--json").out)
    assert (judged["modules"], judged["base"], judged["feasible"]) == (listed[1]["modules"], listed[1]["base"], True)
    saved["moduleConnection"][2][0] = 0
    Path("arm.json").write_text(json.dumps(saved))
    assert "moduleConnection" in cli("evaluate", "job/task.yaml", "--assembly", "arm.json").err


def test_searching_again_brings_a_run_the_present_currency(cli, listed):
    Path("db.yaml").write_text("{extends: hebi, currency: CHF}")
    ran = cli("search", "job/task.yaml", "--db", "db.yaml", "--out", "job/run", "--json", "--top", 3, "--motion")
    assert json.loads(ran.out)["resumed"] and "cost (CHF)" in cli("export", "job/run").out
