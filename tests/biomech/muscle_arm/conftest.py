import pytest
import yaml

from benchmarks.muscle_arm import spatial_arm
from modsearch.biomech import make_muscle_arm, study_muscle_arm
from modsearch.biomech.muscle_arm.load import BUILT_IN


@pytest.fixture
def planar_keys():
    return yaml.safe_load(BUILT_IN.read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def planar():
    return study_muscle_arm()


@pytest.fixture(scope="session")
def spatial():
    return study_muscle_arm(make_muscle_arm(**spatial_arm()), times=[0, 0.8, 2], samples=50)


@pytest.fixture(scope="session")
def odd():
    """A 3D arm with all that the others lack: a slide, skew axes, a welded segment, cables and a suit."""
    keys = spatial_arm(25, seed=3)
    humerus, forearm, _ = keys["segments"]
    humerus["joints"][0] |= {"axis": [0.2, 0.1, 1], "passive": {"rest": 0.1, "polynomial": [0.1, -2, 0, -5]}}
    forearm |= {"rpy": [0.1, 0.2, -0.1], "position": [0.3, 0.01, -0.02], "inertia": [0.002, 0.01, 0.011]}
    forearm["joints"][0]["passive"] = [{"table": [[-3, 1], [0, 0], [1, -4]]}, {"stiffness": 3, "rest": -1}]
    forearm["joints"].append({"type": "prismatic", "axis": "x", "passive": {"stiffness": 30000}})
    keys["segments"].append({"name": "tool", "joints": [], "rpy": [0, 0.4, 0.3], "length": 0.05, "mass": 0.1})
    keys["muscles"][4]["path"].reverse()
    keys["muscles"][1] |= {"stiffness": 20000, "min_force": 2}
    keys["muscles"].append({"max_force": 90, "path": [["ground", 0, 0, 0.2], ["tool", 0.02], ["humerus", 0.1]]})
    return study_muscle_arm(make_muscle_arm(**keys), times=[0.3], duration=0.5, distance=0.02)


@pytest.fixture(params=["planar", "spatial", "odd"])
def instant(request):
    """Each model in the middle of its movement."""
    study = request.getfixturevalue(request.param)
    return study.at(0.4 * study.movement.end)
