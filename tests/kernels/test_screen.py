"""The compiled kernel against Pinocchio, coal and the plain path, on random arms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.poses import make_pose
from modsearch.kernels.checks.capsules import measure_gaps
from modsearch.kernels.compiling import entry
from modsearch.kernels.model.arm import add_shapes, build_arm
from modsearch.kernels.model.kinematics import place_links
from modsearch.kernels.model.placing import take_payload
from modsearch.kernels.screen import CompiledScreen
from modsearch.metrics.registry import ON_REQUEST, POSTURE_METRICS
from modsearch.tasks.targets import Target, Tolerance, make_target
from modsearch.tasks.task import Goal, Payload
from tests.problems import goal_at, ids_of, random_database, random_posture, random_tasks
from tests.rechecking import recheck_result
from tests.robot.toy_arms import KINDS, random_shape
from tests.shared_data import shared

seeds = st.integers(0, 2**32)


def random_arm(random, fewest, most):
    db = random_database(random)
    (arm,) = ms.Space(db, fewest, most, 0, 1, 1, 1).sample(1, int(random.integers(100))) or ms.Space(db).sample(1)
    return db, arm


def kernel_of(arm, task):
    arm = task.adjust(arm)
    kernel = CompiledScreen(arm.modules, task, arm.ignore_collisions, best=None, joints=arm.dof, arms=1, seed=0)
    return kernel, np.array([*range(len(arm.modules)), -1], np.int16)


@settings(max_examples=300)
@given(seeds, st.sampled_from(["full", "axis", "free"]), st.sampled_from([1e-8, 1e-4, 1e-2]))
def test_a_pose_that_an_arm_was_put_in_is_found_again(seed, kind, tolerance):
    random = np.random.default_rng(seed)
    db, arm = random_arm(random, *np.sort(random.integers(1, 10, 2)))
    pose = arm.chain.frames(random_posture(arm, random))[-1]
    tolerances = {"position": tolerance, "orientation": 10 * tolerance}
    task = ms.make_task(goals=[goal_at(pose, kind)], gravity=[0, 0, 0], tolerance=tolerances, collisions=False)
    result = ms.evaluate(arm, task)
    assert result.feasible, result.reason
    recheck_result(db, task, result.to_dict())


@settings(max_examples=100)
@given(seeds, st.sampled_from([(0.0001, 0.3), (0.05, 0.001), (0.002, 0.02)]))
def test_few_joints_use_the_room_that_each_tolerance_leaves(seed, tolerances):
    random = np.random.default_rng(seed)
    _, arm = random_arm(random, 2, 5)
    shift, turn = (0.9 * size * Rotation.random(rng=random).apply([1, 0, 0]) for size in tolerances)
    pose = arm.chain.frames(random_posture(arm, random))[-1] @ make_pose(shift, Rotation.from_rotvec(turn).as_matrix())
    tolerance = dict(zip(("position", "orientation"), tolerances, strict=True))
    task = ms.make_task(goals=[goal_at(pose, "full")], gravity=[0, 0, 0], tolerance=tolerance, collisions=False)
    assert ms.evaluate(arm, task).feasible


@settings(max_examples=200)
@given(seeds)
def test_any_projections_around_a_reachable_pose_are_met(seed):
    random = np.random.default_rng(seed)
    db, arm = random_arm(random, 3, 7)
    pose = arm.chain.frames(random_posture(arm, random))[-1]
    nominal = pose @ make_pose(
        random.uniform(-0.05, 0.05, 3), Rotation.from_rotvec(random.uniform(-0.7, 0.7, 3)).as_matrix()
    )
    tolerances = []
    for name in random.choice(["x", "y", "z", "r_cyl", "r_sph", "phi", "theta", "N_x", "N_y", "N_z", "Theta_R"], 4):
        tolerance = Tolerance(name, 0, 0, nominal, Rotation.random(rng=random).as_matrix())
        value, width = float(tolerance.value(pose)), 0.01 if name[0] in "xyzr" else 0.1
        low = 0.0 if name[0] in "rT" and random.random() < 0.5 else value - width * random.uniform(0.2, 1)
        tolerances.append(replace(tolerance, low=low, high=value + width * random.uniform(0.2, 1)))
    task = ms.Task((Goal("region", (Target(nominal, tuple(tolerances)),)),), gravity=np.zeros(3), collisions=False)
    result = ms.evaluate(arm, task)
    assert result.feasible, result.reason
    recheck_result(db, task, result.to_dict())


@given(seeds, st.sampled_from(["world", "tool"]), st.integers(1, 3))
def test_every_metric_matches_pinocchios(seed, frame, rank):
    random = np.random.default_rng(seed)
    (arm,) = ms.Space(ms.load_db("cobot"), 4, 7, 0, 2).sample(1, seed)
    base = {"position": random.normal(size=3), "rpy": random.normal(size=3)}
    pose = arm.chain.frames(random_posture(arm, random), ms.make_task(base=base).bases[0])[-1]
    loads = {name: random.normal(size=3) for name in ("force", "moment", "direction")}
    factor = random.normal(size=(3, rank)) * 100
    task = ms.make_task(
        goals=[goal_at(pose, "full") | loads | {"frame": frame, "wanted_stiffness": factor @ factor.T}],
        base=base, gravity=random.normal(size=3), payload={"mass": 0.3, "com": [0.1, 0, 0.05]}, collisions=False,
        safety_factor=0.01,
    )  # fmt: skip
    kernel, row = kernel_of(arm, task)
    (values,), metrics = kernel.screen(row[None]).values, ms.evaluate(arm, task).metrics
    for name, value in zip(POSTURE_METRICS, values, strict=False):
        if name not in ON_REQUEST:
            assert metrics[name] == pytest.approx(value, rel=1e-5) or (np.isinf(metrics[name]) and value > 1e5), name


@settings(max_examples=25)
@given(seeds)
def test_the_best_posture_in_a_null_space_beats_sampling(seed):
    random = np.random.default_rng(seed)
    (arm,) = ms.Space(ms.load_db("hebi"), 5, 6, 1, 1).sample(1, seed)
    task = ms.make_task(
        goals=[goal_at(arm.chain.frames(random_posture(arm, random))[-1], "free")], collisions=False, gravity=[0, 0, -1]
    )
    space = ms.Space.from_slots(ms.load_db("hebi"), arm.module_ids)
    for metric in ("force", "stiffness"):
        (sampled,), (climbed,) = (ms.search(task, space, metric, n_jobs=1, plain=p).results for p in (True, False))
        assert climbed.metrics[metric] >= 0.99 * sampled.metrics[metric]


@settings(max_examples=15)
@given(random_tasks())
def test_the_kernel_finds_all_that_the_plain_path_does(task):
    for arm in [*task.space.sample(3), *(result.assembly for result in ms.search(task, top=2, n_jobs=1).results)]:
        space = ms.Space.from_slots(task.database, arm.module_ids)
        fast, plain = (ms.search(task, space, top=None, n_jobs=1, plain=plain) for plain in (False, True))
        assert set(ids_of(plain)) <= set(ids_of(fast))


@entry
def screen_postures(tables, works, row):
    work = works[0]
    build_arm(tables.first_segment, tables.segments, row, work)
    add_shapes(tables.first_segment, tables.segments, tables.capsules, row, work.arm)
    work.aim.goal = tables.goals[0, 0]
    take_payload(tables.capsules, work)
    place_links(work.arm, work.fast, True)
    measure_gaps(tables.obstacles, 0, work.arm, work.aim.settings, work.fast)


@pytest.mark.filterwarnings("ignore::modsearch.errors.ModsearchWarning")
@pytest.mark.parametrize("source", ["hebi", "cobot", "IMPROV", "geometric_primitive_modules"])
def test_the_collision_screen_never_disagrees_with_coal(source):
    db = ms.load_db(source if source in ("hebi", "cobot") else shared(f"data/cobra/{source}"))
    space, sure = ms.Space(db, 4, 6, 0, 2), np.zeros(2)

    @settings(max_examples=90)
    @given(seeds, st.sampled_from(["rigid", "via_joint", "rigid_via_joint"]), st.sampled_from([0, 0.03]), st.booleans())
    def check(seed, rule, margin, holding):
        random = np.random.default_rng(seed)
        arm = replace(space.sample(1, seed)[0], ignore_collisions=rule)
        sizes = [{"box": random.uniform(0.002, 0.4, 3)}, {"cylinder": random.uniform(0.01, 0.2, 2)}, {"sphere": 0.1}]
        obstacles = [size | {"position": random.uniform(-0.7, 0.7, 3), "rpy": random.normal(size=3)} for size in sizes]
        task = ms.make_task(
            obstacles=obstacles, margin=margin, base={"position": [0.1, 0, 0], "rpy": random.normal(size=3)}
        )
        shapes = tuple(random_shape(random, kind, 0.15, 0.15) for kind in random.choice(KINDS, 2 * holding))
        touches = tuple(obstacle.name for obstacle in task.obstacles if holding and random.random() < 0.5)
        goal = Goal("here", (make_target(np.eye(4), "free"),), Payload(shapes=shapes), touches=touches)
        task = replace(task, goals=(goal,))
        scene = Scene(arm, Cell.of(task), task.bases[0]).at(goal)
        kernel, row = kernel_of(arm, task)
        lanes, postures = kernel.work["fast"][0], np.array([random_posture(arm, random) for _ in range(16)])
        lanes["q"][: arm.dof] = postures.T
        screen_postures(kernel.tables, kernel.work, row)
        for q, outer, inner in zip(postures, lanes["outer_gap"][0], lanes["inner_gap"][0], strict=True):
            if scene.mounted_freely and (outer > 0 or inner < 0):
                assert scene.free(q) == (outer > 0) == (inner >= 0)
                sure[int(outer > 0)] += 1

    check()
    assert sure.min() > 10


@pytest.mark.parametrize("high", [10, 1000, np.inf])
def test_the_edge_of_a_wide_interval_is_usable(high):
    arm = ms.load_db("hebi").assemble("X-base,X5-4,X5-tube-325-0,X5-4,X-tool")
    nominal = arm.chain.frames([0, 0])[-1] @ make_pose([0, 0, -0.002])
    target = Target(nominal, (Tolerance("z", 0, high, nominal, np.eye(3)),))
    assert ms.evaluate(arm, ms.Task((Goal("above", (target,)),), collisions=False)).feasible
