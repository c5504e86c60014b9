import csv
import math

import numpy as np
import pytest

import modsearch as ms
from modsearch.formats.order import order_csv, order_text
from modsearch.formats.parts_list import parts_csv
from modsearch.geometry.poses import FLIP, make_pose, rotation_from_rpy
from tests.formats.exported import FORMATS, check
from tests.formats.samples import contents

pytestmark = pytest.mark.filterwarnings("ignore:HRDF holds no joint limits")

SERVO = {"diameter": 0.06, "length": 0.04, "mass": 0.3, "range": [-0.5, 2], "mount": "side"}
SERVO |= {"peak_torque": 5, "max_speed": 3}
WAYS = {"outlet": {"angles": [0, "90 deg"], "max_moment": 7}, "reversible": True}
MODULES = [
    {"id": "base", "inlet": "base", "outlet": "flange"},
    {"id": "servo", "servo": SERVO, "cost": 100, **WAYS},
    {"id": "tube", "tube": {"length": 0.2, "diameter": 0.02, "wall": 0.002, "end_length": 0.01}, "cost": 8, **WAYS},
    {"id": "tool", "inlet": "flange", "tcp": {}},
]
DB = ms.make_db(modules=MODULES)
ARM = DB.assemble("base,servo,tube@90,servo@90@reversed,tube@reversed,tool")


def tcp(id_, q):
    return DB.assemble(["base", id_, "tool"]).chain.frames([q])[-1]


def test_an_angle_turns_the_outlet_about_its_axis():
    quarter = make_pose(rotation=rotation_from_rpy((0, 0, math.pi / 2)))
    np.testing.assert_allclose(tcp("servo@90", 0.3), tcp("servo", 0.3) @ quarter, atol=1e-12)


@pytest.mark.parametrize("id_", ["servo", "servo@90"])
def test_a_reversed_joint_is_the_same_mechanism_seen_from_its_outlet(id_):
    (joint,) = DB[f"{id_}@reversed"].joints
    for ours, sold in ((joint.lower, 2), (joint.upper, -0.5)):
        np.testing.assert_allclose(
            tcp(f"{id_}@reversed", ours), FLIP @ np.linalg.inv(tcp(id_, sold)) @ FLIP, atol=1e-12
        )
    assert [link.mass for link in DB.assemble(["base", f"{id_}@reversed", "tool"]).chain.links] == [0, 0.3]


def test_a_reversed_tube_keeps_its_rating_on_its_flange_and_bends_from_its_new_root():
    tube = DB["tube@reversed"]
    assert (tube.inlet.max_moment, tube.outlet.max_moment) == (7, math.inf)
    (beam,) = tube.segments[0].bodies[0].beams
    np.testing.assert_allclose([beam.start, beam.end], [(0, 0, 0), (0, 0, 0.2)], atol=1e-12)


def test_stated_genders_stay_with_their_flanges():
    db = ms.make_db(modules=[MODULES[0], MODULES[2] | {"inlet": {"gender": "female"}}])
    assert not db["base"].mates(db["tube@reversed"])
    assert db["tube@reversed"].mates(db["tube@reversed"])


def test_may_touch_follows_both_modules_into_their_variants():
    def pairs(**keys):
        db = ms.make_db(modules=[MODULES[0], MODULES[1] | keys, *MODULES[2:]])
        return len(db.assemble("base,tube@90,servo,servo@90@reversed,tool").to_pinocchio_geometry().collisionPairs)

    assert (pairs(), pairs(may_touch=[["servo/body", "tube"]])) == (2, 1)


def test_variants_survive_saving(tmp_path):
    ms.save_db(DB, tmp_path / "saved.yaml")
    assert contents(ms.load_db(tmp_path / "saved.yaml")) == contents(DB)


@pytest.mark.parametrize("suffix", FORMATS)
def test_other_programs_read_the_same_arm(tmp_path, suffix):
    check(ARM, tmp_path / f"arm{suffix}")


def test_hrdf_says_when_it_cannot_name_a_turned_part(tmp_path):
    hebi = ms.load_db("hebi")
    ms.save_db(hebi.subset(["X5LightRight"]), tmp_path / "part.json")
    text = (tmp_path / "part.json").read_text().replace('"outlet": {', '"outlet": {"angles": ["90 deg"],')
    (tmp_path / "part.json").write_text(text)
    arm = ms.make_db(extends=[hebi, str(tmp_path / "part.json")]).assemble("X-base,X5-4,X5LightRight@90,X5-4,X-tool")
    with pytest.warns(ms.ModsearchWarning, match="'X5LightRight@90' differs from the HEBI part"):
        check(arm, tmp_path / "arm.hrdf")


@pytest.mark.parametrize("table", [order_csv, parts_csv])
def test_lists_count_pieces_and_say_how_each_is_mounted(table):
    columns = ("quantity", "cost", "cut_length_mm", "places")
    lines = [(row["part"], *map(row.get, columns)) for row in csv.DictReader(table(ARM).splitlines())]
    assert [line for line in lines if line[0] in ("servo", "tube")] == [
        ("servo", "2", "200.0", "", "2 (twist 0°, by its side); 4 (twist 90°, by its side, outlet first)"),
        ("tube", "2", "16.0", "180", "3 (twist 90°); 5 (twist 0°, outlet first)"),
    ]


def test_the_sheet_says_how_each_piece_is_mounted():
    assert "4 servo 90° by its side, outlet first joint2" in " ".join(order_text(ARM).split())
