"""How time and memory grow with the workers, the assemblies and the goals."""

import json
import tempfile
from pathlib import Path

from benchmarks.figures import Figure
from benchmarks.inputs import Command, search_command, shared

_ADAPTERS, _LINKS = [6, 7, 8, None], [4, 5, 14, 15]
_ARM = [
    [21, 22, 23, 29],
    _ADAPTERS,
    _LINKS,
    _ADAPTERS,
    [21, 22, 23, 29],
    _ADAPTERS,
    _LINKS,
    _ADAPTERS,
    [21, 22, 23, 29],
]
_GOALS = [
    {"position": [0.55, 0.2, 0.1], "rpy": ["pi", 0, 0]},
    {"position": [0.3, -0.65, 0.6], "rpy": ["pi/2", 0, 0]},
    {"position": [-0.25, 0.35, 0.15], "rpy": ["pi", 0, 1], "force": [0, 0, -50]},
]


def measure() -> list[Figure]:
    tails = [[6, 7, 8, 5, None], [12, 13, 16, 101]]
    small, large = [[1], *_ARM, *tails], [[1], [6, 7, 8, 15, None], *_ARM, [15, None], *tails]
    _search(small, 3)
    (one, size), (ten, ten_size) = _search(small, 3), _search(large, 3)
    many_goals, _ = _search(small, 30)
    minute = [[1], [6, 7, 8, 5, 15, None], *_ARM, [6, 8, None], *tails]
    (alone, minute_size), (paired, _) = _search(minute, 3), _search(minute, 3, jobs=2)
    gain = alone.wall / paired.wall
    return [
        Figure(
            f"two workers, {minute_size:,} arms",
            f"{gain:.2f}× ({alone.wall:.0f} s to {paired.wall:.0f} s)",
            "≥ 1.8×",
            gain >= 1.8,
        ),
        *_tenfold(f"{ten_size / size:.1f} times {size:,} arms", one, ten),
        *_tenfold("30 goals for 3", one, many_goals),
    ]


def _tenfold(what: str, before: Command, after: Command) -> list[Figure]:
    longer, more = after.wall / before.wall, after.megabytes / before.megabytes
    return [
        Figure(f"{what}: time", f"{longer:.1f}× ({before.wall:.1f} s to {after.wall:.1f} s)", "≤ 11×", longer <= 11),
        Figure(f"{what}: memory", f"{before.megabytes:.0f} MB to {after.megabytes:.0f} MB", "within 10 %", more <= 1.1),
    ]


def _search(slots: list, goals: int, jobs: int = 1) -> tuple[Command, int]:
    """An exhaustive search. Further goals lie within 1 cm of the first three, so that as many arms stay feasible."""
    poses = [
        _GOALS[k % 3] | {"position": [x - 0.0006 * (k // 3) for x in _GOALS[k % 3]["position"]]} for k in range(goals)
    ]
    task = {"modules": str(shared("data/cobra/IMPROV")), "space": {"slots": slots}, "goals": poses}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "task.json")
        path.write_text(json.dumps(task | {"payload": 3, "collisions": False}))
        command, answer = search_command(path, "--exhaustive", "--jobs", jobs)
    return command, answer["space_size"]
