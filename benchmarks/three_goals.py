"""All 32,768 arms of improv-three-goals on one core, beside Timor; and the cost of one solver step."""

import json
import platform

import modsearch as ms
from benchmarks.inputs import known_feasible, recall, run, search_command, shared, shared_task
from benchmarks.lane_step import STEP_OPERATIONS, step_times
from benchmarks.measurement import Measurement, cpu_seconds
from benchmarks.timor import run_timor

NAME = "improv-three-goals"


def own_figures() -> dict[str, float]:
    """Assemblies a CPU second, with every feasible arm confirmed and listed, or the best ten; recall; `step_times`."""
    task = shared_task(NAME)
    seconds, result = cpu_seconds(lambda: ms.search(task, top=None, exhaustive=True, n_jobs=1), repeats=7)
    ten, _ = cpu_seconds(lambda: ms.search(task, exhaustive=True, n_jobs=1), repeats=7)
    step, limit = step_times(task)
    return {
        "rate": task.space.size / seconds,
        "rate for ten": task.space.size / ten,
        "found": recall(result, known_feasible(NAME)),
        "step": step,
        "limit": limit,
    }


def measure() -> list[Measurement]:
    known = known_feasible(NAME)
    timor = run_timor(shared_task(NAME), 600, list(known))
    measurements = [Measurement("Timor, assemblies/s", f"{timor.rate:.1f}"), Measurement("Timor, recall", timor.recall)]
    settings = {"": {}} | ({", no AVX-512": _without_avx512()} if platform.machine() == "x86_64" else {})
    for label, env in settings.items():
        own = json.loads(run("-m", "benchmarks.three_goals", env=env).output)
        ratio, share = own["rate"] / timor.rate, own["found"] / len(known)
        ten = own["rate for ten"] / timor.rate
        used = own["limit"] / own["step"]
        step = f"{own['step']:.1f} ns; {STEP_OPERATIONS} operations need {own['limit']:.1f} ns ({used:.0%})"
        measurements += [
            Measurement(f"assemblies/s{label}", f"{own['rate']:,.0f}"),
            Measurement(f"times Timor{label}", f"{ratio:,.0f}", "≥ 2,000", ratio >= 2000),
            Measurement(f"times Timor, listing ten{label}", f"{ten:,.0f}", "≥ 10,000", ten >= 10_000),
            Measurement(f"recall{label}", f"{own['found']:,} of {len(known):,}", "≥ 99.5 %", share >= 0.995),
            Measurement(f"a lane and step{label}", step),
        ]
    search_command(shared(f"tasks/{NAME}.yaml"), "--top", 1)
    command, _ = search_command(shared(f"tasks/{NAME}.yaml"), "--exhaustive", "--top", "all", "--jobs", 1)
    return [
        *measurements,
        Measurement("whole command, with start-up", f"{command.wall:.2f} s"),
        Measurement("memory", f"{command.megabytes:.0f} MB", "< 500 MB", command.megabytes < 500),
    ]


def _without_avx512() -> dict[str, str]:
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    kept = {name: on and not name.startswith(("avx512", "avx10", "evex512")) for name, on in features.items()}
    return {"NUMBA_CPU_FEATURES": ",".join(("+" if on else "-") + name for name, on in kept.items())}


if __name__ == "__main__":
    print(json.dumps(own_figures()))
