import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import modsearch as ms
from tests.formats.samples import NATIVE, TETRAHEDRON_VRML, cobra_body, cobra_joint, cobra_set, contents
from tests.shared_data import shared


def assert_round_trip(db, path):
    ms.save_db(db, path)
    assert contents(ms.load_db(path)) == contents(db)


@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
@pytest.mark.parametrize("suffix", [".yaml", ".json"])
@pytest.mark.parametrize("name", ["hebi", "cobot", "IMPROV", "geometric_primitive_modules"])
def test_every_figure_comes_back_exactly(tmp_path, name, suffix):
    db = ms.load_db(name if name in ("hebi", "cobot") else shared(f"data/cobra/{name}"))
    assert_round_trip(db, tmp_path / "new folder" / f"saved{suffix}")


def test_several_bodies_in_a_segment_keep_their_names(tmp_path):
    data = cobra_set()
    data["modules"][1]["bodies"].insert(0, cobra_body("cover"))
    data["modules"][1]["joints"].append(cobra_joint("a", "cover", type="fixed"))
    (tmp_path / "modules.json").write_text(json.dumps(data))
    assert_round_trip(ms.load_db(tmp_path), tmp_path / "saved.yaml")


def test_a_saved_database_can_be_moved_with_its_meshes(tmp_path):
    first = tmp_path / "first"
    first.mkdir()
    (first / "hub.wrl").write_text(TETRAHEDRON_VRML)
    (first / "db.yaml").write_text(NATIVE.replace("sphere: 0.03", "mesh: hub.wrl, scale: 0.1"), "utf-8")
    assert_round_trip(ms.load_db(first / "db.yaml"), first / "out/saved.yaml")
    shutil.move(first, tmp_path / "second")
    mesh = ms.load_db(tmp_path / "second/out/saved.yaml")["on"].bodies[1].shapes[0].mesh
    assert mesh.pieces[0].vertices.max() == 0.1


@given(st.sampled_from(["007", "on", "1.10", "1e3", "null", "<<", "{a}", "True", "a\x85b"]) | st.text(min_size=1))
def test_any_text_stays_text(tmp_path, text):
    id_ = "x" if "," in text or not text.strip() else text
    module = {"id": id_, "name": text, "inlet": {"type": f"{text}."}, "tcp": {}, "hrdf": {text: text, "element": "e"}}
    assert_round_trip(ms.make_db(name=text, modules=[module]), tmp_path / "saved.yaml")
