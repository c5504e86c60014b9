"""Every example in the docs runs, page by page, in an empty folder.

Python blocks run in one namespace, and so does each line of an `sh` block that starts with `modsearch`. A block whose
first line is `# file: NAME` is written to that file instead.
"""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.filterwarnings("ignore::modsearch.errors.ModsearchWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if named := re.match(r"# file: (\S+)", block):
            Path(named[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, str(page), "exec"), names)
        elif language == "sh":
            for line in re.findall(r"^modsearch (.*)", block.replace("\\\n", ""), re.M):
                words = shlex.split(line, comments=True)
                redirected = words.index(">") if ">" in words else len(words)
                ran = cli(*words[:redirected])
                assert ran.status == 0, f"modsearch {line}: {ran.err}"
                for name in words[redirected + 1 :]:
                    Path(name).write_text(ran.out, encoding="utf-8")
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"```.*?```", "", text, flags=re.S)
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
