"""The ratings of connectors bind."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.geometry.poses import FLIP, inverse, make_pose, rotation_from_rpy
from modsearch.kernels.protocol import Reason, passes
from modsearch.kernels.screen import CompiledScreen
from modsearch.reference.statics import measure_task
from tests.problems import goal_at, ids_of, random_database, random_posture, random_tasks, small_task


def free_body_loads(arm, q, base, gravity, payload, wrench):
    """The sizes of force and moment (modules + 1, 2) at each inlet and at the tool, from the modules' own data."""
    mate, angles, cuts, masses = base, iter(q), [], []
    for module in arm.modules:
        cuts.append((mate[:3, 3], len(masses)))
        frames = [mate @ inverse(module.inlet.pose @ FLIP)]
        for joint, angle in zip(module.joints, angles, strict=False):
            turned = make_pose(rotation=rotation_from_rpy((0, 0, angle)))
            move = turned if joint.type == "revolute" else make_pose((0, 0, angle))
            frames.append(frames[-1] @ joint.pose @ move @ inverse(joint.pose))
        masses += [(body.mass, (frames[body.segment] @ [*body.com, 1])[:3]) for body in module.bodies]
        mate = frames[-1] @ module.outlet.pose
    cuts.append((mate[:3, 3], len(masses)))
    masses.append((payload.mass, (mate @ [*payload.com, 1])[:3]))
    loads = []
    for point, first in cuts:
        force = sum(mass * gravity for mass, _ in masses[first:])
        moment = sum(np.cross(centre - point, mass * gravity) for mass, centre in masses[first:])
        working = force - wrench[:3], moment - wrench[3:] - np.cross(mate[:3, 3] - point, wrench[:3])
        loads.append(np.linalg.norm([(force, moment), working], axis=-1).max(axis=0))
    return np.array(loads)


def rated(arm, place, end, **ratings):
    modules = list(arm.modules)
    modules[place] = replace(modules[place], **{end: replace(getattr(modules[place], end), **ratings)})
    return replace(arm, modules=tuple(modules))


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(["inlet", "outlet"]), st.sampled_from([0, 1]))
def test_a_rating_binds_at_the_load_of_a_free_body(seed, end, kind):
    random = np.random.default_rng(seed)
    (arm,) = ms.Space(random_database(random), 1, 4, 0, 1, 1, 1).sample(1, seed % 100)
    # Joints without travel leave one posture.
    q = random_posture(arm, random)
    angles = iter(q)
    stuck = [[replace(j, lower=(a := next(angles)), upper=a + 1e-9) for j in m.joints] for m in arm.modules]
    arm = replace(arm, modules=tuple(replace(m, joints=tuple(j)) for m, j in zip(arm.modules, stuck, strict=True)))
    base = {"position": random.normal(size=3), "rpy": random.normal(size=3)}
    mount, wrench = ms.make_task(base=base).bases[0], random.normal(0, 10, 6)
    task = ms.make_task(
        goals=[goal_at(arm.chain.frames(q, mount)[-1], "full") | {"force": wrench[:3], "moment": wrench[3:]}],
        base=base, gravity=random.normal(0, 6, 3), payload={"mass": 1.2, "com": [0.1, 0, 0.05]}, collisions=False,
        safety_factor=1e-3,
    )  # fmt: skip
    place = int(random.integers(len(arm.modules)))
    load = free_body_loads(arm, q, mount, task.gravity, task.goals[0].payload, wrench)[place + (end == "outlet"), kind]
    for share, holds in ((1.0001, True), (0.9999, False)):
        tried = task.adjust(rated(arm, place, end, **{("max_force", "max_moment")[kind]: share * load}))
        (measured,) = measure_task([tried.chain], mount, task, q[None, None])
        assert measured.connector_loads[0, 0, :, kind] == pytest.approx([load]) and measured.held.all() == holds
        kernel = CompiledScreen(tried.modules, task, "rigid", best=None, joints=arm.dof, arms=1, seed=0)
        (verdict,) = kernel.screen(np.array([[*range(len(arm.modules)), -1]], np.int16)).verdicts
        assert passes(verdict["reason"]) if holds else verdict["reason"] == Reason.CONNECTOR


def bearing(rating, **keys):
    """The first joint turns about the vertical, so its bearing carries the whole arm's moment and its drive none."""
    return small_task(overrides={"X5-4": {"outlet": {"max_moment": rating}}}, **keys)


@pytest.mark.parametrize("plain", [False, True])
def test_a_winner_that_overloads_a_bearing_loses(plain):
    (old,) = ms.search(small_task(), top=1, n_jobs=1).results
    task = bearing(1.5)
    analysis = ms.analyze(old.assembly, task)
    assert max(place.use or 0 for goal in analysis.goals for place in goal.reactions) > 4
    assert "the connector X5-4 → X5HeavyRightOutside carries " in analysis.result.reason
    assert analysis.result.reason.endswith(" N·m and is rated for 1.5")

    (new,) = ms.search(task, top=1, n_jobs=1).results
    slots = [[a, b] if a != b else a for a, b in zip(old.assembly.module_ids, new.assembly.module_ids, strict=True)]
    found = ms.search(task, ms.Space.from_slots(task.database, slots), top=None, n_jobs=1, plain=plain)
    assert found.results[0].assembly.module_ids == new.assembly.module_ids and new.assembly.module_ids[1] == "X8-9"
    assert "connector" in {r.reason for r in found.summary.rejections} and "past its rating" in str(found)
    assert all((place.use or 0) <= 1 for goal in ms.analyze(new.assembly, task).goals for place in goal.reactions)


def test_a_rating_leaves_force_to_the_joints():
    (free,), (limited,) = (ms.search(t, rank_by="force", top=1, n_jobs=1).results for t in (small_task(), bearing(15)))
    assert limited.metrics["force"] == free.metrics["force"]


def test_a_null_space_is_searched_for_a_posture_within_the_rating():
    """A tool that may point anywhere must stand almost upright to spare the wrist's flange."""
    link = {"id": "l", "inlet": "f", "outlet": {"position": [0.3, 0, 0]}, "joints": {"axis": [0, 1, 0]}}
    tool = {"id": "t", "inlet": {"type": "f", "max_moment": 0.02}, "tcp": {"position": [0.2, 0, 0]}}
    arm = ms.make_db(modules=[{"id": "b", "inlet": "base", "outlet": "f"}, link, tool]).assemble(list("blllt"))
    result = ms.evaluate(arm, ms.make_task(goals=[{"position": [0.5, 0, 0.3]}], payload=1, collisions=False))
    assert result.feasible and abs(np.cos(result.goals[0].q.sum())) < 0.02 / (9.81 * 0.2)


def test_every_pose_of_a_region_counts():
    goal = {"name": "tray", "position": [0.25, 0.1, 0.2]}
    (best,) = ms.search(small_task(goals=[goal]), top=1, n_jobs=1).results
    (at_centre,) = ms.analyze(best.assembly, bearing(100, goals=[goal])).goals
    rating = 1.02 * max(place.peak[1] for place in at_centre.reactions if place.use)
    assert ms.evaluate(best.assembly, bearing(rating, goals=[goal])).feasible
    wide = ms.evaluate(best.assembly, bearing(rating, goals=[goal | {"region": {"box": [0.1, 0.1, 0]}}]))
    assert "in its region, the connector X5-4 → " in wide.reason


@settings(max_examples=8)
@given(random_tasks(), st.sampled_from([2, 6]), st.sampled_from([25, 60]))
def test_pruning_gives_the_exhaustive_answer(task, moment, force):
    modules = [
        replace(m, outlet=replace(m.outlet, max_moment=moment * (1 + k), max_force=force))
        for k, m in enumerate(task.database)
    ]
    task = replace(task, database=replace(task.database, modules=tuple(modules)))
    pruned, whole = (ms.search(task, top=3, n_jobs=1, exhaustive=exhaustive) for exhaustive in (False, True))
    assert ids_of(pruned) == ids_of(whole)
    assert "confirmation" not in {r.reason for r in whole.summary.rejections}
