from functools import partial
from xml.etree import ElementTree

import pytest

from tests.formats.exported import KIT

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


def test_command_applies_overrides_and_spares_its_inputs(cli, tmp_path):
    task = tmp_path / "task.json"
    task.write_text('{"modules": "hebi", "overrides": {"X8-9": {"cost": 7, "peak_torque": 20}}}')
    export = partial(cli, "export", task, "--assembly", ", ".join(KIT), "-o")
    assert export(tmp_path / "a.urdf", "-o", tmp_path / "a.CSV").status == 0
    assert ElementTree.parse(tmp_path / "a.urdf").find("joint/limit").get("effort") == "20"
    assert ",7.0,0.96,14.0," in (tmp_path / "a.CSV").read_text(encoding="utf-8")
    (tmp_path / "modules.json").write_text('{"modules": []}')
    refused = {task: "is an input", tmp_path / "a.step": ".urdf (URDF)", tmp_path / "modules.json": "exists"}
    for path, cause in refused.items():
        ran = export(path)
        assert ran.status == 2 and cause in ran.err
    assert "overrides" in task.read_text()
