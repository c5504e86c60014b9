"""The report as the place to decide, on a laptop and on a phone. Each screen's tests share one page."""

import json
import re
import shlex
from dataclasses import replace
from itertools import combinations

import numpy as np
import pinocchio as pin
import pytest

import modsearch as ms
from modsearch.formats.order import order_csv
from modsearch.report.page import view_html
from modsearch.results.cautions import Topic
from modsearch.results.result import GoalResult, Trajectory
from tests.report.pages import EYE, TOOL, TRACES, box_of, tool_point, watched_page
from tests.report.searches import POSTURES, database, search_of

SCREENS = {
    "laptop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 390, "height": 750}, "has_touch": True, "is_mobile": True},
}
IDS = ["base", "turn", "bend", "tube-1", "slide", "bend", "tube-2", "gripper"]
SWAPPED = [*IDS[:3], "tube-2", *IDS[4:6], "tube-1", "gripper"]
# The last two lie past the first rows of the table, and have no 3D view.
TWINS = [60, 119, 120]
PATH = np.linspace([0, 0, 0, 0], [0, np.pi / 2, 0, 0], 21)


@pytest.fixture(scope="module")
def search():
    db, tin = database(), {"mass": 0.5, "shapes": {"box": [0.1, 0.1, 0.1]}}
    goals = [
        {"name": "seam", "position": [0.5, 0.3, 0.5], "force": [0, 0, 5]},
        {"name": "tray", "position": [0.2, 0.6, 0.6], "region": {"box": [0.2, 0.4, 0.1]}, "payload": tin},
        *({"name": f"hole {k}", "position": [0.5 + 0.003 * k, 0.3, 0.5]} for k in range(4)),
    ]
    base = {"position": [0.1, 0, 0], "rpy": [0, 0, "90 deg"]}
    task = ms.make_task(name="job", modules=db, base=base, payload=0.5, goals=goals)
    found = (GoalResult("seam", PATH[0], None, None, PATH), *(GoalResult(g.name, POSTURES[1]) for g in task.goals[1:]))
    motion = Trajectory(np.linspace(0, 0.5, 21), np.linspace(*POSTURES, 21))
    caution = Topic("fragile", "fail{s} at {goals}", "mend it").caution("seam", "It fails at the seam")
    arms = [task.adjust(db.assemble(ids)) for ids in (IDS, SWAPPED, [id_ for id_ in IDS if id_ != "tube-1"])]
    results = []
    for rank in range(1, 121):
        metrics = {"mass": 2 + rank / 100, "force": 20.0 if rank in TWINS else 11.0 if rank == 1 else 4.0}
        metrics["mass"] = 3.2 if rank in TWINS else metrics["mass"]
        result = ms.Result(arms[(rank - 1) % 3], task.bases[0], metrics, found, None, rank, motion)
        results.append(replace(result, examine=lambda: (caution,)) if rank == 120 else result)
    bought = replace(results[0], rank=None, name="bought.urdf", metrics={"mass": 3.0, "force": 15.0})
    return replace(search_of(), task=task, results=tuple(results), compared=(bought,))


@pytest.fixture(scope="module")
def report(search, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("modsearch.report.page._MOST_VIEWS", 6)
        ms.write_report(search, path, run="my run")
    return path


@pytest.fixture(scope="module", params=SCREENS)
def screen(request):
    return SCREENS[request.param]


@pytest.fixture(scope="module")
def page(browser, screen, report):
    with watched_page(browser, permissions=["clipboard-read", "clipboard-write"], **screen) as page:
        page.goto(report.as_uri())
        yield page


@pytest.fixture(scope="module")
def spare(browser, screen):
    with watched_page(browser, **screen) as page:
        yield page


def choose(page, name, other=None):
    page.select_option("#arm-choice", label=name)
    if other:
        page.select_option("#other-choice", label=other)


def cells(page, rows):
    return page.eval_on_selector_all(rows, "(rows) => rows.map((row) => [...row.cells].map((c) => c.textContent))")


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "(all) => all.map((one) => one.getBoundingClientRect().toJSON())")


def is_uncovered(page, selector):
    """Whether a row of the ranking lies whole between the heading and the compared arms."""
    (row,), heading, foot = boxes(page, selector), boxes(page, "#ranking th")[0], boxes(page, "#ranking tfoot")[0]
    return heading["bottom"] - 1 <= row["top"] and row["bottom"] <= foot["top"] + 1


def swipe(page, selector, dx, dy):
    page.locator(selector).evaluate("(plot) => plot.scrollIntoView({block: 'center'})")
    (box,), before, touch = boxes(page, selector), page.evaluate("scrollY"), page.context.new_cdp_session(page)
    x, y = box["left"] + box["width"] / 2, box["top"] + box["height"] / 2
    for kind, share in (("Start", 0), ("Move", 0.3), ("Move", 0.6), ("Move", 1), ("Cancel", None)):
        points = [] if share is None else [{"x": x + share * dx, "y": y + share * dy}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    return before


def test_two_arms_differ_place_by_place(page, search):
    choose(page, "Rank 2", "Rank 1")
    assert page.locator("#ranking tbody tr:nth-child(2) .differs").all_text_contents() == ["tube-2", "tube-1"]
    assert cells(page, "#side-by-side tbody tr.differs") == [["4", "tube-2", "tube-1"], ["7", "tube-1", "tube-2"]]
    assert ["force (N)", "4", "11", "▼ 64 %"] in cells(page, "#figures tr")
    page.check("#show-ghost")
    assert "other arm" in page.evaluate(TRACES)
    page.uncheck("#show-ghost")
    # One module less does not mark all that follow it.
    choose(page, "Rank 3")
    assert cells(page, "#side-by-side tbody tr.differs") == [["", "–", "tube-1"]]


def test_a_compared_arm_stands_beside_the_ranking(page):
    assert cells(page, "#ranking tfoot tr")[0][:3] == ["bought.urdf", "3", "15"]
    assert page.evaluate("byId('front').data.find((trace) => trace.name === 'compared').y") == [15]
    page.click("#ranking tfoot td")
    assert page.inner_text("#arm-title") == "bought.urdf" and page.is_visible("#view")


def test_an_arm_without_a_view_has_its_command_parts_and_cautions(page, search):
    choose(page, "Rank 120")
    assert page.is_visible("#no-view") and "It fails at the seam" in page.inner_text("#arm-cautions")
    assert "Rank 120 fails at 'seam'" in page.inner_text("#cautions") and "1 caution" in page.inner_text("header")
    page.locator("#commands button").first.click()
    page.wait_for_selector("#commands button:text('Copied')")
    copied = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert copied[:7] == ["modsearch", "export", "my run", "--rank", "120", "--rank-by", "mass"]
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.suggested_filename == "rank-120-parts.csv"
    assert download.value.path().read_bytes().decode() == order_csv(search.results[119].assembly)


def test_the_page_names_its_inputs(page, search):
    names = ["job", search.task.database.name, "(0.1, 0, 0) m, yaw 90°"]
    assert page.locator("#inputs dd").all_inner_texts() == names


def test_torque_margins_are_the_worst_along_the_path_and_name_their_load(page, search):
    choose(page, "Rank 1")
    page.click("#stops button:has-text('seam')")
    model = search.results[0].assembly.to_pinocchio()
    # Stretched out level, the tool is 0.7 m from the shoulder, and carries the payload and pushes up.
    need = abs(pin.computeGeneralizedGravity(model, model.createData(), PATH[-1])[1]) + 0.7 * (0.5 * 9.81 + 5)
    figures, load = cells(page, "#goal-torques tbody:nth-child(2) tr")
    assert figures[2:] == [f"{need:.2f} of 20 N·m", f"{int(100 - 5 * need)}% left"]
    assert load[1].startswith("with the goal's force, at pose 21")
    assert re.search("worst along the path.*0.5 kg of payload.*peak torque", page.inner_text("#goal-torques"))


def test_arms_at_one_point_can_each_be_picked_and_the_table_follows(page, screen):
    choose(page, "Rank 1")
    page.locator("#front").scroll_into_view_if_needed()
    point = min(boxes(page, "#front .scatterlayer .point"), key=lambda box: box["top"])
    press = page.touchscreen.tap if screen.get("has_touch") else page.mouse.click
    for rank in TWINS[:2]:
        page.wait_for_timeout(400)  # or it is a double click
        press(point["left"] + point["width"] / 2, point["top"] + point["height"] / 2)
        page.wait_for_selector(f"#arm-title:text-is('Rank {rank}')", timeout=30_000)
    assert page.locator("#same-point button").all_inner_texts() == list(map(str, TWINS))
    for rank in TWINS:
        page.click(f"#same-point button:text-is('{rank}')")
        assert cells(page, "#ranking tr[aria-current=true]")[0][0] == str(rank)
        assert is_uncovered(page, "#ranking tr[aria-current=true]")


def test_the_motion_plays_when_it_is_chosen(page, search):
    choose(page, "Rank 1")
    page.click("#stops button:has-text('Motion')")
    page.wait_for_selector("#clock:text('0.50 of 0.50 s')")
    assert page.evaluate(TOOL) == tool_point(search.results[0], POSTURES[1])
    assert "whole motion" in page.inner_text("#motion-torques")


def test_regions_and_payloads_are_drawn_and_labels_stay_apart(page):
    choose(page, "Rank 1")
    page.click("#stops button:has-text('tray')")
    assert {"regions", "payload"} <= set(page.evaluate(TRACES))
    for _ in range(2):
        page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        labels, (view,) = boxes(page, ".label:visible"), boxes(page, "#view")
        assert len(labels) == 6
        assert all(view["left"] <= box["left"] and box["right"] <= view["right"] + 1 for box in labels)
        for a, b in combinations(labels, 2):
            assert (
                a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]
            )
        page.press("#view", "ArrowLeft")


def test_the_keyboard_turns_the_view_and_no_focused_row_is_hidden(page):
    choose(page, "Rank 1")
    page.click("#reset-view")
    before = np.array(page.evaluate(EYE))
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.wait_for_function(
        f"() => Math.abs(Math.atan2({EYE}[1], {EYE}[0]) - {np.arctan2(*before[1::-1])} + 0.262) < 0.01"
    )
    page.locator("#ranking tbody tr").nth(12).focus()
    for key in ["Shift+Tab"] * 10 + ["ArrowDown"] * 10:
        page.keyboard.press(key)
        assert is_uncovered(page, "#ranking tr:focus")


def test_the_parts_are_in_view_and_a_swipe_scrolls_the_page(page, screen):
    choose(page, "Rank 1")
    width = screen["viewport"]["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert all(0 < box["left"] < box["right"] < width for box in boxes(page, "#details td, #details button"))
    if screen.get("has_touch"):
        eye = page.evaluate(EYE)
        for plot in ("#front", "#view"):
            page.wait_for_function(f"() => scrollY > {swipe(page, plot, 0, -120) + 40}", timeout=30_000)
        assert page.evaluate(EYE) == pytest.approx(eye)
        swipe(page, "#view", 100, 0)
        page.wait_for_function(f"() => Math.abs({EYE}[0] - {eye[0]}) + Math.abs({EYE}[1] - {eye[1]}) > 0.3")


def test_obstacles_that_are_not_avoided_take_the_green_away(spare, tmp_path):
    box = {"type": "box", "parameters": {"x": 1, "y": 1, "z": 1}}
    goals = [{"ID": name, "type": "at", "goalPose": {"nominal": np.eye(4).tolist()}} for name in "ab"]
    cobra = {"header": {"ID": "job"}, "goals": goals, "obstacles": [{"ID": "wall", "collision": box}]}
    (tmp_path / "job.json").write_text(json.dumps(cobra))
    with pytest.warns(ms.ModsearchWarning) as issued:
        task = ms.load_task(tmp_path / "job.json")
    ms.write_report(replace(search_of(), task=task), tmp_path / "report.html")
    spare.goto((tmp_path / "report.html").as_uri())
    assert not spare.locator(".badge.good").count() and spare.inner_text(".badge.bad") == "Obstacles not avoided"
    assert spare.locator("#warnings li").all_inner_texts()[1:] == [str(warning.message) for warning in issued]
    assert "obstacles" in spare.evaluate(TRACES)


def test_a_cell_is_drawn_before_any_search(spare, search, tmp_path):
    (tmp_path / "view.html").write_text(view_html(search.task), encoding="utf-8")
    spare.goto((tmp_path / "view.html").as_uri())
    assert box_of(spare, "regions") == pytest.approx(np.array([[0.1, 0.4, 0.55], [0.3, 0.8, 0.65]]))
    assert box_of(spare, "payload").mean(axis=0) == pytest.approx([0.2, 0.6, 0.6])
    start, end = box_of(spare, "base x")
    assert start == pytest.approx([0.1, 0, 0]) and np.flatnonzero(end - start > 1e-6).tolist() == [1]
    assert "box (0.2, 0.4, 0.1) m" in spare.inner_text("#posture")
    assert "Search" not in spare.inner_text("body") and not spare.is_visible("#details")
