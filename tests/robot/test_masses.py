"""A payload on a model, against the weight of a point mass and Steiner's theorem."""

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.mechanics.loads import weight_per_kg
from modsearch.robot.masses import add_payload, pinocchio_inertia


def test_a_payload_adds_its_weight_and_inertia_at_the_frame():
    (arm,) = ms.Space(ms.load_db("cobot"), 5, 5, 0, 1).sample(1, seed=1)
    bare, q = arm.to_pinocchio(), np.linspace(-1, 1.3, 5)
    loaded, tcp = bare.copy(), bare.getFrameId("tcp")
    mass, com, inertia = 2.5, np.array([0.1, -0.2, 0.3]), np.diag([0.02, 0.03, 0.04])
    add_payload(loaded, tcp, mass, com, inertia)

    def added(algorithm):
        return algorithm(loaded, loaded.createData(), q).copy() - algorithm(bare, bare.createData(), q).copy()

    rotation = arm.chain.frames(q)[-1, :3, :3]
    jacobian = pin.computeFrameJacobian(bare, bare.createData(), q, tcp, pin.LOCAL_WORLD_ALIGNED)
    weight = mass * weight_per_kg(np.stack([np.eye(3), rotation]), com, bare.gravity.linear)[1]
    assert added(pin.computeGeneralizedGravity) == pytest.approx(-weight @ jacobian)
    centre, turn = jacobian[:3] - pin.skew(rotation @ com) @ jacobian[3:], rotation.T @ jacobian[3:]
    assert np.triu(added(pin.crba)) == pytest.approx(np.triu(mass * centre.T @ centre + turn.T @ inertia @ turn))


def test_a_moment_that_rounding_made_negative_is_kept():
    assert pinocchio_inertia(1, (0, 0, 0), np.diag([1, 1, -1e-4])).inertia[2, 2] == -1e-4
