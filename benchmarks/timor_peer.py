"""Score assemblies with Timor's fastest mode. Runs in Timor's own environment: JSON in, JSON out.

For each arm: ids to model, inverse kinematics for each goal until one fails, then static torque. Timor has no
payload or goal force, so it does a little less than modsearch does.
"""

import json
import logging
import sys
import time
import types
from pathlib import Path


def stay_offline():
    """Timor downloads module sets and schemas on import; these stand-ins give it none."""
    schema = Path.home() / "schema.json"
    schema.write_text(json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", "$id": "schema"}))
    names = ("cobra", "cobra.robot", "cobra.robot.robot", "cobra.utils", "cobra.utils.schema")
    for name in names:
        sys.modules[name] = types.ModuleType(name)
        parent, _, child = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], child, sys.modules[name])
    sys.modules["cobra.robot.robot"].get_available_module_dbs = set
    sys.modules["cobra.robot.robot"].get_module_db = None
    sys.modules["cobra.utils.schema"].get_schema = lambda *_, **__: schema


def main(request):
    stay_offline()
    import numpy as np
    from timor import Geometry, Module
    from timor.task import Constraints, Obstacle, Task, Tolerance
    from timor.utilities.tolerated_pose import ToleratedPose
    from timor.utilities.transformation import Transformation

    logging.disable(logging.WARNING)
    db = Module.ModulesDB.from_json_file(Path(request["modules"]))
    goals = [
        ToleratedPose(
            Transformation(np.array(pose)),
            Tolerance.Composed([Tolerance.CartesianSpheric(r=(0, distance)), Tolerance.RotationAbsolute((0, angle))]),
        )
        for pose, distance, angle in request["goals"]
    ]
    options = {"ik_method": "jacobian_cpp", "ignore_self_collisions": True}
    if request["collisions"]:
        boxes = [
            Obstacle.Obstacle(str(k), Geometry.Box(dict(zip("xyz", size, strict=True)), Transformation(np.array(pose))))
            for k, (size, pose) in enumerate(request["boxes"])
        ]
        cell = Task.Task(Task.TaskHeader("cell"), obstacles=boxes, constraints=[Constraints.CollisionFree()])
        options = {"ik_method": "jacobian_cpp", "task": cell}

    def is_feasible(ids):
        robot = Module.ModuleAssembly.from_serial_modules(db, ids).robot
        for goal in goals:
            q, solved = robot.ik(goal, **options)
            if not solved or (np.abs(robot.static_torque(q)) > robot.joint_torque_limits).any():
                return False
        return True

    is_feasible(request["timed"][0])
    start, wall = time.process_time(), time.perf_counter()
    for ids in request["timed"]:
        is_feasible(ids)
    spent = {"cpu": time.process_time() - start, "wall": time.perf_counter() - wall}
    return {**spent, "found": sum(map(is_feasible, request["known_feasible"]))}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(main(json.loads(Path(sys.argv[1]).read_text()))))
