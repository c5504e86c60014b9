"""The bound: a figure of the first metric that no arm of the space can beat."""

import math

from modsearch.evaluation.problem import Problem
from modsearch.metrics.registry import MOTION_METRICS, SUMS


def open_bound(problem: Problem, least: float) -> float | None:
    """The best that an arm without a verdict could do; None if nothing is known.

    A sum, or a metric of the motion, cannot be below `least`.
    """
    name = problem.ranking.names[0]
    if name not in problem.ranking.built_in:
        return None
    if name in SUMS or name in MOTION_METRICS:
        return round(least, 9)
    most = float(problem.ceilings[name].max()) if name in problem.ceilings else 1.0 if name == "coverage" else math.inf
    return most if most < 1e7 else None
