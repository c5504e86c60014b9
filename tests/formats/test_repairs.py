import re
import warnings
from dataclasses import replace

import pytest

import modsearch as ms
from tests.formats.exported import check, database, odd_arm

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


@pytest.mark.parametrize("suffix", [".urdf", ".xml"])
@pytest.mark.parametrize(
    ("joint", "said"),
    [
        ({"axis": [0, 1, 0]}, "link1 .* has no mass"),
        ({"mass": 1}, "lacks rotational inertia"),
        ({"mass": 1, "inertia": [1, 1, 3]}, "impossible inertia"),
        ({"mass": 1, "inertia": [1, 1, -1]}, "impossible inertia"),
        ({"type": "prismatic", "range": [0, None], "peak_torque": 0}, "lacks a position limit"),
        ({"range": [1, 1]}, "has no mass"),
    ],
)
def test_repairs_are_said_aloud(tmp_path, suffix, joint, said):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check(odd_arm(**joint), tmp_path / f"arm{suffix}")
    assert any(re.search(said, str(warning.message)) for warning in caught)
    assert not re.search(r"\b(inf|nan)\b", (tmp_path / f"arm{suffix}").read_text())


def test_improv_link_7_alone_on_a_joint_is_repaired(tmp_path):
    link = database("IMPROV")["7"]
    arm = odd_arm()
    arm = replace(arm, modules=(*arm.modules[:2], link))
    with pytest.warns(ms.ModsearchWarning, match="impossible inertia"):
        check(arm, tmp_path / "arm.xml")
