import math
import subprocess
import sys

import pytest

import modsearch as ms
from modsearch.cli.options import assembly_from_option, space_from_arguments, task_from_options
from modsearch.formats.native.starter import write_starter
from tests.shared_data import shared


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return str(write_starter(tmp_path_factory.mktemp("starter"))[0])


def test_flags_replace_the_files_values(task):
    flags = {"motion": True, "collisions": False, "min_dof": 1, "max_dof": None}
    loaded = task_from_options(task, None, ["1,2,3", " 0, 0, 1, 0, 0, 90deg"], stock=["tube-100 = 2,base=1"], **flags)
    assert (loaded.motion, loaded.collisions) == (True, False)
    assert (loaded.space_options.rules.min_dof, loaded.space_options.rules.max_dof) == (1, 5)
    assert loaded.space_options.stock == (("base", 1), ("tube-100", 2))
    assert loaded.bases[0][:3, 3].tolist() == [1, 2, 3]
    assert loaded.bases[1][:3, 0] == pytest.approx([math.cos(math.pi / 2), 1, 0])


def test_use_and_stock_replace_ids_of_the_database_that_db_replaces(tmp_path):
    (tmp_path / "t.yaml").write_text("modules: cobot\nspace: {use: [S-base], stock: {S-base: 1}}")
    use = ["X-base,X5-1", "X-tool"]
    assert space_from_arguments(str(tmp_path / "t.yaml"), "hebi", use=use, stock=["X5-1=1"], min_dof=1).size == 1


def test_a_space_comes_from_a_task_or_a_database(task):
    modules = task.replace("task.yaml", "modules.yaml")
    rules = {"min_dof": 3, "max_dof": 5, "max_links_between_joints": 1}
    assert space_from_arguments(task).size == space_from_arguments(modules, **rules).size == 279_552
    assert space_from_arguments("hebi", max_dof=2).size == ms.Space(ms.load_db("hebi"), max_dof=2).size
    with pytest.raises(ms.ModsearchError, match="did you mean 'hebi'"):
        space_from_arguments("hebbi")
    with pytest.raises(ms.ModsearchError, match="is a database itself"):
        space_from_arguments("hebi", "cobot")
    with pytest.raises(ms.ModsearchError, match="a module database, not a task"):
        task_from_options(modules)


@pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
def test_cobra_sources_and_slots():
    improv, job = shared("data/cobra/IMPROV"), shared("data/cobra/sample_tasks/simple/PTP_1.json")
    sizes = [
        space_from_arguments(*map(str, s), max_dof=2).size for s in ([improv], [improv / "modules.json"], [job, improv])
    ]
    assert sizes == [ms.Space(ms.load_db(improv), max_dof=2).size] * 3
    with pytest.raises(ms.ModsearchError, match=r"--max-dof does not apply .* slots"):
        task_from_options(str(shared("tasks/improv-three-goals.yaml")), max_dof=4)


def test_counting_a_task_imports_nothing_heavy(task):
    code = (
        "import sys; from modsearch.cli import options; options.space_from_arguments(sys.argv[1]).size;"
        "print(*{'scipy', 'networkx', 'trimesh', 'pinocchio', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, task], text=True).strip() == ""


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"base": ["1,2"]}, "x,y,z"),
        ({"base": ["1,2,nan"]}, "NaN"),
        ({"use": ["griper"]}, "--use: .* did you mean 'gripper'"),
        ({"use": [","]}, "no module"),
        ({"stock": ["base"]}, "id=pieces"),
        ({"stock": ["base=-1"]}, "id=pieces"),
        ({"stock": ["base=1", "base=2"]}, "repeated"),
        ({"max_dof": 2}, "above max_dof"),
    ],
)
def test_bad_flags(task, flags, cause):
    with pytest.raises(ms.ModsearchError, match=cause):
        task_from_options(task, **flags)


def test_assemblies(task, tmp_path):
    loaded = task_from_options(task)
    for text in ("base,turn-small,gripper", " base, turn-small , gripper,", "base turn-small gripper"):
        assert assembly_from_option(text, loaded).module_ids == ("base", "turn-small", "gripper")
    (tmp_path / "my kit, v2.HRDF").write_text('<robot><actuator type="X5-1"/></robot>')
    assert assembly_from_option(str(tmp_path / "my kit, v2.HRDF"), ms.make_task()).mass == 0.315
    arm = loaded.database.assemble(["base", "bend-small", "gripper"])
    urdf, *_ = ms.export_assembly(arm, tmp_path / "arm.urdf")
    assert assembly_from_option(str(urdf), loaded).chain.frames([1])[-1] == pytest.approx(arm.chain.frames([1])[-1])
    for text, cause in (("base,turn-smal", "did you mean"), ("", "at least a base"), ("no.hrdf", "no such file")):
        with pytest.raises(ms.ModsearchError, match=cause):
            assembly_from_option(text, loaded)
