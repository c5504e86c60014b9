"""The manual and the examples work as written, each page or script in an empty folder.

A page's `python` blocks run in one namespace. So does each `modsearch` line of an `sh` block. A `console` block is one
command after `$ `, and then its whole output. A block whose first line is `# file: NAME` is written to that file
instead.
"""

import re
import runpy
import shlex
from pathlib import Path

import pytest

from docs import make_commands
from tests.metrics.test_registry import TRIAL

ROOT = Path(__file__).parents[1]
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *MANUAL]
# What each example must print, to show what it says that it shows.
EXAMPLES = {
    "01_search.py": r"search is complete.*The winner weighs.*place: joint angles",
    "02_own_modules.py": r"Pareto front of mass, force.*joint-S.*joint-L",
    "03_why_not.py": r"With X5-1: pick: joint 2 needs.*With X8-9: feasible",
    "04_own_metric.py": r"ranked by part_types, mass.*X-base,",
    "05_store_and_export.py": r"ranked by cost.*NOT complete.*X-base,",
}


def page_name(page):
    return str(page.relative_to(ROOT))


def words_and_numbers(text):
    words = text.split()
    return [float(word.replace(",", "")) if re.fullmatch(r"\d[\d,]*(\.\d+)?", word) else word for word in words]


@pytest.mark.filterwarnings("ignore::modsearch.errors.ModsearchWarning")
@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_the_blocks_of_a_page_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if named := re.match(r"# file: (\S+)", block):
            Path(named[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(compile(block, str(page), "exec"), names)
        elif language == "console":
            command, shown = block.removeprefix("$ modsearch ").split("\n", 1)
            ran = cli(*shlex.split(command))
            # Another kind of processor rounds differently, and may judge a few arms differently.
            real = [pytest.approx(x, rel=0.01) if isinstance(x, float) else x for x in words_and_numbers(ran.out)]
            assert words_and_numbers(shown) == real, ran.out + ran.err
        elif language == "sh":
            for line in re.findall(r"^modsearch (.*)", block.replace("\\\n", ""), re.M):
                words = shlex.split(line, comments=True)
                redirected = words.index(">") if ">" in words else len(words)
                ran = cli(*words[:redirected])
                assert ran.status == 0, f"modsearch {line}: {ran.err}"
                for name in words[redirected + 1 :]:
                    Path(name).write_text(ran.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["architecture.md", "bounds.md", "extending.md"])
def test_the_source_files_that_a_page_names_exist(name):
    paths = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (ROOT / "docs" / name).read_text(encoding="utf-8"))
    folders = [ROOT, *(ROOT / "modsearch" / folder for folder in ("", "formats", "kernels"))]
    assert paths and [path for path in paths if not any((folder / path).exists() for folder in folders)] == []


def test_every_page_and_example_is_listed():
    readme, index = (page.read_text(encoding="utf-8") for page in PAGES[:2])
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []
    scripts = sorted(script.name for script in (ROOT / "examples").glob("*.py"))
    assert scripts == list(EXAMPLES) == re.findall(r"\]\((\w+\.py)\)", index)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert re.search(EXAMPLES[name], capsys.readouterr().out, re.S)


def test_the_command_reference_is_current():
    stored = make_commands.PAGE.read_text(encoding="utf-8")
    assert stored == make_commands.page_text(), "run: python docs/make_commands.py"


def test_the_manual_adds_the_metric_that_is_tested():
    added = re.findall(r"^ *\+(.*\n)", (ROOT / "docs/extending.md").read_text(encoding="utf-8"), re.M)
    assert "".join(added) == "".join(lines for _, lines in TRIAL.values())
