"""The URDF, the SRDF and the ROS 2 package, as Pinocchio, PyBullet and urdfdom read them."""

import subprocess
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin
import pytest
import yaml

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from tests.formats.exported import KIT, database, odd_arm, urdf_configuration
from tests.shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
NAMES = ["hebi", "cobot", "IMPROV"]


def random_arms(name, count):
    rng = np.random.default_rng(0)
    for arm in ms.Space(database(name), 4, 6, 0, 1, 1, 1).sample(count, seed=2):
        low, high = (np.clip(arm.chain.figures(key), -np.pi, np.pi) for key in ("lower", "upper"))
        yield arm, rng.uniform(low, high, (100, arm.dof))


def check_urdf(path):
    """urdfdom's own program, which comes with Pinocchio."""
    ran = subprocess.run([Path(sysconfig.get_path("scripts"), "check_urdf"), path], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "") and "Successfully Parsed" in ran.stdout, ran.stdout + ran.stderr


def bullet_torques(path, postures):
    bullet = pytest.importorskip("pybullet")
    client = {"physicsClientId": bullet.connect(bullet.DIRECT)}
    try:
        bullet.setGravity(0, 0, -9.81, **client)
        body = bullet.loadURDF(str(path), useFixedBase=True, flags=bullet.URDF_USE_INERTIA_FROM_FILE, **client)
        rest = [0.0] * postures.shape[1]
        return np.array([bullet.calculateInverseDynamics(body, q, rest, rest, **client) for q in postures.tolist()])
    finally:
        bullet.disconnect(**client)


def gravity_torques(model, postures):
    data = model.createData()
    return np.array([pin.computeGeneralizedGravity(model, data, q).copy() for q in postures])


def collides(model, geometry, postures, margin=0.0):
    data, placed = model.createData(), geometry.createData()
    for request in placed.collisionRequests:
        request.security_margin = margin
    return np.array([pin.computeCollisions(model, data, geometry, placed, q, True) for q in postures])


@pytest.mark.parametrize("name", NAMES)
def test_the_urdf_gives_our_gravity_torques(tmp_path, name):
    for arm, postures in random_arms(name, 2):
        path, ours = ms.export_assembly(arm, tmp_path / "a.urdf")[0], gravity_torques(arm.to_pinocchio(), postures)
        check_urdf(path)
        model = pin.buildModelFromUrdf(str(path))
        assert np.abs(gravity_torques(model, [urdf_configuration(model, q) for q in postures]) - ours).max() < 1e-6
        assert np.abs(bullet_torques(path, postures) - ours).max() < 1e-6


@pytest.mark.parametrize("name", NAMES)
def test_pinocchio_collides_where_we_do(tmp_path, name):
    verdicts = []
    for arm, postures in random_arms(name, 6):
        scene, model, geometry = Scene(arm, Cell()), arm.to_pinocchio(), arm.to_pinocchio_geometry()
        verdicts += (ours := [not scene.free(q) for q in postures])
        assert collides(model, geometry, postures).tolist() == ours
        pin.removeCollisionPairs(model, geometry, str(ms.export_assembly(arm, tmp_path / "a.srdf")[0]))
        assert collides(model, geometry, postures).tolist() == ours
    assert 0 < sum(verdicts) < len(verdicts)


@pytest.mark.parametrize("name", ["hebi", "cobot"])
def test_the_srdf_leaves_the_urdf_our_collisions(tmp_path, name):
    for arm, postures in random_arms(name, 8):
        urdf, srdf = (str(ms.export_assembly(arm, tmp_path / file)[0]) for file in ("a.urdf", "a.srdf"))
        model, scene = pin.buildModelFromUrdf(urdf), Scene(arm, Cell())
        geometry = pin.buildGeomFromUrdf(model, urdf, pin.GeometryType.COLLISION)
        geometry.addAllCollisionPairs()
        pin.removeCollisionPairs(model, geometry, srdf)
        theirs = collides(model, geometry, [urdf_configuration(model, q) for q in postures], 1e-6)
        assert theirs.tolist() == [not scene.free(q) for q in postures]


def test_a_package_resolves_its_meshes_and_names_every_joint(cli, tmp_path):
    ids, folder = "1,21,4,21,12", tmp_path / "my_arm_description"
    arguments = "export", shared("tasks/improv-cell.yaml"), "--assembly", ids, "--ros2", folder
    assert cli(*arguments).status == cli(*arguments).status == 0
    urdf = folder / "urdf/my_arm.urdf"
    check_urdf(urdf)
    tree, model = ElementTree.parse(urdf), pin.buildModelFromUrdf(str(urdf))
    assert {mesh.get("filename").rpartition("/")[0] for mesh in tree.iter("mesh")} == {
        f"package://{folder.name}/meshes"
    }
    assert pin.buildGeomFromUrdf(model, str(urdf), pin.GeometryType.COLLISION, package_dirs=[str(tmp_path)]).ngeoms
    limits, controllers = (
        yaml.safe_load((folder / f"config/{name}.yaml").read_text()) for name in ("joint_limits", "ros2_controllers")
    )
    joints = list(model.names)[1:]
    assert joints == list(limits["joint_limits"]) == controllers["arm_controller"]["ros__parameters"]["joints"]
    assert joints == [joint.get("name") for joint in tree.findall("ros2_control/joint")]
    speeds = [joint["max_velocity"] for joint in limits["joint_limits"].values()]
    assert speeds == pytest.approx(model.upperVelocityLimit) and all(isinstance(speed, float) for speed in speeds)
    assert ElementTree.parse(folder / "package.xml").findtext("name") == folder.name
    installed = (folder / "CMakeLists.txt").read_text().split("DIRECTORY ")[1].split(" DESTINATION")[0]
    assert installed.split() == sorted(path.name for path in folder.iterdir() if path.is_dir())
    compile((folder / "launch/control.launch.py").read_text(), "launch", "exec")


def test_a_package_replaces_nothing_else_and_gets_a_legal_name(cli, tmp_path):
    export = "export", "shelf", "--assembly", ",".join(KIT), "--ros2"
    (tmp_path / "package.xml").write_text("<package/>")
    assert "is not empty" in cli(*export, tmp_path).err and "is a file" in cli(*export, tmp_path / "package.xml").err
    assert "is called arm_2_my_arm" in cli(*export, tmp_path / '2 My-"Arm"').err


def test_an_arm_without_shapes_has_an_empty_geometry():
    assert odd_arm().to_pinocchio_geometry().ngeoms == 0
