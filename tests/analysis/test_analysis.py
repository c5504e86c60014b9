import json

import numpy as np
import pytest

import modsearch as ms
from modsearch.analysis.workspace import map_workspace

KIT = "X-base,X5-4,X5HeavyRightOutside,X5-9,X5-tube-325-180,X5-4,X5-tube-325-180,X5-1,X-tool"
NEAR = {"name": "near $x^$", "position": [0.45, 0.1, 0.2], "force": [0, 2, -5]}
FAR = {"name": "far", "position": [5, 0, 0]}
# Two links in an upright plane.
PLANAR = """
convention: standard
base: {rpy: [90 deg, 0, 0]}
joints: [{a: 0.5, peak_torque: 20, stiffness: 1000}, {a: 0.3, peak_torque: 20, stiffness: 1000}]
"""


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return write


def test_the_figures_are_those_that_the_search_ranks_by():
    metrics = [
        "force",
        "stiffness",
        "force_along",
        "stiffness_along",
        "spare_payload",
        "deflection",
        "stiffness_mismatch",
    ]
    task = ms.make_task(
        modules="hebi",
        base={"position": [0.1, 0, 0], "rpy": [0.2, 0.1, 1]},
        payload={"mass": 0.3, "com": [0.02, 0, 0.05]},
        goals=[NEAR | {"frame": "tool", "moment": [0.1, 0, 0], "wanted_stiffness": [400, 400, 900]}],
        rank_by=metrics,
    )
    data = ms.analyze(task.database.assemble(KIT.split(",")), task).to_dict()
    assert data["feasible"]
    assert [data["goals"][0][name] for name in metrics] == pytest.approx([data[name] for name in metrics])
    assert "X5-9" in data["estimated_modules"]["stiffness"]


def test_json_extends_that_of_evaluate(cli, write):
    arguments = write("task.json", {"modules": "hebi", "goals": [NEAR, FAR]}), "--assembly", KIT, "--json"
    brief, full = (json.loads(cli(command, *arguments).out) for command in ("evaluate", "analyze"))
    near, far = full["goals"]
    assert all(full[key] == value for key, value in brief.items() if key != "goals")
    assert brief["goals"][0].items() <= near.items()
    assert far["q"] is far["force_vertices"] is far["compliance"] is None

    torques = np.array(near["force_vertices"]) @ np.array(near["jacobian"])[:3] + near["idle_torque"]
    assert np.sort(np.abs(torques) / [7, 13, 7, 2.5])[:, 1:] == pytest.approx(np.ones((8, 3)))
    assert 1 / np.linalg.eigvalsh(np.array(near["compliance"])[:3, :3])[-1] == pytest.approx(near["stiffness"])


def test_text_and_plot_of_an_arm_that_fails(cli, write, tmp_path):
    task = write("task.json", {"modules": "hebi", "payload": 5, "goals": [NEAR, FAR]})
    ran = cli("analyze", task, "--assembly", KIT, "--plot", tmp_path / "new" / "arm.PNG")
    assert ran.status == 0
    assert "cannot hold the arm's own weight and the payload" in ran.out
    assert "== far: " in ran.out
    assert (tmp_path / "new" / "arm.PNG").read_bytes().startswith(b"\x89PNG")


def test_a_plot_needs_an_image_suffix(cli):
    ran = cli("analyze", "shelf", "--assembly", KIT, "--plot", "arm.pgn")
    assert (ran.status, ran.out) == (2, "")
    assert "did you mean '.png'" in ran.err


def test_a_dh_table_needs_no_database(cli, write):
    task = write("task.json", {"goals": [{"position": [0.5, 0, 0.3]}], "rank_by": "force"})
    data = json.loads(cli("analyze", task, "--assembly", write("arm.yaml", PLANAR), "--json").out)
    assert data["force"] == pytest.approx(20 / np.hypot(0.5, 0.3), rel=3e-3)
    assert data["goals"][0]["force_vertices"] is None


def test_an_exported_urdf_scores_like_its_modules(cli, write, tmp_path):
    task = write("task.json", {"modules": "hebi", "goals": [NEAR], "rank_by": "force"})
    assert cli("export", task, "--assembly", KIT, "-o", tmp_path / "arm.urdf").status == 0
    ours, theirs = (
        json.loads(cli("analyze", task, "--assembly", a, "--json").out) for a in (tmp_path / "arm.urdf", KIT)
    )
    assert [ours["mass"], ours["force"]] == pytest.approx([theirs["mass"], theirs["force"]], rel=5e-3)


def test_the_map_of_two_links_is_a_ring_whose_force_falls_outwards(write):
    task = ms.make_task(goals=[{"position": [0.5, 0, 0]}], payload=3, gravity=[0, 0, -10])
    found = map_workspace(ms.load_fixed_arm(write("arm.yaml", PLANAR)), task, cells=33)
    x, z = np.meshgrid(found.across, found.up)
    radius = np.hypot(x, z)
    assert found.reached[(radius > 0.2) & (radius < 0.8)].all()
    assert not found.reached[(radius < 0.17) | (radius > 0.83)].any()
    # Out here the shoulder limits. It holds 30 N at the lever x, so it gives way at 0.67 m.
    outer = (radius > 0.55) & (radius < 0.78) & (np.abs(x) < 0.6)
    assert found.force[outer] == pytest.approx((20 - 30 * np.abs(x[outer])) / radius[outer], abs=2.5)
    assert np.isnan(found.force[np.abs(x) > 0.7]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "joints",
    [
        [{"a": 0.5}],
        [{"type": "prismatic", "range": [0, 1], "peak_torque": 9}],
        [{"a": 0.5, "peak_torque": 1, "mass": 9}],
    ],
)
def test_degenerate_arms_are_drawn(write, tmp_path, joints):
    arm = ms.load_fixed_arm(write("arm.json", {"convention": "standard", "joints": joints}))
    task = ms.make_task(goals=[{"position": arm.chain.frames([0.3])[-1, :3, 3]}], gravity=[0, -9.81, 0])
    analysis = ms.analyze(arm, task)
    analysis.save_plot(tmp_path / "arm.svg", maps=False)
    assert analysis.goals[0] is not None
    assert "Torque used" in (tmp_path / "arm.svg").read_text()


def test_a_task_without_goals_has_a_title_only(write):
    plot = ms.analyze(ms.load_fixed_arm(write("arm.yaml", PLANAR)), ms.make_task(goals=[])).figure()
    assert not plot.axes
    assert plot.get_suptitle().endswith("\nfeasible")


def test_a_goal_at_full_stretch_warns_and_names_the_lost_direction():
    task = ms.make_task(modules="hebi", goals=[{"position": [0.65, -0.06855, 0.08605]}])
    (goal,) = ms.analyze(task.database.assemble(KIT.split(",")), task).to_dict()["goals"]
    assert "near a singularity" in goal["warnings"][0]
    assert abs(np.dot(goal["lost_directions"][0], [0.9945, -0.1049, 0])) > 0.95
