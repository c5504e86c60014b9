import shutil

import pytest

import modsearch as ms
from modsearch.cli.options import space_from_arguments

STL = (
    "solid s\nfacet normal 0 0 1\nouter loop\nvertex 0 0 5\nvertex 1 0 5\nvertex 0 1 5\nendloop\nendfacet\nendsolid s\n"
)
CELL = """\
modules: parts.yaml
space: {slots: [X-base, [X5-1, X5-4], X5-tube-325-0, X5-1, X-tool]}
payload: {mass: 0.1, shapes: {mesh: thing.stl}}
obstacles: [{name: roof, mesh: thing.stl, position: [0, 0, 3]}]
tolerance: {position: 0.5, orientation: 0.5}
margin: 0.01
"""
JOB = "extends: ../cell/cell.yaml\ntolerance: {position: 0.2}\ngoals: [{position: [0.3, 0, 0.1]}]\n"


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    write("cell/parts.yaml", "extends: hebi")
    write("cell/thing.stl", STL)
    write("cell/cell.yaml", CELL)
    return write


def test_keys_are_replaced_whole_and_paths_stay_with_their_file(write):
    write("jobs/thing.stl", STL)
    write(
        "jobs/job.yaml",
        JOB.replace("0.1]}", "0.1], axis: [0, 0, 1]}, {position: [0, 0, 1], payload: OWN}").replace(
            "OWN", "{mass: 1, shapes: {mesh: thing.stl}}"
        ),
    )
    task = ms.load_task(write("more/variant.yaml", "extends: ../jobs/job.yaml\nmargin:\n"))
    assert (task.name, task.database.name, task.margin) == ("variant", "parts", 0)
    assert [tolerance.high for tolerance in task.goals[0].targets[0].tolerances] == [0.2, 0.01]
    owners = (*task.obstacles, *(goal.payload for goal in task.goals))
    assert [owner.shapes[0].mesh.path.parent.name for owner in owners] == ["cell", "cell", "jobs"]


def test_an_example_is_extended_from_a_file_or_from_python(write):
    shelf = ms.load_task("shelf")
    for task in (
        ms.load_task(write("job.yaml", "extends: shelf\nmargin: 0.03")),
        ms.make_task(extends="shelf", margin=0.03),
    ):
        assert (task.name, task.margin, task.space.size) == (shelf.name, 0.03, shelf.space.size)
        assert [goal.name for goal in task.goals] == [goal.name for goal in shelf.goals]


def test_a_file_that_only_extends_is_what_it_extends(write):
    assert space_from_arguments(str(write("job.yaml", "extends: cell/cell.yaml"))).size == 2
    database = write("db.yaml", "name: mine\nextends: cell/parts.yaml")
    assert space_from_arguments(str(database), max_dof=1).size == ms.Space(ms.load_db("hebi"), max_dof=1).size
    with pytest.raises(ms.ModsearchError, match="is a module database, not a task"):
        ms.load_task(database)


@pytest.mark.parametrize(
    ("cell", "job", "message"),
    [
        (CELL.replace("0.01", "-1"), JOB, r"cell.yaml, line 6: margin: .*negative"),
        (CELL.replace("margin", "margn"), JOB, r"cell.yaml, line 6: .*did you mean 'margin'"),
        (CELL.replace("X5-4", "X5-5"), JOB, r"cell.yaml, line 2: space.slots"),
        (CELL.replace("parts", "gone"), JOB, r"cell.yaml, line 1: modules: .*cell.gone.yaml: no such file"),
        (CELL + "format: 9", JOB + "format: 1", r"cell.yaml, line 7: format"),
        (CELL, JOB.replace("0.2", "0"), r"job.yaml, line 2: tolerance.position"),
        (CELL, JOB.replace("cell.yaml", "gone.yaml"), r"job.yaml, line 1: extends: .*gone.yaml: no such file"),
        (CELL, "margin: 0\nextends: shelv", r"job.yaml, line 2: extends: .*did you mean 'shelf'"),
        (CELL, "margin: 0\nextends: [shelf]", r"job.yaml, line 2: extends: must be text"),
        (CELL, "extends: job.yaml", r"job.yaml, line 1: extends: .*cycle: job.yaml → job.yaml"),
        (CELL + "extends: ../jobs/job.yaml", JOB, r"cell.yaml, line 7: extends: .*job.yaml → cell.yaml → job.yaml"),
        ("a: [", JOB, r"job.yaml, line 1: extends: .*cell.yaml, line \d"),
        ("[1, 2]", JOB, r"cell.yaml: must be a mapping"),
        ("header: {ID: a}", JOB, r"job.yaml, line 1: extends: .*is a CoBRA task"),
        ("modules: []", JOB, r"job.yaml, line 1: extends: .*is a module database"),
    ],
)
def test_an_error_names_the_file_and_line_where_it_stands(write, cell, job, message):
    write("cell/cell.yaml", cell)
    with pytest.raises(ms.ModsearchError, match=message):
        ms.load_task(write("jobs/job.yaml", job))


def test_a_stored_run_needs_none_of_the_files(write, tmp_path):
    found = ms.search(ms.load_task(write("jobs/job.yaml", JOB)), out=tmp_path / "run", n_jobs=1)
    for folder in ("cell", "jobs"):
        shutil.rmtree(tmp_path / folder)
    stored = ms.load_run(tmp_path / "run")
    assert len(found.results) == 2
    assert [result.to_dict() for result in stored.results] == [result.to_dict() for result in found.results]
