"""The commands that write a page, and those that a page offers."""

import json
import shlex
from pathlib import Path

import pytest

from tests.evaluation.test_compared import TABLE, TASK
from tests.report.test_page import data_of


@pytest.fixture(autouse=True)
def folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".")
    # Without a motion the last key draws a warning.
    Path("my job.yaml").write_text(TASK + "base: {rpy: [0, 0, -0.5]}\nmotion: false\ncycle: closed\n")
    Path("bought.yaml").write_text(TABLE % 75)


def page(name):
    return Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize("stored", [(), ("--out", "a run", "--distinct", "layout")])
def test_each_arms_command_chooses_that_arm(cli, stored):
    flags = ("--rank-by", "cost", "--top", 2, "--compare", "bought.yaml", "--report", "r.html", "--json", *stored)
    ran = cli("search", "my job.yaml", "--jobs", 1, *flags)
    found, table = json.loads(ran.out), data_of(page("r.html"))["table"]
    for arm, row in zip(found["results"] + found["compared"], table["rows"] + table["others"], strict=True):
        choice = shlex.split(row["choice"])
        assert ("--rank" in choice) == bool(stored and arm["rank"])
        again = json.loads(cli("analyze", *choice, "--json").out)
        assert again["modules"] == arm["modules"] and again["base"]["rpy"] == pytest.approx([0, 0, -0.5])
        assert cli("export", *choice, "--scene", "-o", "arm.xml", "--order", "order.csv").status == 0
        offered = "\r\n".join(table["shared"][line] for line in row["order"])
        assert Path("order.csv").read_bytes().decode("utf-8-sig") == offered
    if stored:
        assert cli("report", "a run", "-o", "r.html").status == 0
    assert "nothing checks" in ran.err and "nothing checks" in page("r.html")


def test_view_draws_a_task_with_or_without_an_arm(cli):
    assert cli("view", "task.yaml", "-o", "cell.html").status == 0
    data = data_of(page("cell.html"))
    assert [goal["name"] for goal in data["cell"]["goals"]] == ["pick", "place"] and not data["arms"]

    assert cli("view", "my job.yaml", "--assembly", "bought.yaml").status == 0
    (goal,) = json.loads(cli("evaluate", "my job.yaml", "--assembly", "bought.yaml", "--json").out)["goals"]
    assert data_of(page("view.html"))["arms"][0]["goals"][0]["q"] == goal["q"]
    assert ">Feasible<" in page("view.html")
    assert cli("view", "task.yaml", "-o", "task.yaml").status == 2
