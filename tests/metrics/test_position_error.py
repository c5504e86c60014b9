"""`position_error` against the nonlinear equilibrium of a Pinocchio model in which every spring is a joint."""

from itertools import product

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.analysis.posture import analyze_posture
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.registry import POSTURE_METRICS
from tests.problems import goal_at, small_task

PIECES = 16
DIAMETER, WALL, YOUNG, SHEAR = 0.05, 0.003, 69e9, 26e9


def placed(keys):
    return pin.SE3(pin.rpy.rpyToMatrix(*keys.get("rpy", (0, 0, 0))), np.array(keys["position"], float))


def random_modules(random, joints):
    """A joint module and then a tube, so many times over."""

    def pose():
        return {"position": random.uniform(-0.08, 0.08, 3), "rpy": random.uniform(-3, 3, 3)}

    modules = []
    for k in range(joints):
        slides = random.random() < 0.25
        joint = {"type": "prismatic" if slides else "revolute", "position": [0, 0, 0], "mass": 0.3, "com": [0.02, 0, 0]}
        joint |= {"stiffness": random.uniform(1, 3) * (1e6 if slides else 1e5), "encoder": "motor"}
        joint |= {"encoder": "output"} if random.random() < 0.3 else {}
        joint |= {"tilt_stiffness": random.uniform(1e5, 3e5)} if random.random() < 0.7 else {}
        joint |= {"backlash": random.uniform(0, 4e-4)} if random.random() < 0.7 else {}
        modules.append({"id": f"j{k}", "inlet": "f", "outlet": pose(), "joints": joint, "mass": 1, "com": [0, 0.03, 0]})
        length, beam = random.uniform(0.15, 0.3), {"diameter": DIAMETER, "wall": WALL, "material": "aluminium"}
        modules.append({"id": f"t{k}", "inlet": "f", "outlet": {"position": [0, 0, length]}, "mass": 2, "beams": beam})
    return modules


class SprungArm:
    """Each tube is cut into pieces that are joined by springs."""

    def __init__(self, modules, q, gravity, payload):
        self.model, self._pose, self.rest, self.compliance, self.play = pin.Model(), pin.SE3.Identity(), [], [], []
        self.model.gravity.linear = gravity
        bore = DIAMETER - 2 * WALL
        area, moment = np.pi * (DIAMETER**2 - bore**2) / 4, np.pi * (DIAMETER**4 - bore**4) / 64
        for drive, tube, angle in zip(modules[::2], modules[1::2], q, strict=True):
            joint = drive["joints"]
            self._weigh(drive["mass"], drive["com"])
            blind, slides = joint["encoder"] == "motor", joint["type"] == "prismatic"
            self._spring("PZ" if slides else "RZ", blind / joint["stiffness"], angle, blind * joint.get("backlash", 0))
            for axis in ("RX", "RY"):
                self._spring(axis, 1 / joint.get("tilt_stiffness", np.inf))
            self._weigh(joint["mass"], joint["com"])
            self._pose = placed(drive["outlet"])
            step = tube["outlet"]["position"][2] / PIECES
            for _ in range(PIECES):
                self._weigh(tube["mass"] / PIECES / 2, [0, 0, step / 4])
                self._pose = self._pose * placed({"position": [0, 0, step / 2]})
                rigidities = {"PZ": YOUNG * area, "RZ": SHEAR * 2 * moment, "RX": YOUNG * moment, "RY": YOUNG * moment}
                for axis, rigidity in rigidities.items():
                    self._spring(axis, step / rigidity)
                self._weigh(tube["mass"] / PIECES / 2, [0, 0, step / 4])
                self._pose = self._pose * placed({"position": [0, 0, step / 2]})
        self._weigh(payload["mass"], payload["com"])
        self.tcp = self.model.addFrame(pin.Frame("tcp", self.model.njoints - 1, self._pose, pin.FrameType.OP_FRAME))
        self.data = self.model.createData()

    def _spring(self, axis, compliance, rest=0.0, play=0.0):
        kind = getattr(pin, f"JointModel{axis}")()
        self.model.addJoint(self.model.njoints - 1, kind, self._pose, f"spring{len(self.rest)}")
        self._pose = pin.SE3.Identity()
        self.rest, self.compliance, self.play = [*self.rest, rest], [*self.compliance, compliance], [*self.play, play]

    def _weigh(self, mass, com):
        body = pin.Inertia(float(mass), np.array(com, float), np.zeros((3, 3)))
        self.model.appendBodyToJoint(self.model.njoints - 1, body, self._pose)

    def tool(self, q):
        pin.framesForwardKinematics(self.model, self.data, np.array(q))
        return self.data.oMf[self.tcp].translation.copy()

    def settled(self, rest, wrench):
        q = rest
        for _ in range(6):
            jacobian = pin.computeFrameJacobian(self.model, self.data, q, self.tcp, pin.LOCAL_WORLD_ALIGNED).copy()
            q = rest - self.compliance * (pin.computeGeneralizedGravity(self.model, self.data, q) + wrench @ jacobian)
        return self.tool(q)

    def worst_error(self, wrench):
        corners = product(*[(-play / 2, play / 2) if play else (0.0,) for play in self.play])
        return max(np.linalg.norm(self.settled(np.add(self.rest, c), wrench) - self.tool(self.rest)) for c in corners)


def arm_of(modules):
    ends = [{"id": "base", "inlet": "base", "outlet": "f"}, {"id": "tool", "inlet": "f", "tcp": {}}]
    return ms.make_db(modules=[*ends, *modules]).assemble(["base", *(module["id"] for module in modules), "tool"])


@pytest.mark.parametrize("seed", range(8))
def test_it_matches_the_equilibrium_at_the_worst_corner_of_the_backlash(seed):
    random = np.random.default_rng(seed)
    modules = random_modules(random, 1 + seed % 4)
    arm, gravity, wrench = arm_of(modules), random.normal(0, 6, 3), random.normal(0, [20, 20, 20, 4, 4, 4])
    payload = {"mass": 1.5, "com": [0.05, 0, 0.1]}
    goal = goal_at(arm.chain.frames(random.uniform(-0.3, 0.3, arm.dof))[-1], "full")
    goal |= {"force": wrench[:3], "moment": wrench[3:]}
    task = ms.make_task(goals=[goal], payload=payload, gravity=gravity, collisions=False)
    kernel = CompiledScreen(task.adjust(arm).modules, task, "rigid", best=None, joints=arm.dof, arms=1, seed=0)
    _, postures, values = kernel.screen(np.array([[*range(len(arm.modules)), -1]], np.int16))
    expected = pytest.approx(SprungArm(modules, postures[0, 0], gravity, payload).worst_error(wrench), rel=4e-3)
    in_kernel = values[0, POSTURE_METRICS.index("position_error")]
    assert in_kernel == expected
    analysed = analyze_posture(arm, task, task.goals[0], np.eye(4), postures[0, 0])
    assert analysed.to_dict()["position_error"] == pytest.approx(in_kernel, rel=1e-9)
    assert ms.evaluate(arm, task).metrics["position_error"] == pytest.approx(in_kernel, rel=1e-7)


def lever(**joint):
    """A level metre that turns about the vertical, and is pushed sideways with 10 N under 20 N of payload."""
    arm = arm_of([{"id": "j", "inlet": "f", "outlet": {"position": [1, 0, 0]}, "joints": {"stiffness": 1e3} | joint}])
    goals = [{"position": [1, 0, 0], "force": [0, 10, 0]}]
    return arm, ms.make_task(
        goals=goals, payload=2, gravity=[0, 0, -10], collisions=False, tolerance={"position": 1e-6}
    )


@pytest.mark.parametrize(
    ("joint", "error", "stiffness"),
    [
        ({}, 0.01, 1e3),
        ({"backlash": 0.004}, 0.012, 1e3),
        ({"backlash": 0.004, "encoder": "output"}, 0.0, 1e3),
        ({"tilt_stiffness": 500, "encoder": "output"}, 0.04, 500),
        ({"tilt_stiffness": 500, "backlash": 0.04}, 0.05, 500),
    ],
)
def test_a_lever_by_hand(joint, error, stiffness):
    analysis = ms.analyze(*lever(**joint))
    for figures in (analysis.result.metrics, analysis.to_dict()["goals"][0]):
        assert (figures["position_error"], figures["stiffness"]) == pytest.approx((error, stiffness), abs=1e-7)
        assert figures["deflection"] == pytest.approx(np.hypot(0.01, 20 / joint.get("tilt_stiffness", np.inf)))
    assert "position error" in analysis.to_text()


def test_the_play_of_many_joints_adds_up():
    joint = {"backlash": 0.002, "range": [-1e-9, 1e-9]}
    arm = arm_of(
        [{"id": f"j{k}", "inlet": "f", "outlet": {"position": [0.1, 0, 0]}, "joints": joint} for k in range(13)]
    )
    task = ms.make_task(goals=[{"position": [1.3, 0, 0]}], collisions=False)
    error = 0.001 * 0.1 * sum(range(14))
    limited = ms.make_task(
        goals=[{"position": [1.3, 0, 0]}], collisions=False, require={"position_error": {"max": 0.009}}
    )
    assert ms.evaluate(arm, task).metrics["position_error"] == pytest.approx(error)
    assert ms.analyze(arm, task).goals[0].elasticity.position_error == pytest.approx(error)
    assert ms.evaluate(arm, limited).reason.endswith("position_error is 0.0091 m and must be at most 0.009 m")


def test_hebi_measures_after_its_springs():
    task = small_task()
    (best,) = ms.search(task, top=1, n_jobs=1).results
    blind = small_task(overrides={module.id: {"encoder": "motor"} for module in best.assembly.modules if module.dof})
    assert best.metrics["position_error"] < 0.002 < 0.02 < ms.evaluate(best.assembly, blind).metrics["position_error"]
