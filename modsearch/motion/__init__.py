"""Collision-free paths through a task's goals, and their timing."""

from modsearch.motion.planning import Motion, NoMotion, plan_motion
from modsearch.motion.time_bounds import least_cycle_time

__all__ = ["Motion", "NoMotion", "least_cycle_time", "plan_motion"]
