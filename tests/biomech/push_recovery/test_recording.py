import numpy as np
import pytest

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
