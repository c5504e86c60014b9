import pytest

from tests.shared_data import shared


@pytest.mark.parametrize(("needed", "outcome"), [("", pytest.skip.Exception), ("1", pytest.fail.Exception)])
def test_a_missing_file_skips_unless_the_data_is_needed(monkeypatch, needed, outcome):
    monkeypatch.setenv("MODSEARCH_NEEDS_SHARED", needed)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no such file") as stopped:
        shared("no such file")
    assert stopped.type is outcome
