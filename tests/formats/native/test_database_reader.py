import json
import math
import pickle
import unicodedata

import jsonschema
import numpy as np
import pytest
import trimesh
import yaml

import modsearch as ms
from modsearch.files.document import load_document
from modsearch.files.text import builtin_folder
from modsearch.formats.native.database_records import DatabaseRecord
from tests.formats.samples import NATIVE, contents


def load(tmp_path, text=NATIVE, name="db.yaml"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return ms.load_db(tmp_path / name)


def link(**keys):
    return {"id": "L", "inlet": "F", "outlet": {"position": (0, 0, 0.4)}} | keys


def test_a_typed_database_gives_the_arm_that_it_describes(tmp_path):
    db = load(tmp_path)
    ids = ["007", "on", "tube-200-0", "tube-200-90", "tube-350-0", "tube-350-90", "1.10"]
    assert [module.id for module in db] == ids
    arm = db.assemble(["007", "on", "tube-350-90", "1.10"])
    assert (arm.dof, arm.mass, arm.cost) == (1, pytest.approx(1.5 + 0.25 + 0.275 + 0.3), 120)
    tcp = arm.chain.frames([0.3])[-1]
    np.testing.assert_allclose(tcp[:3, 3], (0, 0.5, 0.1), atol=1e-15)
    np.testing.assert_allclose(tcp[:3, 0], (-math.sin(0.3), 0, -math.cos(0.3)), atol=1e-15)
    (joint,) = arm.chain.joints
    assert (joint.upper, joint.motor_inertia, joint.parent, joint.child) == (math.radians(170), 1e-5, "body", "body1")
    assert (db["on"].inlet.max_moment, db["1.10"].estimated) == (40, ("mass",))
    (beam,) = db["tube-350-0"].bodies[0].beams
    assert (beam.start.tolist(), beam.end.tolist(), beam.youngs_modulus) == ([0, 0, 0], [0, 0, 0.35], 210e9)
    assert contents(pickle.loads(pickle.dumps(db))) == contents(db)


@pytest.mark.parametrize(
    "saved",
    [
        NATIVE.encode("utf-8-sig"),
        NATIVE.encode("utf-16"),
        NATIVE.encode("utf-16-be"),
        NATIVE.encode("cp1252"),
        NATIVE.replace("\n", "\r\n"),
        NATIVE.replace("\n", "\r"),
        NATIVE.replace("\n", "  \n\n"),
        "---\n" + NATIVE + "---\n",
        NATIVE.replace("revolute", "REVOLUTE").replace("steel", "Steel"),
        NATIVE.replace("-90 deg", "−90°").replace("2e-3", '"0.002"'),
        NATIVE.replace("    mass: 1.5\n", "    mass: 1.5\n    cost:\n    visuals: ~\n"),
    ],
    ids=range(11),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, saved):
    assert contents(load(tmp_path, saved)) == contents(load(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("peak_torque", "peakTorqe", r"line 15: modules\['on'\].joints\[0\].peakTorqe: .*mean 'peak_torque'"),
        ("[-170 deg, 170 deg]", "[1, -1]", r"line 14: modules\['on'\].joints\[0\].range: the limits are reversed"),
        ("torque: 30", "torque: -5", r"line 15: modules\['on'\].joints\[0\].peak_torque: must not be negative"),
        ("mass: 1.5", "mass: -1.5", "line 8: .*mass: must not be negative"),
        ("mass: 1.5", "mass: .nan", "line 8: .*NaN"),
        ("mass: 1.5", "mass: 1,5", "line 8: .*decimal comma"),
        ("mass: 1.5", "mass: 1.5 kg", "line 8: .*SI units"),
        ("mass: 0.3", "mass: 0,3", "line 26: .*decimal comma"),
        ("[0.2, 0.35]", "[0,2, 0,35]", "line 20: .*length: .*decimal comma"),
        ("[0, 0, 0.1]", "[0, 0, 0,1]", "line 26: .*position: .*decimal comma"),
        ("id: 1.10", "id: on", "line 26: .*the id 'on' is repeated; it is also on line 5"),
        ("id: 1.10", "id: 'a,b'", "comma"),
        ("-{twist:deg}", "", "the family repeats the id 'tube-200'"),
        ("{twist:deg}", "{twist:grad}", "line 19: .*unknown unit"),
        ("0.5 * length", "0.5 * lenght", r"line 23: modules\['tube-200-0'\].mass: .*did you mean 'length'"),
        ("0.1 + 0.5 * length", "0.3 - length", r"modules\['tube-350-0'\].mass: must not be negative"),
        ("twist: [0, pi/2]", "twist: []", "at least one value"),
        ("twist: [0, pi/2]", "twist: [{a: 1}, {b: 1}]", "same names"),
        ("twist: [0, pi/2]", "pi: [1]", "cannot be a name"),
        ("axis: [0, 1, 0]", "axis: [0, 0, 0]", "line 13: .*must not be zero"),
        ("axis: [0, 1, 0]", "rotation: [[1, 0, 0], [0, 1, 0], [0, 1, 1]]", "not a rotation"),
        ("axis: [0, 1, 0]", "child: hub", "no body 'hub'"),
        ("type: revolute", "type: revolut", "did you mean 'revolute'"),
        ("wall: 2e-3", "wall: 2", "thicker"),
        (", material: steel", "", "needs a 'material'"),
        ("sphere: 0.03", "mesh: hub.stl", r"line 18: .*'hub.stl' is missing"),
        ("sphere: 0.03", "sphere: 0.03, box: [1, 1, 1]", "exactly one of"),
        (", tcp: {position: [0, 0, 0.1]}", "", "either an 'outlet' or"),
        ("{type: F, position", "{position", "other than 'base'"),
        ("format: 1", "format: 2\nfuture: 1", "line 1: format: format 2 is newer"),
        ("format: 1", "extends: hebbi", "line 1: extends: .*did you mean 'hebi'"),
        ("format: 1", "extends: db.yaml", "extends itself"),
        ("format: 1", "goals: []", "is a task"),
    ],
)
def test_a_fault_is_refused_with_file_line_and_cause(tmp_path, old, new, message):
    assert old in NATIVE
    with pytest.raises(ms.ModsearchError, match=f"db.yaml.*{message}"):
        load(tmp_path, NATIVE.replace(old, new))


def test_doubtful_figures_only_warn():
    with pytest.warns(ms.ModsearchWarning, match="inertia: is impossible"):
        assert ms.make_db(modules=[link(mass=1, inertia=[1, 1, 3])])["L"].bodies[0].inertia[2, 2] == 3
    with pytest.warns(ms.ModsearchWarning, match="write '90 deg'"):
        ms.make_db(modules=[link(outlet={"rpy": [0, 0, 90]})])


@pytest.mark.parametrize("keys", [{}, {"shapes": [{"sphere": 1}] * 600, "family": {"a": range(5000)}}])
def test_a_family_past_the_limit_is_refused(keys):
    with pytest.raises(ms.ModsearchError, match="grows past the limit"):
        ms.make_db(modules=[link(family=dict.fromkeys("abcdefghij", range(10))) | keys])


def test_a_module_has_a_limit_on_joints():
    with pytest.raises(ms.ModsearchError, match="more joints than the limit of 100"):
        ms.make_db(modules=[link(joints=[{}] * 101)])


def test_rows_of_a_family_vary_together():
    rows = [{"side": "left", "s": 1}, {"side": "right", "s": -1}]
    entry = link(id="{side}-{n * 2}", family={"hand": rows, "n": np.array([1, 2]), "y": 0.1}, mass="n")
    db = ms.make_db(modules=[entry | {"outlet": {"position": [0, "s * y", 0]}}])
    found = {module.id: (module.mass, module.outlet.pose[1, 3]) for module in db}
    assert found == {"left-2": (1, 0.1), "left-4": (2, 0.1), "right-2": (1, -0.1), "right-4": (2, -0.1)}


def test_a_database_extends_others_and_replaces_their_modules(tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    load(tmp_path / "parts")
    text = "extends: [HEBI, parts\\db.yaml]\nmodules: {id: X-tool, inlet: X-output, tcp: {}, mass: 2}"
    monkeypatch.chdir(tmp_path / "parts")
    db, hebi = load(tmp_path, text, "mine.yml"), ms.load_db("hebi")
    assert (db.name, len(db), db["X-tool"].mass) == ("mine", len(hebi) + 7, 2)
    assert db.ignore_collisions == hebi.ignore_collisions
    assert ms.make_db(extends=hebi, modules=[link(id=5)])["X5-1"] is hebi["X5-1"]


def test_inertia_comes_from_shapes_or_a_mesh_and_the_mass(tmp_path):
    box = trimesh.creation.box((0.1, 0.2, 0.3), trimesh.transformations.euler_matrix(0.3, 0.4, 0.5))
    cylinder = trimesh.creation.cylinder(0.05, 0.2, sections=512).apply_translation((0.4, 0, 0))
    sphere = trimesh.creation.icosphere(5, 0.07).apply_translation((0, 0.4, 0.1))
    solid = trimesh.util.concatenate([box, cylinder, sphere])
    solid.density = 2 / solid.volume
    shapes = [
        {"box": [0.1, 0.2, 0.3], "rpy": [0.3, 0.4, 0.5]},
        {"cylinder": {"radius": 0.05, "length": 0.2}, "position": [0.4, 0, 0]},
        {"sphere": {"radius": 0.07}, "position": [0, 0.4, 0.1]},
    ]
    solid.copy().apply_scale((-1000, 1000, 1000)).export(tmp_path / "mm.stl")
    for given in (shapes, {"mesh": tmp_path / "mm.stl", "scale": [-0.001, 0.001, 0.001]}):
        (body,) = ms.make_db(modules=[link(mass=2, shapes=given)])["L"].bodies
        np.testing.assert_allclose(body.com, solid.center_mass, atol=1e-4)
        np.testing.assert_allclose(body.inertia, solid.moment_inertia, atol=1e-4)
    trimesh.Trimesh(box.vertices, box.faces[1:]).export(tmp_path / "open.obj")
    (body,) = ms.make_db(modules=[link(mass=box.volume, visuals={"mesh": tmp_path / "open.obj"})])["L"].bodies
    np.testing.assert_allclose(body.inertia, box.moment_inertia, atol=1e-9)


def test_mesh_paths_from_other_systems_are_found(tmp_path):
    folder = tmp_path / "mes pièces"
    folder.mkdir()
    trimesh.creation.box().export(folder / "Moyeu.STL")
    written = unicodedata.normalize("NFD", "mes pièces\\moyeu.stl")
    db = load(tmp_path, NATIVE.replace("sphere: 0.03", f"mesh: {{file: {written}, scale: 0.01}}"))
    assert db["on"].bodies[1].shapes[0].mesh.pieces[0].vertices.max() == 0.005


def test_the_schema_takes_what_the_reader_takes(tmp_path):
    schema = json.loads(json.dumps(DatabaseRecord.model_json_schema(), allow_nan=False))
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    ms.save_db(load(tmp_path), tmp_path / "saved.yaml")
    for path in (tmp_path / "db.yaml", tmp_path / "saved.yaml", *builtin_folder().glob("*.yaml")):
        validator.validate(load_document(path).data)
    assert not validator.is_valid(yaml.safe_load(NATIVE.replace("peak_torque", "peak")))
