import base64
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pinocchio as pin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plotly.offline import get_plotlyjs

import modsearch as ms
from modsearch.geometry.mesh import Mesh, Piece
from modsearch.geometry.shapes import Shape
from modsearch.geometry.triangles import triangles
from modsearch.report import page
from modsearch.report.listing import front
from modsearch.report.meshes import simplified
from modsearch.report.packing import script_json
from modsearch.report.page import report_html
from modsearch.results.result import GoalResult, Rejection, Summary, Trajectory
from modsearch.tasks.task import Obstacle
from tests.report.searches import POSTURES, search_of


def data_of(html):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', html)[1])


def numbers(text):
    return np.frombuffer(base64.b64decode(text), "<f4")


def ball(sides):
    return Piece(*triangles(Shape("sphere", (1.0,)), sides=sides))


def with_arm(search, **changes):
    return replace(search, results=(replace(search.results[0], **changes),))


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 3, np.inf, -np.inf, np.nan])] * 2)))
def test_front_is_what_nothing_beats(points):
    known = {point for point in points if np.isfinite(point).all()}
    unbeaten = [p for p in known if not any(o != p and o[0] <= p[0] and o[1] <= p[1] for o in known)]
    assert front(*np.reshape(points, (-1, 2)).T).tolist() == [points.index(p) for p in sorted(unbeaten)]


@pytest.mark.parametrize("most", [50, 1500, 24_000])
def test_a_simplified_ball_is_still_a_ball(most):
    mesh = simplified(ball(200), most)
    assert most / 5 < len(mesh.faces) <= most
    assert np.linalg.norm(mesh.vertices, axis=1) == pytest.approx(1, abs=10 / most)


def test_drawn_forces_load_a_joint_to_its_limit_in_pinocchio():
    search = search_of()
    result, goal = search.results[0], data_of(report_html(search))["arms"][0]["goals"][1]
    model, turn = result.assembly.to_pinocchio(), result.base[:3, :3]
    model.gravity.linear = gravity = search.task.gravity @ turn
    state, tcp = model.createData(), model.getFrameId("tcp")
    jacobian = pin.computeFrameJacobian(model, state, POSTURES[1], tcp, pin.LOCAL_WORLD_ALIGNED)[:3]
    holding = pin.computeGeneralizedGravity(model, state, POSTURES[1]) - 0.5 * gravity @ jacobian
    forces = numbers(goal["force"]["vertices"]).reshape(-1, 3) * float(goal["force"]["span"].split()[0])
    assert np.abs(holding + forces @ turn @ jacobian).max(axis=1) == pytest.approx(20, rel=1e-4)
    assert [joint["use"] for joint in goal["torques"]["joints"]] == pytest.approx(np.abs(holding) / 20, abs=1e-4)

    compliance = turn @ jacobian / result.assembly.chain.figures("stiffness") @ jacobian.T @ turn.T
    span = float(goal["stiffness"]["span"].split()[0].replace(",", ""))
    softest = span * np.array(goal["stiffness"]["axes"][-1])
    assert np.linalg.norm(softest) == pytest.approx(1 / np.linalg.eigvalsh(compliance)[-1], rel=1e-3)
    assert np.linalg.norm(compliance @ softest) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(
    ("kept", "force", "stiffness"),
    [((0, 2, -1), "the joints set no limit", "Rigid along"), ((0, -1), "Not limited", "Rigid in every")],
)
def test_unbounded_sets_are_said_in_words(kept, force, stiffness):
    search = search_of()
    arm = search.results[0].assembly
    arm = replace(arm, modules=tuple(arm.modules[k] for k in kept))
    goals = tuple(GoalResult(goal.name, np.ones(arm.dof)) for goal in search.task.goals)
    html = report_html(with_arm(search, assembly=arm, goals=goals, trajectory=None))
    goal = data_of(html)["arms"][0]["goals"][0]
    assert force in goal["force"]["text"] and stiffness in goal["stiffness"]["text"]


def test_estimates_and_an_unfinished_search_are_stated():
    search = search_of()
    assert "Search complete" in report_html(search)
    html = report_html(replace(search, summary=replace(search.summary, space_size=10**400)))
    assert "Search not complete" in html and "better arms may exist" in html
    assert "<li>stiffness: turn, bend, slide</li>" in html
    halved = replace(search.summary, space_size=200, open_bound=search.results[0].metrics["mass"] / 2)
    assert "a gap of 50.00%" in report_html(replace(search, summary=halved))


def test_a_huge_search_fits_and_keeps_its_front():
    search, count = search_of(), 100_000
    mass, force = np.linspace(1, 2, count), np.random.default_rng(0).random(count)
    force[77_777] = 2
    path = np.linspace(*POSTURES, 1000)
    arm = replace(
        search.results[0],
        goals=(GoalResult("seam", path[0], path[0], None, path),) * 2,
        trajectory=Trajectory(np.arange(100_000) / 100, np.linspace(*POSTURES, 100_000)),
    )
    results = tuple(
        ms.Result(arm.assembly, arm.base, {"mass": m, "force": f}, arm.goals, None, k + 1, arm.trajectory)
        for k, (m, f) in enumerate(zip(mass.tolist(), force.tolist(), strict=True))
    )
    dense = Obstacle("dense", (Shape("mesh", mesh=Mesh(Path("ball.stl"), pieces=(ball(500),))),))
    boxes = (Obstacle("b" * 10_000, (Shape("box", (1, 1, 1)),)),) * 2000
    goals = tuple(replace(goal, targets=goal.targets * 5000) for goal in search.task.goals)
    task = replace(search.task, goals=goals, obstacles=(dense, *boxes))
    summary = Summary(10**9, rejections=(Rejection("torque", "<" * 10_000, 1, False),) * 5000)
    html = report_html(replace(search, task=task, summary=summary, results=results))
    assert len(html.encode()) < 15_000_000
    for words in ("of the 100,000 arms", "Of 2,001 obstacles", "triangles", "long path", "long motion"):
        assert words in html
    data = data_of(html)
    plotted = [data["table"]["rows"][row]["place"] for row in data["table"]["fronts"]["0,1"]]
    assert plotted == np.flatnonzero(force == np.maximum.accumulate(force)).tolist()
    assert {0, 1, 77_777} <= {arm["place"] for arm in data["arms"]}


def test_views_stop_where_the_room_ends(monkeypatch):
    size = len(script_json(data_of(report_html(search_of()))))
    monkeypatch.setattr(page, "MOST_BYTES", page._RESERVED_BYTES + len(get_plotlyjs().encode()) + size - 2000)
    html = report_html(search_of())
    assert [arm["place"] for arm in data_of(html)["arms"]] == [0, 1]
    assert "2 of the 3 arms have a 3D view" in html


def test_missing_shapes_and_meshes_are_stated(tmp_path):
    search = search_of(shapes=False)
    lost = Obstacle("lost", (Shape("mesh", mesh=Mesh(tmp_path / "lost.stl")),))
    ms.write_report(replace(search, task=replace(search.task, name="\ud800", obstacles=(lost,))), tmp_path / "r")
    html = (tmp_path / "r").read_text(encoding="utf-8")
    assert "drawn as rods" in html and "could not be read" in html


def test_the_command_reports_a_stored_run_and_spares_other_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no stored run" in cli("report", "run").err
    cli("init", ".")
    assert cli("search", "task.yaml", "--jobs", 1, "--top", 4, "--out", "run", "--report", "direct.html").status == 0
    assert cli("report", "run", "-o", "stored.html").status == 0
    assert cli("report", "run", "--rank-by", "force", "--top", 2).status == 0
    direct, stored, reranked = (
        data_of(Path(f"{name}.html").read_text(encoding="utf-8")) for name in ("direct", "stored", "report")
    )
    assert direct["table"] == stored["table"] and len(stored["arms"]) == 4
    assert len({row["layout"] for row in stored["table"]["rows"]}) == 4
    assert len(reranked["arms"]) == 2

    before = Path("task.yaml").read_bytes()
    assert cli("report", "run", "-o", "task.yaml").status == 2
    assert Path("task.yaml").read_bytes() == before
