"""Collision-free paths through a task's goals, and their timing."""

from modsearch.motion.planning import Motion, NoMotion, Planner
from modsearch.motion.time_bounds import least_cycle_time

__all__ = ["Motion", "NoMotion", "Planner", "least_cycle_time"]
