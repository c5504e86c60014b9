"""The fixed costs: starting, counting, compiling."""

import tempfile

import modsearch as ms
from benchmarks.figures import Figure, cpu_seconds
from benchmarks.inputs import run, shared


def measure() -> list[Figure]:
    def median(*arguments: str) -> float:
        return sorted(run(*arguments).wall for _ in range(9))[4]

    numpy = median("-c", "import numpy")
    figures = [Figure("import numpy", f"{numpy:.3f} s")]
    for command in ("--help", "count shelf"):
        ratio = median("-m", "modsearch", *command.split()) / numpy
        figures.append(Figure(command, f"{ratio:.1f}× that", "≤ 5×", ratio <= 5))
    shelf = median("-m", "modsearch", "search", "shelf")
    with tempfile.TemporaryDirectory() as empty:
        first = run("-m", "modsearch", "search", "shelf", env={"MODSEARCH_CACHE": empty}).wall
    figures += [
        Figure("search shelf", f"{shelf:.1f} s", "a few seconds", shelf < 5),
        Figure("search shelf, compiling", f"{first:.0f} s"),
    ]
    db = ms.load_db(shared("data/cobra/geometric_primitive_modules"))
    seconds, size = cpu_seconds(lambda: ms.Space(db).size, repeats=5)
    return [*figures, Figure(f"counting {size:,} arms", f"{seconds * 1000:.1f} ms", "< 1 s", seconds < 1)]
