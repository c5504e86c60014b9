import hashlib
import itertools
import json

import pytest

import modsearch as ms
from tests.shared_data import reference, shared

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.errors.ModsearchWarning")


def digest(sequences):
    return hashlib.sha256("".join(",".join(ids) + "\n" for ids in sequences).encode()).hexdigest()


def case_database(case, tmp_path):
    path = shared(f"data/cobra/{case['module_set']}/modules.json")
    if sizes := case.get("connector_size_overrides"):
        data = json.loads(path.read_text())
        for module in data["modules"]:
            for connector in (c for body in module["bodies"] for c in body["connectors"]):
                connector["size"] = sizes.get(module["header"]["ID"], {}).get(connector["gender"], connector["size"])
        path = tmp_path / "modules.json"
        path.write_text(json.dumps(data))
    return ms.load_db(path).subset(case["module_ids"])


@pytest.mark.parametrize("number", range(22))
def test_reference_case(number, tmp_path):
    case = reference("iterator")["cases"][number]
    iterator = ms.Science2019(case_database(case, tmp_path), **case["parameters"])
    assert len(iterator) == case["brute_force"]["count"]
    small = len(iterator) < 200_000
    listed = [arm.module_ids for arm in itertools.islice(iterator, None if small else 30)]
    if case["agree"]:
        assert [list(ids) for ids in listed[:30]] == case["timor"]["first_30"]
    if small:
        assert digest(sorted(listed)) == case["brute_force"]["sha256_sorted"]
        assert not case["agree"] or digest(listed) == case["timor"]["sha256"]


def test_state_names_the_next_assembly_and_reset_starts_over():
    db = ms.load_db("hebi").subset(["X-base", "X5-1", "X5-4", "X5LightLeft", "X5LightRight", "X-tool", "X5Parallel"])
    iterator = ms.Science2019(db, 1, 3, 0, 1)
    seen = []
    for _ in range(len(iterator)):
        state = iterator.state
        assert iterator.valid_joint_combinations[state.valid_joint_combination_id] == state.joints
        gaps = [*(iterator.link_combinations[k] for k in state.links), ()]
        middle = [i for j, gap in zip(iterator.joint_combinations[state.joints], gaps, strict=True) for i in (j, *gap)]
        seen.append((*iterator.augmented_bases[state.base], *middle, *iterator.augmented_end_effectors[state.eef]))
        assert next(iterator).module_ids == seen[-1]
    assert len(seen) == 2 * (2 + 4 * 2 + 8 * 4)
    assert next(iterator, None) is None
    iterator.reset()
    assert iterator.state == ms.Indices()
    assert [arm.module_ids for arm in iterator] == seen
    assert [m.id for m in ms.alphanumeric_sort_db(db)] == sorted(db.by_id)


def test_a_database_without_tools_warns_and_is_empty():
    with pytest.warns(ms.ModsearchWarning, match="no end effector"):
        iterator = ms.Science2019(ms.load_db("hebi").subset(["X-base", "X5-1", "X5LightLeft"]))
    assert (len(iterator), list(iterator), iterator.current_base) == (0, [], ())
