import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from modsearch import ModsearchError, ModsearchWarning
from modsearch.biomech import Recording, load_recording

CLEAN = """time,right_hip,right_knee,right_ankle,left_hip,left_knee,left_ankle,push_x
0.00,20.5,10,-1.5,-10,60,-5,0
0.05,17.25,11,-0.5,-7,56,-4.5,1250.5
0.10,14,12,0.5,-4,52,-4,30
"""
HEADER, *ROWS = CLEAN.splitlines()
SMALL = "\n".join([HEADER, "0,0.3,0.2,0,-0.1,1.0,0,0", "0.05,0.25,0.2,0,-0.1,0.9,0,0"])


@pytest.fixture
def load(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "walk.csv").write_bytes(text.encode(encoding))
        return load_recording(tmp_path / "walk.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace("\n", ",,\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", "   "), "utf-8"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"), "cp1252"),
        (CLEAN.replace("1250.5", '"1,250.5"').replace("-", "−"), "utf-8"),
        ("Trial 3,\nTime,12:30\n,,\n" + CLEAN + ",,\nMean,17.25,11,0,-7,56,-4.5,400\nExported today\n", "utf-8"),
        ("\n".join([HEADER, "s,°,°,°,deg,deg,deg,N", "# a note", *reversed(ROWS), ROWS[0]]), "cp1252"),
        (CLEAN.replace("time,right_hip,right_knee", "Time [s],R Hip Flexion (°),KneeAngleRight"), "utf-8"),
        (CLEAN.replace("time", "t_ms").replace("0.05,", "50,").replace("0.10,", "100,"), "utf-8"),
    ],
)
def test_files_as_people_save_them(load, text, encoding):
    recording = load(text, encoding)
    assert recording.time == pytest.approx([0, 0.05, 0.1])
    assert np.degrees(recording.angles["right_hip"]) == pytest.approx([20.5, 17.25, 14])
    assert np.degrees(recording.angles["right_knee"]) == pytest.approx([10, 11, 12])
    assert np.degrees(recording.angles["left_ankle"]) == pytest.approx([-5, -4.5, -4])
    assert recording.push.tolist() == [[0, 0], [1250.5, 0], [30, 0]]


@pytest.mark.parametrize("knee", [-0.5, 0.5])
@pytest.mark.parametrize("form", ["{}", "/jointset/some/{}/value"])
def test_opensim_names_and_signs(load, knee, form):
    values = {"pelvis_tilt": 0.1, "pelvis_tx": 9, "lumbar_extension": -0.2, "hip_adduction_r": 1, "arm_flex_l": 0.3}
    for side in "rl":
        values |= {f"hip_flexion_{side}": 0.4, f"knee_angle_{side}": knee, f"ankle_angle_{side}": -0.1}
    rows = [["time", *map(form.format, values)], [0, *values.values()], [0.1, *values.values()]]
    recording = load("walk\ninDegrees=no\nendheader\n" + "\n".join("\t".join(map(str, row)) for row in rows))
    assert {name: series[0] for name, series in recording.angles.items()} == {
        "pelvis": -0.1, "lumbar": 0.2, "left_shoulder": 0.3,
        "right_hip": 0.4, "right_knee": 0.5, "right_ankle": -0.1,
        "left_hip": 0.4, "left_knee": 0.5, "left_ankle": -0.1,
    }  # fmt: skip


def test_an_ambiguous_unit_is_asked_for(load):
    with pytest.raises(ModsearchError, match=r"degrees or radians\?.*--angles"):
        load(SMALL)
    assert load(SMALL, angles="rad").angles["left_knee"][0] == 1
    assert load(SMALL, angles="Degrees").angles["left_knee"][0] == pytest.approx(np.radians(1))
    assert load("inDegrees=yes\nendheader\n" + SMALL).angles["left_knee"][0] == pytest.approx(np.radians(1))
    with pytest.raises(ModsearchError, match=r"reaches 20\.5 radians"):
        load(CLEAN, angles="radians")


def test_a_push_in_its_own_file(load, tmp_path):
    (tmp_path / "push.csv").write_text("time;Force (kN);Fz (N)\n0,01;0,1;5\n0,02;0,2;6\n")
    recording = load(CLEAN, push=tmp_path / "push.csv")
    assert (recording.push_time.tolist(), recording.push.tolist()) == ([0.01, 0.02], [[100, 5], [200, 6]])


def test_what_is_patched_or_left_out_is_said(load):
    with pytest.warns(ModsearchWarning, match="right_hip.*interpolated"):
        assert np.degrees(load(CLEAN.replace("17.25", "#N/A")).angles["right_hip"][1]) == pytest.approx(17.25)
    with pytest.warns(ModsearchWarning, match="'push_y' is not used"):
        assert load(CLEAN.replace("push_x", "push_y")).push is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no table found"),
        (HEADER, "no table found"),
        (CLEAN.replace("17.25", "about 17"), "line 3, column 'right_hip': 'about 17' is not a number"),
        (CLEAN.replace("17.25", "1e999"), "line 3.*not a number"),
        (CLEAN.replace("0.05,", "#DIV/0!,"), "line 3, column 'time'"),
        (CLEAN.replace("17.25", "17,25"), "line 3: has 9 cells"),
        (CLEAN.replace("17.25", '"17,25"'), "decimal mark"),
        (CLEAN.replace(",56,-4.5,1250.5", ""), "line 3: has 5 cells"),
        (CLEAN.replace("0.05,", "0.10,"), "line 4.*twice"),
        (CLEAN.replace("0.10,", "0.30,").replace("17.25", ""), "line 3.*missing for more than"),
        (CLEAN.replace("left_knee", "left_kne"), "no column gives left_knee .*'left_kne'"),
        (CLEAN.replace("push_x", "hip_r"), "both 'right_hip' and 'hip_r'"),
        (CLEAN.replace("push_x", "push_x (lbf)"), "N or kN"),
        (CLEAN.replace("time", "time (%)"), "s or ms"),
        (HEADER + "\n" + ROWS[0], "two or more times"),
    ],
)
def test_bad_files_name_the_cause(load, text, cause):
    with pytest.raises(ModsearchError, match=f"walk.csv.*{cause}"):
        load(text)


def test_recordings_made_in_python_are_checked(load):
    good = load(CLEAN)
    with pytest.raises(ModsearchError, match="did you mean 'lumbar'"):
        Recording(good.time, {**good.angles, "lumber": good.time})
    with pytest.raises(ModsearchError, match="the push needs"):
        Recording(good.time, good.angles, push=good.push)
    assert Recording([0, 1], dict.fromkeys(good.angles, (0, 1))).angles["left_hip"].dtype == float


def opensim_walk(heading, swing=0.07):
    """A walk with a forward lean of 0.2 rad and a push of (80, 30), turned by `heading` (n,) about the ground's y."""
    time = np.linspace(0, 1, len(heading))
    along_x = np.column_stack([np.full(len(time), -0.2), 0.05 * np.sin(7 * time), swing * np.sin(2 * np.pi * time)])
    turned = Rotation.from_rotvec(np.outer(heading, (0, 1, 0)))
    pelvis = (turned * Rotation.from_euler("ZXY", along_x)).as_euler("ZXY", degrees=True)
    legs = [f"{joint}_{side}" for joint in ("hip_flexion", "knee_angle", "ankle_angle") for side in "rl"]
    names = ["time", "pelvis_tilt", "pelvis_list", "pelvis_rotation", *legs, *(f"push_force_{axis}" for axis in "xyz")]
    rows = np.column_stack([time, pelvis, np.full((len(time), 6), 10), turned.apply([80, 30, 5])])
    return "walk\ninDegrees=yes\nendheader\n" + "\n".join("\t".join(map(str, row)) for row in [names, *rows.tolist()])


@pytest.mark.parametrize("heading", [0, 40, 90, 180, -90, -135])
def test_a_walk_and_its_push_are_the_same_in_any_direction(load, heading):
    recording = load(opensim_walk(np.full(21, np.radians(heading))))
    assert recording.angles["pelvis"] == pytest.approx(0.2, abs=1e-3)
    assert recording.push == pytest.approx(np.tile([80, 30], (21, 1)), abs=0.1)


def test_a_walk_may_turn_round(load):
    recording = load(opensim_walk(np.linspace(0, 4, 21), swing=0))
    assert recording.angles["pelvis"] == pytest.approx(0.2, abs=1e-3)
    assert recording.push == pytest.approx(np.tile([80, 30], (21, 1)), abs=0.5)


@pytest.mark.parametrize(
    ("preamble", "names", "push", "warning"),
    [
        ("endheader\n", "force_x,force_y,force_z", [100, 20], "60 N sideways"),
        ("", "push_force_vx,push_force_vy,push_force_vz", [100, 20], "60 N sideways"),
        ("", "Fx,Fy,Fz", [100, -60], "z is taken as up"),
    ],
)
def test_the_upward_axis_of_a_push_is_opensims_in_its_files(load, tmp_path, preamble, names, push, warning):
    (tmp_path / "push.txt").write_text(f"{preamble}time,{names}\n0,100,20,-60\n0.1,100,20,-60\n")
    with pytest.warns(ModsearchWarning, match=warning):
        assert load(CLEAN, push=tmp_path / "push.txt").push.tolist() == [push, push]


def test_degrees_that_are_said_to_be_radians_get_the_remedy(load):
    with pytest.raises(ModsearchError, match="--angles degrees"):
        load("inDegrees=no\nendheader\n" + CLEAN)
    assert load("inDegrees=no\nendheader\n" + CLEAN, angles="degrees").angles["left_knee"][0] == np.radians(60)


CELLS = ["", "nan", "1e308", "-1e308", "720", "0", "x", "pelvis_rotation", "push_y", "push_vz", "pelvis_tilt(m)", "\n"]


@given(st.lists(st.tuples(st.integers(0, 77), st.sampled_from(CELLS) | st.text(max_size=4)), min_size=1, max_size=4))
@settings(max_examples=250)
@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning", "error::RuntimeWarning")
def test_a_damaged_file_is_a_recording_or_an_error(load, changes):
    parts = re.split("(\t|\n)", opensim_walk(np.full(5, 2.0)))
    for place, cell in changes:
        parts[6 + 2 * place] = cell
    with suppress(ModsearchError):
        assert np.isfinite(load("".join(parts)).angles["right_hip"]).all()
