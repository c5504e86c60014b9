import math

import numpy as np
import pytest
import yaml

from modsearch import ModsearchError
from modsearch.files import yaml_text
from modsearch.files.document import Document, load_document
from modsearch.files.fields import Count, Flag, Limit, Many, Number, Numbers, Record, Text, Vector3
from modsearch.files.text import MAX_TEXT_BYTES


class Sample(Record):
    ids: Many[Text] = ()
    by_id: dict[Text, Number] | None = None
    limit: Limit = 0
    count: Count = 0
    flag: Flag = False
    point: Vector3 = (0, 0, 0)
    lengths: Numbers = ()


@pytest.fixture(params=["libyaml", "python"])
def read(request, tmp_path, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(yaml_text, "_Loader", yaml.SafeLoader)

    def run(text, suffix=".yaml"):
        path = tmp_path / f"sample{suffix}"
        path.write_text(text, "utf-8")
        return load_document(path).parse(Sample)

    return run


def test_scalars_keep_what_was_typed(read):
    ids = ["007", "on", "1.10", "1e3", "0x1F", "1_000", "12:30", "2024-01-02", "No", "true", "+1", "5"]
    sample = read(f"ids: [{', '.join(ids)}]\nby_id: {{010: 010, 1.10: 1e-3}}\nflag: On\nlimit: -.INF")
    assert (sample.ids, sample.by_id) == (ids, {"010": 10, "1.10": 0.001})
    assert (sample.flag, sample.limit) == (True, -math.inf)


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
def test_json_may_have_tabs_infinity_and_bare_ids(read, suffix):
    sample = read('{\n\t"ids":\t[1.10, 21, 1e3, "\\ud83e\\uddbe"],\n\t"limit": Infinity, "count": 3.0}', suffix)
    assert (sample.ids, sample.limit, sample.count) == (["1.10", "21", "1e3", "🦾"], math.inf, 3)


def test_python_input_may_hold_arrays_and_bare_ids():
    data = {"ids": (np.int64(7), 1.5), "by_id": {3: np.float32(2)}, "point": np.arange(3)}
    sample = Document.from_data(data, "call").parse(Sample)
    assert (sample.ids, sample.by_id, sample.point) == (["7", "1.5"], {"3": 2}, (0, 1, 2))
    data["ids"] = [data]
    with pytest.raises(ModsearchError, match=r"call: .*nest deeper"):
        Document.from_data(data, "call")


def test_merge_keys_agree_with_pyyaml():
    text = "a: &a {x: 1, y: 2}\nb: &b {<<: *a, y: 3, z: [4]}\nc: {w: 0, <<: [*b, {x: 5, v: 6}], z: *a}"
    assert yaml_text.YamlText(text).data == yaml.safe_load(text)


def test_lists_without_spaces_are_not_taken_for_decimal_commas(read):
    sample = read("point: [0,0, 1]\nlengths: [1,2,3]\nby_id: {1: 2,3: 4}")
    assert (sample.point, sample.lengths, sample.by_id) == ((0, 0, 1), (1, 2, 3), {"1": 2, "3": 4})


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".yaml", "count: 1\nflag: no\ncount: 2", "line 3: the key 'count' is repeated; it is also on line 1"),
        (".json", '{"by_id": {"a": 1,\n"b": 1,\n"a": 2}}', "line 3: the key 'a' is repeated; it is also on line 1"),
        (".json", '{"ids": ["[", "}"],\n"point": [0,\n1,\nNaN]}', r"line 4: point\[2\]: must be a number, not NaN"),
        (".json", '{\n"limit": 1,5\n}', "line 2: .*decimal comma"),
        (".json", '{\n"limit": 1,\n}', "no comma before a closing bracket"),
        (".json", "// note\n{}", "no comments"),
        (".yaml", "count:\xa01\nflag: no", "line 1 has a no-break space"),
        (".yaml", "\nby_id: {a: 1,5, b: 2}", "line 2: '1,5' has a decimal comma"),
        (".yaml", "lengths: [0,5, 1]", "line 1: lengths: .*decimal comma"),
        (".yaml", "lengths: [0,08]", "decimal comma"),
        (".yaml", "\npiont: [1, 2, 3]", "line 2: piont: unknown key 'piont'; did you mean 'point'"),
        (".yaml", "count: 1.5", "whole number"),
        (".yaml", "point: [0, true, 0]", "must be a number, not true"),
        (".yaml", "point: [0, .inf, 0]", "must be finite"),
        (".yaml", "ids:\n\t- a", "line 2: .*tab"),
        (".yaml", 'ids: "C:\\Users\\me"', "single quotes"),
        (".yaml", "ids: !!python/name:os.getcwd", "tag"),
        (".yaml", "ids: &a [*a]", "no complete anchor"),
        (".yaml", "count: 1\n---\ncount: 2", "line 3: a second YAML document"),
        (".yaml", "- a", "must be a mapping"),
        (".yaml", " \n", "empty"),
        (".yaml", "a: " + "[" * 100_000, "nest deeper than the limit of 64"),
        (".yaml", "- " * 100 + "a", "nest deeper"),
        (".json", "[" * 100_000, "nest deeper"),
        (".json", "[" + "0," * 1_000_001 + "0]", "more values"),
        (".yaml", BOMB, "aliases expand past the limit"),
        (".yaml", TOWER, "nest deeper"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_has_its_line_and_cause(read, suffix, text, message):
    with pytest.raises(ModsearchError, match=f"sample{suffix}.*{message}"):
        read(text, suffix)


def test_what_is_no_readable_text_is_refused(tmp_path):
    with open(tmp_path / "large", "wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    (tmp_path / "binary").write_bytes(b"PK\3\4\0\0\x81")
    for name, message in {"large": "limit of 16 MB", "binary": "not a text", "": "folder", "x": "no such"}.items():
        with pytest.raises(ModsearchError, match=message):
            load_document(tmp_path / name)
