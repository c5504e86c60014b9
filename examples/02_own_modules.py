"""Describe a few modules, and list the arms that trade mass against the force at the tool."""

import modsearch as ms

base = {"id": "base", "inlet": "base", "outlet": "flange"}
# A family makes one module per row. Each joint turns its outlet about y, like an elbow.
joints = {
    "id": "joint-{size}",
    "family": {"sizes": [{"size": "S", "kg": 0.5, "torque": 10}, {"size": "L", "kg": 1.2, "torque": 40}]},
    "inlet": "flange",
    "outlet": {"position": [0, 0, 0.1]},
    "mass": "kg",
    "joints": [{"position": [0, 0, 0.05], "axis": [0, 1, 0], "peak_torque": "torque"}],
}
tubes = {
    "id": "tube-{length:mm}",
    "family": {"length": [0.1, 0.2, 0.3]},
    "inlet": "flange",
    "outlet": {"position": [0, 0, "length"]},
    "mass": "0.1 + 0.6 * length",
}
gripper = {"id": "gripper", "inlet": "flange", "tcp": {"position": [0, 0, 0.1]}, "mass": 0.3}
db = ms.make_db(modules=[base, joints, tubes, gripper])

space = ms.Space(db, min_dof=2, max_dof=3, max_links_between_joints=1, max_links_after_last_joint=1)
task = ms.make_task(goals=[{"position": [0.45, 0, 0.2]}], payload=1.0)
print(ms.search(task, space, pareto=["mass", "force"]))
