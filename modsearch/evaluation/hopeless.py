"""Whether a goal lies so deep in an obstacle that no arm can do it."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from modsearch.collision.pairs import SINK
from modsearch.errors import warn
from modsearch.evaluation.problem import Problem
from modsearch.geometry.depth import distance
from modsearch.kernels.model.target_packing import enclosure
from modsearch.robot.module import Module
from modsearch.robot.stand_in import drift_of
from modsearch.space.automaton import Automaton
from modsearch.tasks.buried import buried_goals


def hopeless_goal(problem: Problem, automaton: Automaton, numbers: dict[Module, int]) -> int | None:
    """Warn of each goal inside an obstacle, and return the number of the first at which every arm must collide.

    That is so if the obstacle holds a ball round the goal that is wider than the tolerance, plus the distance from the
    TCP to the nearest shape of any arm. `numbers` gives the automaton's modules their numbers in the problem.
    """
    goals = [(task, _hopeless_goal(each, automaton, numbers)) for task, each in enumerate(problem.each)]
    return next((problem.first_goal(task) + goal for task, goal in goals if goal is not None), None)


def _hopeless_goal(problem: Problem, automaton: Automaton, numbers: dict[Module, int]) -> int | None:
    hopeless = None
    farthest = cache(lambda: _farthest_shape(automaton, lambda module: problem.modules[numbers[module]]))
    for buried in buried_goals(problem.task, regions=not problem.may_miss):
        goal = problem.task.goals[buried.goal]
        gap = min([farthest(), *(distance(shape, np.zeros(3)) for shape in goal.payload.shapes)])
        # What is fixed to the world may sink in a little.
        proven = buried.depth > enclosure(buried.target)[0] + gap + 2 * SINK and not (problem.may_miss and goal.region)
        hopeless = buried.goal if proven and hopeless is None else hopeless
        verdict = "so no arm can do it" if proven else "which may leave no arm feasible"
        warn(f"{buried.finding}, {verdict}; if the tool may enter that, name it in `touches`")
    return hopeless


def _farthest_shape(automaton: Automaton, adjusted: Callable[[Module], Module]) -> float:
    """m. No arm, in any posture, has its TCP farther than this from the nearest of its shapes."""

    @cache
    def through(module: Module) -> tuple[float, float]:
        """The most from the outlet to one of the module's shapes, and to the inlet."""
        gap, length = math.inf, 0.0
        travels = [max(-j.lower, j.upper) if j.type == "prismatic" else 0.0 for j in module.joints]
        for segment, travel in zip(module.segments, [*travels, 0.0], strict=True):
            end = segment.end[:3, 3]
            own = [distance(shape, end) for body in segment.bodies for shape in body.shapes]
            gap, length = min([gap + math.hypot(*end), *own]) + travel, length + math.hypot(*end) + travel
        drift = drift_of(module)
        return gap + 2 * drift, length + drift

    gaps = [math.inf] + [0.0] * (len(automaton.edges) - 1)
    for state, edges in enumerate(automaton.edges):
        for module, to in edges.items():
            gap, length = through(adjusted(module))
            gaps[to] = max(gaps[to], min(gap, gaps[state] + length))
    return max((gap for gap, accepts in zip(gaps, automaton.accepting, strict=True) if accepts), default=math.inf)
