"""Every output carries the same cautions, and they cost nothing until they are asked for."""

import json
import pickle
from dataclasses import replace

import pytest

import modsearch as ms
from modsearch.evaluation import examination
from modsearch.kernels.screen import CompiledScreen
from modsearch.results.cautions import Topic, caution_lines

MOVED = Topic("fragile", "fail{s} if {goals} moves", "add it")


@pytest.mark.parametrize(
    ("ranks", "start"),
    [
        ([3], "Rank 3 fails"),
        ([1, 2], "Ranks 1 and 2 fail"),
        ([1, 2, 3, 4], "Ranks 1 to 4 fail"),
        ([1, 3, 4, 5, 9], "Ranks 1, 3 to 5 and 9 fail"),
        (range(1, 41, 2), "Ranks 1, 3, 5, 7, 9, 11 and 14 others fail"),
    ],
)
def test_a_line_names_its_ranks(ranks, start):
    assert caution_lines((rank, [MOVED.caution("{b}", "")]) for rank in ranks) == [f"{start} if '{{b}}' moves; add it."]


def test_search_show_evaluate_analyze_and_the_report_agree(cli, tmp_path):
    run, page = tmp_path / "run", tmp_path / "report.html"
    table = cli("search", "shelf", "--top", 3, "--out", run, "--report", page).out
    line = "Ranks 1 to 3 fail if 'lower board' or 'upper board' moves 10 mm; add `uncertainty`."
    assert table.count("moves 10 mm") == 1 and line in table and line in cli("show", run).out
    assert line.split("`")[0].replace("'", "&#x27;") + "<code>uncertainty</code>" in page.read_text(encoding="utf-8")
    first = json.loads(cli("search", "shelf", "--top", 3, "--json").out)["results"][0]
    assert {key for caution in first["cautions"] for key in caution} == {"kind", "goal", "message"}
    assert json.loads(cli("show", run, "--json").out)["results"][0]["cautions"] == first["cautions"]
    for command in ("evaluate", "analyze"):
        arguments = command, "shelf", "--assembly", ",".join(first["modules"])
        assert json.loads(cli(*arguments, "--json").out)["cautions"] == first["cautions"]
        text = cli(*arguments).out
        assert all(caution["message"] in text for caution in first["cautions"])


def test_they_are_worked_out_on_demand_by_the_code_that_the_search_compiled(monkeypatch):
    examined, examine = [], examination.Examination._examine
    monkeypatch.setattr(
        examination.Examination,
        "_examine",
        lambda self, finds: examined.append(len(finds.rows)) or examine(self, finds),
    )
    task = ms.load_task("six-axis")
    found = ms.search(task, top=60, n_jobs=1)
    assert not examined
    with monkeypatch.context() as patch:
        patch.delattr(CompiledScreen, "postures")
        assert found.results[0].cautions and examined == [16]
        assert found.caution_lines and examined == [16, 44]
    for result in found.results[14::15]:
        assert result.cautions == ms.evaluate(result.assembly, task).cautions


def test_a_copy_keeps_them_and_the_released_constructor_works():
    first = ms.search(ms.load_task("shelf"), top=1, n_jobs=1).results[0]
    assert first.cautions == pickle.loads(pickle.dumps(first)).cautions == replace(first, rank=2).cautions != ()
    assert first.ranked(5).cautions == first.cautions
    assert ms.Result(first.assembly, first.base, first.metrics, first.goals, None, 1, None).cautions == ()
