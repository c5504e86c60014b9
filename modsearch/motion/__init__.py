"""Collision-free paths through a task's goals, and their timing."""

from modsearch.motion.planning import Motion, NoMotion, Planner
from modsearch.motion.promises import Effort

__all__ = ["Effort", "Motion", "NoMotion", "Planner"]
