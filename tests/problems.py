"""Small databases and tasks for the search's tests."""

import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import modsearch as ms
from modsearch.robot.module import Purchase
from tests.shared_data import shared

KIT = ["X-base", "X5-4", "X5HeavyRightOutside", "X5-9", "X5-tube-325-180", "X5-4", "X5-tube-325-180", "X5-1", "X-tool"]
TUBES = ["X5-tube-175-180", "X5-tube-325-180", "X5-tube-475-180"]
FOUR_AXES = [["X-base"], ["X5-4", "X8-9"], ["X5HeavyRightOutside"], ["X5-4", "X5-9", "X8-16"], TUBES]
FOUR_AXES += [["X5-1", "X5-4", "X8-9"], TUBES, ["X5-1"], ["X5Parallel"]]
POINTS = [{"name": "near", "position": [0.3, 0.1, 0.2]}, {"name": "far", "position": [-0.2, 0.55, 0.3]}]


def small_task(**keys):
    """162 four-axis HEBI arms and two positions."""
    usual = {"modules": "hebi", "space": {"slots": FOUR_AXES}, "goals": POINTS, "payload": 0.5, "collisions": False}
    return ms.make_task(**usual | keys)


def shared_task(name, **options):
    with warnings.catch_warnings(action="ignore", category=ms.ModsearchWarning):
        return ms.load_task(shared(name), **options)


def ids_of(result):
    return [arm.assembly.module_ids for arm in result.results]


def random_database(random):
    """Revolute and prismatic modules with skew frames, limits of every kind, and masses and costs that often tie."""

    def pose(size):
        turned = random.uniform(-3, 3, 3) if random.random() < 0.4 else random.integers(0, 4, 3) * np.pi / 2
        return {"position": (random.uniform(-size, size, 3) * (random.random(3) < 0.7)).round(2), "rpy": turned}

    def body():
        return {"mass": random.integers(0, 5) / 4, "com": random.uniform(-0.05, 0.05, 3)}

    def joint():
        slides = random.random() < 0.3
        ranges = [[0, 0.3], [-0.2, 0.1]] if slides else [[-2.9, 2.9], [0.5, 5.5], [-7, 7], ["-inf", "inf"], [-1, 1.5]]
        figures = {"range": ranges[random.integers(len(ranges))], "peak_torque": random.choice([2, 8, 30, 90])}
        return {"type": "prismatic" if slides else "revolute", **figures, **pose(0.08), **body()}

    def module(id_, **keys):
        return {"id": id_, "inlet": "f", "cost": random.integers(0, 4), **body(), **keys}

    modules = [module(f"b{k}", inlet="base", outlet={"type": "f", **pose(0.1)}) for k in range(random.integers(1, 3))]
    for k in range(random.integers(2, 4)):
        modules.append(module(f"j{k}", outlet=pose(0.1), joints=[joint() for _ in range(1 + (random.random() < 0.3))]))
    modules += [module(f"l{k}", outlet=pose(0.3)) for k in range(random.integers(1, 3))]
    modules += [module(f"e{k}", tcp=pose(0.15)) for k in range(random.integers(1, 3))]
    return ms.make_db(modules=modules)


def random_posture(arm, random):
    lower, upper = arm.chain.figures("lower"), arm.chain.figures("upper")
    return random.uniform(np.maximum(lower, -4), np.minimum(upper, 6))


def goal_at(pose, kind):
    """A goal's keys for a pose: "full", "axis" or "free"."""
    turned = {"full": {"quaternion": Rotation.from_matrix(pose[:3, :3]).as_quat()}, "axis": {"axis": pose[:3, 2]}}
    return {"position": pose[:3, 3], **turned.get(kind, {})}


@st.composite
def random_tasks(draw):
    """A task that one arm of its space can reach by construction."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    db = random_database(random)
    rules = {"min_dof": 1, "max_dof": draw(st.integers(2, 4)), "max_links_between_joints": 1}
    rules |= {
        "max_links_before_first_joint": draw(st.integers(0, 1)),
        "max_links_after_last_joint": draw(st.integers(0, 1)),
    }
    (arm,) = ms.Space(db, **rules).sample(1, int(random.integers(100)))
    bases = [
        {"position": random.uniform(-0.2, 0.2, 3), "rpy": random.uniform(-1, 1, 3)}
        for _ in range(draw(st.integers(1, 2)))
    ]
    mount = ms.make_task(base=bases).bases[-1]
    goals = [
        goal_at(arm.chain.frames(random_posture(arm, random), mount)[-1], kind) | {"force": random.normal(0, 4, 3)}
        for kind in draw(st.lists(st.sampled_from(["free", "free", "axis", "full"]), min_size=1, max_size=2))
    ]
    return ms.make_task(
        modules=db,
        space=rules | {"stock": draw(st.dictionaries(st.sampled_from(["j0", "j1", "l0"]), st.integers(1, 2)))},
        base=bases,
        goals=goals,
        payload=draw(st.sampled_from([0, 1.5])),
        tolerance={
            "position": draw(st.sampled_from([0.001, 0.08])),
            "orientation": draw(st.sampled_from([0.01, 0.25, 0.9])),
        },
        require=draw(st.sampled_from([{}, {}, {"cost": {"max": 9}}, {"mass": {"min": 2.5}}, {"force": {"min": 10}}])),
        collisions=False,
    )


@st.composite
def random_jobs(draw, most=3):
    """Tasks on one small database, of which two links are one part. Each has its own base and limits."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    modules = [replace(m, cost=float(random.integers(0, 40)) / 4) for m in random_database(random) if m.id != "j2"]
    link, joint = (next(module for module in modules if module.id == id_) for id_ in ("l0", "j0"))
    turned = replace(link.outlet, pose=link.outlet.pose @ np.diag([1.0, -1.0, -1.0, 1.0]))
    modules = [m for m in modules if m is not link and m.id != "l1"]
    modules += [
        replace(link, id=id_, outlet=outlet, purchase=Purchase("tube"))
        for id_, outlet in (("l0", link.outlet), ("l1", turned))
    ]
    stronger = tuple(replace(each, peak_torque=3 * each.peak_torque) for each in joint.joints)
    db = ms.Database((*modules, replace(joint, id="j0s", joints=stronger, cost=joint.cost + 1.5)), "jobs")
    rules = {
        "min_dof": 1,
        "max_dof": 3,
        "max_links_between_joints": 1,
        "max_links_after_last_joint": draw(st.integers(0, 1)),
    }
    rules["stock"] = draw(st.dictionaries(st.sampled_from(["j0", "j1", "tube"]), st.integers(1, 2), max_size=2))
    owned = draw(st.dictionaries(st.sampled_from(["j0", "j0s", "j1", "tube", "e0"]), st.integers(1, 2)))
    space, one_arm, tasks = ms.Space(db, **rules), draw(st.booleans()), []
    for number in range(draw(st.integers(2, most))):
        (arm,) = space.sample(1, 0 if one_arm else int(random.integers(100)))
        base = {"position": random.uniform(-0.2, 0.2, 3), "rpy": random.uniform(-1, 1, 3)}
        mount = ms.make_task(base=base).bases[0]
        poses = [arm.chain.frames(random_posture(arm, random), mount)[-1] for _ in range(draw(st.integers(1, 2)))]
        keys = {
            "goals": [goal_at(pose, draw(st.sampled_from(["free", "free", "axis"]))) for pose in poses],
            "payload": draw(st.sampled_from([0, 1.0])),
            "tolerance": {"position": draw(st.sampled_from([0.02, 0.1])), "orientation": 0.5},
            "require": draw(st.sampled_from([{}, {}, {"modules": {"max": 6}}, {"force": {"min": 3}}])),
            "safety_factor": draw(st.sampled_from([1, 1, 2])),
        }
        tasks.append(
            ms.make_task(name=f"job{number}", modules=db, space=rules, base=base, owned=owned, collisions=False, **keys)
        )
    return tasks


def feasible_arms(task, **options):
    """Every feasible arm's result, by its ids."""
    return {r.assembly.module_ids: r for r in ms.search(task, top=None, exhaustive=True, n_jobs=1, **options).results}


def to_buy_by_hand(arms, owned):
    needed, prices = Counter(), {}
    for arm in arms:
        needed |= Counter(module.part for module in arm.modules)
        prices |= {module.part: module.cost for module in arm.modules}
    return sum(prices[part] * count for part, count in (needed - Counter(dict(owned))).items())


@contextmanager
def sifting():
    """Treat a small space as a large one."""
    with ExitStack() as stack:
        stack.enter_context(mock.patch("modsearch.strategy.numbered_space.LARGE", 0))
        stack.enter_context(
            mock.patch.multiple("modsearch.strategy.schedule", _SWEPT_AT_ONCE=0, _PATIENCE=20, _SHARE=1)
        )
        yield
