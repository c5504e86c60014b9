"""Human movement, studied with the mechanics that the robots use."""

from importlib import import_module
from typing import Any

# Names load on first use, so that one study does not import what only another needs.
_HOMES = {
    "MuscleArm": "muscle_arm.model",
    "load_muscle_arm": "muscle_arm.load",
    "make_muscle_arm": "muscle_arm.load",
    "study_muscle_arm": "muscle_arm.study",
    "Walker": "push_recovery.walker",
    "Push": "push_recovery.push",
    "sweep_pushes": "push_recovery.sweep",
    "Recording": "push_recovery.recording",
    "load_recording": "push_recovery.recording",
    "fit_step": "push_recovery.fitting",
    "size_joints": "push_recovery.sizing",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modsearch.biomech' has no attribute {name!r}")
    return getattr(import_module(f"modsearch.biomech.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
