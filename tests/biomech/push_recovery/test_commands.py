import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from modsearch.biomech.push_recovery.walker import JOINTS


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_json_has_the_fixed_keys_and_writes_nothing(cli, sweep, tmp_path):
    ran = cli("push-recovery", "--force", "200,0", "--json", "--db", "hebi", "--share", "30%")
    data = json.loads(ran.out)
    assert (ran.status, data["start_state"], data["timing"]) == (0, "held", "held")
    assert [(run["force"], run["converged"]) for run in data["runs"]] == [(200, True), (0, True)]
    run, step = data["runs"][0], sweep.steps[200]
    assert (run["step_length"], run["duration"]) == (step.step_length, step.duration)
    assert run["max_violation"] < 1e-5
    assert tuple(run["periodicity_slack"]) == tuple(run["peak_torque"]) == JOINTS
    assert run["periodicity_slack"]["right_hip"] == abs(step.q[0, 3] - step.q[-1, 6])
    assert data["sizing"]["joints"]["ankle"]["peak_torque"] == pytest.approx(0.3 * run["peak_torque"]["right_ankle"])
    assert "[2/2] 0 N converged" in ran.err
    assert not list(tmp_path.iterdir())


def test_files_go_to_a_new_folder_and_can_be_fitted(cli, sweep, tmp_path):
    (tmp_path / "push-recovery").mkdir()
    ran = cli("push-recovery", "--force", "0,200", "--db", "hebi")
    assert "Start state held, timing held" in ran.out
    assert f"{sweep.steps[200].step_length:.3f}" in ran.out
    assert "The speed of the ankle is the model's own upper bound" in ran.out
    assert "in push-recovery-2" in ran.err
    folder = tmp_path / "push-recovery-2"
    assert {path.name for path in folder.iterdir()} == {
        "ankle.png",
        "slack.png",
        "steps.gif",
        "step_0N.csv",
        "step_200N.csv",
    }
    with Image.open(folder / "steps.gif") as animation:
        assert animation.n_frames > 20
    torque = np.loadtxt(folder / "step_200N.csv", delimiter=",", skiprows=1)[:, 34:47]
    assert torque == pytest.approx(sweep.steps[200].torque, abs=1e-8)

    fit = json.loads(cli("fit-step", folder / "step_200N.csv", "--json", "--out", "fitted").out)
    assert fit["step_length"] == pytest.approx(sweep.steps[200].step_length, abs=0.003)
    assert max(fit["angle_error"].values()) < 0.005
    assert {path.name for path in (tmp_path / "fitted").iterdir()} == {"fit.png", "fit.gif", "fit.csv"}


def test_a_failed_solve_is_no_result_and_the_rest_is_kept(cli, sweep, monkeypatch):
    from modsearch.biomech.push_recovery import solver

    monkeypatch.setitem(solver._WARM, "max_iter", 3)  # failing takes much longer otherwise
    failed, kept = json.loads(cli("push-recovery", "--force", "50000,100", "--json").out)["runs"]
    assert (failed["converged"], failed["step_length"], failed["peak_torque"]) == (False, None, None)
    assert failed["max_violation"] > 1
    assert kept["step_length"] == sweep.steps[100].step_length
    ran = cli("push-recovery", "--force", "50000,100", "--no-files", "--db", "hebi")
    assert ran.status == 0
    assert "did not converge: maximum iterations exceeded" in ran.out
    assert "not part of this sizing" in ran.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--force 0,abc", "--force: 'abc'"),
        ("--force 1,000", "thousands"),
        ("--force ,", "1 to 50"),
        ("--height 180", "height"),
        ("--place head", "no place 'head'"),
        ("--direction 180", "180deg"),
        ("--direction left", "behind, front"),
        ("--timing fixed", "held or free"),
        ("--share 0.3", "needs --db"),
        ("--db hebi --share 30", "30%"),
        ("--out taken/more", "is a file"),
    ],
)
def test_bad_options_are_refused_before_solving(cli, tmp_path, arguments, cause):
    (tmp_path / "taken").touch()
    ran = cli("push-recovery", *arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert ran.err.startswith("error: ")
    assert cause in ran.err


def test_without_casadi_the_error_says_how_to_install_it():
    script = "import sys; sys.modules['casadi'] = None; from modsearch.cli.main import run; run()"
    ran = subprocess.run([sys.executable, "-c", script, "push-recovery"], capture_output=True, text=True)
    assert ran.returncode == 2
    assert "pip install '.[push-recovery]'" in ran.stderr
    assert "Traceback" not in ran.stderr
