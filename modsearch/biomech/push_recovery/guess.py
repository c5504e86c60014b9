"""A rough step of the reference walker, from which the solver can start."""

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.program import Setting
from modsearch.biomech.push_recovery.transcription import WEIGHT, Transcription
from modsearch.biomech.push_recovery.walker import COORDINATES, REFERENCE

DURATIONS = np.array([0.2, 0.17, 0.06, 0.04, 0.13])
LENGTH = 0.6
_HEEL, _HALLUX = 0, 1
# At the ends of the stages: the hips' height, and for each foot a point, its x and z, and the toe-down pitch.
_KEY_FRAMES = (
    (0.920, (_HEEL, 0.0, 0.0, 0.0), (_HALLUX, -0.39, 0.0, 0.7)),
    (0.935, (_HEEL, 0.0, 0.0, 0.0), (_HALLUX, 0.21, 0.04, 0.3)),
    (0.930, (_HEEL, 0.0, 0.0, 0.0), (_HEEL, 0.42, 0.04, -0.1)),
    (0.910, (_HALLUX, 0.21, 0.0, 0.2), (_HEEL, 0.6, 0.0, -0.25)),
    (0.915, (_HALLUX, 0.21, 0.0, 0.45), (_HEEL, 0.6, 0.0, 0.0)),
    (0.920, (_HALLUX, 0.21, 0.0, 0.7), (_HEEL, 0.6, 0.0, 0.0)),
)
AT_EASE = np.array([0.2 if name.endswith("elbow") else 0.0 for name in COORDINATES])


def guess_walking(step: Transcription, setting: Setting) -> None:
    """Write a guess that passes through six key frames into `setting`."""
    from scipy.interpolate import PchipInterpolator

    times = np.concatenate([[0], np.cumsum(DURATIONS)])
    frames = np.tile(AT_EASE, (len(times), 1))
    for frame, time, (height, right, left) in zip(frames, times, _KEY_FRAMES, strict=True):
        frame[:2] = -0.09 + LENGTH * time / times[-1], height
        frame[3:9] = *_leg(frame[:2], *right), *_leg(frame[:2], *left)
    path, at = PchipInterpolator(times, frames), step.instant_times(DURATIONS)
    guess_motion(step, setting, DURATIONS, path(at), path(at, 1))


def guess_motion(step: Transcription, setting: Setting, durations: Array, q: Array, v: Array) -> None:
    """Write a guess with these durations of the stages, and these states at the instants, into `setting`."""
    values = setting.values
    values[step.durations], values[step.times[1:]] = durations, np.cumsum(durations)
    values[step.length], values[step.speed] = LENGTH, LENGTH / durations.sum()
    values[step.entries("q")], values[step.entries("v")] = q, v
    normal = step.entries("forces")[:, 1::2]
    values[normal[np.array(step.program.is_variable)[normal]]] = WEIGHT / 2


def _leg(hip: Array, point: int, x: float, z: float, pitch: float) -> tuple[float, float, float]:
    """The angles of hip, knee and ankle that put the foot there, or as near as the leg reaches."""
    thigh, shank = (-REFERENCE.segments[REFERENCE.index(name)].tip[1] for name in ("left_thigh", "left_shank"))
    ankle = complex(x, z) - complex(*REFERENCE.contacts[point][1]) * np.exp(-1j * pitch) - complex(*hip)
    knee = np.arccos(min((abs(ankle) ** 2 - thigh**2 - shank**2) / (2 * thigh * shank), 0.999))
    flexion = np.angle(1j * ankle) + np.arctan2(shank * np.sin(knee), thigh + shank * np.cos(knee))
    return flexion, knee, knee - flexion - pitch
