"""Regions, uncertainties, strokes, ratings and cycles in a task file: what they become, and what is refused."""

import json

import jsonschema
import numpy as np
import pytest

import modsearch as ms
from modsearch.files.yaml_text import YamlText
from modsearch.formats.native.schemas import schema_text
from modsearch.tasks.task import Requirement, Stop
from modsearch.tasks.variation import Uncertainty
from tests.formats.native.test_task_reader import load

REAL_JOB = """\
torque: {hold: continuous, move: peak, rms: continuous}
cycle: closed
uncertainty: {position: 0.01, orientation: 0.03}
require: {coverage: {min: 0.9}}
goals:
  - name: tray
    position: [0.4, 0, 0.1]
    rpy: [0, pi, 0]
    region: {box: [0.3, 0.2, 0], rpy: [0, 0, 1], tilt: 0.1, roll: 0.2}
    approach: 0.05
    payload: {mass: 0.5, shapes: [{sphere: 0.04}]}
    touches: [bench]
  - name: press
    position: [0, 0.4, 0.1]
    region: {cylinder: [0.05, 0.02]}
    approach: [0.01, 0, 0]
    uncertainty: {position: 0.002}
    require: {force: {min: 20}}
obstacles:
  - {name: bench, box: [1, 1, 0.1], solid: true}
"""


def test_every_key_of_a_real_job(tmp_path):
    task = load(tmp_path, REAL_JOB)
    tray, press = task.goals
    assert (task.torque, task.moving_torque, task.rms_torque, task.motion) == ("continuous", "peak", "continuous", True)
    assert task.itinerary == (Stop(0), Stop(1), Stop(0, again=True, at_start=True))
    assert (tray.region.size, tray.region.tilt, tray.region.roll) == ((0.3, 0.2, 0), 0.1, 0.2)
    assert (tray.uncertainty, press.uncertainty) == (Uncertainty(0.01, 0.03), Uncertainty(0.002, 0))
    assert (tray.touches, press.require) == (("bench",), (Requirement("force", 20),))
    assert np.allclose([t.pose[2, 3] for t in tray.targets[::10]], [0.15, 0.1, 0.15])
    assert np.allclose([t.pose[0, 3] for t in press.targets], [-0.01, -0.005, 0, -0.005, -0.01])
    jsonschema.validate(YamlText("extends: shelf\n" + REAL_JOB).data, json.loads(schema_text("task")))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("{cylinder: [0.05, 0.02]}", "{}", 15, "the region is empty"),
        ("[0.3, 0.2, 0]", "[0, 0, 0]", 9, "the region is empty"),
        ("[0.3, 0.2, 0]", "[0.3, -0.2, 0]", 9, "must not be negative"),
        ("[0.3, 0.2, 0]", "[0.3, .nan, 0]", 9, "not NaN"),
        ("[0.3, 0.2, 0]", "[0.3, 0.2]", 9, "a list of 3 numbers"),
        ("[0.3, 0.2, 0]", "[300, 200, 0]", 9, "is it in mm?"),
        ("cylinder: [0.05, 0.02]", "cylinder: [-0.05, 0.02]", 15, "positive"),
        ("cylinder: [0.05, 0.02]", "sphere: 0", 15, "positive"),
        ("cylinder: [0.05, 0.02]", "sphere: 1, box: [1, 1, 1]", 15, "one shape"),
        ("cylinder: [0.05, 0.02]", "tilt: 0.1", 15, "no orientation to tilt from"),
        ("cylinder: [0.05, 0.02]", "boxx: [1, 1, 1]", 15, "did you mean 'box'"),
        ("{cylinder: [0.05, 0.02]}", "0.1", 15, "must be a mapping"),
        ("rpy: [0, pi, 0]", "axis: [0, 0, -1]", 9, "leaves the roll free"),
        ("tilt: 0.1", "tilt: 15", 9, "`15 deg`"),
        ("roll: 0.2", "roll: -1", 9, "negative"),
        ("position: [0, 0.4, 0.1]", "path: [[0, 0, 0], [0.1, 0, 0]]", 15, "a path cannot have a region"),
        ("approach: 0.05", "approach: 0", 10, "no direction"),
        ("[0.01, 0, 0]", "[0, 0, 0]", 16, "no direction"),
        ("[0.01, 0, 0]", "0.01", 16, "no direction"),
        ("approach: 0.05", "approach: -0.05", 10, "must be positive"),
        ("approach: 0.05", "approach: 50", 10, "is it in mm?"),
        ("approach: 0.05", "approach: .inf", 10, "finite"),
        ("approach: 0.05", "approach: true", 10, "must be a number"),
        ("approach: 0.05", "approach: {length: 1}", 10, "must be a number"),
        ("position: 0.002", "position: -1", 17, "negative"),
        ("position: 0.002", "position: 2", 17, "is it in mm"),
        ("orientation: 0.03", "orientation: 2", 3, "`2 deg`"),
        ("{position: 0.002}", "0.002", 17, "must be a mapping"),
        ("{force: {min: 20}}", "{mass: {max: 2}}", 18, "only the task can require it"),
        ("{force: {min: 20}}", "{cycle_time: {max: 2}}", 18, "only the task can require it"),
        ("{force: {min: 20}}", "{forse: {min: 2}}", 18, "did you mean 'force'"),
        ("{force: {min: 20}}", "{force: 20}", 18, "must be a mapping"),
        ("{force: {min: 20}}", "{force: {min: .nan}}", 18, "not NaN"),
        ("min: 0.9", "min: 90", 4, "for 90 %, write 0.9"),
        ("touches: [bench]", "touches: [bank]", 12, "there is no obstacle 'bank'"),
        ("sphere: 0.04", "sphere: -1", 11, "positive"),
        ("solid: true", "solid: 3", 20, "true or false"),
        ("move: peak", "move: fast", 1, "peak"),
        ("move: peak", "moving: peak", 1, "did you mean 'move'"),
        ("{hold: continuous, move: peak, rms: continuous}", "[peak]", 1, "must be text"),
        ("cycle: closed", "cycle: true", 2, "closed"),
    ],
)
def test_bad_input_gets_its_file_line_and_cause(tmp_path, old, new, line, cause):
    assert REAL_JOB.count(old) == 1
    with pytest.raises(ms.ModsearchError) as error:
        load(tmp_path, REAL_JOB.replace(old, new))
    assert f"job.yaml, line {line}: " in str(error.value) and cause in str(error.value)


@pytest.mark.parametrize("key", ["rank_by: coverage", "require: {coverage: {min: 0.5}}"])
def test_coverage_needs_a_region(tmp_path, key):
    with pytest.raises(ms.ModsearchError, match=r"job.yaml, line 2: .*needs a goal with a `region`"):
        load(tmp_path, f"goals: [{{position: [0, 0, 1]}}]\n{key}")


@pytest.mark.parametrize(
    ("keys", "line", "cause"),
    [
        ("region: {sphere: 0.1}, approach: [0, 0, 1]", 8, "1,000,000 poses"),
        ("uncertainty: {position: 0.25}", 22, "1,000,000 poses"),
        ("approach: [0, 0, 1]", 126, "50,000 poses"),
    ],
)
def test_millions_of_poses_are_refused(tmp_path, keys, line, cause):
    with pytest.raises(ms.ModsearchError, match=f"job.yaml, line {line}: .*{cause}"):
        load(tmp_path, "goals:\n" + f"  - {{position: [0, 0, 1], {keys}}}\n" * 200)
