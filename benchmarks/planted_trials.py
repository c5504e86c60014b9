"""Tasks with a planted answer: an arm and its postures are drawn first, and the task is built tightly round them."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import coal
import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

import modsearch as ms

_GAPS, _SPARE_TORQUE = (0.01, 0.03), (1.05, 1.10)
_PAYLOAD = 0.5


class Kind(NamedTuple):
    """Arms of one of these `joints`, at goals that hold one of these `orientations`."""

    joints: tuple[int, ...]
    orientations: tuple[str, ...]
    tight: bool = False
    boxes: int = 0
    moves: str = ""  # "path", "motion", or nothing for poses


KINDS = {
    "7 and 8 joints, every joint tight": Kind((7, 8), ("full",), tight=True),
    "7 and 8 joints, 12 boxes": Kind((7, 8), ("full",), boxes=12),
    "6 joints, position only, tight": Kind((6,), ("free",), tight=True),
    "6 joints, position only, 12 boxes": Kind((6,), ("free",), boxes=12),
    "paths of 7 joints, 8 boxes": Kind((7,), ("full",), boxes=8, moves="path"),
    "motions of 6 and 7 joints, 10 boxes": Kind((6, 7), ("full", "full", "axis", "free"), boxes=10, moves="motion"),
}


class Trial(NamedTuple):
    """A task whose space is one `arm`. That does it through the `legs`, each some postures (m, n)."""

    task: ms.Task
    arm: ms.Assembly
    legs: list[np.ndarray]


def trial(kind: Kind, seed: int, number: int) -> Trial:
    """Half of the arms are HEBI's, whose joints turn without limit, and half are from `cobot`."""
    random = np.random.default_rng([seed, number, kind.boxes, len(kind.moves), *kind.joints])
    while True:
        arm = _arm(("hebi", "cobot")[number % 2], int(random.choice(kind.joints)), random)
        solids = _Solids(arm)
        if (legs := _legs(kind, arm, solids, random)) is not None:
            break
    postures = np.concatenate(legs)
    arm = _with_torques(arm, postures, kind, random)
    orientation = str(random.choice(kind.orientations))
    poses = [[arm.chain.frames(q)[-1] for q in leg] for leg in legs]
    if kind.moves == "path":
        goals = [{"path": [_goal(pose, orientation) for pose in poses[0]]}]
    else:
        ends = [leg[-1] for leg in poses]
        goals = [_goal(pose, orientation) for pose in [poses[0][0]] * bool(kind.moves) + ends]
    task = ms.make_task(
        modules=ms.Database(arm.modules, "planted"),
        space={"slots": [[id_] for id_ in arm.module_ids]},
        goals=goals,
        payload=_PAYLOAD,
        obstacles=solids.boxes_round(postures, kind.boxes, random),
        collisions=kind.boxes > 0,
        motion=kind.moves == "motion",
    )
    return Trial(task, arm, legs)


@cache
def _space(name: str, joints: int) -> ms.Space:
    db = ms.load_db(name)
    if name == "hebi":
        db = db.subset(m.id for m in db.modules if m.id.startswith(("X5", "X8", "X-base")) and "inline" not in m.id)
    else:
        db = db.subset(m.id for m in db.modules if all(joint.type == "revolute" for joint in m.joints))
    return ms.Space(db, joints, joints, min_links_between_joints=int(name == "hebi"), max_links_between_joints=1)


def _arm(name: str, joints: int, random: np.random.Generator) -> ms.Assembly:
    """Each module is a copy of its own, so that every joint can have its own limit. No connector is rated."""
    (arm,) = _space(name, joints).sample(1, int(random.integers(2**62)))
    modules = []
    for place, module in enumerate(arm.modules):
        ends = {end: replace(getattr(module, end), max_force=np.inf, max_moment=np.inf) for end in ("inlet", "outlet")}
        modules.append(replace(module, id=f"{module.id} {place}", **ends))
    return replace(arm, modules=tuple(modules))


def _legs(kind: Kind, arm: ms.Assembly, solids: "_Solids", random: np.random.Generator) -> list[np.ndarray] | None:
    """Three single postures, a path, or two moves of which one may bend. None if the arm keeps hitting itself."""
    lower, upper = np.maximum(arm.chain.figures("lower"), -np.pi), np.minimum(arm.chain.figures("upper"), np.pi)
    share = np.linspace(0, 1, 41)[:, None]

    def leg(start: np.ndarray) -> np.ndarray:
        if not kind.moves:
            return random.uniform(lower, upper)[None]
        end = start + random.uniform(-1, 1, arm.dof) * (0.5 if kind.moves == "path" else 1.5)
        bend = random.uniform(-0.3, 0.3, arm.dof) * (random.random() < 0.5)
        return start + share * (end - start) + 4 * share * (1 - share) * bend

    legs: list[np.ndarray] = []
    for _ in range(30):
        new = leg(legs[-1][-1] if legs else random.uniform(lower, upper))
        if ((lower <= new) & (new <= upper)).all() and (not kind.boxes or all(map(solids.is_free, new))):
            legs.append(new)
        if len(legs) == {"path": 1, "motion": 2, "": 3}[kind.moves]:
            return legs
    return None


def loaded_model(arm: ms.Assembly) -> pin.Model:
    """With the payload at its TCP."""
    model = arm.to_pinocchio()
    tool = model.frames[model.getFrameId("tcp")]
    model.inertias[arm.dof] += tool.placement.act(pin.Inertia(_PAYLOAD, np.zeros(3), np.zeros((3, 3))))
    return model


def _with_torques(arm: ms.Assembly, postures: np.ndarray, kind: Kind, random: np.random.Generator) -> ms.Assembly:
    """If they are not tight, the limits are the modules' own, or twice the need if that is more."""
    model = loaded_model(arm)
    data = model.createData()
    needs = np.abs([pin.computeGeneralizedGravity(model, data, q).copy() for q in postures]).max(axis=0)
    tight = np.maximum(needs * random.uniform(*_SPARE_TORQUE, arm.dof), 1e-3)
    limits = iter((tight if kind.tight else np.maximum(arm.chain.figures("peak_torque"), 2 * needs)).tolist())
    modules = []
    for module in arm.modules:
        joints = [
            replace(j, peak_torque=limit, continuous_torque=limit)
            for j, limit in zip(module.joints, limits, strict=False)
        ]
        modules.append(replace(module, joints=tuple(joints)))
    return replace(arm, modules=tuple(modules))


def _goal(pose: np.ndarray, orientation: str) -> dict:
    turned = {"full": {"quaternion": Rotation.from_matrix(pose[:3, :3]).as_quat()}, "axis": {"axis": pose[:3, 2]}}
    return {"position": pose[:3, 3], **turned.get(orientation, {})}


class _Solids:
    """An arm's shapes on Pinocchio and coal."""

    def __init__(self, arm: ms.Assembly) -> None:
        self._model, self._geometry = arm.to_pinocchio(), arm.to_pinocchio_geometry()
        self._data, self._placed = self._model.createData(), self._geometry.createData()
        for request in self._placed.collisionRequests:
            request.security_margin = 1e-4

    def is_free(self, q: np.ndarray) -> bool:
        return not pin.computeCollisions(self._model, self._data, self._geometry, self._placed, q, True)

    def boxes_round(self, postures: np.ndarray, boxes: int, random: np.random.Generator) -> list[dict]:
        """Each is pushed from afar towards some shape of the arm, until it is 1 to 3 cm from the nearest."""
        shapes, poses = [], []
        for q in postures if boxes else ():
            pin.updateGeometryPlacements(self._model, self._data, self._geometry, self._placed, q)
            shapes += [each.geometry for each in self._geometry.geometryObjects]
            poses += [pose.homogeneous for pose in self._placed.oMg]
        places = [coal.Transform3s(pose[:3, :3], pose[:3, 3]) for pose in poses]
        for shape in shapes:
            shape.computeLocalAABB()
        centres = np.reshape([pose[:3, 3] for pose in poses], (-1, 3))
        radii = np.array([shape.aabb_radius + np.linalg.norm(shape.aabb_center) for shape in shapes])
        found: list[dict] = []
        while len(found) < boxes:
            size, turn = random.uniform(0.05, 0.3, 3), Rotation.random(random_state=random)
            box, way, gap = (
                coal.Box(*size),
                Rotation.random(random_state=random).apply([1, 0, 0]),
                random.uniform(*_GAPS),
            )
            at = centres[random.integers(len(centres))] + 3 * way
            for _ in range(40):
                least = np.linalg.norm(centres - at, axis=1) - radii - np.linalg.norm(size) / 2
                place, distance = coal.Transform3s(turn.as_matrix(), at), np.inf
                for k in np.argsort(least).tolist():
                    if least[k] > distance:
                        break
                    request, result = coal.DistanceRequest(), coal.DistanceResult()
                    distance = min(distance, coal.distance(box, place, shapes[k], places[k], request, result))
                if distance < min(gap + 0.002, _GAPS[1]):
                    found += [{"box": size, "position": at, "quaternion": turn.as_quat()}] * (distance >= _GAPS[0])
                    break
                at = at - (distance - gap) * way
        return found


def planted_time(trial: Trial) -> float:
    """s. That of its legs, each from rest to rest, as TOPP-RA times them within the arm's limits."""
    import toppra

    chain, model = trial.arm.chain, loaded_model(trial.arm)
    data, rotors = model.createData(), chain.figures("gear_ratio") ** 2 * chain.figures("motor_inertia")
    speed, acceleration, torque = (
        np.outer(np.minimum(chain.figures(name), most), [-1, 1])
        for name, most in (("max_speed", 100), ("max_acceleration", 1e4), ("peak_torque", 1e9))
    )
    limits = [
        toppra.constraint.JointVelocityConstraint(speed),
        toppra.constraint.JointAccelerationConstraint(acceleration),
        toppra.constraint.JointTorqueConstraint(
            lambda q, v, a: pin.rnea(model, data, q, v, a) + rotors * a, torque, chain.figures("coulomb_friction")
        ),
    ]
    curves = (toppra.SplineInterpolator(np.linspace(0, 1, len(leg)), leg) for leg in trial.legs)
    grid = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2
    return sum(
        toppra.algorithm.TOPPRA(limits, curve, gridpoints=grid).compute_trajectory().duration for curve in curves
    )
