"""Tasks that no arm can do: what is said before the search, and in the headline."""

import warnings

import coal
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.collision.queries import placed
from modsearch.collision.solids import shape_solids
from modsearch.evaluation.hopeless import _farthest_shape
from modsearch.geometry.depth import depths, distance
from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.geometry.shapes import Shape
from modsearch.geometry.triangles import triangles
from modsearch.results.tables import summary_lines
from tests.problems import FOUR_AXES, POINTS, random_posture, shared_task, small_task

NEAR = POINTS[0]["position"]


def searched(task, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ms.ModsearchWarning)
        result = ms.search(task, n_jobs=1, **options)
    return result, [str(each.message) for each in caught if "inside the obstacle" in str(each.message)]


def in_a_vat(radius, goal=None, position=NEAR, **keys):
    vat = {"name": "vat", "sphere": radius, "position": position}
    return small_task(**{"goals": [POINTS[1], POINTS[0] | (goal or {})], "obstacles": [vat], "collisions": True} | keys)


def test_a_goal_deep_in_an_obstacle_ends_the_search_at_once(tmp_path):
    result, (warning,) = searched(in_a_vat(0.1), out=tmp_path)
    assert "the goal 'near' lies 0.1 m inside the obstacle 'vat', so no arm can do it" in warning
    assert result.complete and not result.summary.checked
    assert [tuple(r) for r in result.summary.rejections] == [("collision", "near", 162, True)]
    for shown in (result, ms.load_run(tmp_path)):
        assert "The goal 'near' lies 0.1 m inside the obstacle 'vat'." in summary_lines(shown)[1]


def test_what_may_be_touched_or_is_not_checked_draws_no_warning():
    for task in (in_a_vat(0.02, {"touches": ["vat"]}), in_a_vat(0.1, collisions=False)):
        result, said = searched(task)
        assert result.results and not said


def test_a_tolerance_or_a_tcp_in_the_air_can_save_a_goal():
    probe = {"id": "probe", "inlet": {"type": "X-output", "gender": "female"}, "tcp": {"position": [0, 0, 0.15]}}
    db = ms.make_db(extends="hebi", modules=[probe])
    tools = {"modules": db, "space": {"slots": [*FOUR_AXES[:-1], ["X5Parallel", "probe"]]}}
    for task in (in_a_vat(0.03, tolerance={"position": 0.15}), in_a_vat(0.03, **tools)):
        result, (warning,) = searched(task)
        assert result.results and "may leave no arm feasible" in warning
    carrying, (warning,) = searched(in_a_vat(0.03, payload={"mass": 0.1, "shapes": {"sphere": 0.01}}, **tools))
    assert not carrying.summary.checked and "no arm can do it" in warning


def test_a_region_must_be_free_unless_some_may_be_missed():
    task = in_a_vat(0.03, {"region": {"box": [0.2, 0.2, 0.2]}}, position=np.add(NEAR, 0.1))
    result, (warning,) = searched(task)
    assert warning.startswith("part of the region of the goal 'near'") and not result.summary.checked
    result, said = searched(task, rank_by="coverage", budget=2)
    assert result.summary.checked and not said


def test_a_mesh_has_an_inside_only_if_it_is_solid(tmp_path):
    vertices, faces = triangles(Shape("box", (0.2, 0.2, 0.2)))
    lines = [*(f"v {x} {y} {z}" for x, y, z in vertices), *(f"f {a} {b} {c}" for a, b, c in faces + 1)]
    (tmp_path / "block.obj").write_text("\n".join(lines))
    block = {"name": "block", "mesh": str(tmp_path / "block.obj"), "position": NEAR}
    assert not searched(in_a_vat(0, obstacles=[block]), budget=2)[1]
    assert (
        "0.1 m inside the obstacle 'block', so no" in searched(in_a_vat(0, obstacles=[block | {"solid": True}]))[1][0]
    )


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_depths_and_distances_agree_with_coal_and_between_a_box_and_its_mesh(tmp_path_factory, seed):
    random = np.random.default_rng(seed)
    pose = make_pose(random.normal(0, 0.05, 3), rotation_from_rpy(random.uniform(-3, 3, 3)))
    size, points = tuple(random.uniform(0.1, 0.4, 3)), random.normal(0, 0.1, (4, 3))
    for shape in (Shape("box", size, pose), Shape("cylinder", size[:2], pose), Shape("sphere", size[:1], pose)):
        (solid,) = shape_solids(shape, hulls=False)
        for point, depth in zip(points, depths(shape, points), strict=True):
            pair = solid.geometry, placed(solid.pose), coal.Sphere(0.001), placed(make_pose(point))
            signed = coal.distance(*pair, coal.DistanceRequest(), coal.DistanceResult()) + 0.001
            assert distance(shape, point) == pytest.approx(max(signed, 0), abs=1e-4)
            # Coal overstates the depth in a cylinder.
            assert (depth > 0) == (signed < 0)
            ways = random.normal(size=(20, 3))
            ball = point + depth * ways / np.linalg.norm(ways, axis=1, keepdims=True)
            assert not depth or max(distance(shape, each) for each in ball) < 1e-12
    mesh = Mesh(tmp_path_factory.getbasetemp() / "box", pieces=(Piece(*triangles(Shape("box", size))),))
    box, meshed = Shape("box", size, pose), Shape("mesh", (), pose, mesh)
    assert depths(meshed, points) == pytest.approx(depths(box, points))
    assert [distance(meshed, p) for p in points] == pytest.approx(
        [distance(box, p) for p in points] + depths(box, points)
    )


@settings(max_examples=20)
@given(st.sampled_from(["hebi", "cobot"]), st.integers(0, 2**32))
def test_no_arm_has_its_tcp_farther_from_its_shapes_than_the_bound(name, seed):
    (arm,) = ms.Space(ms.load_db(name), 1, 3, 0, 1, 0, 1).sample(1, seed)
    frames = arm.chain.frames(random_posture(arm, np.random.default_rng(seed)))
    placed_links = zip(arm.chain.links, frames, strict=False)
    shapes = [shape.moved(frame) for link, frame in placed_links for body in link.bodies for shape in body.shapes]
    bound = _farthest_shape(ms.Space.from_slots(ms.load_db(name), arm.module_ids).automaton, lambda module: module)
    assert min(distance(shape, frames[-1][:3, 3]) for shape in shapes) <= bound + 1e-9 < 0.2


@pytest.mark.filterwarnings("ignore:.*in grams")
def test_the_headline_blames_the_load_and_not_the_reach_of_short_arms():
    far = {"name": "far", "position": [0.85, 0, 0.1]}
    result = ms.search(small_task(goals=[POINTS[0], far], payload=500), n_jobs=1)
    assert result.summary.rejections[0].reason == "reach"
    headline = summary_lines(result)[1]
    assert "torque too low" in headline and "N·m and has" in headline
    assert "reach" not in headline and "rejected the most" not in headline


def test_the_impossible_cases():
    buried, (warning,) = searched(shared_task("cases/impossible/goal-deep-in-obstacle.yaml"))
    assert buried.complete and "'feeder' lies 0.25 m inside the obstacle 'machine'" in warning
    heavy = summary_lines(ms.search(shared_task("cases/impossible/payload-500kg.yaml"), budget=20_000, n_jobs=1))[-1]
    assert "N·m and has" in heavy and "rejected the most" not in heavy
