"""How often a search misses an arm that is known to do its task, and how good its motions are.

To tune the solver, `python -m benchmarks.planted SEED SHARE [WORD]` runs that share of the trials of another seed, of
the kinds with this word in their name. The trials that go badly are named.
"""

import sys
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

import modsearch as ms
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.planted_trials import KINDS, Kind, planted_time, trial
from tests.motion.recheck import recheck

# The solver's constants were tuned on other seeds.
_SEED = 102
_TRIALS = {"": 650, "path": 300, "motion": 200}
_SEARCH_SEEDS = 3
_SLOW, _SPREAD = 1.25, 1.05


class Verdict(NamedTuple):
    """Of one trial. A motion has its time over the planted one's, and the longest over the shortest of some seeds."""

    missed: bool
    seconds: float
    slowness: float = np.nan
    spread: float = np.nan
    sound: bool = True


def judged(kind: Kind, seed: int, number: int) -> Verdict:
    """Search the task of one trial."""
    planted = trial(kind, seed, number)
    search = partial(ms.search, planted.task, rank_by="cycle_time" if planted.task.motion else "mass", n_jobs=1)
    with warnings.catch_warnings(action="ignore", category=ms.ModsearchWarning):
        seconds, result = cpu_seconds(search)
        if not (result.results and planted.task.motion):
            return Verdict(not result.results, seconds)
        arms = [*result.results, *(arm for k in range(1, _SEARCH_SEEDS) for arm in search(seed=k).results)]
    times = [arm.metrics["cycle_time"] for arm in arms]
    spread = max(times) / min(times) if len(times) == _SEARCH_SEEDS else np.inf
    return Verdict(False, seconds, times[0] / planted_time(planted), spread, all(_holds(planted.task, a) for a in arms))


def _holds(task: ms.Task, arm: ms.Result) -> bool:
    try:
        recheck(arm.assembly, task, arm.base, arm.trajectory.t, arm.trajectory.q)
    except AssertionError:
        return False
    return True


def verdicts(kind: Kind, seed: int, share: float = 1.0) -> list[Verdict]:
    """On all cores. Each trial is timed on its own."""
    return Parallel(-1)(delayed(judged)(kind, seed, k) for k in range(round(share * _TRIALS[kind.moves])))


def measure() -> list[Measurement]:
    return _summary(_run(_SEED, 1.0, ""))


def _summary(by_kind: dict[str, list[Verdict]]) -> list[Measurement]:
    rows, pooled = [], dict[str, list[Verdict]]()
    for name, own in by_kind.items():
        missed, seconds = sum(v.missed for v in own), np.median([v.seconds for v in own])
        rows.append(Measurement(name, f"{missed} of {len(own)} missed; median {1000 * seconds:.0f} ms"))
        pooled.setdefault(KINDS[name].moves, []).extend(own)
    for moves, own in pooled.items():
        rows.append(_share(f"{moves or 'pose'}s missed", [v.missed for v in own], 0.01 if moves else 0.001))
    if found := [v for v in pooled.get("motion", ()) if not v.missed]:
        rows += [
            Measurement("median time over the planted motion's", f"{np.median([v.slowness for v in found]):.2f}"),
            _share(f"over {_SLOW} times as long", [v.slowness > _SLOW for v in found], 0.01),
            _share(f"{_SEARCH_SEEDS} seeds differ by 5 % or more", [v.spread >= _SPREAD for v in found], 0.1),
            _share("fail the dense recheck", [not v.sound for v in found], 0.0),
        ]
    return rows


def _share(name: str, bad: list[bool], most: float) -> Measurement:
    return Measurement(name, f"{sum(bad)} of {len(bad):,}", f"≤ {100 * most:g} %", sum(bad) <= most * len(bad))


def _run(seed: int, share: float, word: str) -> dict[str, list[Verdict]]:
    by_kind = {name: verdicts(kind, seed, share) for name, kind in KINDS.items() if word in name}
    for name, own in by_kind.items():
        for number, v in enumerate(own):
            if v.missed or v.slowness > _SLOW or v.spread >= _SPREAD or not v.sound:
                print(name, number, v, file=sys.stderr)
    return by_kind


if __name__ == "__main__":
    for row in _summary(_run(int(sys.argv[1]), float(sys.argv[2]), " ".join(sys.argv[3:]))):
        print(*row[:3], sep=" | ")
