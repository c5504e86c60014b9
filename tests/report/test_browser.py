"""The report in a real Chromium."""

from dataclasses import replace

import numpy as np
import pytest

import modsearch as ms
from modsearch.results.cautions import Topic
from modsearch.results.result import GoalResult, Summary
from tests.report.pages import EYE, TOOL, TRACES, box_of, tool_point, watched_page
from tests.report.searches import MARKUP, POSTURES, search_of


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a search's report."""

    def open_report(search, width=1200):
        ms.write_report(search, tmp_path / "report.html")
        page.set_viewport_size({"width": width, "height": 1100})
        page.goto((tmp_path / "report.html").as_uri())
        return page

    with watched_page(browser) as page:
        yield open_report


def ranks(page):
    return page.locator("#ranking tbody td:first-child").all_inner_texts()


def test_pick_another_arm_turn_the_view_sort_and_play(opened):
    search = search_of()
    first, second, _ = search.results
    page = opened(search)
    assert page.evaluate(TOOL) == tool_point(first, POSTURES[0])

    page.wait_for_timeout(600)  # a new Plotly scene ignores the mouse for 500 ms
    page.locator("#ranking tbody tr").nth(1).click()
    assert page.inner_text("#arm-title") == "Rank 2"
    assert page.evaluate(TOOL) == tool_point(second, POSTURES[0])
    assert "tube-2" in page.inner_text("#parts") and "tube-1" not in page.inner_text("#parts")

    before, box = page.evaluate(EYE), page.locator("#view").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 150, y + 20, steps=3)
    page.mouse.up()
    assert np.linalg.norm(np.subtract(page.evaluate(EYE), before)) > 0.3

    page.click("#ranking th:has-text('force')")
    assert ranks(page) == ["2", "1", "3"]  # by value, best first, and what is unlimited last
    page.click("#ranking th:has-text('mass')")
    page.click("#ranking th:has-text('mass')")
    assert ranks(page) == ["3", "2", "1"]

    assert page.evaluate("byId('front').data[1].y") == [9, 100]
    page.select_option("#y-axis", label="cost")
    assert page.evaluate("byId('front').data[1].y") == [first.metrics["cost"]]

    page.check("#show-stiffness")
    assert {"force", "stiffness", "obstacles"} <= set(page.evaluate(TRACES))
    page.click("#stops button:has-text('Motion')")
    page.fill("#slider", "0.255")
    assert page.evaluate(TOOL) == tool_point(second, 0.745 * POSTURES[0] + 0.255 * POSTURES[1])
    page.click("#play")
    page.wait_for_selector("#clock:text('1.00 of 1.00 s')")
    assert page.evaluate(TOOL) == tool_point(second, POSTURES[1])
    assert np.linalg.norm(np.subtract(page.evaluate(EYE), before)) > 0.3  # redrawing keeps the view
    page.click("#reset-view")
    page.wait_for_function(f"() => Math.abs({EYE}[0] - {before[0]}) < 1e-6")


def test_names_stay_text_and_fit_a_phone(opened):
    search = search_of(MARKUP)
    own = ms.Metric(len, name=MARKUP[3])
    results = tuple(replace(r, metrics=r.metrics | {own.name: r.rank}) for r in search.results)
    ranking = replace(search.ranking, names=(own.name,), own=(own,))
    page = opened(replace(search, results=results, ranking=ranking), width=390)
    assert page.title() == f"{MARKUP[1]} · modsearch"
    assert page.locator("#parts .ids").all_inner_texts()[:3] == list(MARKUP[:3])
    assert MARKUP[3] in page.inner_text("#dropouts")
    assert page.locator("#labels .label").all_text_contents() == [MARKUP[3], MARKUP[0]]
    assert page.text_content("#front .xtitle") == f"{MARKUP[3]}, lower is better"
    page.evaluate("Plotly.Fx.hover('front', [{curveNumber: 1, pointNumber: 0}])")
    assert f"{MARKUP[3]}: 1" in page.text_content("#front .hovertext")
    assert (page.locator("body script").count(), page.locator("img, b").count()) == (3, 0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_closest_arms_say_why_they_fail_and_follow_a_path(opened):
    search = search_of(shapes=False)
    path = np.linspace(*POSTURES, 1000)
    goals = GoalResult("seam", path[123], path[123], None, path), GoalResult("far", problem="out of reach")
    arm = replace(search.results[0], goals=goals, reason="far: out of reach", rank=None, trajectory=None)
    page = opened(replace(search, results=(), closest=(arm,)))
    assert "None is feasible" in page.inner_text("header")
    assert "far: out of reach" in page.inner_text("#closest")
    assert "drawn at rest" in page.inner_text("#posture")
    assert "module" in page.evaluate(TRACES)

    page.click("#stops button:has-text('seam')")
    assert page.inner_text("#clock") == "pose 124 of 1000"
    assert page.evaluate(TOOL) == tool_point(arm, path[123]) and "force" in page.evaluate(TRACES)
    page.fill("#slider", "0")
    assert page.evaluate(TOOL) == tool_point(arm, path[0]) and "force" not in page.evaluate(TRACES)


def test_no_goals_no_joints_and_no_space(opened):
    search = search_of()
    arm = search.results[0].assembly
    rigid = replace(arm, modules=(arm.modules[0], arm.modules[-1]))
    result = ms.Result(rigid, np.eye(4), {"dof": 0, "mass": rigid.mass, "cost": 0.0}, (), rank=1)
    page = opened(replace(search, task=ms.Task(()), results=(result,)))
    assert "no goals" in page.inner_text("#posture")
    assert page.evaluate(TOOL) == pytest.approx([0, 0, 0.25])

    page = opened(replace(search, summary=Summary(0), results=()))
    assert "The space is empty" in page.inner_text("header")
    assert page.inner_text("#arm-title") == "The cell" and not page.is_visible("#details")


def test_cautions_regions_and_payloads_are_drawn(opened):
    search = search_of(MARKUP)
    tin = {"mass": 0.5, "shapes": {"box": [0.1, 0.1, 0.1], "position": [0, 0, 0.2]}}
    goals = [{"position": [0.5, 0.3, 0.5], "region": {"box": [0.2, 0.4, 0]}, "payload": tin}, {"position": [0, 0, 1]}]
    task = ms.make_task(goals=goals)
    first, worst = search.results[0], np.eye(4)
    worst[:3, 3] = 0.6, 0.5, 0.5
    caution = Topic("fragile", "fail{s} at {goals}", "mend it").caution(MARKUP[1], f"It fails at {MARKUP[1]}")
    first = replace(first, goals=(first.goals[0]._replace(pose=worst), first.goals[1]), examine=lambda: (caution,))
    page = opened(replace(search, task=task, results=(first, *search.results[1:])))

    assert page.locator("#cautions li").all_inner_texts() == [f"Rank 1 fails at '{MARKUP[1]}'; mend it."]
    assert page.locator("#arm-cautions li").all_inner_texts() == [caution.message]
    assert box_of(page, "regions") == pytest.approx(np.array([[0.4, 0.1, 0.5], [0.6, 0.5, 0.5]]))
    assert box_of(page, "worst pose")[0] == pytest.approx(worst[:3, 3])
    held = first.assembly.chain.frames(POSTURES[0], first.base)[-1] @ (0, 0, 0.2, 1)
    assert box_of(page, "payload").mean(axis=0) == pytest.approx(held[:3], abs=1e-5)
    page.locator("#stops button").nth(1).click()
    assert not {"payload", "worst pose"} & set(page.evaluate(TRACES))
    page.select_option("#arm-choice", index=1)
    assert not page.locator("#arm-cautions").is_visible()
