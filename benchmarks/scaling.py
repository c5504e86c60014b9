"""How time and memory grow with the workers, the assemblies and the goals."""

import json
import tempfile
from pathlib import Path

from benchmarks.inputs import CommandRun, search_command, shared
from benchmarks.measurement import Measurement

_JOINTS, _ADAPTERS, _LINKS = [21, 23], [6, 7, 8, None], [4, 5, 14, 15]
_GAP = [_ADAPTERS, _LINKS, _ADAPTERS]
_ARM = [_JOINTS, *_GAP, _JOINTS, *_GAP, _JOINTS, [6, 7, 8, 5, None], [12, 13, 16, 101]]
_GOALS = [
    {"position": [0.55, 0.2, 0.1], "rpy": ["pi", 0, 0]},
    {"position": [0.3, -0.65, 0.6], "rpy": ["pi/2", 0, 0]},
    {"position": [-0.25, 0.35, 0.15], "rpy": ["pi", 0, 1], "force": [0, 0, -50]},
]


def measure() -> list[Measurement]:
    _search(1, 3)
    (one, size), (ten, _), (many_goals, _) = _search(4, 3), _search(40, 3), _search(4, 30)
    alone, paired = ten.wall, _search(40, 3, jobs=2)[0].wall
    gain = f"{alone / paired:.2f}× ({alone:.0f} s to {paired:.0f} s)"
    return [
        Measurement(f"two workers, {10 * size:,} arms", gain, "≥ 1.8×", alone / paired >= 1.8),
        *_tenfold(f"10 times {size:,} arms", one, ten),
        *_tenfold("30 goals for 3", one, many_goals),
    ]


def _tenfold(what: str, before: CommandRun, after: CommandRun) -> list[Measurement]:
    longer, more = after.wall / before.wall, after.megabytes / before.megabytes
    times = f"{longer:.1f}× ({before.wall:.1f} s to {after.wall:.1f} s)"
    return [
        Measurement(f"{what}: time", times, "≤ 11×", longer <= 11),
        Measurement(
            f"{what}: memory", f"{before.megabytes:.0f} MB to {after.megabytes:.0f} MB", "within 10 %", more <= 1.1
        ),
    ]


def _search(pedestals: int, goals: int, jobs: int = 1) -> tuple[CommandRun, int]:
    """An exhaustive search of IMPROV arms.

    Pedestals of heights up to 0.2 m make more arms that are as hard and share no kinematics. Further goals lie within
    1 cm of the first three, so that about as many arms stay feasible.
    """
    heights = [0.2 * (k + 0.5) / pedestals for k in range(pedestals)]
    outlet = {"type": "schunk", "size": 1}
    bases = [{"id": f"p{h}", "inlet": "base", "outlet": outlet | {"position": [0, 0, h]}, "mass": h} for h in heights]
    poses = [
        _GOALS[k % 3] | {"position": [x - 0.0006 * (k // 3) for x in _GOALS[k % 3]["position"]]} for k in range(goals)
    ]
    task = {"modules": "db.json", "space": {"slots": [[base["id"] for base in bases], *_ARM]}, "goals": poses}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "db.json").write_text(json.dumps({"extends": str(shared("data/cobra/IMPROV")), "modules": bases}))
        Path(folder, "task.json").write_text(json.dumps(task | {"payload": 3, "collisions": False}))
        command, answer = search_command(Path(folder, "task.json"), "--exhaustive", "--jobs", jobs)
    return command, answer["space_size"]
