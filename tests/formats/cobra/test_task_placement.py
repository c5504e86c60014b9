import json
import math
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.files.values import BadValue
from modsearch.formats.cobra.task_placement import placement_in
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.tasks.targets import Target, Tolerance
from tests.shared_data import shared

NOMINAL = make_pose((1, 2, 3), rotation_from_rpy((0, 0, 0.4)))
UPRIGHT = {"N_x": (0, 0), "N_y": (0, 0)}


def target(**intervals):
    return Target(NOMINAL, tuple(Tolerance(key, *ends, NOMINAL, NOMINAL[:3, :3]) for key, ends in intervals.items()))


ENDS = st.tuples(*[st.sampled_from([-0.6, -0.2, 0, 0.1, 0.5])] * 2).map(sorted)
RADII = st.sampled_from([(0, 0), (0, 0.3), (0, 0.7)])
SOME = {**dict.fromkeys(["x", "y", "z", "N_z"], ENDS), **dict.fromkeys(["r_cyl", "r_sph", "Theta_R"], RADII)}


@settings(max_examples=200)
@given(st.fixed_dictionaries({}, optional=SOME).filter(bool))
def test_the_region_lies_inside_the_tolerance(intervals):
    allowed = target(**intervals)
    try:
        centre, region, _ = placement_in(allowed)
    except BadValue:
        # The pose of the intervals that is nearest to the nominal one must then be outside the radii.
        x, y, z, yaw = (np.clip(0, *intervals.get(key, (0, 0))) for key in ("x", "y", "z", "N_z"))
        assert not allowed.met_by(NOMINAL @ make_pose((x, y, z), rotation_from_rpy((0, 0, yaw))))
        return
    places = (
        [np.append(at[:3], turn * region.limits[3]) for at in region.outline() for turn in (-1, 1)] if region else []
    )
    poses = np.array([centre, *(region.pose(centre, place) for place in places[:: 1 + len(places) // 60 * 2])])
    assert max(each.excess(poses).max() for each in allowed.tolerances) < 1e-9


@pytest.mark.parametrize(
    ("intervals", "kind", "size", "unused"),
    [
        ({"x": (-0.1, 0.5), "y": (-0.2, 0.2), "z": (0, 0)}, "box", (0.6, 0.4, 0), ""),
        ({"r_cyl": (0, 0.3), "z": (0.1, 0.2)}, "cylinder", (0.3, 0.1), ""),
        ({"r_sph": (0, 0.3), "z": (0, 0)}, "cylinder", (0.3, 0), ""),
        ({"r_sph": (0, 0.3), "x": (-1, 1)}, "sphere", (0.3,), ""),
        ({"r_cyl": (0, 0.3)}, "cylinder", (0.3, 0), "move along z"),
        ({"r_sph": (0, 0.5), "z": (0, 0.1)}, "cylinder", (math.sqrt(0.24), 0.1), "leave a cylinder"),
        ({"r_cyl": (0, 1), "x": (0, 2), "y": (0, 2), "z": (0, 0)}, "box", (0.5**0.5, 0.5**0.5, 0), "leave a box"),
    ],
)
def test_the_largest_shape_is_taken(intervals, kind, size, unused):
    _, region, left = placement_in(target(**intervals, **UPRIGHT, N_z=(-0.2, 1.0)))
    assert (region.region.kind, region.yaw) == (kind, 0.6) and region.region.size == pytest.approx(size)
    assert len(left) == bool(unused) and unused in "".join(left)


@pytest.mark.parametrize(
    ("intervals", "cause"),
    [
        ({"r_cyl": (0.1, 0.3)}, "makes a ring"),
        ({"r_cyl": (0, 0.3), "phi": (0, 1)}, "makes a sector"),
        ({"N_x": (0.1, 0.2)}, "does not tilt"),
    ],
)
def test_what_no_region_expresses_is_refused(intervals, cause):
    with pytest.raises(BadValue, match=cause):
        placement_in(target(**intervals))


def test_a_sample_task_s_base_moves_only_on_request(cli, tmp_path):
    sample = shared("data/cobra/sample_tasks/simple/PTP_1.json")
    assert "has no tolerance" in cli("view", sample, "--base-region", "-o", tmp_path / "cell.html").err
    data = json.loads(sample.read_text()) | {"obstacles": []}
    (placement,) = (each for each in data["constraints"] if each.get("type") == "basePlacement")
    placement["pose"] |= {"toleranceProjection": ["x", "y", "z"], "tolerance": [[0, 1], [-0.2, 0.2], [0, 0]]}
    (path := tmp_path / "loose.json").write_text(json.dumps(data))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ms.ModsearchWarning)
        fixed, free = ms.load_task(path), ms.load_task(path, base_region=True)
    assert not fixed.base_regions and fixed.bases[0][:3, 3].tolist() == [1, 2, 3]
    assert free.bases[0][:3, 3].tolist() == [1.5, 2, 3] and free.base_regions[0].halves.tolist() == [
        0.5,
        0.2,
        0,
        math.pi,
    ]
    assert "the base does not tilt" in cli("check", path, "--base-region").out
    assert "give one of them" in cli("search", path, "--base-region", "--base", "1,2,3").err
    assert "write `base.region`" in cli("evaluate", "shelf", "--assembly", "X-base", "--base-region").err
