"""What the cautions add to `modsearch search shelf`, and what they cost where thousands of arms are listed."""

import statistics

import modsearch as ms
from benchmarks.inputs import run, shared_task
from benchmarks.measurement import Measurement, cpu_seconds

# The command itself, with a clock round all that is done for the cautions. Both times come from one process, since
# two runs of the command differ by more than the cautions take.
_TIMED_COMMAND = """
import time
from modsearch.cli.main import main
from modsearch.engine import ending

examine, spent = ending.with_cautions, []

def timed(search):
    start = time.process_time()
    found = examine(search)
    assert found.caution_lines
    spent.append(time.process_time() - start)
    return found

ending.with_cautions = timed
main(["search", "shelf"])
print(max(spent), time.process_time())
"""


def measure() -> list[Measurement]:
    run("-m", "modsearch", "search", "shelf")
    times = [list(map(float, run("-c", _TIMED_COMMAND).output.split()[-2:])) for _ in range(9)]
    spent, whole = map(statistics.median, zip(*times, strict=True))
    added = spent / (whole - spent)
    figure = f"{added:.1%} ({1e3 * spent:.0f} ms of {whole:.2f} s)"
    measurements = [Measurement("added to search shelf", figure, "< 10%", added < 0.1)]
    for name in ("improv-three-goals", "improv-cell"):
        try:
            found = ms.search(shared_task(name), top=None, n_jobs=1)
        except FileNotFoundError:
            break
        seconds, _ = cpu_seconds(lambda found=found: found.caution_lines)  # type: ignore[misc]
        count = len(found.results)
        measurements.append(Measurement(f"all {count:,} arms of {name}", f"{1e3 * seconds / count:.2f} ms an arm"))
    return measurements
