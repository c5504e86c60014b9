"""Tubes in 1 mm steps beside 50 mm steps, and a base region beside one base, each searched to the end on one core."""

import tracemalloc
from functools import partial
from itertools import product

import yaml

import modsearch as ms
from benchmarks.inputs import shared_task
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor
from modsearch.files.text import builtin_folder

# The side (m) of the square in which the base may stand, and the places along it in the grid that it is compared with.
_SIDE, _GRID = 0.4, (-0.2, 0.0, 0.2)
# Evolution's constants were tuned on the seeds from 0 to 9.
_SEEDS = range(0, 100, 10)


def job(name: str, step: float, **keys):
    """An example task, with HEBI's X tubes from 0.15 to 0.5 m in place of its own."""
    hebi, task = (
        yaml.safe_load((builtin_folder() / f"{file}.yaml").read_text()) for file in ("hebi", f"examples/{name}")
    )
    listed = next(entry for entry in hebi["modules"] if "-tube-" in entry["id"])
    family = listed["family"] | {"ends": listed["family"]["ends"][0]}
    tube = listed | {"id": "tube-{length:mm}-{twist:deg}", "part": "tube-{length:mm}"}
    tube["family"] = family | {"length": {"from": 0.15, "to": 0.5, "step": step}}
    space = task["space"]
    if "slots" in space:
        space["slots"] = [["tube-*-0", "tube-*-180"] if "tube" in slot[0] else slot for slot in space["slots"]]
    else:
        space["use"] = [*(id_ for id_ in space["use"] if "tube" not in id_), "tube-*"]
    return ms.make_task(**task | {"modules": ms.make_db(extends="hebi", modules=[tube])} | keys)


def measure() -> list[Measurement]:
    ms.search(job("shelf", 0.01, base={"yaw": [0, 0.1]}), top=1, n_jobs=1)
    rows = []
    for name in ("shelf", "six-axis"):
        coarse = _searched(partial(job, name, 0.05))
        grid = [{"position": [x, y, 0]} for x, y in product(_GRID, _GRID)]
        region = {"region": {"box": [_SIDE, _SIDE, 0]}, "yaw": ["-180 deg", "180 deg"]}
        rows += _compared(f"{name}: 1 mm steps", partial(job, name, 0.001), coarse[0], 3, coarse[1])
        on_grid = _searched(partial(job, name, 0.05, base=grid))[1]
        rows += _compared(f"{name}: a base region", partial(job, name, 0.05, base=region), coarse[0], 10, on_grid)
    peaks = [_peak_megabytes(partial(job, "shelf", step)) for step in (1e-3, 1e-5)]
    measured = f"{peaks[1]:.0f} MB at 0.01 mm, {peaks[0]:.0f} MB at 1 mm"
    rows.append(Measurement("shelf: memory to a gap of 0.1 %", measured, "≤ 1.5 times", peaks[1] <= 1.5 * peaks[0]))
    return [*rows, *_example()]


def _example() -> list[Measurement]:
    """The time limit is that of Timor's 250 arms."""
    limit, task = 250 / run_timor(shared_task("improv-three-goals"), 250).rate, ms.load_task("table-top")
    ms.search(task, time_limit=3, n_jobs=1)
    winner = ms.search(task, time_limit=10 * limit, n_jobs=1).results[0]
    best = winner.assembly.cost
    firsts = [ms.search(task, time_limit=limit, seed=seed, n_jobs=1).results[0] for seed in _SEEDS]
    gains = [1 - best / first.assembly.cost for first in firsts]
    kinds = sorted({caution.kind for arm in (firsts[0], winner) for caution in arm.cautions})
    others = f"{sum(gain < 0.02 for gain in gains)} of {len(_SEEDS)} under 2 %; at most {max(gains):.2%}"
    return [
        Measurement(f"table-top: gain from {limit:.1f} s to tenfold", f"{gains[0]:.2%}", "< 2 %", gains[0] < 0.02),
        Measurement(f"table-top: the same by seed, to a cost of {best:.2f}", others),
        Measurement("table-top: cautions", ", ".join(kinds) or "none", "only unrated", set(kinds) <= {"unrated"}),
    ]


def _searched(make, repeats: int = 3):
    """The time includes reading the database, since members of ranges are made as they are needed."""
    return cpu_seconds(lambda: ms.search(make(), n_jobs=1), repeats)


def _compared(name: str, make, plain_seconds: float, limit: float, grid) -> list[Measurement]:
    seconds, found = _searched(make)
    ratio, (mass, most) = seconds / plain_seconds, (each.results[0].assembly.mass for each in (found, grid))
    measured = f"{ratio:.1f} times {plain_seconds:.1f} s"
    return [
        Measurement(f"{name}, time", measured, f"≤ {limit} times", found.complete and ratio <= limit),
        Measurement(f"{name}, mass", f"{mass:.4f} kg", f"< {most:.4f} kg (the grid)", mass < most),
    ]


def _peak_megabytes(make) -> float:
    tracemalloc.start()
    ms.search(make(), gap=0.001, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
