"""The speed of the search under each posture metric, against the two basic ones."""

import modsearch as ms
from benchmarks.measurement import Measurement, cpu_seconds

_OTHERS = ("force_along", "stiffness_along", "spare_payload", "deflection", "stiffness_mismatch")


def measure() -> list[Measurement]:
    """On `shelf`'s arms, whose tubes bend, with goals that leave them a null space to climb in."""
    space = ms.load_task("shelf").space
    goals = [{"position": [0.1, -0.45, 0.06], "axis": [0, 0, -1]}, {"position": [0.62, 0.1, 0.27], "axis": [1, 0, 0]}]
    wanted = [[300, 0, 0], [0, 200, 0], [0, 0, 400]]
    task = ms.make_task(goals=goals, payload=0.8, direction=[0, 0, 1], wanted_stiffness=wanted, collisions=False)
    ms.search(task, space, n_jobs=1)
    times = {
        name: cpu_seconds(lambda name=name: ms.search(task, space, name, exhaustive=True, n_jobs=1))[0]
        for name in ("force", "stiffness", *_OTHERS)
    }
    basic = min(times["force"], times["stiffness"])
    return [
        *(Measurement(name, f"{times[name]:.1f} s for {space.size:,} arms") for name in ("force", "stiffness")),
        *(
            Measurement(name, f"{times[name] / basic:.2f}× the faster", "≤ 3×", times[name] <= 3 * basic)
            for name in _OTHERS
        ),
    ]
