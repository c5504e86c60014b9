import pytest

from tests.formats.exported import check, odd_arm

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


def test_a_flat_mesh_loads_in_mujoco(tmp_path):
    (tmp_path / "sheet.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    check(odd_arm(shapes={"mesh": str(tmp_path / "sheet.obj")}), tmp_path / "arm.xml")
