"""Jobs with a region, a stroke or an uncertainty, each searched to the end on one core, beside Timor on 500 arms."""

import modsearch as ms
from benchmarks.inputs import shared_task
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor

_ARMS = 500
# The most that the winner may cost or weigh.
_JOBS = {"tray": 14_450, "hebi-uncertain": 2.87, "press": 14_318}


def measure() -> list[Measurement]:
    timor = _ARMS / run_timor(shared_task("improv-three-goals"), _ARMS).rate
    ms.search(ms.load_task("packing"), n_jobs=1)
    rows = []
    for name, most in _JOBS.items():
        task = shared_task(name)
        seconds, found = cpu_seconds(lambda task=task: ms.search(task, n_jobs=1))
        best = found.results[0].metrics[task.rank_by[0]]
        rows += [
            Measurement(f"{name}: {task.rank_by[0]}", f"{best:g}", f"≤ {most:g}", found.complete and best <= most),
            Measurement(f"{name}: time", f"{seconds:.1f} s", f"< {timor:.1f} s (Timor, {_ARMS} arms)", seconds < timor),
        ]
    return rows
