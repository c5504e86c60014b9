from dataclasses import replace
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import modsearch as ms
from modsearch.metrics.noise import NOISE, significant, worth_listing
from modsearch.metrics.ranking import make_ranking
from tests.problems import ids_of


@given(st.lists(st.floats(allow_nan=False) | st.floats(9.99, 10.01), min_size=1))
def test_rounding_keeps_the_order_and_four_digits(values):
    values = np.sort(values)
    rounded = significant(values)
    assert (rounded[1:] >= rounded[:-1]).all()
    assert np.allclose(rounded, values, rtol=5.0001e-4, atol=0)
    assert significant(np.array([9.9996, 10.001, -36.6349, 0])).tolist() == [10, 10, -36.63, 0]


def test_mass_decides_between_forces_that_print_alike():
    ranking = make_ranking("force", 10)
    values = np.zeros((3, len(ranking.columns)))
    values[:, ranking.columns_of(["force", "mass"])] = [[36.6295, 3.4], [36.6272, 3.3], [36.7, 3.5]]
    assert ranking.order(values, np.zeros((3, 0))).tolist() == [2, 1, 0]


@given(st.integers(0, 2**32), st.sampled_from([(False, True), (True, True), (True, False, True)]))
def test_an_arm_that_is_left_off_a_front_has_one_that_stands_for_it(seed, noisy):
    random, noisy = np.random.default_rng(seed), np.array(noisy)
    keys = 1 + random.random((40, len(noisy))) * random.choice([0.002, 0.01, 0.1], len(noisy))
    keys[:, 0], keys[:, 1] = np.sort(keys[:, 0]), -np.sort(keys[:, 1])
    stays, room = worth_listing(keys, noisy), np.abs(keys) * NOISE * noisy
    assert all((keys[stays] <= limits).all(axis=1).any() for limits in keys + room)
    if noisy.sum() == 1:
        assert (-np.diff(keys[stays, 1]) > NOISE).all()


def test_a_front_has_no_heavier_arm_of_the_same_force():
    shelf = ms.load_task("shelf")
    slots = [slot if "tube" in str(slot[0]) else slot[-2:] for slot in shelf.space_options.slots[:10]]
    task, space = replace(shelf, collisions=False), ms.Space.from_slots(shelf.database, [*slots, "X5Parallel"])
    front = ms.search(task, space, pareto="mass,force", n_jobs=1)
    assert ids_of(front) == ids_of(ms.search(task, space, pareto="mass,force", exhaustive=True, n_jobs=1))
    assert round(front.results[-1].metrics["force"], 1) == 36.6
    for lighter, heavier in combinations((arm.metrics for arm in front.results), 2):
        assert heavier["mass"] == lighter["mass"] or heavier["force"] > lighter["force"] * (1 + NOISE)
