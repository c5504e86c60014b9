import json

import pytest

import modsearch as ms
from tests.formats.samples import NATIVE, TETRAHEDRON_VRML
from tests.shared_data import shared


@pytest.fixture
def check(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "db.yaml").write_text(text, "utf-8")
        return cli("check", tmp_path / "db.yaml", *options)

    return run


def test_a_sound_database_has_no_finding(check):
    assert check(NATIVE) == (0, "Pièces d'essai (1 base, 1 joint, 4 links, 1 end effector): nothing found\n", "")


@pytest.mark.parametrize(
    ("old", "new", "kind", "module", "words"),
    [
        ("mass: 1.5", "mass: 315", "unit", "on", "grams"),
        ("mass: 1.5", "mass: 90", "unit", "on", "grams"),
        ("[0.2, 0.35]", "[0.2, 325]", "unit", "tube-325000-0", "325 m long"),
        ("170 deg]", "170]", "unit", "on", "write '170 deg'"),
        ("-90 deg", "-90", "unit", "on", "write '-90 deg'"),
        ("[0.04, 0.1]", "[40, 100]", "unit", "on", "cylinder"),
        ("mass: 1.5", "mass: 1.5\n    com: [0, 0, 50]", "unit", "on", "centre of mass"),
        ("mass: 1.5", "mass: 1.5\n    inertia: [900, 900, 900]", "unit", "on", "kg·mm²"),
        ("motor_inertia: 1e-5", "max_speed: 180", "unit", "on", "rpm"),
        ("motor_inertia: 1e-5", "no_load_speed: 200", "unit", "on", "rpm"),
        ("motor_inertia: 1e-5", "backlash: 15", "unit", "on", "15 arcmin"),
        ("motor_inertia: 1e-5", "tilt_stiffness: 30", "unit", "on", "per minute of arc"),
        ("material: steel", "youngs_modulus: 210, shear_modulus: 81", "unit", "tube-200-0", "GPa"),
        ("motor_inertia: 1e-5", "continuous_torque: 31", "figures", "on", "above its peak"),
        ("peak_torque: 30", "peak_torque: 0", "figures", "on", "cannot move"),
        ("peak_torque: 30", "peak_torque: .inf", "unstated", "on", "no peak torque"),
        ("mass: 1.5", "mass: 1.5\n    inertia: [1e-3, 1e-3, 3e-3]", "inertia", "on", "add up"),
        ("mass: 1.5", "mass: 1.5\n    inertia: [1e-3, 1e-3, 1e-3, 2e-3, 0, 0]", "inertia", "on", "negative"),
        ("rpy: [0, 0, twist]", "rpy: [pi, 0, twist]", "flipped", "tube-200-0", "outlet"),
        ("inlet: F\n", "inlet: {type: F, rpy: [0, 0, 0]}\n", "flipped", "tube-200-0", "inlet"),
        ("inlet: F, tcp", "inlet: f, tcp", "no_mate", "1.10", "did you mean 'F'"),
        ("inlet: F, tcp", "inlet: {type: F, gender: M}, tcp", "no_mate", "1.10", "only male 'F'"),
        (
            "{position: [0, 0, length], rpy",
            "{size: 2, position: [0, 0, length], rpy",
            "no_mate",
            "tube-200-0",
            "outlet",
        ),
        ("inlet: F\n", "inlet: G\n", "unusable", "tube-200-0", "from a base"),
        ("inlet: base", "inlet: F", "incomplete", None, "no base"),
        ("sphere: 0.03", "mesh: gone.stl", "mesh", "on", "line 18"),
        ("cost: 120", "visuals: {mesh: gone.stl}", "visual_mesh", "1.10", "missing"),
        ("mass: 0.3", "shapes: {mesh: bad.wrl}", "mesh", "1.10", "not VRML"),
        ("mass: 0.3", "shapes: {mesh: big.wrl, scale: 80}", "unit", "1.10", "scale: 0.001"),
    ],
)
def test_a_fault_is_found(check, tmp_path, old, new, kind, module, words):
    (tmp_path / "bad.wrl").write_text("solid")
    (tmp_path / "big.wrl").write_text(TETRAHEDRON_VRML)
    status, out, err = check(NATIVE.replace(old, new), "--json")
    assert (status, err) == (0, "")
    findings = json.loads(out)["findings"]
    assert any((f["kind"], f["module"]) == (kind, module) and words in f["message"] for f in findings), findings


def test_improv_has_one_impossible_inertia():
    (finding,) = ms.check_db(shared("data/cobra/IMPROV")).findings
    assert (finding.level, finding.kind, finding.module) == ("error", "inertia", "7")


def test_unreadable_input_exits_with_2(check, cli, tmp_path):
    assert check("modules: [").status == cli("check", "nowhere").status == 2
    assert "must name an image format" in check(NATIVE, "--graph", tmp_path / "graph.txt").err


def test_pictures_keep_names_as_text(check, tmp_path):
    text = NATIVE.replace("id: on", "id: '$\\x$<script>'")
    graph, modules = tmp_path / "graph.svg", tmp_path / "modules.png"
    assert check(text, "--graph", graph, "--draw", modules, "--only", "007, $\\x$<script>").status == 0
    assert "&lt;script&gt;" in graph.read_text("utf-8") and "<script>" not in graph.read_text("utf-8")
    assert modules.read_bytes().startswith(b"\x89PNG")
