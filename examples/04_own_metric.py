"""Rank arms by a function of your own: here, how many different parts must be kept as spares."""

import modsearch as ms


def part_types(candidate: ms.Candidate) -> int:
    """Lower is better. A candidate also has its Pinocchio `model` and its `postures`."""
    return len(set(candidate.assembly.module_ids))


actuators = ["X5-1", "X5-4", "X8-9"]
tubes = ["X5-tube-175-180", "X5-tube-325-180"]
task = ms.make_task(
    modules="hebi",
    space={"slots": ["X-base", actuators, "X5LightRight", actuators, tubes, actuators, tubes, actuators, "X-tool"]},
    payload=0.5,
    goals=[{"position": [0.4, 0.2, 0.1]}],
)
print(ms.search(task, rank_by=[part_types, "mass"], top=3))
