from xml.etree import ElementTree

import modsearch as ms
from tests.formats.exported import KIT, database, odd_arm


def parsed(shown):
    return ElementTree.fromstring(f"<div>{shown._repr_html_().replace('<br>', '<br/>')}</div>")


def test_an_arm_a_result_and_an_analysis_are_short_and_show_as_pictures_with_a_table():
    goals = [{"name": "<script>", "position": [0.4, 0.2, 0.1]}, {"name": "far", "position": [9, 0, 0]}]
    analysis = ms.analyze(arm := database("hebi").assemble(KIT), ms.make_task(goals=goals))
    shapes = sum(len(body.shapes) for module in arm.modules for body in module.bodies)
    for shown, word in ((arm, "X8-16"), (analysis.result, "Not feasible"), (analysis, "spare payload")):
        page = parsed(shown)
        assert len(repr(shown)) < 300 and word in "".join(page.itertext()) and page.find(".//table") is not None
        assert len(page.findall(".//{*}polygon")) == shapes and page.find(".//script") is None
    assert str(analysis) == analysis.to_text()


def test_an_arm_without_shapes_is_drawn_as_a_line():
    page = parsed(odd_arm("<b>"))
    assert "nan" not in page.find(".//{*}polyline").get("points") and page.find(".//b") is None
