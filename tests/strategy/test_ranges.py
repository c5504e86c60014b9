"""Searching ranges and base regions, against the same values spelt out."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from tests.problems import goal_at, ids_of, random_posture
from tests.strategy.test_sets import sifted

STEPS = {"from": 0.085, "to": 0.385, "step": 0.0125}
LISTED = [round(0.085 + 0.0125 * k, 4) for k in range(25)]


def stretchy_modules(random, lengths):
    """Two drives in one housing and a third with end stops, with a tube in any direction and a tool that may be one."""

    def turn():
        return random.integers(0, 4, 3) * np.pi / 2 if random.random() < 0.7 else random.uniform(-3, 3, 3)

    def drive(id_, outlet, **joint):
        body = {"mass": random.integers(1, 5) / 4, "shapes": {"sphere": 0.03}, "cost": random.integers(1, 5)}
        joint |= {"peak_torque": random.choice([3, 8, 30]), "stiffness": random.choice([300, 5000])}
        return {"id": id_, "inlet": "f", "outlet": outlet, "joints": [joint], **body}

    housing, axis = {"position": [0, 0, 0.07], "rpy": turn()}, np.eye(3)[random.integers(3)] * random.choice([-1, 1])
    along = [f"{share} * length" for share in axis]
    middle = [f"{share} * length / 2" for share in axis]
    tube = {
        "family": {"length": lengths},
        "inlet": "f",
        "mass": f"0.1 + {random.choice([0.4, 3])} * length",
        "com": middle,
        "cost": random.choice(["1", "20 * length", "9 - 20 * length"]),
        "shapes": {"box": [f"0.02 + {abs(share)} * (length - 0.1 + 0.02)" for share in axis], "position": middle},
        "beams": {"diameter": 0.02, "wall": 0.001, "material": "aluminium"},
    }
    return [
        {
            "id": "base",
            "inlet": "base",
            "outlet": {"type": "f", "position": [0.05 * random.integers(2), 0, 0.2], "rpy": turn()},
        },
        drive("a", housing),
        drive("b", housing),
        drive("c", {"position": [0.07, 0, 0], "rpy": turn()}, range=[-2.5, 2]),
        tube | {"id": "tube-{length:mm}", "outlet": {"position": along, "rpy": turn()}},
        tube | {"id": "wand-{length:mm}", "tcp": {"position": along}},
        {"id": "tip", "inlet": "f", "tcp": {"position": [0, 0.03, 0.1]}},
    ]


def planted_keys(seed, lengths, base=None):
    """The keys of a task that one arm of its space can reach, from a base near the origin."""
    random = np.random.default_rng(seed)
    db = ms.make_db(modules=stretchy_modules(random, lengths))
    tubes = ["tube-*"] if len(db) > 20 else [module.id for module in db if "tube" in module.id]
    slots = [
        [["a", "b"], tubes, ["b", "c"], ["a"], ["wand-*"]],
        [tubes, ["a", "c"], ["b"], tubes, ["a"], ["tip"]],
        [["a"], ["a", "b"], tubes, ["c"], tubes, ["a"], [None, "b"], ["tip"]],
    ][random.integers(3)]
    space = {"slots": [["base"], *slots]}
    arms = sorted(ms.make_task(modules=db, space=space).space, key=lambda arm: arm.module_ids)
    arm = arms[random.integers(len(arms))]
    kinds = random.choice(["free", "free", "free", "axis", "full"], random.integers(1, 4))
    frames = [arm.chain.frames(random_posture(arm, random), np.eye(4) if base is None else base)[-1] for _ in kinds]
    return {
        "modules": db,
        "space": space,
        "goals": [
            goal_at(pose, kind) | {"force": random.normal(0, 3, 3)} for pose, kind in zip(frames, kinds, strict=True)
        ],
        "payload": random.choice([0, 0.8]),
        "tolerance": {"position": random.choice([0.001, 0.02]), "orientation": random.choice([0.01, 0.2])},
        "obstacles": [{"sphere": 0.12, "position": random.uniform(-0.5, 0.5, 3)} for _ in range(3)],
        "collisions": bool(random.integers(2)),
        "require": [{}, {}, {"mass": {"min": 2.4}}, {"force": {"min": 5}}][random.integers(4)],
    }


def figures(found, name):
    return [result.metrics[name] for result in found.results]


def check_range(seed, rank_by, top):
    ranged, listed = (ms.make_task(**planted_keys(seed, lengths)) for lengths in (STEPS, LISTED))
    assert len(ranged.database.modules) == 7 < len(listed.database.modules)
    found, bounds = sifted(ranged, rank_by=rank_by, top=top)
    full = ms.search(listed, rank_by=rank_by, top=top, exhaustive=True, n_jobs=1)
    name = rank_by.split(",")[0]
    assert found.complete and ranged.space.size == listed.space.size
    if name in ("mass", "cost"):
        assert ids_of(found) == ids_of(full)
        assert all(bound <= best + 1e-9 for bound in bounds for best in figures(full, name)[:1])
    else:
        assert figures(found, name) == pytest.approx(figures(full, name), rel=0.01)
    return bool(full.results)


@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from(["mass", "mass", "cost", "force", "stiffness"]), st.sampled_from([1, 6]))
def test_a_range_gives_the_answer_of_its_list_and_the_bound_is_never_beaten(seed, rank_by, top):
    check_range(seed, rank_by, top)


def check_region(seed, rank_by, count):
    random = np.random.default_rng(seed + 1)
    size, yaw = [0.3, 0.2, random.choice([0, 0.1])], random.choice([0, 0.6])
    axes = [np.linspace(-half, half, count if half else 1) for half in (*np.divide(size, 2), yaw)]
    grid = [{"position": place[:3], "rpy": [0, 0, place[3]]} for place in product(*axes)]
    keys = planted_keys(seed, LISTED[::12], ms.make_task(base=grid[random.integers(len(grid))]).bases[0])
    task = ms.make_task(**keys, base={"region": {"box": size}, "yaw": [-yaw, yaw]})
    found, bounds = sifted(task, rank_by=rank_by, top=3)
    on_grid = figures(ms.search(ms.make_task(**keys, base=grid), rank_by=rank_by, top=3, n_jobs=1), rank_by)
    assert found.complete and len(found.results) >= len(on_grid)
    for own, other in zip(figures(found, rank_by), on_grid, strict=False):
        assert own <= other if rank_by == "mass" else own >= other / 1.02
    for bound, best in product(filter(None, bounds), on_grid[:1]):
        assert bound <= best + 1e-9 if rank_by == "mass" else bound >= best / 1.02
    for result in found.results:
        assert task.allows_base(result.base)
        assert ms.evaluate(result.assembly, task.mounted_at([result.base]), rank_by=rank_by).feasible
    return bool(on_grid)


@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
@settings(max_examples=12)
@given(st.integers(0, 2**32), st.sampled_from(["mass", "mass", "force"]), st.sampled_from([2, 3]))
def test_a_region_is_no_worse_than_a_grid_of_bases_in_it(seed, rank_by, count):
    check_region(seed, rank_by, count)
