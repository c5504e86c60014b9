import json
import math

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.formats.cobra.assembly_reader import read_assembly, saved_assembly
from tests.formats.cobra.timor_reversed import ANSWERS, PUBLISHED, write_set
from tests.shared_data import shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")


def module_set(name, folder):
    return ms.load_db(write_set(name, shared("data/cobra") if name in PUBLISHED else None, folder))


def answers(name):
    return [arm for arm in json.loads(ANSWERS.read_text()) if arm["saved"]["moduleSet"] == name]


def read(saved, db, folder):
    (folder / "arm.json").write_text(json.dumps(saved))
    return read_assembly(saved_assembly(folder / "arm.json"), db)[0]


def written(arm, folder):
    ms.export_assembly(arm, folder / "out.json")
    return json.loads((folder / "out.json").read_text())


@pytest.mark.parametrize("name", ["lopsided", *PUBLISHED])
def test_reversed_modules_match_timor(tmp_path, name):
    db = module_set(name, tmp_path)
    for timor in answers(name):
        arm = read(timor["saved"], db, tmp_path)
        assert {module.kind for module in arm.modules if module.id.endswith("@reversed")} == {"link", "joint"}
        q, dq, ddq = (np.array(timor[key]) for key in ("q", "dq", "ddq"))
        model, figure = arm.to_pinocchio(), arm.chain.figures
        tau = (
            pin.rnea(model, model.createData(), q, dq, ddq) + figure("gear_ratio") ** 2 * figure("motor_inertia") * ddq
        )
        np.testing.assert_allclose(arm.chain.frames(q)[-1], timor["tcp"], rtol=0, atol=1e-8)
        np.testing.assert_allclose(tau, timor["tau"], rtol=0, atol=1e-7)
        assert figure("peak_torque").tolist() == timor["peak_torque"]
        assert written(arm, tmp_path) == timor["saved"]


def test_without_connections_a_module_goes_the_way_round_that_mates(tmp_path):
    db, saved = module_set("IMPROV", tmp_path), answers("IMPROV")[0]["saved"]
    assert written(read({"moduleOrder": saved["moduleOrder"]}, db, tmp_path), tmp_path) == saved


def test_a_connection_may_be_listed_from_either_end(tmp_path):
    db, saved = module_set("lopsided", tmp_path), answers("lopsided")[0]["saved"]
    swapped = [[*each[2:], *each[:2]] for each in reversed(saved["moduleConnection"])]
    assert written(read(saved | {"moduleConnection": swapped}, db, tmp_path), tmp_path) == saved


def test_a_saved_set_can_still_be_reversed(tmp_path):
    ms.save_db(module_set("lopsided", tmp_path), tmp_path / "saved.yaml")
    saved = answers("lopsided")[0]["saved"]
    assert written(read(saved, ms.load_db(tmp_path / "saved.yaml"), tmp_path), tmp_path) == saved


def test_native_variants_come_back_and_other_modules_are_not_reversed(tmp_path):
    bend = {"id": "bend", "inlet": "f", "outlet": {"position": [0.1, 0, 0], "angles": [0, math.pi / 2]}}
    ends = [{"id": "base", "inlet": "base", "outlet": "f"}, {"id": "tool", "inlet": "f", "tcp": {}}]
    db = ms.make_db(modules=[*ends, bend | {"reversible": True}])
    ids = ["base", "bend@reversed", "bend@90", "bend@90@reversed", "bend", "tool"]
    saved = written(db.assemble(ids), tmp_path)
    assert saved["moduleConnection"][:2] == [[0, "outlet", 1, "outlet"], [1, "inlet", 2, "inlet"]]
    assert list(read(saved, db, tmp_path).module_ids) == ids
    with pytest.raises(ms.ModsearchError, match=r"arm.json.*moduleConnection.*outlet first only if reversible"):
        read(saved, ms.make_db(modules=[*ends, bend]), tmp_path)
