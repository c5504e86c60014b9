import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from modsearch.geometry.inertia import inertia_fault, tensor_fault


@pytest.mark.parametrize("turn", [np.eye(3), Rotation.from_rotvec([0.3, -0.7, 1.1]).as_matrix()])
@pytest.mark.parametrize(
    ("moments", "tensor", "body"),
    [
        ((2, 3, 4), "", ""),
        ((1, 1, -1e-4), "", ""),
        ((1, 1, 3), "", "add up to less than the third"),
        ((1, 1, -0.01), "negative", "negative"),
    ],
)
def test_faults_do_not_depend_on_the_axes(turn, moments, tensor, body):
    inertia = turn @ np.diag(moments) @ turn.T
    for found, wanted in ((tensor_fault(inertia), tensor), (inertia_fault(1, inertia), body)):
        assert wanted in found if wanted else not found


def test_an_inertia_must_be_symmetric_and_needs_a_mass():
    skewed = np.eye(3) + np.eye(3, k=1) / 10
    assert tensor_fault(skewed) == inertia_fault(1, skewed) == "it is not symmetric"
    assert inertia_fault(0, np.eye(3)) == "the body has no mass"
    assert not inertia_fault(0, np.zeros((3, 3)))
