"""The same arms between a table, a pillar and the floor, beside Timor with collisions."""

import modsearch as ms
from benchmarks.inputs import known_feasible, recall, shared_task
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor


def measure() -> list[Measurement]:
    task, known = shared_task("improv-cell"), known_feasible("improv-cell")
    timor = run_timor(task, 400, list(known))
    seconds, result = cpu_seconds(lambda: ms.search(task, top=None, exhaustive=True, n_jobs=1), repeats=5)
    rate, found = task.space.size / seconds, recall(result, known)
    return [
        Measurement("Timor, assemblies/s", f"{timor.rate:.1f}"),
        Measurement("Timor, recall", timor.recall),
        Measurement("assemblies/s", f"{rate:,.0f}"),
        Measurement("times Timor", f"{rate / timor.rate:,.0f}", "≥ 300", rate / timor.rate >= 300),
        Measurement("recall", f"{found} of {len(known)}", "≥ 99 %", found >= 0.99 * len(known)),
    ]
