"""The lightest of 18,677,760,000 arms, beside Timor on 1,000 of them; and how time grows with the space."""

from dataclasses import replace

import numpy as np

import modsearch as ms
from benchmarks.inputs import search_command, shared, shared_task
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor

_OTHER_TASKS = 12


def measure() -> list[Measurement]:
    path, task = shared("tasks/improv-billions.yaml"), shared_task("improv-billions")
    timor = run_timor(task, 1000).wall
    search_command("six-axis")
    command, answer = search_command(path, "--jobs", 2)
    mass, limit = answer["results"][0]["mass"], f"< {timor:.1f} s (Timor, 1,000 arms)"
    others = [cpu_seconds(lambda seed=seed: ms.search(_moved(task, seed), n_jobs=1)) for seed in range(_OTHER_TASKS)]
    times, masses = (sorted(t for t, _ in others), [r.results[0].metrics["mass"] for _, r in others if r.results])
    example, listed = search_command("six-axis")
    return [
        Measurement("lightest, proven", f"{mass} kg", "≤ 8.684 kg", mass <= 8.684 and answer["complete"]),
        Measurement("whole command, two workers", f"{command.wall:.1f} s", limit, command.wall < timor),
        # A worker holds less than the main process, which also has the walk.
        Measurement(
            "memory, three processes", f"under {3 * command.megabytes:.0f} MB", "< 2 GB", 3 * command.megabytes < 2000
        ),
        Measurement(
            f"{_OTHER_TASKS} random tasks ({min(masses):.1f} to {max(masses):.1f} kg), one core",
            f"median {np.median(times):.1f} s, most {times[-1]:.1f} s",
            limit,
            times[-1] < timor and all(result.complete for _, result in others),
        ),
        Measurement(f"six-axis ({listed['space_size']:.1e} arms), whole command", f"{example.wall:.1f} s"),
        *_growth(),
    ]


def _moved(task, seed):
    """The task with its goals moved at random, and another payload."""
    random = np.random.default_rng(seed)
    goals = []
    for goal, rpy in zip(task.goals, [(np.pi, 0, 0), (np.pi / 2, 0, 0), (np.pi, 0, 1)], strict=True):
        position = goal.targets[0].pose[:3, 3] * random.uniform(0.7, 1.4) + random.uniform(-0.1, 0.1, 3)
        goals.append({"position": position, "rpy": rpy + random.uniform(-0.5, 0.5, 3), "force": goal.wrench[:3]})
    moved = ms.make_task(goals=goals, payload=random.uniform(1, 5), tolerance={"position": 1e-4, "orientation": 1e-3})
    return replace(task, goals=moved.goals)


def _growth() -> list[Measurement]:
    """The example's task on ever more of the X series' spacers, each space about ten times the one before."""
    task = ms.load_task("six-axis")
    example = list(task.space_options.use)
    rest = [m.id for m in task.database.of_kind("link") if m.id.startswith("X5") and m.id not in example]
    spacers = ["X5LightLeft", "X5LightRight", "X5-tube-325-90", "X5-tube-325-270"]
    spacers += [id_ for id_ in example if task.database[id_].kind == "link" and id_ not in spacers] + rest
    others = [id_ for id_ in example if id_ not in spacers]
    measurements = []
    for count in (4, 6, 9, 14, 22):
        space = ms.Space(task.database.subset(others + spacers[:count]), 6, 6, 1, 1)
        seconds, result = cpu_seconds(lambda space=space: ms.search(task, space, n_jobs=1), repeats=3)
        measurements.append(
            Measurement(f"six-axis, {space.size:.1e} arms", f"{seconds:.2f} s, {result.summary.checked:,} checked")
        )
    return measurements
