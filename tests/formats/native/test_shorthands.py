import math

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.geometry.poses import FLIP

ROUND = {"diameter": 0.06, "length": 0.04, "mass": 0.3}
BOX = {"box": [0.02, 0.05, 0.03], "offset": 0.01, "horn": 0.003, "mass": 0.06}
BRACKET = {"out": 0.02, "up": 0.04, "width": 0.03, "thickness": 0.004}
TUBE = {"length": 0.3, "diameter": 0.02, "wall": 0.002}
X, Z = (1, 0, 0), (0, 0, 1)


def module(**keys):
    return ms.make_db(modules=[{"id": "it", **keys}])["it"]


@pytest.mark.parametrize(
    ("keys", "position", "z", "x"),
    [
        ({"servo": ROUND}, (0, 0, 0.042), Z, X),
        ({"servo": ROUND | {"mount": "side"}}, (0.022, 0, 0.03), X, Z),
        ({"servo": BOX}, (0, 0, 0.033), Z, X),
        ({"servo": BOX | {"mount": "side"}}, (0.018, 0, 0.035), X, Z),
        ({"bracket": BRACKET}, (0.02, 0, 0.04), X, Z),
        ({"tube": TUBE}, (0, 0, 0.3), Z, X),
        ({"tube": TUBE | {"mount": "side"}}, (0.3, 0, 0.01), X, Z),
        ({"bracket": BRACKET, "outlet": {"type": "other", "max_moment": 3}}, (0.02, 0, 0.04), X, Z),
        ({"bracket": BRACKET, "outlet": {"position": [0.02, 0.01, 0.04]}}, (0.02, 0.01, 0.04), X, Z),
        ({"bracket": BRACKET, "tcp": {"rpy": [0, 0, math.pi]}}, (0.02, 0, 0.04), Z, (-1, 0, 0)),
    ],
)
def test_frames(keys, position, z, x):
    it = module(**keys)
    np.testing.assert_allclose(it.inlet.pose, FLIP)
    for pose in (it.outlet.pose, *(joint.pose for joint in it.joints)):
        np.testing.assert_allclose(pose[:3].T, [x, np.cross(z, x), z, position], atol=1e-12)


@pytest.mark.parametrize(
    ("servo", "com", "solid"),
    [
        (ROUND, (0, 0, 0.02), pin.Inertia.FromCylinder(0.3, 0.03, 0.04).inertia.diagonal()),
        (ROUND | {"mount": "side"}, (0, 0, 0.03), pin.Inertia.FromCylinder(0.3, 0.03, 0.04).inertia.diagonal()[::-1]),
        (BOX, (0.01, 0, 0.015), pin.Inertia.FromBox(0.06, 0.05, 0.02, 0.03).inertia.diagonal()),
        (BOX | {"mount": "side"}, (0, 0, 0.025), pin.Inertia.FromBox(0.06, 0.03, 0.02, 0.05).inertia.diagonal()),
    ],
)
def test_a_servo_is_a_solid_housing_before_its_joint(servo, com, solid):
    (housing,) = module(servo=servo).bodies
    assert (housing.segment, housing.mass) == (0, servo["mass"])
    np.testing.assert_allclose(housing.com, com, atol=1e-12)
    # The shape is 0.4 mm smaller than the housing.
    np.testing.assert_allclose(housing.inertia, np.diag(solid), rtol=0.035, atol=1e-15)


def test_the_data_sheet_goes_to_the_joint():
    sheet = {"range": [None, "90 deg"], "peak_torque": 9, "no_load_speed": "60 rpm", "encoder": "output"}
    (joint,) = module(servo=ROUND | sheet).joints
    assert (joint.lower, joint.upper, joint.no_load_speed) == pytest.approx((-math.inf, math.pi / 2, 2 * math.pi))
    assert (joint.peak_torque, joint.encoder, joint.continuous_torque) == (9, "output", None)


def test_a_bracket_weighs_its_two_plates():
    # The foot runs from x = -15 to 16 mm, and the upright from z = 0 to 55 mm: 86 × 30 × 4 mm³ in all.
    (body,) = module(bracket=BRACKET | {"material": "PETG"}).bodies
    assert body.mass == pytest.approx(10320e-9 * 1270)
    assert body.com == pytest.approx([(31 * 0.5 + 55 * 18) / 86e3, 0, (31 * 2 + 55 * 27.5) / 86e3], abs=2e-4)


@pytest.mark.parametrize(("mount", "centre", "order"), [("end", (0, 0, 0.15), 1), ("side", (0.15, 0, 0.01), -1)])
def test_a_tube_is_a_hollow_cylinder_with_a_ring_at_each_end(mount, centre, order):
    it = module(tube=TUBE | {"material": "carbon", "end_mass": 0.02, "end_length": 0.01, "mount": mount})
    outer, bore = (pin.Inertia.FromCylinder(1600 * math.pi * r**2 * 0.28, r, 0.28) for r in (0.01, 0.008))
    rings = 0.04 * np.array([0.15**2 + 0.01**2 / 2, 0.15**2 + 0.01**2 / 2, 0.01**2])
    (body,) = it.bodies
    assert (it.purchase.cut_length, body.mass) == (0.28, pytest.approx(outer.mass - bore.mass + 0.04))
    np.testing.assert_allclose(body.inertia, np.diag(((outer.inertia - bore.inertia).diagonal() + rings)[::order]))
    (beam,), (shape,) = body.beams, body.shapes
    np.testing.assert_allclose([body.com, shape.pose[:3, 3], (beam.start + beam.end) / 2], [centre] * 3)
    np.testing.assert_allclose([beam.end - beam.start, 0.3 * shape.pose[:3, 2]], [(0, 0, 0.3)[::order]] * 2, atol=1e-12)


@pytest.mark.parametrize(
    ("material", "figures"), [("carbon", (70e9, 5e9, 1600)), ("pla", (3e9, 1.1e9, 1240)), ("PETG", (2e9, 0.74e9, 1270))]
)
def test_materials(material, figures):
    (body,) = module(tube={"length": 1, "diameter": 0.02, "wall": 0.01, "material": material}).bodies
    (beam,) = body.beams
    assert (beam.youngs_modulus, beam.shear_modulus, body.mass / (math.pi * 1e-4)) == pytest.approx(figures)


def test_a_stated_mass_scales_a_tubes_inertia():
    (plain,), (weighed,) = module(tube=TUBE).bodies, module(tube=TUBE, mass=0.5).bodies
    assert weighed.mass == 0.5
    np.testing.assert_allclose(weighed.inertia / 0.5, plain.inertia / plain.mass)


def test_connectors_that_state_no_type_all_mate():
    pillar, servo = module(tube=TUBE, inlet="base"), module(servo=ROUND, inlet={"max_force": 50})
    assert pillar.kind == "base"
    assert pillar.mates(servo)
    assert servo.mates(module(bracket=BRACKET))


SERVO = "diameter: 0.06, length: 0.04, mass: 0.3"


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("servo: {mass: 1, diameter: 0.06}", "servo: a servo needs either a 'box', or a 'diameter' and a 'length'"),
        ("servo: {mass: 1, diameter: 1e-5, length: 1}", "servo.diameter: a housing must be larger"),
        ("servo: {mass: 1, box: [1, -1, 1]}", "servo.box: a housing must be larger"),
        (f"servo: {{{SERVO}, offset: 0.04}}", "servo.offset: 0.04 m puts the axis outside"),
        (f"servo: {{{SERVO}}}, joints: {{peak_torque: 3}}", "joints: a servo makes its own joint"),
        (f"servo: {{{SERVO}}}, mass: 2", "mass: the mass is given under 'servo' already"),
        (f"servo: {{{SERVO}}}, inlet: {{position: [0, 0, 1]}}", "inlet: the inlet of a servo is its origin"),
        (f"servo: {{{SERVO}}}, tube: {TUBE}", "tube: a module is a servo or a tube, not both"),
        (f"bracket: {BRACKET | {'thickness': 0.02}}", "bracket.thickness: must be above 0.4 mm, and less than"),
        (f"tube: {TUBE | {'wall': 0.011}}", "tube.wall: the wall, 0.011, is thicker"),
        (f"tube: {TUBE | {'end_length': 0.15}}", "tube.length: 0.3 m leaves no tube"),
        (f"tube: {TUBE | {'material': 'wood'}}", "tube.material: unknown value 'wood'"),
        ("tube: {length: 1e9, diameter: 1e9, wall: 1e8}", "its figures are too large"),
        (f"tube: {TUBE}, outlet: {{angles: []}}", "outlet.angles: needs an angle"),
        (f"tube: {TUBE}, outlet: {{angles: [-90 deg, 270 deg]}}", "outlet.angles: the angle of 270° is repeated"),
        (f"tube: {TUBE}, tcp: {{}}, reversible: true", "reversible: a base or an end effector cannot be reversed"),
    ],
)
def test_a_fault_names_its_place_and_cause(tmp_path, entry, message):
    (tmp_path / "db.yaml").write_text(f"modules:\n  - {{id: it, {entry}}}\n")
    with pytest.raises(ms.ModsearchError, match=r"db.yaml, line 2: modules\['it'\]") as caught:
        ms.load_db(tmp_path / "db.yaml")
    assert message in str(caught.value)
