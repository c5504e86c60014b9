"""Building a `MuscleArm` from a file or from the same keys in Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from modsearch.biomech.muscle_arm.dynamics import ArmDynamics
from modsearch.biomech.muscle_arm.kinematics import geometry_at
from modsearch.biomech.muscle_arm.model import ArmJoints, MuscleArm, Muscles, PassiveTorque, Reaching
from modsearch.biomech.muscle_arm.records import MAX_JOINTS, ArmJointRecord, ArmRecord, SegmentRecord
from modsearch.errors import suggest
from modsearch.files.document import Document, load_document
from modsearch.files.values import BadValue, Location
from modsearch.geometry.poses import rotation_from_rpy
from modsearch.robot.masses import pinocchio_inertia

BUILT_IN = Path(__file__).with_name("planar-arm.yaml")

# Each segment's name to the Pinocchio joint that carries it, and its pose in that joint's frame.
Frames = dict[str, tuple[int, Any]]


def load_muscle_arm(path: str | Path | None = None) -> MuscleArm:
    """Read a model of an arm with muscles.

    Args:
        path: A YAML or JSON model file. Without one, Stanev and Moustakas' three joints and nine muscles.

    Returns:
        The arm.
    """
    return _read(load_document(BUILT_IN if path is None else path))


def make_muscle_arm(**keys: Any) -> MuscleArm:
    """Make a model of an arm with muscles, without a file.

    Args:
        **keys: The keys of a model file, with its units.

    Returns:
        The arm, checked as a file would be.
    """
    return _read(Document.from_data(keys, "make_muscle_arm"))


def with_gravity(arm: MuscleArm, on: bool) -> MuscleArm:
    """`arm` without gravity, or with it: its own, or 9.81 m/s² along −z (−y for a task in x-y)."""
    if on and arm.gravity.any():
        return arm
    skeleton = arm.skeleton.copy()
    skeleton.gravity.linear = -9.81 * np.eye(3)[2 if 2 in arm.axes else 1] if on else np.zeros(3)
    return replace(arm, skeleton=skeleton)


def _read(document: Document) -> MuscleArm:
    record = document.parse(ArmRecord)
    with document.at():
        skeleton, frames, joints = _skeleton(record)
        start = np.array([joint.start for joint in joints.values()])
        arm = MuscleArm(
            record.name or "the arm",
            skeleton,
            _joints(record, skeleton, list(joints.values())),
            _muscles(record, frames),
            (0, 1, 2),
            start,
            Reaching(**record.movement.changes()),
        )
        _check_inertia(arm, list(joints))
        arm = replace(arm, axes=_task_axes(arm, record.hand.axes))
        if record.movement.goal is not None and len(record.movement.goal) != len(arm.axes):
            raise BadValue(f"needs {len(arm.axes)} coordinates, one for each task axis", "movement", "goal")
        reference = [j.start if j.reference is None else j.reference for j in joints.values()]
        arm = _with_optimal_lengths(arm, np.array(reference))
    for number, muscle in enumerate(record.muscles):
        if len({frames[point.segment][0] for point in muscle.path}) == 1:
            document.warn(("muscles", number, "path"), "the path crosses no joint, so it moves nothing")
    return with_gravity(arm, True) if record.gravity is True else arm


def _skeleton(record: ArmRecord) -> tuple[Any, Frames, dict[Location, ArmJointRecord]]:
    """The Pinocchio model, the segments' frames, and the joints by their places in the file."""
    skeleton, carrier, pose, length = pin.Model(), 0, pin.SE3.Identity(), 0.0
    skeleton.gravity.linear = np.array(record.gravity if isinstance(record.gravity, tuple) else (0.0,) * 3)
    frames: Frames = {"ground": (carrier, pose)}
    joints: dict[Location, ArmJointRecord] = {}
    for number, segment in enumerate(record.segments):
        if segment.name in frames:
            raise BadValue(f"the name '{segment.name}' is taken", "segments", number, "name")
        pose = pose * pin.SE3(rotation_from_rpy(segment.rpy), np.array(segment.position or (length, 0.0, 0.0)))
        for index, joint in enumerate(segment.joints):
            place = ("segments", number, "joints", index)
            name = joint.name or (segment.name if len(segment.joints) == 1 else f"{segment.name} {index + 1}")
            if len(joints) == MAX_JOINTS:
                raise BadValue(f"an arm has at most {MAX_JOINTS} joints", *place)
            if name in list(skeleton.names)[1:]:
                raise BadValue(f"the joint name '{name}' is taken", *place, "name")
            sliding = joint.type == "prismatic"
            kind = pin.JointModelPrismaticUnaligned if sliding else pin.JointModelRevoluteUnaligned
            carrier, pose = skeleton.addJoint(carrier, kind(*joint.axis), pose, name), pin.SE3.Identity()
            joints[place] = joint
        skeleton.appendBodyToJoint(carrier, _body(segment), pose)
        frames[segment.name], length = (carrier, pose), segment.length
    if not joints:
        raise BadValue("an arm needs at least one joint", "segments")
    hand = pose * pin.SE3(np.eye(3), np.array(record.hand.position or (length, 0.0, 0.0)))
    skeleton.addFrame(pin.Frame("hand", carrier, 0, hand, pin.FrameType.OP_FRAME))
    return skeleton, frames, joints


def _body(segment: SegmentRecord) -> Any:
    centre = np.array(segment.centre_of_mass or (segment.length / 2, 0.0, 0.0))
    # Without an inertia it is a rod along x, a tenth as thick as it is long.
    rod = segment.mass * segment.length**2 * np.diag([1 / 800, 1 / 12 + 1 / 1600, 1 / 12 + 1 / 1600])
    return pinocchio_inertia(segment.mass, centre, rod if segment.inertia is None else segment.inertia)


def _joints(record: ArmRecord, skeleton: Any, joints: list[ArmJointRecord]) -> ArmJoints:
    def column(key: str) -> Any:
        return np.array([getattr(record if getattr(j, key) is None else j, key) for j in joints])

    passive = []
    for number, joint in enumerate(joints):
        for added in joint.passive:
            coefficients = [*added.polynomial, 0.0, 0.0][: max(2, len(added.polynomial))]
            coefficients[1] -= added.stiffness
            table = np.array(added.table) if added.table else None
            passive.append(PassiveTorque(number, added.rest, tuple(coefficients), table))
    lower, upper = np.array([joint.limits for joint in joints]).T
    return ArmJoints(
        tuple(skeleton.names)[1:],
        lower,
        upper,
        column("limit_torque"),
        column("limit_sharpness"),
        column("viscosity"),
        column("friction"),
        tuple(passive),
    )


def _muscles(record: ArmRecord, frames: Frames) -> Muscles:
    """The muscles, with NaN for the optimal lengths that the file leaves out."""
    names: list[str] = []
    points, carriers, owners = [], [], []
    for number, muscle in enumerate(record.muscles):
        if (name := muscle.name or str(number + 1)) in names:
            raise BadValue(f"the name '{name}' is taken", "muscles", number, "name")
        names.append(name)
        for index, (segment, position) in enumerate(muscle.path):
            if segment not in frames:
                cause = f"there is no segment '{segment}'; {suggest(segment, frames)}"
                raise BadValue(cause, "muscles", number, "path", index)
            carrier, pose = frames[segment]
            points.append(pose.act(np.array(position)))
            carriers.append(carrier)
            owners.append(number)
    return Muscles(
        tuple(names),
        np.array(points),
        np.array(carriers),
        np.array(owners),
        np.array([muscle.min_force for muscle in record.muscles]),
        np.array([muscle.max_force for muscle in record.muscles]),
        np.array([muscle.optimal_length or np.nan for muscle in record.muscles]),
        np.array([record.short_range_stiffness * (muscle.stiffness is None) for muscle in record.muscles]),
        np.array([muscle.stiffness or 0.0 for muscle in record.muscles]),
    )


def _with_optimal_lengths(arm: MuscleArm, reference: Any) -> MuscleArm:
    given = arm.muscles.optimal_length
    lengths = np.where(np.isnan(given), geometry_at(arm, reference).lengths, given)
    if lengths.min() < 1e-9:
        cause = "the path has no length at the reference pose; move its points apart or give optimal_length"
        raise BadValue(cause, "muscles", int(lengths.argmin()), "path")
    return replace(arm, muscles=replace(arm.muscles, optimal_length=lengths))


def _check_inertia(arm: MuscleArm, places: list[Location]) -> None:
    sizes, motions = np.linalg.eigh(ArmDynamics(arm).terms(arm.start, np.zeros(arm.dof)).inertia)
    if not sizes[0] > 1e-12 * sizes[-1]:
        joint = int(np.abs(motions[:, 0]).argmax())
        raise BadValue(
            f"at the start, joint '{arm.joints.names[joint]}' can move without moving any mass; give the "
            "segments beyond it mass and inertia, and see that no two joints of a segment share an axis",
            *places[joint],
        )


def _task_axes(arm: MuscleArm, given: str | None) -> tuple[int, ...]:
    """The axes that were asked for, or else all along which the hand can move."""
    if given:
        axes = tuple("xyz".index(letter) for letter in given)
    else:
        dynamics = ArmDynamics(arm)
        postures = np.random.default_rng(0).uniform(-1, 1, (3, arm.dof))
        motion = np.abs([dynamics.hand(q)[1] for q in postures]).max(axis=(0, 2))
        axes = tuple(np.flatnonzero(motion > 1e-9).tolist())
    if not axes:
        raise BadValue("no joint moves the hand; give the last segment a length, or `hand` a position", "hand")
    if len(axes) > arm.dof:
        cause = f"{len(axes)} task axes are too many for {arm.dof} joint(s); name fewer in `hand.axes`"
        raise BadValue(cause, "hand", "axes")
    return axes
