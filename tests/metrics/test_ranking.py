import numpy as np
import pytest

from modsearch.metrics.ranking import make_ranking


@pytest.mark.parametrize("names", ["mass,force", "mass,cost,force"])
@pytest.mark.parametrize("points", [0, 1, 32, 33, 100])
def test_an_arm_may_enter_a_front_unless_a_point_dominates_it(names, points):
    ranking, random = make_ranking(names, None, pareto=True), np.random.default_rng(points)
    free = random.integers(0, 200, (points, len(ranking.names) - 1))
    front = np.column_stack([free, 400 - free.sum(axis=1)]).astype(float)
    # Keys at and beside the points, so that ties are common and every point decides some.
    near = np.repeat(front, 6, axis=0)
    near += random.choice([-np.inf, -1, 0, 0, 0, 1, np.inf], near.shape)
    keys = np.concatenate([near, np.full((1, front.shape[1]), 400.0)])
    expected = [not any(all(point <= key) and any(point < key) for point in front) for key in keys]
    assert ranking.within(keys, front).tolist() == expected
