"""Ask Timor for its models of arms with reversed modules, and write `timor_reversed.json`.

Run it in Timor's environment (see benchmarks/timor.py), with HOME at a scratch folder:

    python -m tests.formats.cobra.timor_reversed ../shared/data/cobra [ARMS_A_SET]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

ANSWERS = Path(__file__).with_suffix(".json")
# Each published set's base, end effector, and the type and size of its flanges.
PUBLISHED = {"IMPROV": ("1", "12", "schunk", [1]), "geometric_primitive_modules": ("base", "eef", "default", [0.08])}


def _figures(seed, count):
    """Irregular numbers within ±1, which no release of NumPy changes."""
    return np.sin(seed * 12.9 + np.arange(1, count + 1) ** 2 * 7.3)


def _pose(seed):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_rotvec(2 * _figures(seed, 3)).as_matrix(), 0.1 * _figures(-seed, 3)
    return pose.tolist()


def _module(id_, seed, ends, joints=()):
    """A lopsided module. `ends` are the type, gender and size of its two connectors."""
    bodies = [
        {
            "ID": f"body{k}",
            "mass": 0.5 + k,
            "r_com": (0.05 * _figures(seed + k, 3)).tolist(),
            "inertia": [[0.01, 0.001, 0], [0.001, 0.012, 0.002], [0, 0.002, 0.015]],
            "collision": [],
            "connectors": [],
        }
        for k in range(len(joints) + 1)
    ]
    for k, (name, (type_, gender, size)) in enumerate(zip("ab", ends, strict=True)):
        connector = {"ID": name, "type": type_, "gender": gender, "size": size, "pose": _pose(seed + 3 + k)}
        bodies[-k]["connectors"].append(connector)
    records = [
        {"ID": f"joint{k}", "type": type_, "parent": f"body{k}", "child": f"body{k + 1}"}
        | {"poseParent": _pose(seed + 5 + k), "poseChild": _pose(seed + 8 + k), "gearRatio": 50 + k}
        | {"motorInertia": 1e-5, "limits": {"positionLower": -2, "positionUpper": 2, "peakTorque": 10 + k}}
        for k, type_ in enumerate(joints)
    ]
    return {"header": {"ID": id_, "name": id_}, "bodies": bodies, "joints": records}


def write_set(name, published, folder):
    """`lopsided` has genderless flanges. A published set gains two gender changers, and loses its meshes."""
    if name == "lopsided":
        flange = ("flange", "h", [1])
        modules = [
            _module("base", 1, [("base", "f", [1]), flange]),
            _module("tool", 20, [flange, ("eef", "m", [1])]),
            _module("link", 40, [flange] * 2),
            _module("turn", 60, [flange] * 2, ["revolute"]),
            _module("three", 80, [flange] * 2, ["revolute", "fixed", "prismatic"]),
        ]
    else:
        modules = json.loads(Path(published, name, "modules.json").read_text(encoding="utf-8"))["modules"]
        for body in (body for module in modules for body in module["bodies"]):
            body["collision"] = []
            body.pop("visual", None)
        type_, size = PUBLISHED[name][2:]
        modules += [_module(2 * g, seed, [(type_, g, size)] * 2) for g, seed in (("f", 1), ("m", 20))]
    path = Path(folder, name, "modules.json")
    path.parent.mkdir()
    path.write_text(json.dumps({"modules": modules}))
    return path


def _chain(db, name, rng):
    """Each module's id, and its connectors in the order in which the arm meets them."""
    if name == "lopsided":
        both_ways = [(id_, *ends) for id_ in ("link", "turn", "three") for ends in ("ab", "ba")]
        return [("base", "a", "b"), *map(tuple, rng.permutation(both_ways).tolist()), ("tool", "a", "b")]

    def sold(id_):
        connectors = db.by_id[id_].available_connectors.items()
        return id_, *(key[-1] for key, _ in sorted(connectors, key=lambda item: item[1].gender.name != "f"))

    base, tool, type_, _ = PUBLISHED[name]
    inner = [
        m for m in db if all(c.type == type_ for c in m.available_connectors.values()) and m.id not in ("ff", "mm")
    ]
    joints, links = (sorted(m.id for m in inner if bool(m.joints) == moves) for moves in (True, False))
    first, *others = (sold(str(rng.choice(ids))) for ids in (joints, links, joints, links, joints))
    turned = [(id_, outlet, inlet) for id_, inlet, outlet in others]
    return [sold(base), first, ("ff", "a", "b"), *turned, ("mm", "a", "b"), sold(tool)]


def main(published, arms=2):
    from benchmarks.timor_peer import stay_offline

    stay_offline()
    from timor.Module import ModuleAssembly, ModulesDB

    answers, rng = [], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("lopsided", *PUBLISHED):
            db = ModulesDB.from_json_file(write_set(name, published, folder))
            for _ in range(int(arms)):
                chain = _chain(db, name, rng)
                connections = [(k, chain[k][2], k + 1, chain[k + 1][1]) for k in range(len(chain) - 1)]
                saved = {"moduleSet": name, "moduleOrder": [id_ for id_, _, _ in chain]}
                saved |= {"moduleConnection": connections, "baseConnection": [(0, chain[0][1], 0)]}
                saved["basePose"] = [np.eye(4).tolist()]
                robot = ModuleAssembly.from_json_data(saved, db).robot
                q, dq, ddq = rng.uniform(-1, 1, (3, robot.dof)).round(2)
                figures = {"q": q, "dq": dq, "ddq": ddq, "tcp": robot.fk(q).homogeneous}
                figures |= {"tau": robot.id(q, dq, ddq, friction=False), "peak_torque": robot.joint_torque_limits}
                answers.append({"saved": saved} | {key: value.round(10).tolist() for key, value in figures.items()})
    ANSWERS.write_text("[\n" + ",\n".join(map(json.dumps, answers)) + "\n]\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
