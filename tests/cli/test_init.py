import json

import jsonschema
import pytest
import yaml

import modsearch as ms
from modsearch.files.text import builtin_folder
from modsearch.formats.load_task import example_tasks
from tests.formats.native.test_task_reader import EVERY_KEY


def validator(cli, kind):
    schema = json.loads(cli("schema", kind).out, parse_constant=pytest.fail)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def read(path):
    return yaml.safe_load(path.read_text(encoding="utf-8"))


@pytest.mark.filterwarnings("error::modsearch.ModsearchWarning")
def test_init_writes_files_that_load_and_meet_their_schemas(cli, tmp_path):
    folder = tmp_path / "mon bras"
    assert cli("init", folder).status == 0
    assert ms.load_task(folder / "task.yaml").space.size == 4**3 * 4**2 + 4**4 * 4**3 + 4**5 * 4**4
    for name in ("task.yaml", "modules.yaml"):
        schema = (folder / name).read_text(encoding="utf-8").splitlines()[0].partition("$schema=")[2]
        jsonschema.validate(read(folder / name), json.loads((folder / schema).read_text()))


def test_the_starter_task_has_feasible_arms(cli, tmp_path):
    cli("init", tmp_path)
    found = json.loads(cli("search", tmp_path / "task.yaml", "--json", "--jobs", 1, "--top", 3).out)
    assert found["complete"] and [result["feasible"] for result in found["results"]] == [True] * 3
    assert len({result["layout"] for result in found["results"]}) == 3


def test_the_commented_options_load_too(cli, tmp_path):
    cli("init", tmp_path)
    for name, keys in (("task.yaml", ("stock", "motion", "require")), ("modules.yaml", ("extends",))):
        text = (tmp_path / name).read_text(encoding="utf-8")
        for key in keys:
            text = text.replace(f"# {key}:", f"{key}:")
        (tmp_path / name).write_text(text, encoding="utf-8")
    task = ms.load_task(tmp_path / "task.yaml")
    assert task.motion and task.require and task.space_options.stock and "X5-1" in task.database


@pytest.mark.parametrize("name", ["task.yaml", "modules.yaml", "modules.schema.json"])
def test_init_never_overwrites(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text("mine")
    ran = cli("init")
    assert ran.status == 2 and name in ran.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_schemas_accept_what_loads_and_mark_slips(cli):
    tasks, databases = validator(cli, "task"), validator(cli, "Database")
    tasks.validate(
        yaml.safe_load(
            EVERY_KEY.replace("Continuous", "continuous")
            .replace("Tool", "tool")
            .replace("Force", "force")
            .replace("COST", "cost")
        )
    )
    tasks.validate({"space": {"slots": [[1], ["a", None], "b"]}, "base": {"position": [0, 0, 0]}})
    for path in example_tasks().values():
        tasks.validate(read(path))
    for path in builtin_folder().glob("*.yaml"):
        databases.validate(read(path))
    for slip in ({"paylod": 1}, {"rank_by": "weight"}, {"goals": [{"position": [1, 2]}]}, {"require": {"x": {}}}):
        assert not tasks.is_valid(slip)
    assert not databases.is_valid({"modules": [{"id": "a", "inlet": "base", "mas": 1}]})
