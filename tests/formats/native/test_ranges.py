import json
import warnings

import numpy as np
import pytest
import yaml

import modsearch as ms
from modsearch.tasks.overrides import named_ids
from tests.formats.tubes import BASE, JOINT, MILLION, TOOL, database, span, tube


def saved(path, data):
    path.write_text(yaml.safe_dump(data, sort_keys=False))
    return path


def test_members_are_the_modules_of_the_list():
    ranged, listed = (database(tube(lengths)) for lengths in (span(7, 700, 7), [f"{7 * k} mm" for k in range(1, 101)]))
    assert [module.id for module in ranged] == [module.id for module in listed] and len(ranged.modules) == 4
    for module in listed:
        found = ranged[module.id]
        assert (found.mass, found.cost) == (module.mass, module.cost)
        assert np.array_equal(found.outlet.pose, module.outlet.pose)
    for id_ in ("t-8", "t-0", "t-707", "t-014", "t-14.0"):
        with pytest.raises(ms.ModsearchError, match="its range has t-7, t-14, …, t-700"):
            ranged[id_]
    assert "t-119" in database(tube(span(100, 119.9))) and "t-120" not in database(tube(span(100, 119.9)))


def test_small_angles_keep_round_ids():
    twisted = tube({"from": 0, "to": "0.5 deg", "step": "0.01 deg"}, rpy=[0, 0, "length"]) | {"id": "t{length:deg}"}
    assert [module.id for module in database(twisted)][3:] == [f"t{k / 100:g}" for k in range(51)]


@pytest.mark.parametrize(
    ("entry", "place", "cause"),
    [
        (tube(span(600, 100)), "family.length", "the range is reversed"),
        (tube(span(100, 600, 0)), "family.length.step", "the range is empty"),
        (tube(span(100, 600, -1)), "family.length.step", "must be positive"),
        (tube({"from": 0.1, "to": 0.6}), "family.length", "'step' is missing"),
        (tube({"from": 0.1, "to": 0.6, "stpe": 0.1}), "family.length.stpe", "did you mean 'step'"),
        (tube([span(100, 600)]), "family.length[0]", "in place of the list"),
        (tube(span(100, 600, 1e-6)), "family.length.step", "more values than the limit"),
        (tube(MILLION) | {"id": "t"}, "id", "get the id 't'; use a template"),
        # Ten digits tell these apart only below 1 m.
        (tube({"from": 0.9999, "to": 1.00001, "step": 9.9e-10}), "id", "get the id 't-1000.0"),
        (tube(span(100, 600)) | {"id": "t{(length - 0.58) * (length - 0.58)}"}, "id", "two values of 'length'"),
        (tube(MILLION) | {"id": "t{1 / length}"}, "family", "its id does not grow in equal steps"),
        (tube(MILLION) | {"id": "t{length}", "part": "{1 / (length - 0.1)}"}, "part", "divides by zero"),
        (tube(MILLION) | {"joints": {}}, "family", "1,000,001 values of 'length' must be spelt out, since the mo"),
        (tube(MILLION, rpy=[0, 0, "length"]), "family", "changes more than lengths"),
        (tube(MILLION) | {"mass": "length * length"}, "family", "out of proportion"),
        (tube(MILLION) | {"mass": "1 - length"}, "mass", "must not be negative"),
        (tube(MILLION) | {"family": {"length": MILLION, "n": span(0, 2000)}}, "family", "more long ranges than"),
    ],
)
def test_a_bad_range_is_named_with_its_place(tmp_path, entry, place, cause):
    with pytest.raises(ms.ModsearchError) as raised:
        ms.load_db(saved(tmp_path / "db.yaml", {"modules": [BASE, entry]}))
    assert all(part in str(raised.value) for part in ("db.yaml, line ", f"].{place}: ", cause)), raised.value


def test_two_entries_may_not_share_an_id_anywhere():
    with pytest.raises(ms.ModsearchError, match="'t-1699' is repeated"):
        database(tube(span(100, 3000, 41)), tube(span(22, 3000, 43)))
    with pytest.raises(ms.ModsearchError, match="'t-333' is repeated"):
        database(tube(span(100, 600)), TOOL | {"id": "t-333"})
    assert len(database(tube(span(100, 600, 2)), tube(span(101, 601, 2)))) == 3 + 502


def test_figures_in_mm_are_doubted():
    with pytest.warns(ms.ModsearchWarning, match="step: 50 is longer than the range"):
        database(tube({"from": 0.1, "to": 0.6, "step": 50}))
    with pytest.warns(ms.ModsearchWarning, match="'t-6000': it is 6 m long"):
        database(tube({"from": 0.1, "to": 6, "step": 0.001}))


@pytest.mark.parametrize("later", [span(200, 300), span(50, 700, 10), span(150.5, 190, 0.5), ["0.25"]])
def test_a_later_range_replaces_just_the_ids_that_it_has(later):
    parent = database(tube(span(100, 600), angles=[0, "90 deg"]))
    own = {module.id for module in ms.make_db(modules=tube(later))}
    db = ms.make_db(extends=parent, modules=tube(later) | {"cost": 99})
    left = [module.id for module in parent if module.id.removesuffix("@90") not in own]
    assert sorted(module.id for module in db) == sorted([*left, *own])
    assert {module.id for module in db if module.cost == 99} == own
    assert {"t-101", "t-250", "t-599"} <= {module.id for module in db.subset(["t-101..t-599"])}


def test_an_override_reaches_a_member_and_the_variants_of_a_piece():
    turning = JOINT | {"id": "turning", "reversible": True}
    db = database(tube(span(100, 600), angles=[0, "90 deg"]) | {"part": "pipe"}, turning)
    overrides = {"t-250": {"cost": 77}, "turning": {"range": [-1, 0.5], "outlet": {"max_force": 9}}}
    for task in (ms.make_task(modules=db, overrides=overrides), ms.make_task(overrides=overrides)):
        _, joint, pipe = task.adjust(db.assemble("base, turning@reversed, t-250@90")).modules
        assert (pipe.cost, joint.joints[0].lower, joint.joints[0].upper, joint.inlet.max_force) == (77, -0.5, 1, 9)
        assert task.adjust(db.assemble("base, t-251")).cost == 2.51
    with pytest.raises(ms.ModsearchError, match="no module 't-700'"):
        ms.make_task(overrides={"t-700": {"cost": 1}}).adjust(db.assemble("base, t-251"))


def test_a_task_names_members_in_all_their_variants():
    db = database(tube(span(100, 600), angles=[0, "90 deg"]))
    task = ms.make_task(modules=db, overrides={"t-250": {"cost": 77}}, may_touch=[["t-300/body", "t-400"]])
    assert set(named_ids(task, db.modules)) == {f"t-{mm}{angle}" for mm in (250, 300, 400) for angle in ("", "@90")}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert task.adjust(db.assemble("base, t-300")).modules[1].may_touch == (("t-300/body", "t-400"),)


def test_the_commands_take_a_million_lengths(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "db.yaml", {"modules": [BASE, JOINT, TOOL, tube(MILLION)]})
    space = {"slots": ["base", "joint", "t-*", "tool"]}
    saved(tmp_path / "task.yaml", {"modules": "db.yaml", "space": space, "goals": [{"position": [0, 0, 1.19]}]})
    assert cli("count", "task.yaml", "--stock", "t-100=0").out == "1000000\n"
    assert cli("list", "task.yaml", "--limit", 2).out.split() == ["base,joint,t-100,tool", "base,joint,t-100.001,tool"]
    assert "1,000,001 links" in cli("check", "db.yaml").out
    assert "reach" not in {
        finding["kind"] for finding in json.loads(cli("check", "task.yaml", "--json").out)["findings"]
    }
    assert "t-1090.002" in cli("export", "task.yaml", "--assembly", "base joint t-1090.002 tool").out


def test_the_schemas_accept_ranges_and_base_regions(cli):
    jsonschema = pytest.importorskip("jsonschema")
    of_database, of_task = (json.loads(cli("schema", kind).out) for kind in ("database", "task"))
    jsonschema.validate({"modules": [tube(span(100, 600))]}, of_database)
    jsonschema.validate({"base": {"region": {"box": [1, 1, 0]}, "yaw": ["-90 deg", 1]}}, of_task)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"base": {"yaw": 1}}, of_task)
