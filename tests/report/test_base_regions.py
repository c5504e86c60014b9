from dataclasses import replace

import numpy as np

import modsearch as ms
from modsearch.report.cell import cell_data
from modsearch.report.heading import verdict
from modsearch.report.payloads import Payloads
from tests.report.searches import search_of


def test_the_page_draws_and_names_the_region():
    task = ms.make_task(base={"position": [0.1, 0, 0], "region": {"box": [0.6, 0.4, 0]}, "yaw": [-1, 1]})
    solid = ms.make_task(goals=[{"position": [0.1, 0, 0], "region": {"box": [0.6, 0.4, 0.004]}}])
    drawn, expected = (cell_data(each, Payloads(each, []), []) for each in (task, solid))
    assert drawn["placesBase"] and not expected["placesBase"]
    np.testing.assert_equal(drawn["baseRegions"], expected["regions"])
    assert "a box of (0.6, 0.4, 0) m and ±57.3° of yaw" in verdict(replace(search_of(), task=task), [], "", [])
