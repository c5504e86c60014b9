import pytest

from modsearch.errors import ModsearchError
from modsearch.files.text import decode

UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
# Short, or full of symbols: a guess from letter statistics misreads each of these in some encoding.
WESTERN = [
    "a: 90°\n",
    "°C;time\n",
    '{"id": "é"}',
    '{"id": "N·m"}',
    "name: ½ – “x” €\n",
    "BMI,time,µm ±2\n1,2,3",
    "ÀÉÎÕÜ àéîõü çñ",
    "a: ~{ab~}\n",
    "# coding: cp437\nname: Größe\n",
    '<?xml version="1.0" encoding="UTF-8"?><robot name="Ärmel"/>',
]


@pytest.mark.parametrize("text", WESTERN)
def test_windows_1252_reads_as_written(text):
    assert decode(text.encode("cp1252"), "f") == text
    assert decode((text + " ").encode("cp1252"), "f") == text + " "  # an even length is valid UTF-16 too


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("mark", ["", "\ufeff", "\ufeff\ufeff"])
def test_unicode_reads_as_written(encoding, mark):
    for text in [*WESTERN, "", "a: π/2", "id: 関節 плечо 🦾", "a: Ã©"]:
        assert decode((mark + text).encode(encoding), "f") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_one_accent_at_the_end_of_a_large_file_is_kept(encoding):
    text = "v 1 2 3\n" * 1_400_000 + "# é"
    assert decode(text.encode(encoding), "f")[-11:] == "v 1 2 3\n# é"


def test_line_endings_become_newlines():
    assert decode(b"a\r\nb\rc\n\x1a", "f") == "a\nb\nc\n"


@pytest.mark.parametrize("data", [b"PK\3\4\0\0", b"a: \x81", b"\xef\xbb\xbfa: 90\xb0", "a: 1".encode("utf-16")[:-1]])
def test_damaged_text_is_refused(data):
    with pytest.raises(ModsearchError, match="f: is not a text file"):
        decode(data, "f")
