"""A sweep of five pushes, first with an empty cache and then again. Each is a process of its own."""

import json
import os
import resource
import subprocess
import sys
import tempfile

from benchmarks.measurement import Measurement

# CPU seconds of a plain CasADi transcription of the same problem, which is not run here. Unsourced.
BASELINE = 25.0


def sweep(forces: str, cache: str) -> tuple[float, bool]:
    """The command's CPU seconds, start-up included, and whether every push converged."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    command = [sys.executable, "-m", "modsearch", "push-recovery", "--force", forces, "--json"]
    ran = subprocess.run(command, env=os.environ | {"MODSEARCH_CACHE": cache}, capture_output=True, check=True)
    return used() - before, all(run["converged"] for run in json.loads(ran.stdout)["runs"])


def measure() -> list[Measurement]:
    cases = (
        ("five pushes, empty cache", "0,50,100,200,300", BASELINE),
        ("the same again", "0,50,100,200,300", BASELINE / 3),
        ("five other pushes, same walker", "25,75,125,175,250", BASELINE / 3),
    )
    measurements = []
    with tempfile.TemporaryDirectory() as cache:
        for name, forces, allowed in cases:
            seconds, converged = sweep(forces, cache)
            measured = f"{seconds:.1f} s, {seconds / BASELINE:.2f} of the stated {BASELINE:g} s"
            measured += "" if converged else ", not all converged"
            measurements.append(
                Measurement(name, measured, f"at most {allowed:.1f} s", converged and seconds <= allowed)
            )
    return measurements
