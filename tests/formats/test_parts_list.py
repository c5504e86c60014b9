import pytest

from modsearch.formats.parts_list import parts_list
from tests.formats.exported import KIT, database


def test_parts_add_up():
    arm = database("hebi").assemble(KIT)
    lines = parts_list(arm)
    assert [line.quantity for line in lines] == [1, 2, 1, 1, 2, 3, 2, 1]
    assert [sum(line.mass for line in lines), sum(line.cost for line in lines)] == pytest.approx([3.478, arm.cost])
