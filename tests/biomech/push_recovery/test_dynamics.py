import numpy as np
import pytest

from modsearch import ModsearchError
from modsearch.biomech import Push, Walker
from modsearch.biomech.push_recovery.walker import COORDINATES, JOINTS, MIRROR
from tests.biomech.push_recovery.pinocchio_walker import PinocchioWalker

casadi = pytest.importorskip("casadi")
WALKERS = [Walker(), Walker(height=1.6, mass=55)]


@pytest.mark.parametrize("walker", WALKERS)
def test_segments_add_up_to_the_person(walker):
    assert (len(walker.segments), len(JOINTS), len(COORDINATES)) == (14, 13, 16)
    assert sum(segment.mass for segment in walker.segments) == pytest.approx(walker.mass)
    head = walker.index("head")
    crown = walker.locate(np.zeros(16), head, walker.segments[head].tip)
    assert crown[1] - walker.contact_points(np.zeros(16))[:, 1] == pytest.approx([walker.height] * 4)


def test_flexion_and_dorsiflexion_are_positive():
    def moved(joint, segment):
        index = Walker().index(segment)
        ends = [
            Walker().locate(angle * np.equal(COORDINATES, joint), index, Walker().segments[index].tip)
            for angle in (0, 0.2)
        ]
        return ends[1] - ends[0]

    assert moved("right_hip", "right_thigh")[0] > 0 > moved("right_knee", "right_shank")[0]
    assert moved("left_ankle", "left_foot")[1] > 0
    for joint, segment in [("pelvis", "head"), ("lumbar", "head"), ("left_elbow", "left_forearm")]:
        assert moved(joint, segment)[0] > 0
    assert [COORDINATES[index] for index in MIRROR[2:5]] == ["pelvis", "left_hip", "left_knee"]


@pytest.mark.parametrize("walker", WALKERS)
def test_dynamics_match_pinocchio_on_random_states(walker):
    from modsearch.biomech.push_recovery.dynamics import inverse_dynamics
    from modsearch.biomech.push_recovery.symbolic import symbols

    arguments = symbols(16, 16, 16, 8, 6)
    ours = casadi.Function("ours", arguments, list(inverse_dynamics(walker, *arguments)))
    theirs, random = PinocchioWalker(walker), np.random.default_rng(0)
    for _ in range(100):
        q, v, a = random.uniform(-1, 1, (3, 16)) * [[2], [10], [50]]
        forces = random.uniform(-800, 800, 14)
        effort, position, velocity, acceleration = (x.full().ravel() for x in ours(q, v, a, forces[:8], forces[8:]))
        places, accelerations, jacobian = theirs.points(q, v, a)
        assert effort == pytest.approx(theirs.effort(q, v, a, forces), abs=1e-10)
        assert position == pytest.approx(places[:8], abs=1e-12)
        assert walker.contact_points(q).ravel() == pytest.approx(places[:8], abs=1e-12)
        assert velocity == pytest.approx(jacobian[:8] @ v, abs=1e-11)
        assert acceleration == pytest.approx(accelerations[:8], abs=1e-10)


@pytest.mark.parametrize("method", ["collocation", "shooting"])
def test_summed_derivatives_match_finite_differences(method):
    from modsearch.biomech.push_recovery.guess import guess_walking
    from modsearch.biomech.push_recovery.solver import Solver
    from modsearch.biomech.push_recovery.transcription import Transcription

    layout = Transcription(method, 1, effort_per_length=True)
    program, random = layout.program, np.random.default_rng(1)
    setting, free = program.setting(), np.array(program.is_variable)
    guess_walking(layout, setting)
    setting.values[layout.push] = 200, 50, 0.1, 0.4, 0, 0, 1
    x = (setting.values / program.scale)[free] + random.normal(0, 0.01, free.sum())
    p, functions = setting.values[~free], Solver(program).functions
    way, weights = random.normal(size=len(x)), random.normal(size=len(program.row_scale))

    def values_and_jacobian(x):
        (cost, gradient), (rows, jacobian) = functions["grad_f"](x, p), functions["jac_g"](x, p)
        return casadi.vertcat(cost, rows).full().ravel(), casadi.vertcat(gradient.T, jacobian).sparse()

    (ahead, ahead_jacobian), (behind, behind_jacobian) = (values_and_jacobian(x + h * way) for h in (1e-6, -1e-6))
    assert values_and_jacobian(x)[1] @ way == pytest.approx((ahead - behind) / 2e-6, rel=1e-5, abs=1e-6)
    upper = functions["hess_lag"](x, p, weights[0], weights[1:]).sparse()
    curvature = upper @ way + upper.T @ way - upper.diagonal() * way
    assert curvature == pytest.approx((ahead_jacobian - behind_jacobian).T @ weights / 2e-6, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Walker(height=180), "height"),
        (lambda: Walker(mass=float("nan")), "mass"),
        (lambda: Push(place="pelvs"), "did you mean 'pelvis'"),
        (lambda: Push(duration=0), "last"),
        (lambda: Push(start=-1), "start"),
        (lambda: Push(direction=float("inf")), "direction"),
    ],
)
def test_impossible_walkers_and_pushes_are_refused(make, cause):
    with pytest.raises(ModsearchError, match=cause):
        make()
