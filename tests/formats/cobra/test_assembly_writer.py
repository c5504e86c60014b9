import json

import numpy as np
import pytest

from tests.shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


def test_cobra_assembly_names_the_sets_connectors(cli, tmp_path):
    task, ids = shared("tasks/improv-three-goals.yaml"), ["1", "21", "4", "21", "12"]
    assert cli("export", task, "--assembly", ",".join(ids), "--base", "1,2,3", "-o", tmp_path / "a.json").status == 0
    saved = json.loads((tmp_path / "a.json").read_text())
    assert (saved["moduleSet"], saved["moduleOrder"]) == ("IMPROV", ids)
    assert np.array(saved["basePose"])[0, :3, 3].tolist() == [1, 2, 3]
    connectors = {
        (str(module["header"]["ID"]), str(connector["ID"])): connector
        for module in json.loads(shared("data/cobra/IMPROV/modules.json").read_text())["modules"]
        for body in module["bodies"]
        for connector in body.get("connectors", [])
    }
    assert connectors["1", saved["baseConnection"][0][1]]["type"] == "base"
    assert [(i, j) for i, _, j, _ in saved["moduleConnection"]] == [(0, 1), (1, 2), (2, 3), (3, 4)]
    for i, outlet, j, inlet in saved["moduleConnection"]:
        assert (connectors[ids[i], outlet]["gender"][0], connectors[ids[j], inlet]["gender"][0]) == ("m", "f")
