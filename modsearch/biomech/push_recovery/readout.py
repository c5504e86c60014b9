"""From the reference walker's solution to a step of the walker asked for."""

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.phases import STAGES
from modsearch.biomech.push_recovery.push import PLACES, pulse
from modsearch.biomech.push_recovery.solver import Solution
from modsearch.biomech.push_recovery.step import Step, StepOutcome
from modsearch.biomech.push_recovery.transcription import Transcription
from modsearch.biomech.push_recovery.walker import Walker

TOLERANCE = 1e-5


def read_outcome(layout: Transcription, solution: Solution, violation: float, walker: Walker) -> StepOutcome:
    """The step, if `solution` is one. `violation` is in the reference walker's units."""
    # Whichever row is missed most, its unit grew by no more than the largest of these.
    impulse_scale = walker.torque_scale * walker.time_scale
    violation *= max(
        1, walker.length_scale, 1 / walker.time_scale, walker.force_scale, walker.torque_scale, impulse_scale
    )
    if not solution.converged or not violation <= TOLERANCE:
        cause = "constraints not met" if solution.converged else solution.status.replace("_", " ").lower()
        return StepOutcome(step=None, status=cause, max_violation=violation if np.isfinite(violation) else None)
    return StepOutcome(step=_read_step(layout, solution.values, walker), status="converged", max_violation=violation)


def _read_step(layout: Transcription, values: Array, walker: Walker) -> Step:
    time = layout.instant_times(values[layout.durations])
    q, v, a, forces, line = (values[layout.entries(name)] for name in ("q", "v", "a", "forces", "recorded_push"))
    torque = np.array(
        [[1 - at.within, at.within] @ values[layout.torques[at.interval : at.interval + 2]] for at in layout.instants]
    )
    peak, (start, duration), place = np.split(values[layout.push], [2, 4])
    push = np.outer(pulse(np.clip((time - start) / duration, 0, 1)), peak) + line[:, :2] + line[:, 2:] * time[:, None]
    return Step(
        walker=walker,
        time=time * walker.time_scale,
        phase=np.array([STAGES[at.stage].phase for at in layout.instants]),
        q=q * walker.coordinate_scale,
        v=v * walker.coordinate_scale / walker.time_scale,
        a=a * walker.coordinate_scale / walker.time_scale**2,
        torque=torque * walker.torque_scale,
        contact_force=forces.reshape(-1, 4, 2) * walker.force_scale,
        push=push * walker.force_scale,
        push_place=PLACES[int(place.argmax())],
        step_length=float(values[layout.length[0]] * walker.length_scale),
    )
