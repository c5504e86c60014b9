"""Find the lightest arm of HEBI modules that carries 0.5 kg between two points above a table."""

import modsearch as ms

actuators = ["X5-1", "X5-4", "X8-9"]
tubes = ["X5-tube-175-180", "X5-tube-325-180", "X5-tube-475-180"]
task = ms.make_task(
    modules="hebi",
    # One list of choices per place in the arm, from the base to the tool.
    space={"slots": ["X-base", actuators, "X5HeavyRightOutside", actuators, tubes, actuators, tubes, "X5-1", "X-tool"]},
    payload=0.5,
    goals=[{"name": "pick", "position": [0.4, 0.2, 0.1]}, {"name": "place", "position": [0.1, -0.45, 0.3]}],
    obstacles=[{"name": "table", "box": [1.5, 1.5, 0.04], "position": [0, 0, -0.02]}],
)

found = ms.search(task, rank_by=["mass", "cost"], top=3)
print(found)

best = found.results[0]
print(f"\nThe winner weighs {best.metrics['mass']:.2f} kg.")
for goal in best.goals:
    print(f"{goal.name}: joint angles {goal.q.round(2)} rad, torques {goal.torque.round(1)} N·m")
