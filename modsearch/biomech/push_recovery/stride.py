"""Finding one step in a recording, from the angles alone, so that a treadmill makes no difference."""

from dataclasses import dataclass, replace

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.recording import LEG_JOINTS, Recording
from modsearch.biomech.push_recovery.walker import (
    COORDINATES,
    LEFT_HALLUX,
    LEFT_HEEL,
    RIGHT_HALLUX,
    RIGHT_HEEL,
    Walker,
    other_side,
)
from modsearch.errors import ModsearchError, warn

SHORTEST_STEP, LONGEST_STEP = 0.3, 1.5
FEWEST_SAMPLES = 8
# A recording that ends this close to a toe-off, in s, is taken to have been cut there.
_CUT = 0.08
_WELL_BEHIND = 0.9


@dataclass(frozen=True)
class Stride:
    """A step on the `stance` leg: the other toe leaves the ground at `start`, and this one at `end`, in s."""

    start: float
    end: float
    stance: str


def postures(recording: Recording) -> Array:
    """(n, 16): the recorded coordinates, with zero for those that were not recorded."""
    return np.column_stack([recording.angles.get(name, np.zeros(len(recording.time))) for name in COORDINATES])


def on_other_leg(recording: Recording) -> Recording:
    """The recording with left and right swapped."""
    return replace(recording, angles={other_side(name): values for name, values in recording.angles.items()})


def completed(recording: Recording) -> Recording:
    """A recording of half a symmetric cycle, followed by its mirror image. Any other comes back as it is."""
    angles, mirrored, time = recording.angles, on_other_leg(recording).angles, recording.time
    if set(angles) != set(mirrored) or (recording.push is not None and np.any(recording.push)):
        return recording
    if any(abs(angles[name][-1] - mirrored[name][0]) > np.radians(2) for name in LEG_JOINTS):
        return recording
    fading = (time[-1] - time[1:]) / (time[-1] - time[0])
    longer = {
        name: np.concatenate([values, mirrored[name][1:] + (values[-1] - mirrored[name][0]) * fading])
        for name, values in angles.items()
    }
    return replace(recording, time=np.concatenate([time, time[1:] + time[-1] - time[0]]), angles=longer)


def choose_stride(
    recording: Recording, walker: Walker, start: float | None, end: float | None
) -> tuple[Recording, Stride]:
    """The step between the given times, or the step with the push in it, or the first; and its recording."""
    label, time = recording.label, recording.time
    for name, moment in (("start", start), ("end", end)):
        if moment is not None and not time[0] <= moment <= time[-1]:
            raise ModsearchError(f"{label}: the {name}, {moment:g} s, is outside its {time[0]:g} to {time[-1]:g} s")
    strides = _strides(recording, walker, start, end)
    if not strides and start is None and end is None:
        recording = completed(recording)
        if strides := _strides(recording, walker, start, end):
            warn(f"{label}: holds half a symmetric gait cycle, and was continued by its mirror image")
    if not strides:
        raise ModsearchError(
            f"{label}: no step of {SHORTEST_STEP} to {LONGEST_STEP} s from one toe-off to the next was found "
            f"{'there' if (start, end) != (None, None) else f'in its {time[0]:g} to {time[-1]:g} s'}; "
            "check the units and signs, or give both times with --start and --end"
        )
    stride = strides[0]
    if recording.push is not None and recording.push_time is not None and np.any(recording.push):
        peak = recording.push_time[np.hypot(*recording.push.T).argmax()]
        stride = next((found for found in strides if found.start <= peak <= found.end), stride)
        if not stride.start <= peak <= stride.end:
            warn(f"{label}: the push peaks at {peak:g} s, outside the step from {stride.start:g} to {stride.end:g} s")
    samples = np.count_nonzero((recording.time >= stride.start) & (recording.time <= stride.end))
    if samples < FEWEST_SAMPLES:
        raise ModsearchError(f"{label}: the step has {samples} samples, and needs {FEWEST_SAMPLES} or more")
    return recording, stride


def phase_ends(recording: Recording, walker: Walker, stride: Stride) -> Array:
    """(3,): about when heel-off, heel strike and foot flat come in a step on the right leg, in s.

    The heel strikes when it is farthest ahead of the hips. A foot is flat when it has a fifth of the tilt
    that it has at that moment.
    """
    inside = (recording.time >= stride.start) & (recording.time <= stride.end)
    time, points = recording.time[inside], walker.contact_points(postures(recording)[inside])
    strike = points[:, LEFT_HEEL, 0].argmax()
    heel_up = points[: strike + 1, RIGHT_HEEL, 1] - points[: strike + 1, RIGHT_HALLUX, 1]
    toe_up = points[strike:, LEFT_HALLUX, 1] - points[strike:, LEFT_HEEL, 1]
    heel_up, toe_up = (tilt - max(0, tilt.min()) for tilt in (heel_up, toe_up))
    heel_down, toe_down = heel_up <= max(0, heel_up[-1] / 5), toe_up <= max(0, toe_up[0] / 5)
    return time[[strike - heel_down[::-1].argmax(), strike, strike + toe_down.argmax()]]


def _strides(recording: Recording, walker: Walker, start: float | None, end: float | None) -> list[Stride]:
    """A toe leaves the ground when it is farthest behind the hips."""
    from scipy.signal import find_peaks

    time = recording.time
    behind = -walker.contact_points(postures(recording))[:, [LEFT_HALLUX, RIGHT_HALLUX], 0].T / walker.height
    left_behind = behind[0] - behind[1]
    toe_offs = []
    for toe in behind:
        # The padding lets the first and the last sample count, if the toe is as far back as it gets.
        for peak in find_peaks(np.pad(toe, 1, constant_values=-1), height=0, prominence=0.05)[0] - 1:
            if time[peak] - time[0] < _CUT:
                toe_offs += [time[0]] if toe[peak] > _WELL_BEHIND * behind.max() else []
            elif peak < len(time) - 1 or toe[peak] > _WELL_BEHIND * behind.max():
                toe_offs.append(time[peak])
    strides = []
    # Given only the end, the step starts at the last toe-off that fits.
    for first in sorted(toe_offs, reverse=end is not None) if start is None else [start]:
        side = np.sign(np.interp(first, time, left_behind))
        lasts = [
            last
            for last in (sorted(toe_offs) if end is None else [end])
            if SHORTEST_STEP <= last - first <= LONGEST_STEP
        ]
        if lasts and side * np.interp(lasts[0], time, left_behind) < 0:
            strides.append(Stride(float(first), float(lasts[0]), "right" if side > 0 else "left"))
    return strides
