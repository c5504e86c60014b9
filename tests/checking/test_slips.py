"""Slips of unit, as every command that loads a file warns of them, and `check` on a task."""

import json
import math
import warnings
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms

JOINT = {"range": ["-45 deg", "45 deg"], "peak_torque": 9, "max_speed": "480 rpm", "backlash": "3 arcmin"}
GOAL = {"name": "pick", "position": ["40 cm", 0, "150 mm"]}
TABLE = "convention: standard\njoints: [{d: 250, alpha: 90 deg, mass: 800, range: [-20, 20]}]\ntool: {rpy: [0, 0, 90]}"


def modules(**joint):
    return [
        {"id": "foot", "inlet": "base", "outlet": {"type": "F", "position": [0, 0, 0.1]}},
        {"id": "hinge", "inlet": "F", "outlet": {"position": [0, 0, 0.05]}, "mass": "400 g", "joints": JOINT | joint}
        | {"shapes": {"cylinder": ["30 mm", "5 cm"]}},
        {"id": "rod", "inlet": "F", "tcp": {"position": [0.4, 0, 0]}},
    ]


@pytest.fixture
def write(tmp_path):
    def task(joint=None, **keys):
        (tmp_path / "kit.yaml").write_text(yaml.safe_dump({"modules": modules(**joint or {})}))
        usual = {"modules": "kit.yaml", "space": {"min_dof": 1, "max_dof": 1}, "goals": [GOAL]}
        (tmp_path / "job.yaml").write_text(yaml.safe_dump(usual | keys))
        return tmp_path / "job.yaml"

    return task


@pytest.mark.parametrize("speed", ["480 rpm", 50.27, "3000 rpm"])
def test_true_figures_draw_nothing(cli, write, speed):
    task = write({"max_speed": speed, "range": ["-1080 deg", "1080 deg"]}, obstacles=[{"box": [60, 60, 0.1]}])
    assert cli("count", task) == (0, "1\n", "")
    assert cli("check", task).out == "job (1 goal) with kit (1 base, 1 joint, 1 end effector): nothing found\n"


@pytest.mark.parametrize("command", ["count", "list", "search", "evaluate --assembly foot,hinge,rod"])
def test_every_command_warns_once_of_the_database_and_of_the_task(cli, write, command):
    status, _, err = cli(*command.split(), write({"range": [-45, 45]}, base={"rpy": [0, 0, 360]}))
    assert (status, err.count("write '45 deg'"), err.count("write '360 deg'")) == (0, 1, 1)
    assert "kit.yaml: module 'hinge'" in err and "job.yaml, line 2: base.rpy" in err


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"goals": [{"position": [400, 0, 150]}]}, "goals[0]: it lies 427.2 m from the base"),
        ({"base": {"position": [0, 0, 750]}}, "or the base's, in mm"),
        ({"goals": [GOAL | {"rpy": [180, 0, 0]}]}, "write '180 deg'"),
        ({"goals": [GOAL | {"region": {"box": [15, 10, 0]}}]}, "region measures 15 m"),
        ({"payload": 500}, ": payload: the payload weighs 500 kg"),
        ({"payload": {"mass": 1, "com": [0, 0, 40]}}, "reaches 40 m"),
        ({"tolerance": {"position": 2}}, "tolerance.position"),
        ({"tolerance": {"orientation": 5}}, "write '5 deg'"),
        ({"uncertainty": {"orientation": 1}, "goals": [GOAL | {"axis": [1, 0, 0]}]}, ": uncertainty: the"),
        ({"obstacles": [{"box": [600, 400, 20], "position": [0, 0, -11]}]}, "600 m across"),
        ({"obstacles": [{"sphere": 0.1, "position": [300, 0, 0]}]}, "300 m from the base"),
        ({"margin": 10}, "margin is 10 m"),
        ({"gravity": [0, 0, -9810]}, "mm/s²"),
        ({"max_tool_speed": 250}, "mm/s"),
        ({"overrides": {"hinge": {"max_speed": 120}}}, "overrides.hinge: its speed limit is 120 rad/s"),
    ],
)
def test_a_slip_in_a_task_is_a_warning_and_a_finding(cli, write, keys, words):
    assert words in cli("count", write(**keys)).err
    status, out, err = cli("check", write(**keys), "--json")
    assert (status, err) == (0, "")
    assert any(f["kind"] == "unit" and words in f["message"] for f in json.loads(out)["findings"])


@pytest.mark.parametrize(
    ("keys", "kind", "about"),
    [
        ({"goals": [GOAL | {"position": [0.6, 0, 0]}]}, "reach", "pick"),
        ({"obstacles": [{"cylinder": [0.1, 0.5], "position": [0.4, 0, 0]}]}, "blocked", "pick"),
        ({"space": {"use": ["foot", "hinge"]}}, "space", None),
        ({"torque": "continuous"}, "space", None),
        ({"modules": None}, "unstated", None),
        ({"joint": {"range": [-45, 45]}}, "unit", "hinge"),
    ],
)
def test_check_finds_what_keeps_a_task_from_being_done(cli, write, keys, kind, about):
    findings = json.loads(cli("check", write(**keys), "--json").out)["findings"]
    assert [(finding["kind"], finding["module"]) for finding in findings] == [(kind, about)]


def test_tables_flags_and_python_are_warned_of_too(cli, write, tmp_path):
    (tmp_path / "arm.yaml").write_text(TABLE)
    err = cli("evaluate", write(), "--assembly", tmp_path / "arm.yaml", "--base", "0,0,0,180,0,0").err
    assert all(words in err for words in ("grams", "250 m long", "'20 deg'", "'90 deg'", "180deg"))
    with pytest.warns(ms.ModsearchWarning, match="'480 rpm'"):
        ms.make_db(modules=modules(max_speed=480))


def test_a_family_in_mm_does_not_bury_the_other_warnings():
    tubes = {"id": "t{n}", "family": {"n": list(range(100, 200))}, "inlet": "F", "outlet": {"position": [0, 0, "n"]}}
    with pytest.warns(ms.ModsearchWarning) as caught:
        ms.make_db(modules=[tubes, *modules(range=[-45, 45])])
    assert len(caught) == 13 and "45 deg" in str(caught[-2].message) and "89 more" in str(caught[-1].message)


def test_a_family_may_still_name_its_values_as_units_are_named():
    family = {"g": [0.5], "mm": [200], "rpm": [3]}
    tube = {"id": "t{mm}", "family": family, "inlet": "F", "mass": "g", "cost": "2 * rpm"}
    (module,) = ms.make_db(modules=[tube | {"outlet": {"position": [0, 0, "mm mm"]}}])
    assert (module.id, module.mass, module.cost, module.outlet.pose[2, 3]) == ("t200", 0.5, 6, 0.2)
    assert ms.make_db(modules=modules())["hinge"].joints[0].max_speed == pytest.approx(16 * math.pi)


@pytest.mark.parametrize("keys", [{"gravity": [0, 0, "-1 g"]}, {"payload": "5 mm"}, {"margin": "3 arcmin"}])
def test_a_unit_of_another_quantity_is_refused(keys):
    with pytest.raises(ms.ModsearchError, match="but this is a"):
        ms.make_task(**keys)


VALUES = st.sampled_from([0, -1, 360, 1e30, 1e-300, 10**400, True, None, "inf", "2 g", "9 rpm", "1e29 mm", [], {}])


@given(st.data())
@settings(max_examples=120)
def test_any_figure_is_checked_or_refused(cli, tmp_path, data):
    def damaged(value):
        if not (isinstance(value, dict | list) and value and data.draw(st.integers(0, 7))):
            return data.draw(VALUES)
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value = value.copy()
        value[key] = damaged(value[key])
        return value

    task = {
        "modules": "kit.json", "space": {"min_dof": 1, "max_dof": 2}, "base": {"rpy": [0, 0, 1]},
        "goals": [GOAL | {"rpy": [0, 0, 0], "approach": 0.1, "region": {"sphere": 0.1}}, {"position": [0, 0.4, 0]}],
        "payload": {"mass": 1, "com": [0, 0, 0], "shapes": {"box": [0.1, 0.1, 0.1]}}, "tolerance": {"orientation": 0.1},
        "obstacles": [{"cylinder": [0.1, 0.2], "position": [1, 0, 0]}], "overrides": {"hinge": {"range": [-1, 1]}},
    }  # fmt: skip
    files = {"job.json": task, "kit.json": {"modules": modules()}, "arm.json": yaml.safe_load(TABLE)}
    name = data.draw(st.sampled_from(list(files)))
    for each, content in (files | {name: damaged(files[name])}).items():
        (tmp_path / each).write_text(json.dumps(content))
    assert cli("check", tmp_path / name.replace("kit", "job")).status in (0, 2)
    with suppress(ms.ModsearchError), warnings.catch_warnings(action="ignore"):
        (ms.load_fixed_arm if name == "arm.json" else ms.load_task)(tmp_path / name.replace("kit", "job"))
