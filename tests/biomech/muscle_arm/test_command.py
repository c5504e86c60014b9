import csv
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from modsearch.biomech import make_muscle_arm, study_muscle_arm
from modsearch.biomech.muscle_arm import plots
from modsearch.biomech.muscle_arm.drawing import Viewport
from modsearch.biomech.muscle_arm.output import summary
from modsearch.plotting import save_plot


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_files_of_a_users_model_with_infeasible_instants(cli, tmp_path):
    text = cli("muscle-arm", "--template").out.replace("name: wrist flexor", r"name: '=$\oops$'")
    (tmp_path / "arm.yaml").write_text(text, encoding="utf-8")
    ran = cli("muscle-arm", "arm.yaml", "--duration", 0.7, "--times", "0,0.28,0.7")
    assert ran.status == 0
    assert "No muscle forces produce the torque at t = 0.28 s." in ran.out
    folder = tmp_path / "muscle-arm"
    assert sorted(p.name for p in folder.iterdir() if f"muscle-arm/{p.name}" in ran.err) == [
        "movement.gif", "muscle-forces.csv", "muscle-forces.png", "stiffness.png",
    ]  # fmt: skip
    with Image.open(folder / "movement.gif") as film:
        assert film.n_frames == 41
    rows = list(csv.DictReader((folder / "muscle-forces.csv").read_text().splitlines()))
    assert [row["f_max"] == "" for row in rows] == [False] * 9 + [True] * 9 + [False] * 9
    assert rows[6]["muscle"] == r"'=$\oops$"


def test_json_writes_nothing_and_can_hold_the_points(cli, tmp_path):
    data = json.loads(cli("muscle-arm", "--gamma", "210 deg", "--times", "1", "--samples", 7, "--points", "--json").out)
    (instant,) = data["instants"]
    assert (data["plant"], data["gamma"]) == ("physical", pytest.approx(np.radians(210)))
    assert np.shape(instant["vertices"]) == (instant["n_vertices"], 9)
    assert_allclose(-np.array(instant["samples"]) @ instant["R"], [instant["tau"]] * 7)
    assert cli("muscle-arm", "--no-files", "--goal", "-0.1,0.5").status == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--gamma 90deg", "out of reach"),
        ("--gamma nan", "gamma"),
        ("--gamma 1 --goal 0,0.5", "not both"),
        ("--goal 0,0.5,0", "needs the coordinates x, y"),
        ("--times -1", "must not be negative"),
        ("--times 1e9", "at most 60 s"),
        ("--times ,", "from 1 to"),
        ("--times 0,soon", "soon"),
        ("--plant publishd", "did you mean 'published'"),
        ("--samples 1000000", "samples"),
        ("--duration 0", "must be positive"),
        ("--points", "needs --json"),
        ("absent.yaml", "no such file"),
    ],
)
def test_bad_input(cli, tmp_path, arguments, message):
    ran = cli("muscle-arm", *arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert not list(tmp_path.iterdir())


def test_the_plot_shows_every_vertex_and_marks_the_unstable(planar):
    instant = planar.instants[0]
    arm_axes, shape_axes, _ = plots.stiffness_plot([instant], "compliance").axes
    counts = [(~instant.cases.unstable).sum(), instant.cases.unstable.sum()]
    assert min(counts) > 0
    assert [len(dots.get_offsets()) for dots in shape_axes.collections] == counts
    assert [len(lines.get_segments()) for lines in arm_axes.collections[1:]] == counts
    angles = np.degrees(instant.cases.ellipse_compliance.orientation[~instant.cases.unstable])
    assert_allclose(shape_axes.collections[0].get_offsets()[:, 0], angles)
    drawn = np.linalg.norm(arm_axes.collections[1].get_segments() - instant.geometry.x, axis=-1).max(axis=1)
    wanted = instant.cases.ellipse_compliance.semi_axes[~instant.cases.unstable, 0]
    assert_allclose(drawn, wanted * Viewport.around([instant], "compliance").scale)


def test_outputs_of_other_models(spatial, planar_keys, tmp_path):
    planar_keys |= {"segments": planar_keys["segments"][:1], "muscles": planar_keys["muscles"][:2]}
    hinge = study_muscle_arm(make_muscle_arm(**planar_keys, hand={"axes": "x"}), times=[0, 1])
    too_weak = study_muscle_arm(gravity=True, times=[0])
    for study, word in ((spatial, "samples"), (hinge, "vertices"), (too_weak, "infeasible")):
        assert word in summary(study)
        picture = save_plot(plots.stiffness_plot(study.instants, study.form), tmp_path / "a.png")
        assert picture.read_bytes().startswith(b"\x89PNG")
        assert plots.save_animation(study.instants, study.form, tmp_path / "a.gif").read_bytes().startswith(b"GIF")
    assert spatial.instants[0].to_dict()["n_vertices"] is None
