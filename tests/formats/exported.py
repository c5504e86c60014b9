"""Arms to export, and the other libraries that read them back."""

from functools import cache, partial

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from tests.hebi_model import GRAVITY, assert_same_statics, hebi_model, hebi_statics, pinocchio_statics
from tests.shared_data import shared

KIT = ["X-base", "X8-9", "X5HeavyRightOutside", "X8-16", "X5-tube-325-180", "X8-9", "X5-tube-325-180"]
KIT += ["X5-1", "X5LightRight", "X5-1", "X5LightRight", "X5-1", "X-tool"]
FORMATS = [".urdf", ".xml", ".hrdf"]


@cache
def database(name):
    return ms.load_db(name if name in ("hebi", "cobot") else shared(f"data/cobra/{name}"))


def mujoco_model(path):
    mujoco = pytest.importorskip("mujoco")
    model = mujoco.MjModel.from_xml_path(str(path))
    model.opt.gravity = GRAVITY
    return mujoco, model, mujoco.MjData(model)


def urdf_configuration(model, q):
    """Pinocchio holds a continuous joint as a cosine and a sine."""
    joints = zip(list(model.joints)[1:], q, strict=True)
    return np.array([x for joint, angle in joints for x in ([angle], [np.cos(angle), np.sin(angle)])[joint.nq - 1]])


def reader(path):
    """A function of q that gives the tool pose and the gravity torques, as another library reads them."""
    if path.suffix == ".hrdf":
        return partial(hebi_statics, hebi_model(path))
    if path.suffix == ".urdf":
        model = pin.buildModelFromUrdf(str(path))
        return lambda q: pinocchio_statics(model, urdf_configuration(model, q))
    mujoco, model, data = mujoco_model(path)

    def statics(q):
        data.qpos = q
        mujoco.mj_forward(model, data)
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = data.site("tcp").xmat.reshape(3, 3), data.site("tcp").xpos
        return pose, data.qfrc_bias.copy()

    return statics


def check(assembly, path):
    ms.export_assembly(assembly, path)
    assert_same_statics(assembly, reader(path))


def hrdf_arm(tmp_path, elements):
    (tmp_path / "arm.hrdf").write_text(f'<robot version="1.6.0">{elements}</robot>')
    return ms.load_hrdf(tmp_path / "arm.hrdf")


def world_shapes(assembly, q):
    frames = assembly.chain.frames(q)
    return [s.moved(frames[k]) for k, link in enumerate(assembly.chain.links) for b in link.bodies for s in b.shapes]


def odd_arm(id_="joint", **joint):
    modules = [
        {"id": "base", "inlet": "base", "outlet": "f"},
        {"id": id_, "name": id_, "inlet": "f", "outlet": {"position": [0.1, 0, 0]}, "joints": joint, "cost": 2.5},
        {"id": "tool", "inlet": "f", "tcp": {"position": [0, 0.1, 0]}},
    ]
    return ms.make_db(modules=modules).assemble(["base", id_, id_, "tool"])
