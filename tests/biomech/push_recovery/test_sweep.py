import itertools
import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from modsearch import ModsearchError
from modsearch.biomech import Push, sweep_pushes
from modsearch.biomech.push_recovery.push import PLACES
from tests.biomech.push_recovery.pinocchio_walker import PinocchioWalker
from tests.shared_data import reference


def pulse(push, strength, time):
    end = push.start + push.duration
    size = 16 * strength / push.duration**4 * (time - push.start) ** 2 * (time - end) ** 2
    return size * (push.start < time < end) * np.array([math.cos(push.direction), math.sin(push.direction)])


def integration_errors(sweep, force):
    """The worst miss in rad and rad/s when Pinocchio and an adaptive integrator redo each interval."""
    step, push = sweep.steps[force], sweep.scenario.push
    model, per_interval = PinocchioWalker(step.walker), 3 if sweep.scenario.method == "collocation" else 1
    advancing = np.flatnonzero(np.diff(step.time) > 0).reshape(-1, per_interval)
    assert len(advancing) == 18 * sweep.scenario.refine
    misses = []
    for first, last in zip(advancing[:, 0], advancing[:, -1] + 1, strict=True):

        def rate(time, state, phase=step.phase[last]):
            torque = [np.interp(time, step.time, joint) for joint in step.torque.T]
            q, v = np.split(state, 2)
            return np.r_[v, model.acceleration(q, v, torque, pulse(push, force, time), push.place, phase)]

        path = solve_ivp(
            rate, step.time[[first, last]], np.r_[step.q[first], step.v[first]], "DOP853", rtol=1e-7, atol=1e-8
        )
        misses.append(np.abs(path.y[:, -1] - np.r_[step.q[last], step.v[last]]).reshape(2, 16).max(axis=1))
    return np.max(misses, axis=0)


def assert_physical(sweep, force, angle=0.1, speed=0.05):
    """Checks a step against the laws themselves, with nothing from the solver's own program."""
    step, push = sweep.steps[force], sweep.scenario.push
    walker, model = step.walker, PinocchioWalker(step.walker)
    for time, q, v, a, torque, ground in zip(
        step.time, step.q, step.v, step.a, step.torque, step.contact_force, strict=True
    ):
        pushes = np.outer(np.equal(PLACES, push.place), pulse(push, force, time))
        assert model.effort(q, v, a, np.r_[ground.ravel(), pushes.ravel()]) == pytest.approx(
            np.r_[0, 0, 0, torque], abs=1e-5
        )

    landings = np.flatnonzero(np.diff(step.time) == 0)
    assert step.phase[landings].tolist() == [2, 3]
    loads = list(step.contact_force)
    for index in landings:
        after, impulses = model.impact(step.q[index], step.v[index], step.phase[index + 1])
        assert step.v[index + 1] == pytest.approx(after, abs=1e-6)
        loads.append(impulses.reshape(4, 2))
    feet = np.reshape(loads, (-1, 2, 2, 2)).sum(axis=2)
    assert np.min(loads, axis=0)[:, 1].min() > -1e-5
    assert (np.abs(feet[..., 0]) <= 0.8 * feet[..., 1] + 1e-5).all()
    assert not step.contact_force[step.phase <= 2, 2:].any()
    assert not step.contact_force[-1, :2].any()

    points = walker.contact_points(step.q)
    assert points[..., 1].min() > -1e-3
    assert np.abs(points[:, 1] - points[0, 1]).max() < 1e-3
    assert points[(step.phase == 2), 3, 1].min() > 0.015 * walker.length_scale - 1e-6
    assert points[landings[0], 2] - points[0, 0] == pytest.approx([step.step_length, 0], abs=1e-6)
    for values, (lower, upper) in ((step.q, walker.position_limits), (step.torque, walker.torque_limits)):
        assert ((values > lower - 1e-5) & (values < upper + 1e-5)).all()

    angle_miss, speed_miss = integration_errors(sweep, force)
    assert math.degrees(angle_miss) < angle
    assert speed_miss < speed


def group_slack(step, *parts):
    return math.hypot(*(slack for name, slack in step.slack.items() if name.endswith(parts)))


def test_the_studys_findings(sweep):
    assert all(run.converged and run.max_violation < 1e-5 for run in sweep.runs)
    steps = list(sweep.steps.values())
    for weaker, stronger in itertools.pairwise(steps[:3]):
        assert stronger.step_length > weaker.step_length + 0.01
        assert stronger.peak_torque["right_ankle"] > weaker.peak_torque["right_ankle"] + 1
    for weaker, stronger in itertools.pairwise(steps[1:]):
        assert group_slack(stronger, "") > 1.3 * group_slack(weaker, "")
    for step in steps[1:]:
        others = [("knee",), ("lumbar", "thoracic", "neck"), ("shoulder", "elbow")]
        assert min(group_slack(step, "hip"), group_slack(step, "ankle")) > max(
            group_slack(step, *parts) for parts in others
        )


def test_step_lengths_match_the_reference(sweep):
    expected = {run["peak_push_N"]: run for run in reference("push-recovery-results")["runs"]["timing_held_1.0_m_s"]}
    for force, step in sweep.steps.items():
        assert step.step_length == pytest.approx(expected[force]["step_length_m"], rel=0.08)
        assert step.peak_torque["right_ankle"] == pytest.approx(expected[force]["right_ankle_peak_Nm"], rel=0.1)


@pytest.mark.parametrize("force", [0, 200, 300])
def test_steps_obey_the_physics(sweep, force):
    assert_physical(sweep, force)


def test_a_small_walker_obeys_its_own_physics(sweep, small_sweep):
    assert_physical(small_sweep, 100)
    assert small_sweep.steps[100].step_length < sweep.steps[0].step_length


@pytest.mark.parametrize("place", ["middle-trunk", "Upper trunk"])
def test_a_higher_push_takes_a_longer_step(sweep, place):
    higher = sweep_pushes([100], push=Push(place=place))
    assert_physical(higher, 100)
    assert higher.steps[100].step_length > sweep.steps[100].step_length


def test_a_push_from_the_front_shortens_the_step(sweep):
    front = sweep_pushes([100], push=Push(direction=math.pi)).steps[100]
    assert front.step_length < sweep.steps[0].step_length - 0.01
    assert sweep_pushes([-100]).steps[-100].q == pytest.approx(front.q)


def test_a_late_slanting_push_acts_across_the_phases(sweep):
    late = sweep_pushes([100], push=Push(start=0.3, duration=0.25, direction=0.5))
    assert_physical(late, 100)
    assert set(late.steps[100].phase[late.steps[100].push[:, 1] > 1]) == {1, 2, 3, 4}


def test_shooting_agrees_with_collocation(sweep):
    shot = sweep_pushes([100], method="shooting")
    assert_physical(shot, 100, angle=0.2, speed=0.1)
    assert shot.steps[100].step_length == pytest.approx(sweep.steps[100].step_length, rel=0.08)


def test_start_and_timing_can_each_be_freed(sweep):
    held = sweep.steps[100]
    assert held.q[0] == pytest.approx(sweep.steps[0].q[0])
    assert held.duration == pytest.approx(sweep.steps[0].duration)
    quicker = sweep_pushes([100], hold_timing=False)
    assert (quicker.to_dict()["start_state"], quicker.to_dict()["timing"]) == ("held", "free")
    assert quicker.steps[100].q[0] == pytest.approx(held.q[0])
    assert quicker.steps[100].duration < held.duration - 0.01
    free = sweep_pushes([100], hold_start=False, hold_timing=False)
    assert_physical(free, 100)
    assert np.abs(free.steps[100].q[0] - held.q[0]).max() > 0.05
    assert free.steps[100].step_length / free.steps[100].duration == pytest.approx(1.0)


def test_a_result_depends_neither_on_the_sweep_nor_on_the_cache(sweep, solutions_folder, monkeypatch):
    from modsearch.biomech.push_recovery.solver import Solver

    before = set(solutions_folder.rglob("*.npz"))
    first = sweep_pushes([130]).steps[130]
    (stored,) = set(solutions_folder.rglob("*.npz")) - before
    stored.write_bytes(stored.read_bytes()[:-3000])
    assert sweep_pushes([200, 130]).steps[130].q == pytest.approx(first.q, abs=1e-9)
    monkeypatch.delattr(Solver, "solve")
    assert sweep_pushes([130, 0]).steps[130].q == pytest.approx(first.q, abs=1e-9)


def test_the_cache_is_bounded_and_may_be_unwritable(tmp_path, monkeypatch):
    from modsearch.biomech.push_recovery import store
    from modsearch.biomech.push_recovery.solver import Solution

    solution = Solution(np.ones(3), np.zeros(2), np.zeros(1), "Solve_Succeeded")
    monkeypatch.setattr(store, "MOST_FILES", 2)
    monkeypatch.setattr(store, "cache_folder", lambda: tmp_path)
    for key in "abc":
        store.keep(key, solution)
    kept = [key for key in "abc" if store.recall(key)]
    assert len(kept) == 2
    monkeypatch.setattr(store, "FORMAT", 2)
    assert store.recall(kept[0]) is None
    monkeypatch.setattr(store, "cache_folder", lambda: next(tmp_path.rglob("*.npz")))
    store.keep("d", solution)
    assert store.recall("d") is None


@pytest.mark.parametrize(
    ("forces", "options", "cause"),
    [
        ([], {}, "1 to 50"),
        ([math.nan], {}, "finite"),
        ([0], {"speed": 5}, "between 0.5 and 2.0"),
        ([0], {"method": "shoting"}, "did you mean 'shooting'"),
        ([0], {"refine": 9}, "refine"),
        ([100], {"push": Push(start=0.6)}, "the step lasts only"),
    ],
)
def test_bad_sweeps_are_refused(sweep, forces, options, cause):
    with pytest.raises(ModsearchError, match=cause):
        sweep_pushes(forces, **options)
