"""Small URDF files for tests, and Pinocchio's reading of them."""

import numpy as np
import pinocchio as pin

from modsearch.mechanics import posture_of

LIMIT = '<limit lower="-3" upper="3" effort="60" velocity="2"/>'


def shape(solid, xyz="0 0 0", role="collision"):
    return f'<{role}><origin xyz="{xyz}"/><geometry>{solid}</geometry></{role}>'


def ball(radius, xyz="0 0 0"):
    return shape(f'<sphere radius="{radius}"/>', xyz)


def part(name, parent, kind="revolute", *, joint=None, xyz="0.2 0 0", axis="0 1 0", limit=LIMIT, body=""):
    """A link with a mass, and the joint that leads to it."""
    return f"""<link name="{name}">{body}<inertial><origin xyz="0.05 0.01 0.02"/><mass value="0.4"/>
    <inertia ixx="0.003" iyy="0.002" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial></link>
    <joint name="{joint or f"to_{name}"}" type="{kind}"><parent link="{parent}"/><child link="{name}"/>
    <origin xyz="{xyz}"/><axis xyz="{axis}"/>{limit}</joint>\n"""


def robot(*parts, version="1.0"):
    return f'<robot name="r" version="{version}"><link name="base"/>\n{"".join(parts)}</robot>'


def write(folder, *parts, **keys):
    (folder / "arm.urdf").write_text(robot(*parts, **keys))
    return folder / "arm.urdf"


# It ends at the link `c`.
THREE = part("a", "base", axis="0 0 1") + part("b", "a") + part("c", "b")


def difference_from_pinocchio(arm, path, tool, rest=None):
    """The largest in tool pose, gravity torque and mass matrix, from the model reduced to the arm's joints."""
    full = pin.buildModelFromUrdf(str(path))
    own, held = {joint.name for joint in arm.chain.joints}, pin.neutral(full)
    for name, value in (rest or {}).items():
        held[full.joints[full.getJointId(name)].idx_q] = value
    model = pin.buildReducedModel(full, [k for k in range(1, full.njoints) if full.names[k] not in own], held)
    data, worst = model.createData(), 0.0
    for q in np.random.default_rng(0).uniform(-2, 2, (20, arm.dof)):
        ours, theirs = posture_of(arm.to_pinocchio(), q), pin.integrate(model, pin.neutral(model), q)
        pin.framesForwardKinematics(model, data, theirs)
        errors = [ours.pose - data.oMf[model.getFrameId(tool, pin.BODY)].homogeneous]
        errors.append(ours.gravity_torque - pin.computeGeneralizedGravity(model, data, theirs))
        errors.append(np.triu(ours.inertia - pin.crba(model, data, theirs)))
        worst = max(worst, *(np.abs(error).max() for error in errors))
    return worst
