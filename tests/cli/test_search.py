import csv
import json
import subprocess
import sys

import pytest

from tests.problems import FOUR_AXES, KIT, POINTS


@pytest.fixture
def task(tmp_path):
    path = tmp_path / "task.json"
    path.write_text(json.dumps({"modules": "hebi", "space": {"slots": FOUR_AXES}, "goals": POINTS, "payload": 0.5}))
    return path


def test_the_table_the_json_and_the_csv_agree(cli, task, tmp_path):
    table = cli("search", task, "--top", 4, "--csv", tmp_path / "arms.csv")
    answer = json.loads(cli("search", task, "--top", 4, "--json").out)
    assert {"format", "space_size", "evaluated", "feasible", "resumed", "complete", "results"} <= set(answer)
    assert {
        "rank",
        "modules",
        "feasible",
        "reason",
        "dof",
        "mass",
        "cost",
        "force",
        "stiffness",
        "cycle_time",
        "goals",
    } <= set(answer["results"][0])
    rows = list(csv.DictReader((tmp_path / "arms.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 4
    for row, result in zip(rows, answer["results"], strict=True):
        assert row["modules"] == ",".join(result["modules"]) and row["modules"] in table.out
        assert float(row["force"]) == result["force"]


def test_count_and_list(cli, task):
    assert cli("count", task).out == "162\n"
    listed = cli("list", task).out.splitlines()
    assert len(set(listed)) == 162 and listed[0].startswith("X-base,X5-4,")
    flags = ("hebi", "--use", "X-base,X5-1,X5LightLeft,X-tool", "--min-dof", 2, "--max-dof", 3)
    assert json.loads(cli("count", *flags, "--json").out)["space_size"] == 2
    assert cli("count", *flags, "--stock", "X5-1=2").out == "1\n"
    assert cli("list", *flags, "--limit", 1).out == "X-base,X5-1,X5LightLeft,X5-1,X-tool\n"


def test_an_infeasible_arm_is_an_answer(cli, task):
    ran = cli("evaluate", task, "--assembly", ",".join(KIT), "--base", "2,0,0", "--json")
    assert ran.status == 0 and "out of reach" in json.loads(ran.out)["reason"]


def test_a_metric_named_on_the_command_line_reaches_the_workers(cli, task, tmp_path):
    (tmp_path / "own.py").write_text("import math\n\ndef bend(arm):\n    return math.fabs(arm.postures[1][2])\n")
    ran = cli(
        "search", task, "--rank-by", f"max:{tmp_path}/own.py:bend", "--jobs", 2, "--json", "--out", tmp_path / "run"
    )
    results = json.loads(ran.out)["results"]
    assert [r["bend"] for r in results] == sorted((abs(r["goals"][1]["q"][2]) for r in results), reverse=True)
    assert json.loads(cli("show", tmp_path / "run", "--rank-by", "bend", "--json").out)["results"] == results
    (tmp_path / "own.py").write_text("def bend(arm):\n    return 7\n")
    edited = cli("search", task, "--rank-by", f"max:{tmp_path}/own.py:bend", "--json", "--out", tmp_path / "run")
    assert json.loads(edited.out)["results"][0]["bend"] == 7


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--top", "many"), "--top takes"),
        (("--rank-by", "absent.py:f"), "absent.py: no such file"),
        (("--rank-by", "math:sqr"), "did you mean 'sqrt'"),
        (("--rank-by", "mass", "--pareto", "mass,force"), "not both"),
        (("--dask", "nonsense://"), "--dask"),
    ],
)
def test_bad_flags_exit_with_2(cli, task, flags, words):
    ran = cli("search", task, *flags)
    assert ran.status == 2 and words in ran.err


def test_counting_loads_no_heavy_library():
    script = "import sys; from modsearch.cli.main import main; main(['count', 'shelf']); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "108000" in loaded and not loaded & {"numba", "pinocchio", "scipy", "trimesh", "networkx", "joblib"}


def test_importing_touches_neither_network_nor_disk():
    script = """
import sys
seen = []
def watch(event, arguments):
    opens = event == "open" and not str(arguments[0]).endswith((".py", ".pyc"))
    if opens or event.startswith(("socket.", "os.mkdir")):
        seen.append((event, arguments))
sys.addaudithook(watch)
import modsearch
assert not seen, seen
"""
    subprocess.run([sys.executable, "-B", "-c", script], check=True)


def test_a_metrics_neighbours_travel_with_it_and_count_as_part_of_it(task, tmp_path):
    (tmp_path / "own.py").write_text(
        "import scale\n\ndef f(arm):\n    print('hello')\n    return scale.SIGN * arm.assembly.mass\n"
    )
    firsts = []
    for sign in ("1", "-1"):
        (tmp_path / "scale.py").write_text(f"SIGN = {sign}\n")
        flags = ["--rank-by", f"{tmp_path}/own.py:f", "--json", "--jobs", "2", "--out", tmp_path / "run"]
        ran = subprocess.run([sys.executable, "-B", "-m", "modsearch", "search", task, *flags], capture_output=True)
        firsts.append(json.loads(ran.stdout)["results"][0]["f"])
    assert firsts[0] > 0 > firsts[1]


@pytest.mark.parametrize("flag", ["--csv", "--report"])
def test_the_task_file_is_never_overwritten(cli, task, flag):
    before = task.read_text()
    assert cli("search", task, flag, task).status == 2
    assert task.read_text() == before


def test_the_version(cli):
    assert cli("--version").out.startswith("modsearch 0.")


@pytest.mark.parametrize("flag", ["--csv", "--report"])
@pytest.mark.parametrize("place", ["task.json/below/arms", ""])
def test_a_path_that_cannot_be_written_is_refused_before_the_search(cli, task, monkeypatch, flag, place):
    monkeypatch.delattr("modsearch.engine.search._run")
    status, out, err = cli("search", task, flag, task.parent / place)
    assert (status, out) == (2, "") and "cannot be written" in err


def test_files_are_written_though_nobody_reads_the_table(task, tmp_path):
    files = ["--csv", tmp_path / "arms.csv", "--report", tmp_path / "arms.html"]
    command = [sys.executable, "-m", "modsearch", "search", task, "--top", "2", *files]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert len((tmp_path / "arms.csv").read_text().splitlines()) == 3 and (tmp_path / "arms.html").stat().st_size
