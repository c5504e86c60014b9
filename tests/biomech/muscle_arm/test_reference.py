"""Against values computed with Stanev and Moustakas' own code."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from modsearch.biomech import study_muscle_arm
from modsearch.biomech.muscle_arm.instant import Instant
from tests.shared_data import reference

FROM_PROGRAMS = {"f_min", "f_max", "K_j_diag_min", "K_j_diag_max"}
SIMULATED = {
    **{key: key for key in ("q", "qdot", "x", "tau", "orientation_deg")},
    **dict.fromkeys(("f_min", "f_max"), "f_min_f_max"),
    **dict.fromkeys(("K_j", "K_j_diag_min", "K_j_diag_max"), "K_j_and_its_bounds"),
    **dict.fromkeys(("K_t", "K_t_compliance", "semi_axes"), "K_t_and_semi_axes"),
}


def leaves(found, wanted):
    for key, value in wanted.items():
        yield from leaves(found[key], value) if isinstance(value, dict) else [(key, found[key], value)]


@pytest.fixture(scope="module")
def published():
    return study_muscle_arm(plant="published")


def test_every_figure_at_the_given_states(published):
    data = reference("muscle-arm-reference")
    tolerances = data["tolerances"]["given_state"]
    assert_allclose(published.arm.muscles.optimal_length, data["optimal_length"], atol=1e-11)
    for wanted in data["instants"]:
        state = np.array([wanted["q"], wanted["qdot"]])
        found = Instant(published.movement.controller, wanted["t"], *state).to_dict()
        assert found["n_vertices"] == wanted.pop("n_vertices")
        for key, value, expected in leaves(found, wanted):
            kind = "linear_program_results" if key in FROM_PROGRAMS else key
            assert_allclose(value, expected, **tolerances.get(kind, tolerances["default"]), err_msg=key)


@pytest.mark.parametrize(("plant", "part"), [("published", "instants"), ("physical", "corrected_plant")])
def test_the_command_simulates_both_plants(cli, plant, part):
    data = reference("muscle-arm-reference")
    instants = json.loads(cli("muscle-arm", "--plant", plant, "--gamma", data["gamma"], "--json").out)["instants"]
    for found, wanted in zip(instants, data[part], strict=True):
        assert (found["t"], found["feasible"]) == (wanted["t"], wanted["feasible"])
        for key, value, expected in leaves(found, wanted):
            if key in SIMULATED:
                assert_allclose(value, expected, **data["tolerances"]["simulated"][SIMULATED[key]], err_msg=key)


def test_unstable_vertices_are_counted(published):
    counts = published.at(1.6).to_dict()["unstable"]
    assert (counts["K_j"], counts["of"]) == (64, 176)
    assert max(instant.cases.ellipse.unstable.sum() for instant in published.instants) == 12
