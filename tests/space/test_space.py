import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.robot.module import Module
from modsearch.robot.parts import Connector, Joint

EYE = np.eye(4)
flanges = st.sampled_from([("a", 1, False)] * 4 + [("a", 2, False), ("b", 1, True)])


def connector(flange, gender):
    type_, size, hermaphroditic = flange
    return Connector(type_, "hermaphroditic" if hermaphroditic else gender, EYE, (size,))


@st.composite
def databases(draw):
    modules = []
    for kind, fewest, most in (("b", 1, 2), ("j", 1, 3), ("l", 0, 3), ("e", 1, 2)):
        for number in range(draw(st.integers(fewest, most))):
            inlet = Connector("base", "female", EYE) if kind == "b" else connector(draw(flanges), "female")
            outlet = Connector("eef", "male", EYE) if kind == "e" else connector(draw(flanges), "male")
            dof = draw(st.sampled_from({"j": [1, 1, 2], "l": [0]}.get(kind, [0, 0, 0, 1])))
            joints = tuple(Joint(f"j{k}", "revolute", EYE) for k in range(dof))
            modules.append(Module(f"{kind}{number}", inlet, outlet, joints=joints))
    return ms.Database(tuple(draw(st.permutations(modules))))


@st.composite
def rule_sets(draw):
    dof = sorted(draw(st.tuples(st.integers(0, 3), st.integers(0, 3))))
    between = sorted(draw(st.tuples(st.integers(0, 1), st.integers(0, 2))))
    return (*dof, *between, draw(st.integers(0, 1)), draw(st.integers(0, 1)))


def stocks(db):
    return st.dictionaries(st.sampled_from(list(db.by_id)), st.integers(0, 2), max_size=4)


def mate(a, b):
    genders = {a.outlet.gender, b.inlet.gender}
    same = (a.outlet.type, a.outlet.size) == (b.inlet.type, b.inlet.size)
    return same and genders in ({"male", "female"}, {"hermaphroditic"})


def in_stock(ids, stock):
    return all(count <= stock.get(id_, count) for id_, count in Counter(ids).items())


def brute_force(db, rules, stock):
    min_dof, max_dof, fewest, most, before, after = rules
    found, chains = set(), [[m] for m in db if m.id[0] == "b"]
    while chains:
        chain = chains.pop()
        runs = [len(run) for run in "".join(m.id[0] for m in chain).strip("be").split("j")]
        dof = sum(m.dof for m in chain)
        if dof > max_dof or runs[-1] > max(most, before + after) or any(not fewest <= r <= most for r in runs[1:-1]):
            continue
        if len(runs) > 1 and runs[0] > before:
            continue
        if chain[-1].id[0] != "e":
            chains += [[*chain, m] for m in db if mate(chain[-1], m)]
        elif dof >= min_dof and runs[-1] <= (after if len(runs) > 1 else before + after):
            found.add(tuple(m.id for m in chain))
    return {ids for ids in found if in_stock(ids, stock)}


def read_automaton(automaton, state=0):
    if automaton.accepting[state]:
        yield ()
    for module, following in automaton.edges[state].items():
        yield from ((module.id, *rest) for rest in read_automaton(automaton, following))


def check_laws(space, expected, stock):
    listed = list(space)
    assert space.size == len(listed) == len(expected)
    assert {a.module_ids for a in listed} == expected
    assert sorted(ids for ids in read_automaton(space.automaton) if in_stock(ids, stock)) == sorted(expected)
    assert all(mate(a, b) for arm in listed for a, b in itertools.pairwise(arm.modules))
    for i in range(0, len(listed), 1 + len(listed) // 12):
        assert space[i] == listed[i]
        assert space.index(listed[i]) == i


@settings(max_examples=150)
@given(st.data(), databases(), rule_sets())
def test_rules_match_brute_force(data, db, rules):
    stock = data.draw(stocks(db))
    check_laws(ms.Space(db, *rules, stock=stock), brute_force(db, rules, stock), stock)


@settings(max_examples=100)
@given(st.data(), databases())
def test_slots_match_brute_force(data, db):
    inner = st.lists(st.sampled_from([None, *(i for i in db.by_id if i[0] in "jl")]), min_size=1, max_size=4)
    ends = [[i for i in db.by_id if i[0] == kind] for kind in "be"]
    slots = [ends[0], *data.draw(st.lists(inner, max_size=4)), ends[1]]
    stock = data.draw(stocks(db))
    sequences = {tuple(filter(None, ids)) for ids in itertools.product(*slots)}
    expected = {
        ids for ids in sequences if in_stock(ids, stock) and all(mate(db[a], db[b]) for a, b in itertools.pairwise(ids))
    }
    check_laws(ms.Space.from_slots(db, slots, stock), expected, stock)


@settings(max_examples=120)
@given(st.data(), databases(), rule_sets(), st.integers(1, 8))
def test_max_modules_keeps_the_short_arms_in_their_order(data, db, rules, most):
    stock = data.draw(stocks(db))
    space, whole = ms.Space(db, *rules, stock=stock, max_modules=most), ms.Space(db, *rules, stock=stock)
    check_laws(space, {ids for ids in brute_force(db, rules, stock) if len(ids) <= most}, stock)
    assert list(space) == [arm for arm in whole if len(arm.modules) <= most]
    assert all((arm in space) == (len(arm.modules) <= most) for arm in whole.sample(4))
    assert all(len(arm.modules) <= most for arm in pickle.loads(pickle.dumps(space)).sample(4))


def test_max_modules_goes_with_slots():
    db, slots = ms.load_db("hebi"), ["X-base", ["X5-1", "X5-4"], ["X5LightLeft", None], ["X5-1", None], "X-tool"]
    assert ms.Space.from_slots(db, slots).size == 4
    expected = {arm.module_ids for arm in ms.Space.from_slots(db, slots) if len(arm.modules) <= 4}
    assert len(expected) == 2
    check_laws(ms.Space.from_slots(db, slots, max_modules=4), expected, {})
    check_laws(ms.make_task(modules=db, space={"slots": slots, "max_modules": 4}).space, expected, {})


def test_patterns_name_the_modules_to_use():
    db = ms.load_db("hebi")
    space = ms.make_task(modules=db, space={"use": ["X-*", "X[58]-?", "X5LightLeft", "X5-1"]}).space
    assert set(space.db.by_id) == {"X-base", "X-tool", "X5-1", "X5-4", "X5-9", "X8-3", "X8-9", "X5LightLeft"}
    with pytest.raises(ms.ModsearchError, match=r"space.use\[1\].*matches 'x\*'; upper and lower case"):
        ms.make_task(modules=db, space={"use": ["X-base", "x*"]})


def test_an_id_is_no_pattern():
    bases = [Module(id_, Connector("base", "female", EYE), Connector("a", "male", EYE)) for id_ in ("b[1]", "b1")]
    assert list(ms.make_task(modules=ms.Database(tuple(bases)), space={"use": ["b[1]"]}).space.db.by_id) == ["b[1]"]


def test_indices_beyond_64_bits():
    space = ms.Space(ms.load_db("hebi"), 14, 14)
    assert space.size > 2**64
    assert space.index(space[space.size - 2**63]) == space.size - 2**63
    assert space[-1] == space[space.size - 1]
    sample = space.sample(5, seed=3)
    assert sample == pickle.loads(pickle.dumps(space)).sample(5, seed=3) != space.sample(5, seed=4)
    with pytest.raises(IndexError):
        space[space.size]


def test_an_arm_outside_the_space_has_no_index():
    db = ms.load_db("hebi")
    arm = db.assemble(["X-base", "X5-1", "X-tool"])
    assert arm in ms.Space(db, 1, 1)
    with pytest.raises(ValueError, match="not in this space"):
        ms.Space(db, 2, 2).index(arm)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_dof": 4, "max_dof": 3}, "min_dof"),
        ({"max_modules": 0}, "max_modules must be a whole number from 1 up"),
        ({"max_dof": 10**6}, "from 0 to 24"),
        ({"stock": {"X5-1": -1}}, "whole number"),
        ({"stock": {"X5-2": 1}}, "no module 'X5-2'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ms.ModsearchError, match=message):
        ms.Space(ms.load_db("hebi"), **options)
