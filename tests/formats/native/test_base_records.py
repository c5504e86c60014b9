import csv
import json
import math
from dataclasses import replace

import numpy as np
import pytest
import yaml

import modsearch as ms
from modsearch.cli import choice
from modsearch.cli.options import task_from_options
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.results.result import Result
from tests.formats.tubes import BASE, JOINT, TOOL
from tests.report.searches import search_of

TABLE = {"name": "table", "box": [2, 2, 0.2], "position": [0, 0, -0.1]}
REGION = {"position": [0.1, 0, 0], "region": {"box": [0.6, 0.4, 0]}, "yaw": [0, "90 deg"]}
CHOSEN = make_pose((0.25, -0.125, 0), rotation_from_rpy((0, 0, math.radians(30))))
IN_WORDS = "(0.25, -0.125, 0) m, yaw 30°"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "db.yaml").write_text(yaml.safe_dump({"modules": [BASE, JOINT, TOOL]}))

    def write(name="task.yaml", **keys):
        (tmp_path / name).write_text(yaml.safe_dump({"modules": "db.yaml", **keys}))
        return name

    return write


def test_a_region_on_a_table_is_inherited_and_replaced_by_a_flag(write):
    write("first.yaml", base=REGION, obstacles=[TABLE])
    task = ms.load_task(write(extends="first.yaml"))
    assert task.allows_base(CHOSEN) and not task.allows_base(make_pose((0.41, 0, 0)))
    turned = [task.allows_base(make_pose(rotation=rotation_from_rpy((0, 0, yaw)))) for yaw in (-0.01, 0, 1.57, 1.58)]
    assert turned == [False, True, True, False]
    assert not task_from_options("task.yaml", None, ["0,0,1"]).chooses_base


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ({"yaw": [1, -1]}, r"base.yaw: the range is reversed"),
        ({"yaw": [-90, 90]}, r"base.yaw: .*write `-90 deg`"),
        ({"yaw": "90 deg"}, r"base.yaw: must be \[lower, upper\]"),
        ({"region": {}}, r"base.region: the region is empty: give it a box, cylinder or sphere$"),
        ({"region": {"box": [0, 0, 0]}}, r"base.region.box: the region is empty"),
        ({"region": {"box": [600, 400, 0]}}, r"base.region.box: .*is it in mm"),
        ({"region": {"sphere": 1, "yaw": [0, 1]}}, r"base.region.yaw: .*`yaw` beside `region`"),
        ({"region": {"sphere": 1, "position": [0, 0, 1]}}, r"base.region: .*centred on the base's `position`"),
        (REGION | {"position": [0, 0, -0.1]}, r"base.region: the whole region lies inside the obstacle 'table'"),
        ([{}, {"position": [0, 0, -0.1], "region": {"sphere": 0.05}}], r"base\[1\].region: the whole region"),
    ],
)
def test_a_bad_region_is_named_with_its_place(write, base, message):
    with pytest.raises(ms.ModsearchError, match=r"task.yaml, line \d+: " + message):
        ms.load_task(write(base=base, obstacles=[TABLE]))


def test_a_buried_region_that_is_not_used_or_not_all_buried_loads(write):
    sunk = {"position": [0, 0, -0.1], "region": {"box": [1, 1, 0]}}
    assert task_from_options(write(base=sunk, obstacles=[TABLE]), None, ["0,0,0"]).base_regions == ()
    assert ms.load_task(write(base=sunk | {"region": {"box": [3, 1, 0]}}, obstacles=[TABLE])).base_regions


def test_slips_of_unit_are_doubted():
    with pytest.warns(ms.ModsearchWarning, match="base.region: the base's region measures 15 m"):
        ms.make_task(base={"region": {"box": [15, 10, 0]}})
    with pytest.warns(ms.ModsearchWarning, match="base.yaw: .*'-5 deg'"):
        ms.make_task(base={"yaw": [-5, 5]})


def test_check_measures_reach_from_the_nearest_place(cli, write):
    goals = [{"name": "along", "position": [2, 0.1, 0]}, {"name": "across", "position": [0, 1.5, 0]}]
    found = json.loads(cli("check", write(base={"region": {"box": [4, 0, 0]}}, goals=goals), "--json").out)
    assert [finding["module"] for finding in found["findings"] if finding["kind"] == "reach"] == ["across"]


def test_an_export_has_the_pose_that_evaluation_chose(cli, write, monkeypatch, tmp_path):
    monkeypatch.setattr(choice.Choice, "judged", lambda chosen: Result(chosen.assembly, CHOSEN, {}, ()))
    assert IN_WORDS in cli("export", write(base=REGION), "--assembly", "base,joint,tool", "-o", "arm.json").out
    assert np.allclose(json.loads((tmp_path / "arm.json").read_text())["basePose"][0], CHOSEN)
    read_back = cli("export", "task.yaml", "--assembly", "arm.json", "-o", "again.json")
    assert not read_back.err and (tmp_path / "again.json").read_text() == (tmp_path / "arm.json").read_text()


def test_tables_give_each_arm_s_base():
    search, placed = search_of(), ms.make_task(base=REGION)
    task = replace(search.task, bases=placed.bases, base_regions=placed.base_regions)
    search = replace(search, task=task, results=(replace(search.results[0], base=CHOSEN),))
    assert IN_WORDS in str(search) and IN_WORDS in str(search.results[0])
    (row,) = csv.DictReader(search.to_csv().splitlines())
    assert [float(row[f"base_{key}"]) for key in ("x", "y", "yaw")] == pytest.approx([0.25, -0.125, math.pi / 6])
