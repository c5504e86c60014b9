"""Whole catalogues by mass, cost, force and stiffness: how soon a good arm is known, and how soon it is proven."""

import json
import math
import resource
import time
from unittest import mock

import modsearch as ms
from benchmarks.first_release import CHECKOUT, released, seconds_of, timer
from benchmarks.inputs import search_command, shared, shared_task
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor
from modsearch.strategy.schedule import Schedule

_SEEDS, _ENOUGH, _NEAR = 10, 9, 0.02


def measure() -> list[Measurement]:
    per_arm = 1 / run_timor(shared_task("improv-three-goals"), 250).rate
    ms.search(ms.load_task("six-axis"), rank_by="force", gap=0.6, n_jobs=1)
    return [*_good_arms(250 * per_arm), *_proofs(per_arm)]


def _good_arms(limit: float) -> list[Measurement]:
    rows = []
    for name, known in json.loads(shared("reference/whole-catalogue.json").read_text()).items():
        if name != "method":
            catalogue, metric = name.split()
            task = shared_task(f"{catalogue}-whole")
            times = [_times(task, metric, known["best_known"], seed, limit) for seed in range(_SEEDS)]
            first, near = (sorted(each)[_ENOUGH - 1] for each in zip(*times, strict=True))
            rows += [
                Measurement(f"{name}: an arm", f"{first:.2f} s", f"< {limit / 10:.2f} s", first < limit / 10),
                Measurement(f"{name}: within 2 %", f"{near:.1f} s", f"< {limit:.1f} s", near < limit),
            ]
    return rows


def _times(task, metric: str, known: float, seed: int, limit: float) -> list[float]:
    """The CPU seconds until a search has an arm, and until it has one near the best known. It is stopped there."""
    times, rounds, start = [math.inf, math.inf], Schedule.rounds, time.process_time()

    def watched(schedule):
        for jobs in rounds(schedule):
            yield jobs
            spent, best = time.process_time() - start, schedule.tally.best()
            if best is not None:
                times[0] = min(times[0], spent)
                if (best - known if metric in ("mass", "cost") else known - best) <= _NEAR * known:
                    times[1] = spent
                    return
            if spent > limit:
                return

    with mock.patch.object(Schedule, "rounds", watched):
        ms.search(task, rank_by=metric, seed=seed, n_jobs=1, time_limit=10 * limit)
    return times


def _proofs(per_arm: float) -> list[Measurement]:
    search = str(shared("tasks/hebi-whole.yaml")), {}
    with timer(released()) as old, timer(CHECKOUT) as new:
        seconds_of(old, ("six-axis", {})), seconds_of(new, ("six-axis", {}))
        first, before, last = (seconds_of(each, search) for each in (new, old, new))
    gain = 2 * before / (first + last)
    rows = [Measurement("hebi by mass, complete", f"{gain:.1f} times as fast as in {before:.0f} s", "≥ 10", gain >= 10)]
    limit = 500 * per_arm
    for catalogue, metric, gap in (("hebi", "cost", None), ("hebi", "force", 0.001), ("cobot", "force", 0.001)):
        task, options = shared_task(f"{catalogue}-whole"), {"rank_by": metric, "gap": gap, "time_limit": limit}
        seconds, found = cpu_seconds(lambda task=task, options=options: ms.search(task, n_jobs=1, **options))
        met = seconds < limit and (found.complete if gap is None else found.gap <= gap)
        target = f"{'complete' if gap is None else f'gap {gap}'} in {limit:.1f} s"
        rows.append(Measurement(f"{catalogue} by {metric}", f"gap {found.gap:.4f} in {seconds:.1f} s", target, met))
    for flags, arms in ((("--rank-by", "stiffness"), 2500), (("--pareto", "mass,force"), 10_000)):
        command, found = search_command("six-axis", *flags, "--jobs", 2, "--time-limit", 10 * arms * per_arm)
        measured = f"{'complete' if found['complete'] else 'not complete'} in {command.wall:.0f} s"
        met = found["complete"] and command.wall < arms * per_arm
        rows.append(Measurement(f"six-axis by {flags[1]}, two workers", measured, f"< {arms * per_arm:.0f} s", met))
    megabytes = (
        max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)) / 1024
    )
    return [*rows, Measurement("memory of any process", f"{megabytes:.0f} MB", "< 1 GB", megabytes < 1000)]
