import numpy as np
import pytest

import modsearch as ms
from modsearch.collision.scene import Cell, Scene
from modsearch.runs.codec import dumps, loads
from tests.formats.urdf.robots import ball, part, write

pytestmark = pytest.mark.filterwarnings("ignore::modsearch.ModsearchWarning")
FOLDED = [0.0, 2.9, 0.0]


def three_balls(folder, distance):
    """Balls of 5 cm on the first link and the third, which folds back onto it if the links are 20 cm long."""
    step, limit = f"{distance} 0 0", '<limit lower="{}" upper="3" effort="60" velocity="2"/>'
    return write(
        folder,
        part("upper", "base", axis="0 0 1", body=ball(0.05)),
        part("middle", "upper", xyz=step, limit=limit.format(0)),
        part("lower", "middle", xyz=step, body=ball(0.05)),
    )


def folded_task(arm, **keys):
    pose = arm.chain.frames(FOLDED)[-1]
    return ms.make_task(goals=[{"position": pose[:3, 3], "rotation": pose[:3, :3]}], **keys)


def srdf(folder, text):
    (folder / "arm.srdf").write_text(f'<robot name="r">{text}</robot>')
    return folder / "arm.srdf"


def test_links_that_always_overlap_are_exempt_with_a_warning(tmp_path):
    with pytest.warns(ms.ModsearchWarning, match="overlap in every posture are not tested.*'upper' and 'lower'"):
        arm = ms.load_fixed_arm(three_balls(tmp_path, 0.03))
    assert ms.evaluate(arm, folded_task(arm)).feasible
    wall = {"sphere": 0.01, "position": arm.chain.frames(FOLDED)[-1, :3, 3]}
    assert not ms.evaluate(arm, folded_task(arm, obstacles=[wall])).feasible


@pytest.mark.parametrize(("distance", "hinted"), [(0.2, False), (0.050001, True)])
def test_links_that_can_part_stay_tested(tmp_path, recwarn, distance, hinted):
    arm = ms.load_fixed_arm(three_balls(tmp_path, distance))
    assert any("`may_touch`" in str(warning.message) for warning in recwarn) == hinted
    assert not ms.evaluate(arm, folded_task(arm)).feasible
    assert Scene(arm, Cell()).free([0, 0, 0])


@pytest.mark.parametrize(
    ("text", "exempt"),
    [
        ('<disable_collisions link1="lower" link2="upper" reason="Never"/>', True),
        ('<disable_collisions link1="middle" link2="upper"/>', False),
        ('<disable_default_collisions link="lower"/>', True),
        ('<disable_default_collisions link="lower"/><enable_collisions link1="upper" link2="lower"/>', False),
    ],
)
def test_an_srdf_decides(tmp_path, text, exempt):
    arm = ms.load_fixed_arm(three_balls(tmp_path, 0.2), srdf=srdf(tmp_path, text))
    assert ms.evaluate(arm, folded_task(arm)).feasible == exempt


def test_an_srdf_that_does_not_fit_is_said_to(tmp_path):
    path, pair = three_balls(tmp_path, 0.03), '<disable_collisions link1="{}" link2="lowr"/>'
    with pytest.raises(ms.ModsearchError, match=r"line 1.*no link 'x', nor 1 more"):
        ms.load_fixed_arm(path, srdf=srdf(tmp_path, pair.format("x")))
    with pytest.warns(ms.ModsearchWarning) as caught:
        ms.load_fixed_arm(path, srdf=srdf(tmp_path, pair.format("upper")))
    assert "did you mean 'lower'" in str(caught[0].message)
    assert "does not exempt links that overlap" in str(caught[1].message)


@pytest.mark.parametrize("pair", [["upper", "lower"], ["arm-to_lower", "arm-to_upper/upper"]])
def test_a_task_names_pairs_for_itself_alone(tmp_path, pair):
    arm = ms.load_fixed_arm(three_balls(tmp_path, 0.2))
    result = ms.evaluate(arm, folded_task(arm, may_touch=[pair]))
    assert result.feasible
    assert not ms.evaluate(result.assembly, folded_task(arm)).feasible
    with pytest.warns(ms.ModsearchWarning, match="no module or link 'uper'; did you mean 'upper'"):
        assert not ms.evaluate(arm, folded_task(arm, may_touch=[["uper", "lower"]])).feasible
    with pytest.raises(ms.ModsearchError, match="needs pairs of names"):
        folded_task(arm, may_touch=[["upper"]])


def test_more_pairs_than_the_screen_has_bits_for(tmp_path):
    arm = ms.load_fixed_arm(three_balls(tmp_path, 0.2))
    others = [["upper", f"a{number}"] for number in range(70)]
    assert ms.evaluate(arm, folded_task(arm, may_touch=[*others, ["upper", "lower"]])).feasible
    assert not ms.evaluate(arm, folded_task(arm, may_touch=others)).feasible


def test_pairs_are_searched_saved_and_stored(tmp_path):
    database = ms.load_db(three_balls(tmp_path, 0.03))
    ms.save_db(database, tmp_path / "saved.yaml")
    saved = ms.load_db(tmp_path / "saved.yaml")
    arm = saved.assemble(module.id for module in database)
    assert Scene(arm, Cell()).free(np.zeros(3))
    assert [module.may_touch for module in loads(dumps(arm.modules))] == [module.may_touch for module in database]
    assert ms.search(folded_task(arm, modules=saved, space={"min_dof": 3, "max_dof": 3})).results[0].assembly == arm
