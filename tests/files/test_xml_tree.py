import pytest

from modsearch.errors import ModsearchError
from modsearch.files.xml_tree import XmlElement


def read(tmp_path, text):
    (tmp_path / "a.xml").write_text(text, encoding="utf-8")
    return XmlElement.read(tmp_path / "a.xml")


def test_elements_know_the_line_that_they_start_on(tmp_path):
    root = read(tmp_path, '\n\n<?xml version="1.0" encoding="UTF-16"?>\n<a\n x="é&amp;">\n<sensor:camera/><b/></a>')
    assert (root.tag, root.line, root.attributes) == ("a", 4, {"x": "é&"})
    assert [(child.tag, child.line) for child in root.children] == [("sensor:camera", 6), ("b", 6)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the file is empty"),
        ("\n<a>\n<b>\n</a>", "line 4: not valid XML: mismatched tag"),
        ('<!DOCTYPE a [\n<!ENTITY e "ee"><!ENTITY f "&e;&e;">]><a x="&f;"/>', "line 2: XML entities are not read"),
        (f'<!DOCTYPE a [<!ATTLIST b x CDATA "{"x" * 100_000}">]><a>{"<b/>" * 200}</a>', "attributes expand past"),
        ("<a>" * 100_001, "more elements than the limit of 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_has_its_line_and_cause(tmp_path, text, message):
    with pytest.raises(ModsearchError, match=f"a.xml.*{message}"):
        read(tmp_path, text)
