"""The fixed costs: starting, counting, compiling."""

import tempfile

import modsearch as ms
from benchmarks.inputs import run, shared
from benchmarks.measurement import Measurement, cpu_seconds


def measure() -> list[Measurement]:
    def median(*arguments: str) -> float:
        return sorted(run(*arguments).wall for _ in range(9))[4]

    numpy = median("-c", "import numpy")
    measurements = [Measurement("import numpy", f"{numpy:.3f} s")]
    for command in ("--help", "count shelf"):
        ratio = median("-m", "modsearch", *command.split()) / numpy
        measurements.append(Measurement(command, f"{ratio:.1f}× that", "≤ 5×", ratio <= 5))
    shelf = median("-m", "modsearch", "search", "shelf")
    with tempfile.TemporaryDirectory() as empty:
        first = run("-m", "modsearch", "search", "shelf", env={"MODSEARCH_CACHE": empty}).wall
    measurements += [
        Measurement("search shelf", f"{shelf:.1f} s", "a few seconds", shelf < 5),
        Measurement("search shelf, compiling", f"{first:.0f} s"),
    ]
    db = ms.load_db(shared("data/cobra/geometric_primitive_modules"))
    seconds, size = cpu_seconds(lambda: ms.Space(db).size, repeats=5)
    return [*measurements, Measurement(f"counting {size:,} arms", f"{seconds * 1000:.1f} ms", "< 1 s", seconds < 1)]
