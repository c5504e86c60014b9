"""`modsearch kit`, and the commands that take a kit or several tasks."""

import csv
import json

import pytest

from tests.problems import FOUR_AXES

JOBS = {
    "far": {"goals": [{"name": "corner", "position": [0.93, 0, 0.2]}], "payload": 0.1},
    "near": {"goals": [{"name": "bin", "position": [0.4, 0.1, 0.3]}], "require": {"mass": {"max": 2.5}}},
    "crane": {"goals": [{"name": "hook", "position": [0.5, 0, 0.2]}], "payload": 90},
    "side": {"goals": [{"name": "vice", "position": [0.2, 0.9, 0.3]}], "base": {"position": [0.2, 0.3, 0]}},
}


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, keys in JOBS.items():
        usual = {"modules": "hebi", "space": {"slots": FOUR_AXES}, "collisions": False}
        (tmp_path / f"{name}.json").write_text(json.dumps(usual | keys))


@pytest.fixture
def kit(cli, tmp_path):
    ran = cli(
        "kit", "crane.json", "far.json", "near.json", "--own", "X5-1=1", "--out", "run", "--json", "--csv", "buy.csv"
    )
    (tmp_path / "kit.json").write_text(ran.out)
    return json.loads(ran.out)


def test_the_json_has_the_names_that_scripts_use(kit, cli):
    assert kit["complete"] and (kit["bound"], kit["gap"]) == (kit["to_buy"], 0) and list(kit["undone"]) == ["crane"]
    assert [(arm["task"], arm["feasible"]) for arm in kit["arms"]] == [("crane", False), ("far", True), ("near", True)]
    assert kit["buy"].get("X5-1", 0) == kit["kit"]["X5-1"] - 1 and kit["single"]["arm"] is None
    assert json.loads(cli("show", "run", "--json").out) == kit


@pytest.mark.parametrize("source", ["run", "kit.json"])
def test_each_jobs_arm_is_exported(kit, cli, source, tmp_path):
    for flags in (["--job", "near"], ["--job", "3"], ["--rank", "3"]):
        ran = cli("export", source, *flags, "--scene", "-o", "scene.xml", "-o", "arm.json")
        assert (
            not ran.err and json.loads((tmp_path / "arm.json").read_text())["moduleOrder"] == kit["arms"][2]["modules"]
        )
        assert 'name="bin"' in (tmp_path / "scene.xml").read_text()
    assert "this is for the job 'far'" in cli("export", source, "-o", "arm.urdf").err
    assert "corner: met" in cli("evaluate", source, "--job", "far").out
    for flags, cause in (
        (["--job", "crane"], "no arm for the job"),
        (["--job", "x"], "choose one of crane, far, near"),
    ):
        assert (ran := cli("export", source, *flags)).status == 2 and cause in ran.err


@pytest.mark.parametrize("source", ["run", "kit.json"])
def test_the_order_of_a_kit_is_its_shopping_list(kit, cli, source, tmp_path):
    assert not cli("export", source, "--order", "order.csv").err
    order, listed = (
        list(csv.reader((tmp_path / f).read_text("utf-8-sig").splitlines())) for f in ("order.csv", "buy.csv")
    )
    assert order == listed and float(order[-1][6]) == kit["to_buy"]
    assert cli("export", source).out.startswith("buy  owned") and "To assemble" in cli("export", source, "--job", 2).out


def test_a_kit_is_not_ranked_anew(kit, cli):
    for command in ("show", "report", "export"):
        assert (ran := cli(command, "run", "--rank-by", "mass")).status == 2 and "no ranking" in ran.err


@pytest.mark.parametrize("source", ["run", "found.json"])
def test_one_arm_is_exported_in_each_cell(cli, source, tmp_path):
    (tmp_path / "found.json").write_text(cli("search", "far.json", "side.json", "--out", "run", "--json").out)
    ran = cli("export", source, "--rank", 2, "--job", "side", "--scene", "-o", "scene.xml")
    assert not ran.err and 'name="vice"' in (scene := (tmp_path / "scene.xml").read_text()) and "0.2 0.3 0" in scene
    assert not cli("export", source, "-o", "arm.urdf").err
    assert "this is for the job 'far'" in cli("export", source, "--scene", "-o", "scene.xml").err


def test_one_arm_is_judged_in_several_tasks(cli):
    ids = json.loads(cli("search", "far.json", "--json").out)["results"][0]["modules"]
    ran = cli("evaluate", "far.json", "near.json", "--assembly", *ids)
    assert "Not feasible. in near, " in ran.out and "far: base" in ran.out and "  corner: met" in ran.out
