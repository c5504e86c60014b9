"""Files as other programs and systems write them."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

import modsearch as ms

OPENSIM = '<?xml version="1.0"?>\n<!-- a <leg> -->\n<OpenSimDocument Version="40000">\n\t<Model/>\n</OpenSimDocument>'
MODULE = json.dumps({"header": {"name": "elbow", "type": "joint"}, "kinematics": {"convention": "urdf"}})


@pytest.mark.parametrize("command", ["check", "search", "count shelf --db", "evaluate shelf --assembly", "muscle-arm"])
@pytest.mark.parametrize(
    ("name", "text", "words"), [("leg.osim", OPENSIM, "OpenSim model"), ("elbow.json", MODULE, "CONCERT")]
)
def test_a_file_that_is_not_read_is_named_for_what_it_is(cli, tmp_path, command, name, text, words):
    (tmp_path / name).write_text(text)
    status, _, err = cli(*command.split(), tmp_path / name)
    assert status == 2 and words in err and "not read" in err


def test_timors_name_for_the_frames_of_a_tolerance(tmp_path):
    turned = [[0, -1, 0, 0.3], [1, 0, 0, 0], [0, 0, 1, 0.2], [0, 0, 0, 1]]
    pose = {"nominal": turned, "toleranceProjection": ["x", "y"], "tolerance": [[-0.1, 0.1]] * 2}
    goal = {"ID": "g", "type": "at", "goalPose": pose | {"frame": ["world", "nominal"]}}
    (tmp_path / "task.json").write_text(json.dumps({"header": {"ID": "task"}, "goals": [goal]}))
    in_world, in_nominal = ms.load_task(tmp_path / "task.json").goals[0].targets[0].tolerances
    assert np.allclose(in_world.axes, np.eye(3)) and np.allclose(in_nominal.axes, np.array(turned)[:3, :3])


def test_a_connector_mates_whether_its_accent_is_composed_or_not():
    composed, decomposed = "brid\u00e9", "bride\u0301"
    db = ms.make_db(
        modules=[
            {"id": "foot", "inlet": "base", "outlet": {"type": composed}},
            {"id": "a", "inlet": decomposed, "outlet": {"type": decomposed}, "joints": {}},
            {"id": "b", "inlet": composed, "outlet": {"type": composed}, "joints": {}},
            {"id": "tip", "inlet": decomposed, "tcp": {"position": [0.1, 0, 0]}},
        ]
    )
    assert ms.Space(db, min_dof=1, max_dof=2).size == 6 and db.assemble("foot,a,b,tip").dof == 2
    assert not [finding for finding in ms.check_db(db).findings if finding.level == "error"]


def test_an_intel_mac_gets_a_numba_that_has_wheels_for_it():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    needs = [r for r in map(Requirement, project["dependencies"]) if not r.marker or r.marker.evaluate(mac)]

    def allows(name, version):
        return all(version in need.specifier for need in needs if need.name == name)

    assert allows("numba", "0.62.1") and not allows("numba", "0.63.0") and not allows("typer", "0.15.0")
