import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modsearch as ms
from modsearch.robot.layout import LayoutCodes, legend
from modsearch.space.layouts import few_layouts
from tests.problems import KIT, random_database, random_posture


@pytest.mark.parametrize(
    ("db", "ids", "layout"),
    [
        ("hebi", ",".join(KIT), "R⊥R∥R∥R"),
        ("hebi", "X-base,X5-1,X5-tube-175-90,X5-1,X-tool", "R⊥'R"),
        ("cobot", "S-base,S-angle,S-elbow,S-angle,S-tool", "⊥R∥R"),
        ("cobot", "S-base,S-tool", "rigid"),
        ("cobot", "M-base,M-inline,M-inline,M-slide,M-angle,M-tool", "R=R∥P⊥R"),
    ],
)
def test_known_arms(db, ids, layout):
    assert ms.load_db(db).assemble(ids).layout == layout


def test_drives_sides_and_lengths_do_not_count():
    brackets = ["X5LightLeft", "X5LightRight", "X5HeavyLeftInside", "X5HeavyRightOutside"]
    drives, tubes = ["X5-1", "X8-16"], ["X5-tube-175-0", "X5-tube-475-180"]
    slots = ["X-base", drives, brackets, drives, tubes, drives, brackets, drives, ["X-tool", "X5Parallel"]]
    space = ms.Space.from_slots(ms.load_db("hebi"), slots)
    assert space.size == 1024
    assert {arm.layout for arm in space} == {"R⊥R∥R⊥R"}


def test_the_legend_has_the_signs_in_use():
    assert legend(["R⊥'R", "R∥R"]) == (
        "Layouts: R turns; each axis to the one before is ∥ parallel, ⊥' at right angles and offset."
    )
    assert legend(["rigid"]) == ""


@settings(max_examples=40)
@given(st.integers(0, 2**32))
def test_names_codes_and_counts_agree_with_the_chain(seed):
    random = np.random.default_rng(seed)
    db = random_database(random)
    space = ms.Space(db, 0, 3, 0, 1, 1, 0)
    arms = space.sample(60, seed)
    for arm in arms[:15]:
        frames, signs = arm.chain.frames(random_posture(arm, random))[:-1], arm.layout.replace("P", "R").split("R")
        for sign, before, after, joint in zip(signs, frames, frames[1:], arm.chain.joints, strict=False):
            normal, step = np.cross(before[:3, 2], after[:3, 2]), after[:3, 3] - before[:3, 3]
            parallel, square = np.linalg.norm(normal) < 0.01, abs(before[:3, 2] @ after[:3, 2]) < 0.01
            assert sign[:1] in (("", "∥", "=") if parallel else "⊥" if square else "∠")
            assert parallel or sign
            if sign == "=":
                assert joint.type == "revolute"
                assert np.linalg.norm(np.cross(step, before[:3, 2])) < 0.006
    rows = np.full((len(arms), 10), -1, np.int16)
    for row, arm in zip(rows, arms, strict=True):
        row[: len(arm.modules)] = [db.modules.index(module) for module in arm.modules]
    codes = LayoutCodes(db.modules).of(rows)
    pairs = set(zip(codes, (arm.layout for arm in arms), strict=True))
    assert len(pairs) == len(set(codes)) == len({name for _, name in pairs})
    assert [LayoutCodes(db.modules).of(row[None])[0] for row in rows[:5]] == list(codes[:5])
    count = len({arm.layout for arm in space})
    assert (few_layouts(space.automaton, count), few_layouts(space.automaton, count - 1)) == (count, None)
