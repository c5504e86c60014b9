"""The version of the verdicts, which tells a stored run whether its outcomes still hold."""

import math

from modsearch.evaluation.problem import Problem


def verdicts_version(problem: Problem) -> int:
    """Raise it for the problems in which a change can alter an arm's verdict, postures or values."""
    # Since version 2, the ratings of connectors bind.
    connectors = [end for module in problem.modules for end in (module.inlet, module.outlet)]
    version = 2 if any(min(end.max_force, end.max_moment) < math.inf for end in connectors) else 1
    # Confirmation no longer rejects a sound motion that passes a goal's posture twice.
    moves = any(task.motion for task in problem.tasks)
    version += problem.confirm_each and moves
    # Motions are planned through more postures and along gradients; an arm with joints to spare gets a second look.
    return version + (20 if moves else 10 * (problem.joints > problem.needed_joints))
