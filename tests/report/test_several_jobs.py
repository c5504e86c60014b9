"""The pages of a kit, and of one arm for several tasks."""

import base64

import pytest

import modsearch as ms
from tests.problems import small_task
from tests.report.pages import TOOL, tool_point, watched_page

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def tasks():
    far = small_task(name="far", goals=[{"name": "corner", "position": [0.93, 0, 0.2]}], payload=0.1)
    return [far, small_task(name=MARKUP, goals=[{"position": [0.2, 0.6, 0.3]}], base={"position": [0.2, 0.3, 0]})]


def show_job(page, number):
    with page.expect_navigation():
        page.locator("#jobs button").nth(number).click()
    page.wait_for_function("typeof byId !== 'undefined' && byId('view').data")
    page.wait_for_selector(f"#jobs button:nth-of-type({number + 1})[aria-pressed=true]")


def test_the_chosen_arm_is_shown_in_each_cell(browser, tasks, tmp_path):
    found = ms.search(tasks, top=3, out=tmp_path / "run")
    ms.write_report(found, tmp_path / "page.html", run=tmp_path / "run")
    with watched_page(browser) as page:
        page.goto((tmp_path / "page.html").as_uri())
        page.select_option("#arm-choice", index=1)
        show_job(page, 1)
        job = found.results[1].jobs[1]
        assert page.inner_text("#arm-title") == "Rank 2" and page.evaluate(TOOL) == tool_point(job, job.goals[0].q)
        assert "--rank 2 --rank-by mass --job 2" in " ".join(page.inner_text("#commands").split())
        assert page.locator("#jobs button").all_inner_texts() == ["far", MARKUP]


def test_a_kit_has_its_shopping_list_and_each_arm(browser, tasks, tmp_path):
    kit = ms.find_kit([small_task(name="crane", payload=90), *tasks], {"X5-1": 1})
    ms.write_report(kit, tmp_path / "page.html")
    with watched_page(browser) as page:
        page.goto((tmp_path / "page.html").as_uri())
        assert "NO ARM for crane" in page.inner_text("#summary") and "Not feasible" in page.inner_text("#arm-reason")
        assert f"{kit.to_buy:,.2f}" in page.inner_text("#kit tfoot") and MARKUP in page.inner_text("#rebuilding")
        link = page.get_attribute("#kit a", "href")
        assert base64.b64decode(link.partition(",")[2]).decode("utf-8-sig") == kit.to_csv()
        show_job(page, 2)
        assert page.evaluate(TOOL) == tool_point(kit.arms[2], kit.arms[2].goals[0].q)
