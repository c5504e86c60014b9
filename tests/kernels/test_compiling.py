import re
from pathlib import Path

import modsearch
from modsearch.kernels.compiling import SOURCES

PACKAGE = Path(modsearch.__file__).parent


def test_the_caches_name_covers_all_that_compiled_code_is_made_from():
    """Else an edit would leave stale machine code in use."""
    compiled = [path for path in PACKAGE.rglob("*.py") if re.search(r"^@(entry|inner|inlined)", path.read_text(), re.M)]
    assert len(compiled) > 15
    for path in compiled:
        imported = set(re.findall(r"^from modsearch\.([\w.]+) import", path.read_text(), re.M)) - {"arrays"}
        assert {path, *(PACKAGE / f"{name.replace('.', '/')}.py" for name in imported)} <= set(SOURCES)
