"""A damaged task or HRDF file gives a result or a `ModsearchError`, and nothing else."""

import copy
import json
import re
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.files.yaml_text import YamlText
from modsearch.tasks.cases import sample_task
from tests.formats.cobra.test_task_reader import BOX, at, follow, pose, toleranced
from tests.formats.native.test_task_reader import EVERY_KEY
from tests.formats.native.test_variation_records import REAL_JOB
from tests.formats.small_database import MODULES

COBRA = {
    "header": {"ID": "a/job", "gravity": [0, 0, -9.81]},
    "frames": {"jig": {"parent": "world", "transformation": pose((1, 0, 0))}},
    "obstacles": [{"ID": 1, "collision": [BOX], "visual": {"type": "mesh", "parameters": {"file": "a.stl"}}}],
    "constraints": [
        {"type": "collisionFree", "safety_margin": 0.01},
        {"type": "basePlacement", "pose": toleranced("x", -1, 1, nominalParent="jig")},
        {"type": "allGoalsFulfilledInOrder", "order": ["b", "a"]},
    ],
    "goals": [
        at("a", goalPose=toleranced("r_cyl", 0, 1, toleranceFrame=["jig"]), externalForce=[0, 0, 1]),
        follow("b", 0, 0.02, t=[0, 1]) | {"constraints": [{"type": "endEffector", "v_max": 1}]},
        {"ID": "c", "type": "pause", "duration": 1},
        {"ID": "d", "type": "returnTo", "returnToGoal": "b"},
    ],
}
HRDF = """<robot version="1.6.0" rot="Rz(pi/2)" trans="0 0 1">
<actuator type="X5-4" mass_offset="0.1" ixx="0.0002"/><bracket type="X5LightLeft"/>
<joint axis="ry" gear_ratio="2"/>
<link type="X5" extension="0.3" twist="pi/2" input="Inline" com_trans="0 0 0.1"/>
<rigid-body mass="1" com_rot="1 0 0 0 1 0 0 0 1" mesh_path="a.stl"><output trans="0 0 1">
<end-effector type="X5Parallel" output_rot="Rx(1)*Ry(2)"/></output></rigid-body></robot>"""

ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 7, 1e-320, 1e30, -1e30, 10**400, float("inf"), float("nan"), "", "a", "b",
     "007", "world", "1/0", "\0", "\ud800", "x" * 5000, [], {}, [[]], [None], [0, 0, 0],
     [1e30] * 3, [1e-200] * 3, {"a": 1}]
)  # fmt: skip
ODD_WORDS = st.sampled_from(
    ["", "0", "-1", "1e30", "1e-320", "nan", "é", "\0", "&", "&a;", "<", ">", '"', "(", ")", "[", "{",
     ",", ":", "*", "\n", "\t", "R", "link", "joint", "output", "include", "robot", "mass", "type",
     "Custom", "x" * 5000]
)  # fmt: skip


def places(value, place=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, item in items for found in [(*place, key), *places(item, (*place, key))]]


@st.composite
def damaged_data(draw, data):
    data = copy.deepcopy(data)
    for _ in range(draw(st.integers(1, 2))):
        *path, last = draw(st.sampled_from(places(data)))
        holder = data
        for key in path:
            holder = holder[key]
        if draw(st.integers(0, 4)):
            holder[last] = copy.deepcopy(draw(ODD_VALUES))
        else:
            del holder[last]
    return json.dumps(data)


@st.composite
def damaged_text(draw, text):
    tokens = re.findall(r"[\w.-]+|.", text, re.DOTALL)
    for _ in range(draw(st.integers(1, 2))):
        tokens[draw(st.integers(0, len(tokens) - 1))] = draw(ODD_WORDS | st.sampled_from(tokens))
    return "".join(tokens)


@pytest.fixture(scope="module")
def attempt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")

    (folder / "cell.yaml").write_text("margin: 0.01")

    def attempt(name, text, load):
        (folder / name).write_text(text, encoding="utf-8")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.simplefilter("ignore", ms.ModsearchWarning)
            try:
                return load(folder / name)
            except ms.ModsearchError as error:
                assert name in str(error)
                return None

    return attempt


def load_task(path):
    return ms.load_task(path, db=MODULES)


def test_the_undamaged_files_load(attempt):
    assert attempt("job.json", json.dumps(COBRA), load_task) and attempt("arm.hrdf", HRDF, ms.load_hrdf)
    assert attempt("job.yaml", EXTENDING, load_task).margin == 0.01


@settings(max_examples=400)
@given(damaged_data(COBRA) | damaged_data(YamlText(EVERY_KEY).data) | damaged_text(EVERY_KEY))
def test_damaged_tasks(attempt, text):
    if task := attempt("job.yaml", text, load_task):
        assert all(np.isfinite(target.pose).all() for goal in task.goals for target in goal.targets)
        assert all(0 <= stop.goal < len(task.goals) for stop in task.itinerary)


EXTENDING = "extends: cell.yaml\n" + REAL_JOB


@settings(max_examples=400)
@given(damaged_data(YamlText(EXTENDING).data) | damaged_text(EXTENDING))
def test_damaged_regions_strokes_and_cycles(attempt, text):
    if task := attempt("job.yaml", text, load_task):
        for case in sample_task(task, dense=False).task.goals:
            assert np.isfinite([case.targets[0].pose, case.targets[-1].pose]).all() and len(case.targets) < 50_000


@settings(max_examples=300)
@given(damaged_text(HRDF))
def test_damaged_hrdf(attempt, text):
    if arm := attempt("arm.hrdf", text, ms.load_hrdf):
        assert np.isfinite(arm.chain.frames(np.ones(arm.dof))).all() and np.isfinite(arm.mass)
