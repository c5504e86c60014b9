"""The kernel's proof of an overlap, against coal's signed distance."""

import coal
import numpy as np
from scipy.spatial.transform import Rotation

import modsearch as ms
from modsearch.kernels.protocol import Reason
from modsearch.kernels.screen import CompiledScreen


def random_solid(random, size):
    """Its keys in a file, and its geometry for coal."""
    a, b, c = (size * random.uniform(0.05, 1, 3)).tolist()
    kinds = [({"box": [a, b, c]}, coal.Box(a, b, c)), ({"cylinder": [a / 2, b]}, coal.Cylinder(a / 2, b))]
    return [*kinds, *kinds, ({"sphere": a / 2}, coal.Sphere(a / 2))][random.integers(5)]


def distance(one, other, position):
    poses = coal.Transform3s(one[2].as_matrix(), np.zeros(3)), coal.Transform3s(other[2].as_matrix(), position)
    return coal.distance(one[1], poses[0], other[1], poses[1], coal.DistanceRequest(), coal.DistanceResult())


def is_proven_to_collide(one, other, position):
    """A jointless arm carries `one` as its payload, beside the obstacle `other`."""
    modules = [
        {"id": "base", "inlet": "base", "outlet": "f"},
        {"id": "tip", "inlet": "f", "tcp": {"position": [0, 0, 0]}},
    ]
    task = ms.make_task(
        payload={"mass": 1, "shapes": [one[0] | {"quaternion": one[2].as_quat()}]},
        goals=[{"position": [0, 0, 0]}],
        obstacles=[other[0] | {"quaternion": other[2].as_quat(), "position": position}],
    )
    arm = ms.make_db(modules=modules).modules
    screen = CompiledScreen(arm, task, "via_joint", best=None, joints=0, arms=1, seed=0, lookup=arm.__getitem__)
    return screen.screen(np.array([[0, 1, -1]])).verdicts["reason"][0] == Reason.COLLISION


def test_no_overlap_is_claimed_falsely_and_most_of_two_millimetres_are_proven():
    random, proven = np.random.default_rng(0), []
    for _ in range(120):
        one, other = (
            (*random_solid(random, size), Rotation.random(None, random)) for size in (0.2, random.choice([0.2, 1.5]))
        )
        direction, low, high = Rotation.random(None, random).apply([1, 0, 0]), 0.0, 2.0
        for _ in range(20):
            middle = (low + high) / 2
            low, high = (middle, high) if distance(one, other, direction * middle) < -0.002 else (low, middle)
        proven.append(is_proven_to_collide(one, other, direction * low))
        while distance(one, other, direction * high) < 1e-5:
            high += 2e-4
        assert not is_proven_to_collide(one, other, direction * high)
    assert np.mean(proven) >= 0.85
