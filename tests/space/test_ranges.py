import pickle
from collections import Counter
from fnmatch import fnmatchcase
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.space.patterns import matching_ids
from tests.formats.tubes import MILLION, database, span, tube

ADAPTER = {"id": "adapter", "inlet": "F", "outlet": "G", "reversible": True}


def both(first, count, step, keys, angles=None):
    """A database with a range, and one with its full list."""
    listed = [f"{first + k * step} mm" for k in range(count)]
    ranged = span(first, first + (count - 1) * step, step)
    pair = [database(tube(lengths, angles=angles) | keys) for lengths in (ranged, listed)]
    assert len(pair[0].modules) < len(pair[1].modules) == len(pair[0])
    return pair


def arms(space):
    return sorted(arm.module_ids for arm in space)


def check_indices(space):
    listed = list(space)
    assert space.size == len(listed)
    for i in range(0, len(listed), 1 + len(listed) // 7):
        assert space[i] == listed[i] and space.index(listed[i]) == i
    assert pickle.loads(pickle.dumps(space)).sample(3) == space.sample(3)


@st.composite
def twins(draw):
    keys = draw(st.sampled_from([{}, {"part": "pipe"}, {"part": "cut-{length:cm}"}]))
    first, step, angles = draw(st.integers(85, 100)), draw(st.sampled_from([1, 3])), draw(st.booleans())
    return both(first, draw(st.integers(17, 19)), step, keys, [0, "90 deg"] if angles else None)


def stocks(listed):
    return st.dictionaries(st.sampled_from(sorted({module.part for module in listed})), st.integers(0, 2), max_size=3)


@settings(max_examples=25)
@given(st.data(), twins(), st.sampled_from([None, 4, 5]))
def test_rules_over_a_range_give_the_arms_of_its_list(data, pair, most):
    stock = data.draw(stocks(pair[1]))
    ranged, listed = (ms.Space(db, 1, 2, 0, 1, 0, 1, stock, max_modules=most) for db in pair)
    assert arms(ranged) == arms(listed)
    check_indices(ranged)
    wide = [ms.Space(db, 0, 5, 0, 3, 1, 1, stock, max_modules=most and 2 * most).size for db in pair]
    assert wide[0] == wide[1]


@settings(max_examples=25)
@given(st.data(), twins())
def test_slots_over_a_range_give_the_arms_of_its_list(data, pair):
    tubes = [module.id for module in pair[1] if module.kind == "link"]
    slot = st.lists(st.sampled_from([None, "t-*", "t-1*", "t-*[05]", *tubes]), min_size=1, max_size=3)
    slots, stock = ["base", data.draw(slot), ["joint", None], data.draw(slot), "tool"], data.draw(stocks(pair[1]))
    ranged, listed = (ms.Space.from_slots(db, slots, stock) for db in pair)
    assert arms(ranged) == arms(listed)
    check_indices(ranged)


SIGNED = both(-20, 141, 1, {"id": "t-{length:mm}-5", "cost": 1}, [0, "90 deg"])


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["*", "*", "?", "t-", "-", "1", "5", "0", "@90", "[!1]", "[15]", "x"]), max_size=4))
def test_a_pattern_matches_the_members_that_it_matches_in_the_list(pieces):
    ranged, listed = SIGNED
    for pattern in ("".join(["*", *pieces]), "".join(["t-", *pieces, "*"])):
        if expected := {module.id for module in listed if fnmatchcase(module.id, pattern)}:
            assert {module.id for module in ranged.subset(matching_ids(ranged, [pattern]))} == expected
        else:
            with pytest.raises(ms.ModsearchError, match="no module"):
                matching_ids(ranged, [pattern])


@settings(max_examples=20)
@given(st.dictionaries(st.sampled_from(["joint", "adapter", "t-100", "t-101"]), st.integers(0, 2), min_size=1))
def test_the_variants_of_a_piece_share_its_stock(stock):
    db = database(tube(span(100, 120), angles=[0, "90 deg"]) | {"reversible": True}, ADAPTER)
    db = db.subset(["base", "joint", "tool", "adapter", "adapter@reversed", "t-100..t-101", "t-100@90@reversed"])
    fitting = [
        ids
        for ids in arms(ms.Space(db, 0, 2, 0, 2, 0, 2))
        if all(n <= stock.get(piece, n) for piece, n in Counter(id_.split("@")[0] for id_ in ids).items())
    ]
    space = ms.Space(db, 0, 2, 0, 2, 0, 2, stock)
    assert arms(space) == fitting
    check_indices(space)


def test_a_stock_by_id_leaves_other_ids_of_the_part_alone():
    straight = {"id": "pipe", "inlet": "F", "outlet": "F"}
    db, slots = database(straight, straight | {"id": "twisted", "part": "pipe"}), ["base", *[["pipe", "twisted"]] * 2]
    with pytest.warns(ms.ModsearchWarning, match="not of 'twisted'"):
        assert ms.Space.from_slots(db, slots, {"pipe": 1}).size == 3
        assert ms.Space.from_slots(db, slots, {"pipe": 1, "twisted": 1}).size == 2
    hebi, slots = ms.load_db("hebi"), ["X-base", *["X5-1", ["X5-tube-175-0", "X5-tube-175-90"]] * 2]
    assert ms.Space.from_slots(hebi, slots, {"X5-tube-175-0": 1}).size == 3
    assert ms.Space.from_slots(hebi, slots, {"X5-tube-175": 1}).size == 0
    with pytest.raises(ms.ModsearchError, match="names both 'X5-tube-175' and its variant"):
        ms.Space.from_slots(hebi, slots, {"X5-tube-175": 1, "X5-tube-175-0": 1}).size  # noqa: B018


def test_a_million_lengths_are_counted_and_indexed():
    db = database(tube(MILLION))
    space = ms.Space(db, 5, 5, 1, 1)
    assert space.size == 1_000_001**4
    for arm in (*space.sample(3), space[-1], *islice(space, 2)):
        assert space[space.index(arm)] == arm == db.assemble(arm.module_ids)
    assert ms.Space(db, 3, 3, 1, 1, stock={"t-500.001": 1}).size == 1_000_001**2 - 1
    assert ms.Space.from_slots(db, ["base", "t-*", ["t-200..t-200.01", "*l"]]).size == 1_000_001 * 12
    assert len(pickle.dumps(space)) < 20_000
    with pytest.raises(ms.ModsearchError, match=r"too long to try 't-5\*'.*FIRST\.\.LAST"):
        ms.Space.from_slots(db, ["base", "t-5*"])
    with pytest.raises(ms.ModsearchError, match="is reversed"):
        db.subset(["t-300..t-200"])


def test_a_stretch_outlives_being_cut_into_single_members():
    options = {"use": ["base", "joint", "tool", "t-100..t-101"], "min_dof": 2, "max_dof": 2, "stock": {"t-100": 1}}
    space = ms.make_task(modules=database(tube(span(100, 600))), space=options).space
    assert pickle.loads(pickle.dumps(space)).size == space.size == 1 + 2 + 3 + 4


def test_timor_s_iterator_takes_a_range_in_the_order_of_its_list():
    ranged, listed = (ms.Science2019(db, 2, 2, 1, 1) for db in both(90, 20, 1, {}))
    assert list(ranged) == list(listed) and ranged.state == listed.state
    with pytest.raises(ms.ModsearchError, match="1,000,004; a Space does not"):
        ms.Science2019(database(tube(MILLION)))
