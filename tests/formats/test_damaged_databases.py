"""A damaged file gives a result or a `ModsearchError`, and nothing else."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.files.yaml_text import YamlText
from modsearch.geometry.mesh_files import read_mesh
from tests.formats.samples import NATIVE, TETRAHEDRON_VRML, cobra_set, contents

pytestmark = pytest.mark.filterwarnings("error", "ignore::modsearch.ModsearchWarning")

PIECES = [
    *"[]{}:,-\"'#&*!|>%@?\t\n\\\0", "", "0", "-1", "1e999", "1e30", "1e-320", "9" * 500, "NaN", "-Infinity",
    "null", "true", "[]", "{}", "[[]]", '"x"', "<<", "&a", "*a", "---", "1/0", "\\ud800", "é", "USE", "DEF",
    "Transform {",
]  # fmt: skip
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from([*PIECES, "base", "eef", "a", "b"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["ID", "type", "file", "x"]), inner),
    max_leaves=5,
)


@st.composite
def damaged_text(draw, text):
    tokens = re.findall(r"[\w.]+|\s+|.", text)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(tokens)))
        length = draw(st.sampled_from([0, 1, 1, 1, 2, 9, 9999]))
        tokens[start : start + length] = [draw(st.sampled_from(PIECES + tokens))]
    return "".join(tokens).encode(draw(st.sampled_from(["utf-8", "utf-16", "latin-1"])))


@st.composite
def damaged_data(draw, data):
    """Valid JSON in which one value is replaced or gone."""
    data = json.loads(json.dumps(data))
    places, waiting = [], [data]
    while waiting:
        holder = waiting.pop()
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            waiting += [holder[key]] if isinstance(holder[key], list | dict) else []
    holder, key = places[draw(st.integers(0, len(places) - 1))]
    if draw(st.integers(0, 5)):
        holder[key] = draw(VALUES)
    else:
        del holder[key]
    return json.dumps(data).encode()


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("db.yaml", damaged_text(NATIVE)),
        ("db.json", damaged_data(YamlText(NATIVE).data)),
        ("modules.json", damaged_text(json.dumps(cobra_set()))),
        ("modules.json", damaged_data(cobra_set())),
    ],
    ids=["native text", "native values", "cobra text", "cobra values"],
)
@settings(max_examples=150)
@given(data=st.data())
def test_databases(tmp_path, name, files, data):
    path = tmp_path / name
    path.write_bytes(data.draw(files))
    try:
        db = ms.load_db(path)
    except ms.ModsearchError as error:
        assert str(error).startswith(str(path))
        return
    assert all(np.isfinite(segment.end).all() for module in db for segment in module.segments)
    ms.check_db(db)
    ms.save_db(db, tmp_path / "saved.json")
    assert contents(ms.load_db(tmp_path / "saved.json")) == contents(db)


@settings(max_examples=200)
@given(damaged_text(TETRAHEDRON_VRML.replace("Shape {", "Transform { rotation 0 0 1 2 children Shape {") + "}"))
def test_vrml(tmp_path, content):
    (tmp_path / "mesh.wrl").write_bytes(content)
    with suppress(ms.ModsearchError):
        for vertices, faces in read_mesh(tmp_path / "mesh.wrl"):
            assert np.isfinite(vertices[faces]).all()
