"""The payload's shapes, `touches` and `solid`: in a scene, and in a search."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.geometry.shapes import Shape
from modsearch.robot.assembly import Assembly
from modsearch.robot.parts import Body
from modsearch.tasks.task import Goal, Obstacle, Payload
from tests.collision.brute_force import BruteForceScene
from tests.problems import KIT, POINTS, ids_of, small_task
from tests.rechecking import recheck_result
from tests.robot.toy_arms import KINDS, base_module, box, carrier, meshed, module, pose, random_arm, random_shape

PEA = Shape("sphere", (0.02,))


def write_stl(path, shape, left_out=0):
    ((vertices, faces),) = shape.mesh.pieces
    loops = ("".join(f"vertex {x} {y} {z}\n" for x, y, z in corners) for corners in vertices[faces[left_out:]])
    facets = "".join(f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    path.write_text(f"solid part\n{facets}endsolid part\n")
    return str(path)


@pytest.mark.parametrize("rule", ["via_joint", "rigid_via_joint"])
@pytest.mark.parametrize("tool", ["with shapes", "without", "a joint"])
def test_verdicts_with_a_payload_match_the_distance_of_every_pair(rule, tool):
    rng, changes = np.random.default_rng(2), set()
    for _ in range(8):
        arm, base = random_arm(rng, rule, 3), pose((0, 0, -0.5))
        if tool != "a joint":
            shapes = (random_shape(rng, "box", 0.2, 0.05),) if tool == "with shapes" else ()
            arm = replace(
                arm, modules=(*arm.modules, module("tool", [Body("tool", shapes=shapes)], end=pose((0, 0, 0.1))))
            )
        things = [random_shape(rng, kind, 0.3, 0.3) for kind in KINDS]
        payload = tuple(random_shape(rng, kind, 0.15, 0.15) for kind in rng.choice(KINDS, 2))
        bare = Scene(arm, Cell([("near", things[:3]), ("other", things[3:])], 0.02), base)
        scenes = bare, bare.holding(payload), bare.holding(payload, ("near",))
        options = (), (payload,), (payload, things[:3])
        plain = [BruteForceScene(arm, things, base, *option) for option in options]
        for q in rng.uniform(-2, 2, (10, arm.dof)) if bare.mounted_freely else ():
            verdicts = tuple(scene.free(q) for scene in scenes)
            assert verdicts == tuple(not scene.collides(q, 0.02) for scene in plain)
            changes.add(verdicts)
    assert {(True, True, True), (True, False, False)} < changes and any(b < c for _, b, c in changes)


def test_a_goals_scene_is_made_once_and_names_the_payload():
    scene = Scene(carrier(PEA), Cell([("table", [box((1, 1, 0.1), (0, 0, -0.05))])]))
    empty, laden = Goal("a", ()), Goal("b", (), Payload(shapes=(box((0.1, 0.1, 0.1)),)))
    assert scene.at(empty) is scene is scene.at(laden).at(empty) and scene.at(laden) is scene.at(laden)
    assert scene.free([0.04]) and str(scene.at(laden).collision([0.04])) == "the payload hits table"
    assert scene.at(replace(laden, touches=("table",))).free([0.0])


def test_a_payload_may_lie_flush_on_a_bare_hub_but_not_in_it():
    drive = {"id": "drive", "inlet": "f", "outlet": {"position": [0, 0, 0.1]}, "joints": {"position": [0, 0, 0.1]}}
    modules = [{"id": "b", "inlet": "base", "outlet": "f"}, {"id": "hub", "inlet": "f", "tcp": {}}]
    db = ms.make_db(modules=[*modules, drive | {"shapes": {"box": [0.1] * 3, "position": [0, 0, 0.05]}}])
    for height, reason in ((0.04, None), (0.039, "the payload hits module 2 (drive)")):
        payload = {"mass": 0, "shapes": {"cylinder": [0.04, 0.08], "position": [0, 0, height]}}
        task = ms.make_task(goals=[{"position": [0, 0, 0.1]}], payload=payload)
        result = ms.evaluate(db.assemble("b,drive,hub"), task)
        assert result.feasible if reason is None else reason in result.reason


def test_a_solid_mesh_collides_as_the_boxes_that_it_is_made_of():
    rng, swallowed = np.random.default_rng(3), 0
    for _ in range(12):
        arm, base = random_arm(rng, "rigid_via_joint", 2), pose((0, 0, -0.45))
        boxes = [box((0.9, 0.9, 0.6), (0, 0, 0.02), (0, 0, rng.normal())), box((0.3, 0.3, 0.3), (0, 0, 0.6))]
        payload, mesh = (random_shape(rng, rng.choice(KINDS), 0.05, 0.4),), meshed(*boxes)
        cells = (
            Cell([("it", boxes)]),
            pickle.loads(pickle.dumps(Cell([("it", [mesh])], 0, [0]))),
            Cell([("it", [mesh])]),
        )
        for touches in ((), ("it",)):
            exact, solid, hollow = (Scene(arm, cell, base).holding(payload, touches) for cell in cells)
            for q in rng.uniform(-2, 2, (10, 2)):
                assert solid.free(q) == exact.free(q)
                swallowed += hollow.free(q) and not solid.free(q)
    assert swallowed > 5


def test_each_part_of_a_mesh_and_a_base_can_be_swallowed():
    cell = Cell([("block", [meshed(box((1, 1, 1)))])], solid=[0])
    pair = meshed(box((0.1, 0.1, 0.1), (0, 0, -2)), box((0.1, 0.1, 0.1), (0, 0, 2)))
    assert [Scene(carrier(pair), cell).free([height]) for height in (-2, 0, 2)] == [False, True, False]
    mounts = [Scene(Assembly((base_module(PEA),)), cell, pose((0, 0, z))) for z in (0, 0.4805, 0.5195, 0.6)]
    assert [scene.mounted_freely for scene in mounts] == [False, False, True, True]


@pytest.mark.parametrize("plain", [False, True])
def test_an_arm_inside_a_closed_mesh_fails_once_it_is_solid(tmp_path, plain):
    room = {"name": "room", "mesh": write_stl(tmp_path / "room.stl", meshed(box((4, 4, 4))))}
    tasks = [
        small_task(obstacles=[room | {"solid": solid}], collisions=True, space={"slots": KIT})
        for solid in (False, True)
    ]
    assert [len(ms.search(task, n_jobs=1, plain=plain).results) for task in tasks] == [1, 0]
    assert "hits room" in ms.evaluate(tasks[1].database.assemble(KIT), tasks[1]).reason


def test_bad_keys_are_refused_with_their_line(tmp_path):
    write_stl(tmp_path / "cup.stl", meshed(box((1, 1, 1))), left_out=2)
    path, text = tmp_path / "job.yaml", "obstacles:\n- name: cup\n  mesh: cup.stl\n  solid: {}\ngoals:\n- {}"
    for solid, goal, words in (
        ("true", "position: [0, 0, 1]", r"job.yaml, line 4.*'cup.stl' is not closed"),
        ("false", "position: [0, 0, 1]\n  touches: [cap]", r"job.yaml, line 7.*no obstacle 'cap'.*cup"),
    ):
        path.write_text(text.format(solid, goal))
        with pytest.raises(ms.ModsearchError, match=words):
            ms.load_task(path)
    path.write_text(text.format("false", "position: [0, 0, 1]"))
    with pytest.raises(ms.ModsearchError, match="'cup' cannot be solid"):
        Cell.of(
            replace(
                ms.load_task(path), obstacles=(Obstacle("cup", ms.load_task(path).obstacles[0].shapes, solid=True),)
            )
        )


def test_more_obstacles_may_be_touched_than_the_screen_has_bits():
    peas = [{"name": f"pea {k}", "sphere": 0.015, "position": [5, k, 0]} for k in range(70)]
    peas[68]["position"], peas[69]["position"] = (goal["position"] for goal in POINTS)
    names, payload = [pea["name"] for pea in peas], {"mass": 0.1, "shapes": {"sphere": 0.01}}
    slots = [*KIT[:-1], "X5Parallel"]
    for touched, count in ((names, 1), (names[:69], 0)):
        goals = [POINTS[0] | {"touches": names}, POINTS[1] | {"touches": touched}]
        task = small_task(goals=goals, obstacles=peas, payload=payload, collisions=True, space={"slots": slots})
        assert len(ms.search(task, n_jobs=1).results) == count


def test_a_pruned_search_equals_the_exhaustive_and_covers_the_plain_one():
    counts = []

    @settings(max_examples=6)
    @given(st.integers(0, 2**32), st.sampled_from(["mass", "cost", "force"]))
    def check(seed, metric):
        random = np.random.default_rng(seed)
        rod = {"box": [0.03, 0.03, random.uniform(0.1, 0.7)], "rpy": random.normal(size=3)}
        places = [goal["position"] + random.normal(0, 0.08, 3) for goal in POINTS for _ in range(4)]
        blocks = [{"name": f"block {k % 3}", "sphere": 0.04, "position": place} for k, place in enumerate(places)]
        goals = [goal | {"touches": [f"block {k}" for k in range(3) if random.random() < 0.6]} for goal in POINTS]
        task = small_task(
            goals=goals, obstacles=blocks, payload={"mass": 0.5, "shapes": rod}, collisions=True, rank_by=metric
        )
        every = ms.search(task, top=None, n_jobs=1, exhaustive=True)
        assert ids_of(ms.search(task, top=5, n_jobs=1)) == ids_of(every)[:5]
        for result in every.to_dict()["results"][::10]:
            recheck_result(task.database, task, result)
        for arm in task.space.sample(1, seed):
            space = ms.Space.from_slots(task.database, arm.module_ids)
            assert set(ids_of(ms.search(task, space, n_jobs=1, plain=True))) <= set(ids_of(every))
        counts.append(len(every.results))

    check()
    assert len(set(counts)) > 2
