"""The whole study: a movement, and the muscle forces and stiffness that it allows at chosen times."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Self, cast

import numpy as np
from pydantic import Field, model_validator

from modsearch.biomech.muscle_arm import goals
from modsearch.biomech.muscle_arm.instant import Instant
from modsearch.biomech.muscle_arm.load import load_muscle_arm, with_gravity
from modsearch.biomech.muscle_arm.model import MuscleArm, Plant
from modsearch.biomech.muscle_arm.movement import Controller, Movement, simulate
from modsearch.biomech.muscle_arm.records import MAX_SECONDS, MovementRecord
from modsearch.biomech.muscle_arm.stiffness import Form
from modsearch.errors import ModsearchError, warn
from modsearch.files.document import Document
from modsearch.files.fields import FORMAT, Count, Flag, Many, NonNegative, choice
from modsearch.files.output import jsonable
from modsearch.files.values import BadValue

SOURCE = (
    'D. Stanev and K. Moustakas, "Stiffness modulation of redundant musculoskeletal systems", '
    "J. Biomech. 85 (2019) 101-107, doi:10.1016/j.jbiomech.2019.01.017"
)
MAX_TIMES = 2001
MAX_SAMPLES = 100_000
_MOST_SAMPLED_FORCES = 20_000_000


class _Options(MovementRecord):
    times: Many[NonNegative] | None = None
    plant: Annotated[str, choice("physical", "published")] = "physical"
    stiffness: Annotated[str, choice("compliance", "published")] | None = None
    gravity: Flag | None = None
    samples: Count = Field(default=0, le=MAX_SAMPLES)
    seed: Count = 0

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if self.times is not None and not 1 <= len(self.times) <= MAX_TIMES:
            raise BadValue(f"needs from 1 to {MAX_TIMES} times, not {len(self.times)}", "times")
        if self.times and max(self.times) > MAX_SECONDS:
            raise BadValue(f"must be at most {MAX_SECONDS:g} s, not {max(self.times):g}", "times")
        return self


@dataclass(frozen=True, eq=False)
class Study:
    """A `movement` and its `instants`. `missed` are the times that it broke down before reaching.

    `form` is the hand stiffness that the summary and the plots show.
    """

    movement: Movement
    instants: tuple[Instant, ...]
    missed: tuple[float, ...]
    form: Form

    @property
    def arm(self) -> MuscleArm:
        """The model."""
        return self.movement.controller.arm

    def at(self, t: float, *, samples: int = 0, seed: int = 0) -> Instant:
        """The instant at any time (s) of the movement."""
        return Instant(self.movement.controller, t, *self.movement.state(t), samples, seed)

    def to_dict(self, *, points: bool = False) -> dict[str, Any]:
        """What `--json` prints. `points` adds each instant's vertices and samples."""
        arm, controller = self.arm, self.movement.controller
        path, reaching = controller.path, controller.reaching
        straight = path if isinstance(path, goals.SigmoidPath) else None
        breakdown = {"t": self.movement.end, "cause": self.movement.breakdown, "missed_times": self.missed}
        header = {
            "format": FORMAT,
            "source": SOURCE,
            "model": arm.name,
            "plant": controller.plant,
            "gamma": reaching.gamma if straight and reaching.goal is None else None,
            "goal": straight and straight.start + straight.travel,
            "duration": reaching.duration,
            "null_space": "hold" if controller.holds else "free",
            "gravity": arm.gravity,
            "axes": ["xyz"[axis] for axis in arm.axes],
            "joints": arm.joints.names,
            "muscles": arm.muscles.names,
            "muscle_max_force": arm.muscles.max_force,
            "optimal_length": arm.muscles.optimal_length,
            "breakdown": breakdown if self.movement.breakdown else None,
        }
        return jsonable(header) | {"instants": [instant.to_dict(points=points) for instant in self.instants]}


def study_muscle_arm(
    arm: MuscleArm | str | Path | None = None, *, path: goals.Path | None = None, **options: Any
) -> Study:
    """Move an arm, and find its feasible muscle forces and its stiffness along the way.

    Args:
        arm: A model or its file; the built-in one if None.
        path: Replaces the straight line: a function from time (s) to the hand's position (m), velocity (m/s) and
            acceleration (m/s²), each along the task's axes.
        **options: Those below. The first seven replace the keys of the model's `movement`.

    Keyword Args:
        gamma: The direction of the line, in rad from the first task axis towards the second.
        distance: The length of the line, in m.
        goal: Where the hand ends, in m, in place of those two.
        duration: The time that the movement takes, in s.
        kp: The controller's gain on position, in 1/s².
        kd: Its gain on velocity, in 1/s.
        null_space: "free" or "hold": what becomes of the joints' motion that does not move the hand.
        times: The instants to study, in s; eleven over the duration if absent.
        plant: "physical" or "published".
        stiffness: "compliance" or "published": the form of the hand's stiffness in the summary and plots.
        gravity: True or False, in place of the model's.
        samples: How many uniform samples stand for the feasible set, in place of its vertices.
        seed: Fixes those samples.

    Returns:
        The `movement`, and its `instants` at the times asked for.
    """
    document = Document.from_data(options, "options")
    asked = document.parse(_Options)
    arm = arm if isinstance(arm, MuscleArm) else load_muscle_arm(arm)
    if asked.gravity is not None:
        arm = with_gravity(arm, asked.gravity)
    changes = {key: value for key, value in asked.changes().items() if key in MovementRecord.model_fields}
    if path and "goal" in changes:
        raise ModsearchError("a path takes the place of goal, gamma and distance; give one or the other")
    reaching = replace(arm.reaching, **changes)
    times = asked.times or [round(reaching.duration * tenth / 10, 12) for tenth in range(11)]
    if asked.samples * len(times) * len(arm.muscles.names) > _MOST_SAMPLED_FORCES:
        raise document.error(("samples",), f"samples × times × muscles must be at most {_MOST_SAMPLED_FORCES:,}")
    end = float(np.max([reaching.duration, *times]))
    path = path or goals.straight_path(arm, reaching)
    controller = Controller(arm, path, reaching, cast(Plant, asked.plant))
    controller.check_start()
    goals.check_reach(arm, path, end)
    movement = simulate(controller, end)
    if movement.breakdown:
        warn(f"the movement breaks down at t = {movement.end:.3f} s: {movement.breakdown}")
    instants = [
        Instant(controller, t, *movement.state(t), asked.samples, asked.seed) for t in times if t <= movement.end
    ]
    form = asked.stiffness or ("published" if asked.plant == "published" else "compliance")
    return Study(movement, tuple(instants), tuple(t for t in times if t > movement.end), cast(Form, form))
