"""The public names: lazy for Python, and typed for a checker that sees the package as it is installed."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import modsearch as ms

RELEASED = {
    "modsearch": """Analysis Assembly Candidate Database Indices Metric ModsearchError ModsearchWarning Result
        Science2019 SearchResult Space Task alphanumeric_sort_db analyze check_db evaluate export_assembly load_db
        load_fixed_arm load_hrdf load_run load_task make_db make_task save_db search write_report""",
    "modsearch.biomech": """MuscleArm Push Recording Walker fit_step load_muscle_arm load_recording make_muscle_arm
        size_joints study_muscle_arm sweep_pushes""",
}


@pytest.mark.parametrize("package", RELEASED)
def test_every_name_loads_and_none_of_the_released_is_gone(package):
    module, starred = import_module(package), {}
    exec(f"from {package} import *", starred)
    assert set(RELEASED[package].split()) <= set(module.__all__) == set(dir(module))
    assert all(starred[name].__name__ == name for name in module.__all__)
    with pytest.raises(AttributeError, match=f"'{package}' has no attribute 'serach'"):
        module.serach  # noqa: B018


def test_importing_loads_no_other_part_and_no_library():
    program = "import sys; old = set(sys.modules); import modsearch.biomech; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=Path(ms.__file__).parents[1])
    foreign = {name for name in loaded.split() if name.split(".")[0] not in sys.stdlib_module_names}
    assert foreign == {"modsearch", "modsearch.lazy", "modsearch.biomech"}


def test_the_command_prints_the_version(cli):
    assert re.fullmatch(r"\d+\.\d+\.\d+", ms.__version__)
    assert cli("--version").out == f"modsearch {ms.__version__}\n"


def test_mypy_knows_every_name_and_refuses_mistakes(tmp_path):
    pytest.importorskip("mypy")
    # mypy takes what is on PYTHONPATH for installed, and reads it only if it has `py.typed`.
    site = tmp_path / "site"
    shutil.copytree(Path(ms.__file__).parent, site / "modsearch", ignore=shutil.ignore_patterns("__pycache__"))
    names = [f"{package}.{name}" for package in RELEASED for name in import_module(package).__all__]
    mistakes = {
        "modsearch.serach": "attr-defined",
        "modsearch.biomech.fit_stop": "attr-defined",
        "modsearch.load_db(3)": "arg-type",
        "modsearch.load_db('hebi').assemble([]).mas": "attr-defined",
        "modsearch.__version__ + 1": "operator",
    }
    lines = [*mistakes, *(f"reveal_type({name})" for name in names)]
    (tmp_path / "program.py").write_text("\n".join(["import modsearch.biomech", *lines]))
    # Other libraries are left out, since reading them takes a minute.
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nstrict = True\nfollow_imports = skip\nfollow_imports_for_stubs = False\n"
        "[mypy-modsearch.*]\nfollow_imports = normal\n"
    )
    ran = subprocess.run(
        [sys.executable, "-m", "mypy", "program.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    errors = re.findall(r"^program.py:(\d+): error: .*\[(.*)\]$", ran.stdout, re.M)
    assert {lines[int(number) - 2]: code for number, code in errors} == mistakes, ran.stdout + ran.stderr
    types = re.findall(r'Revealed type is "(.*)"', ran.stdout)
    assert len(types) == len(names) and "Any" not in types
