import json
from dataclasses import replace

import numpy as np
import pytest

from modsearch import ModsearchError, ModsearchWarning
from modsearch.biomech import Recording, Walker, load_recording
from modsearch.biomech.push_recovery.stride import choose_stride, on_other_leg, postures
from modsearch.biomech.push_recovery.walker import COORDINATES, JOINTS
from tests.shared_data import shared

pytest.importorskip("casadi")
from modsearch.biomech import fit_step


def recorded(step, strength, noise=0.0):
    """The step as a camera at 200 Hz and a force sensor would see it, with `noise` in degrees."""
    time = np.linspace(0, step.duration, 126)
    q = step.postures(time) + np.random.default_rng(0).normal(0, np.radians(noise), (126, 16))
    progress = np.clip(time / 0.2, 0, 1)
    push = np.outer(16 * strength * progress**2 * (1 - progress) ** 2, [1, 0])
    return Recording(time, dict(zip(COORDINATES[2:], q.T[2:], strict=True)), time, push)


def torque_error(fitted, true, joint):
    time = np.linspace(0, true.duration, 300)
    first, second = (
        np.interp(time, step.time - step.time[0], step.torque[:, JOINTS.index(joint)]) for step in (fitted, true)
    )
    return np.sqrt(np.mean((first - second) ** 2))


def test_a_synthetic_pushed_step_is_recovered(sweep):
    true = sweep.steps[200]
    fit = fit_step(recorded(true, 200))
    assert fit.max_violation < 1e-5 and not fit.warnings
    assert np.degrees(max(fit.errors.values())) < 0.1
    assert fit.step.step_length == pytest.approx(true.step_length, abs=0.002)
    assert fit.step.phase_durations == pytest.approx(true.phase_durations, abs=0.01)
    assert fit.step.peak_torque["right_ankle"] == pytest.approx(true.peak_torque["right_ankle"], rel=0.1)
    assert torque_error(fit.step, true, "right_ankle") < 15
    unpushed = fit_step(recorded(true, 0))
    assert torque_error(unpushed.step, true, "right_ankle") > 35


def test_a_noisy_step_of_a_small_walker_on_the_left_leg(small_sweep):
    true = small_sweep.steps[100]
    recording = on_other_leg(recorded(true, 100, noise=0.2))
    recording = replace(recording, time=recording.time + 7, push_time=recording.time + 7)
    fit = fit_step(recording, walker=true.walker)
    assert (fit.stride.stance, fit.step.time[0]) == ("left", 7)
    assert np.degrees(max(fit.errors.values())) < 0.4
    assert fit.step.step_length == pytest.approx(true.step_length, abs=0.01)
    assert torque_error(fit.step, true.mirrored(), "left_ankle") < 15
    assert fit.step.contact_force[0, 2:, 1].sum() > 200


def test_a_real_step_is_followed():
    fit = fit_step(load_recording(shared("data/gait/subject01_walk1_ik.mot")))
    assert (fit.stride.start, fit.stride.end, fit.stride.stance) == (0.8, 1.417, "right")
    assert len(fit.errors) == 8
    heels = Walker().contact_points(postures(fit.recording))[fit.recording.time == 1.3][0]
    assert fit.step.step_length == pytest.approx(heels[2, 0] - heels[1, 0] + 0.21, abs=0.03)
    assert np.degrees(max(fit.errors.values())) < 3.5
    assert 100 < fit.step.peak_torque["right_ankle"] < 170


def test_half_a_symmetric_cycle_is_continued():
    recording = load_recording(shared("data/gait/referenceCoordinates.sto"))
    with pytest.warns(ModsearchWarning, match="mirror image"):
        _, stride = choose_stride(recording, Walker(), None, None)
    assert stride.end - stride.start == pytest.approx(recording.time[-1], abs=0.01)


def walk(push_at=None):
    """Three seconds of swinging legs: the left toe is farthest back near 0.3 s, the right near 0.9 s."""
    time = np.arange(300) / 100
    hip = 0.35 * np.sin(2 * np.pi * time / 1.2)
    angles = dict(zip(JOINTS[:6], (hip, 0 * hip, 0 * hip, -hip, 0 * hip, 0 * hip), strict=True))
    return Recording(time, angles, time, np.outer(time == push_at, [50, 0]))


@pytest.mark.parametrize(
    ("push_at", "start", "end", "expected"),
    [
        (None, None, None, (0.3, 0.9, "right")),
        (1.2, None, None, (0.9, 1.5, "left")),
        (None, 1.45, None, (1.45, 2.1, "right")),
        (None, None, 2.15, (1.5, 2.15, "right")),
        (None, 0.85, 1.52, (0.85, 1.52, "left")),
    ],
)
def test_the_step_is_found(push_at, start, end, expected):
    stride = choose_stride(walk(push_at), Walker(), start, end)[1]
    assert (stride.start, stride.end, stride.stance) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": 5}, "outside its 0 to 2.99 s"),
        ({"start": 0.3, "end": 1.5}, "no step"),
        ({"start": 0.9, "end": 0.3}, "no step"),
        ({"weight": 0}, "weight"),
    ],
)
def test_bad_fits_are_refused(options, cause):
    with pytest.raises(ModsearchError, match=cause):
        fit_step(walk(), **options)


def test_standing_still_is_no_step():
    still = Recording(np.arange(100) / 100, dict.fromkeys(JOINTS[:6], np.zeros(100)))
    with pytest.raises(ModsearchError, match="no step"):
        fit_step(still)


def test_a_poor_fit_is_a_warning_wherever_its_torques_go(sweep, cli, tmp_path):
    walk = recorded(sweep.steps[0], 0)
    # Trembling knees, which no torques within the model's limits can follow.
    shake = 0.3 * np.sin(2 * np.pi * walk.time / walk.time[-1] * 6)
    columns = {f"{name} (rad)": q + shake * name.endswith("knee") for name, q in walk.angles.items()}
    table = np.column_stack([walk.time, *columns.values()])
    np.savetxt(tmp_path / "odd.csv", table, delimiter=",", header=",".join(["time", *columns]))
    times = "--start", 0, "--end", walk.time[-1]
    status, out, err = cli("fit-step", tmp_path / "odd.csv", *times, "--weight", 100, "--db", "hebi", "--json")
    answer = json.loads(out)
    (warning,) = answer["warnings"]
    assert status == 0 and "the fit is poor" in warning and "knee" in warning
    assert answer["sizing"]["warnings"] == [warning] and err.count(warning) == 2
