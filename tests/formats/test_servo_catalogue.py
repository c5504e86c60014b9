import math
import re
from functools import cache

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.formats.order import order_lines
from tests.shared_data import shared

# OpenArm's motors, with 220 mm from shoulder to elbow and 216 mm on to the wrist.
OPEN_ARM = (
    "base,DM-J8009P,bracket-L,DM-J8009P,carbon-roll-40-70,DM-J4340P,carbon-40-63,DM-J4340-side,"
    "carbon-roll-25-80,DM-J4310,carbon-25-60,DM-J4310-side,bracket-S,DM-J4310,flange"
)


@cache
def catalogue():
    return ms.load_db("servos")


def held_level(arm, **keys):
    """With its joints at zero the arm is stretched along z, and gravity along y loads the shoulder and the elbow."""
    locked = {module.id: {"range": [-1e-4, 1e-4]} for module in arm.modules if module.dof}
    goal = {"position": arm.chain.frames([0] * arm.dof)[-1, :3, 3]}
    return ms.evaluate(arm, ms.make_task(goals=[goal], gravity=[0, -9.81, 0], overrides=locked, **keys))


def test_openarm_has_the_loads_that_follow_from_its_advertised_payload():
    arm = catalogue().assemble(OPEN_ARM)
    frames = arm.chain.frames([0] * 7)
    assert np.diff(frames[[2, 4, 6], 2, 3]) == pytest.approx([0.220, 0.216])
    payload = {"mass": 4.1, "com": np.linalg.solve(frames[-1], frames[6, :, 3])[:3]}
    loaded, empty = (np.abs(held_level(arm, payload=each).goals[0].torque)[[1, 3]] for each in (payload, 0))
    assert loaded - empty == pytest.approx([17.5, 8.7], abs=0.05)
    assert arm.chain.figures("continuous_torque")[[1, 3]].tolist() == [20, 9]
    # The arm's own weight takes both past their ratings.
    assert (loaded > [20, 9]).all()
    assert not held_level(arm, payload=payload, torque="continuous").feasible
    assert held_level(arm, payload=payload, torque="peak").feasible


def test_a_thin_tube_cannot_carry_a_large_arm():
    arm = catalogue().assemble(OPEN_ARM.replace("carbon-40", "carbon-16"))
    assert re.search(r"carbon-16-63.*4\.5", held_level(arm, payload=2).reason)


def test_the_figures_are_those_of_the_fact_sheet():
    sheet = shared("facts/servos.md").read_text(encoding="utf-8")
    table = sheet.partition("### Box-shaped")[2].partition("**RobStride's rated")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines() if "] |" in line[-4:]]
    standstill = re.search(r"at standstill\*\* \|(.*)\|", sheet)[1].split("|")
    holding = dict(zip(["RS05", "RS00", "RS01", "RS02", "RS06", "RS03", "RS04"], standstill, strict=True))
    by_number = {module.purchase.part_number: module for module in catalogue().of_kind("joint")}
    assert len(rows) == 25

    def first(cell):
        return float(found[0]) if (found := re.search(r"\d[\d.]*", cell)) else None

    for model, mass, size, _, rated, peak, speed, ratio, play, _, price, _ in rows:
        servo = by_number[re.sub("^(Feetech|RobStride|Damiao|CubeMars|MyActuator) ", "", model)]
        (joint,), (shape,) = servo.joints, servo.bodies[0].shapes
        edges = shape.size if shape.kind == "box" else (2 * shape.size[0], shape.size[1])
        assert sorted(1000 * edge + 0.4 for edge in edges) == pytest.approx(sorted(map(first, size.split(" x "))))
        for key, ours, cell in [
            ("mass", 1000 * servo.mass, mass),
            ("continuous_torque", joint.continuous_torque, holding.get(servo.part, rated)),
            ("peak_torque", joint.peak_torque, peak),
            ("no_load_speed", joint.no_load_speed * 30 / math.pi, speed),
            ("gear_ratio", joint.gear_ratio, ratio),
            ("backlash", math.degrees(joint.backlash) * 60, play),
            ("cost", servo.cost, price),
        ]:
            assert ours == pytest.approx(first(cell)) if cell else key in servo.estimated, (model, key)


def test_every_price_is_dated_or_a_high_estimate():
    servos = catalogue().of_kind("joint")
    dearest = max(servo.cost for servo in servos if "cost" not in servo.estimated)
    for servo in servos:
        assert servo.cost > dearest if "cost" in servo.estimated else re.search(r"price of .*2026", servo.source)


def test_a_link_joins_any_two_servos():
    db = catalogue()
    links = [db["bracket-S"], db["carbon-16-100"]]
    assert all(servo.mates(link) for servo in db.of_kind("joint") for link in links)
    assert all(any(link.mates(servo) for link in links) for servo in db.of_kind("joint"))


def test_a_servo_is_one_part_however_it_is_held():
    lines = order_lines(catalogue().assemble(OPEN_ARM))
    assert {line.modules[0].part: len(line.places) for line in lines}["DM-J4310"] == 3


@pytest.mark.parametrize(
    ("servo", "size", "tube"), [("STS3215-C018", "S", 16), ("RS06", "M", 25), ("PH54-200", "M", 40), ("RS04", "L", 40)]
)
def test_the_usual_six_axis_arm_clears_itself(servo, size, tube):
    links = [f"bracket-{size}", f"carbon-boom-{tube}-300@180", f"carbon-roll-{tube}-250", *[f"bracket-{size}"] * 2]
    joints = [servo, servo, f"{servo}-side", servo, servo, servo]
    arm = catalogue().assemble(
        ["base", *(id_ for pair in zip(joints, [*links, "flange"], strict=True) for id_ in pair)]
    )
    axes = arm.chain.frames([0] * 6)[1:-1, :3, 2]
    assert np.abs(np.sum(axes[:-1] * axes[1:], axis=1)) == pytest.approx([0, 1, 0, 0, 0])
    model, geometry = arm.to_pinocchio(), arm.to_pinocchio_geometry()
    data, geometry_data = model.createData(), geometry.createData()
    for q in np.random.default_rng(0).uniform(-1, 1, (50, 6)) * [math.pi, 1.2, 1.8, math.pi, 1.8, math.pi]:
        assert not pin.computeCollisions(model, data, geometry, geometry_data, q, True)
