"""The muscle-arm study against its authors' code, and a model too large for vertices."""

import subprocess
import sys
from resource import RUSAGE_CHILDREN, getrusage

import numpy as np

from benchmarks.measurement import Measurement, cpu_seconds
from modsearch.biomech import make_muscle_arm, study_muscle_arm

# Stanev and Moustakas' code (commit 150a43a, ported to Python 3.11, SymPy 1.14) on one thread of an AMD EPYC,
# without imports or plots: 14.7 s to build the model, 37.3 s to simulate and 2.9 s for the stiffness.
ORIGINAL_SECONDS = 55.0
ORIGINAL_TIMES = (0, 0.2, 0.4, 0.7, 0.9, 1.1, 1.3, 1.6, 1.8, 2.0)


def spatial_arm(muscles: int = 50, seed: int = 0) -> dict:
    """The keys of a made-up arm under gravity: 7 joints, and muscles that wind around its bones at random."""
    rng = np.random.default_rng(seed)
    lengths = {"ground": 0.0, "humerus": 0.3, "forearm": 0.26, "hand": 0.1}
    names = list(lengths)

    def point(segment: str, along: float, turn: float) -> list:
        return [segment, along, 0.045 * np.cos(turn), 0.045 * np.sin(turn)]

    def muscle(number: int) -> dict:
        first, last = [(0, 1), (1, 2), (2, 3), (0, 2), (1, 3)][number % 5]
        # The golden angle spreads the muscles evenly round the bone, and the twist alternates.
        turn, twist = 2.4 * (number // 5), (-1) ** (number // 5) * rng.uniform(0.3, 0.9)
        path = [point(names[first], lengths[names[first]] - rng.uniform(0.01, 0.04), turn)]
        path += [point(name, along, turn) for name in names[first + 1 : last] for along in (0.03, lengths[name] - 0.03)]
        path += [point(names[last], rng.uniform(0.02, 0.05), turn + twist)]
        return {"path": path, "max_force": rng.uniform(150, 600)}

    def joints(axes: str, *starts: float) -> list[dict]:
        return [{"axis": a, "start": q, "limits": [q - 1.3, q + 1.3]} for a, q in zip(axes, starts, strict=True)]

    bones = {
        "humerus": (2.0, joints("zyx", 0.2, 0.8, 0.1)),
        "forearm": (1.2, joints("yx", -0.9, 0.2)),
        "hand": (0.4, joints("yz", -0.3, 0.1)),
    }
    return {
        "name": "spatial arm",
        "gravity": True,
        "viscosity": 0.05,
        "segments": [
            {"name": name, "length": lengths[name], "mass": mass, "joints": moving}
            for name, (mass, moving) in bones.items()
        ],
        "muscles": [muscle(number) for number in range(muscles)],
        "movement": {"gamma": "160 deg", "distance": 0.06},
    }


def whole_study() -> int:
    """From the model file to both forms of every vertex's stiffness; returns the count of vertices."""
    study = study_muscle_arm(plant="published", times=ORIGINAL_TIMES)
    study.to_dict()
    return sum(np.isfinite(i.cases.ellipse.area + i.cases.ellipse_compliance.area).sum() for i in study.instants)


def large_model() -> int:
    """From the model's keys, through its movement, to one instant's ranges and samples; counts them."""
    (instant,) = study_muscle_arm(make_muscle_arm(**spatial_arm()), times=[1.0], samples=1000).instants
    low, high = instant.forces.ranges
    samples = instant.cases.forces
    return int(((samples >= low - 1e-6) & (samples <= high + 1e-6)).all(axis=1).sum())


def command_seconds() -> float:
    """The CPU time of the same study as a command, with Python's start and all imports."""
    times = ",".join(map(str, ORIGINAL_TIMES))
    before = sum(getrusage(RUSAGE_CHILDREN)[:2])
    command = ["-m", "modsearch", "muscle-arm", "--plant", "published", "--times", times, "--json"]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return sum(getrusage(RUSAGE_CHILDREN)[:2]) - before


def measure() -> list[Measurement]:
    whole_study()  # the baseline leaves out imports too
    seconds, vertices = cpu_seconds(whole_study, 5)
    large_seconds, samples = cpu_seconds(large_model, 3)
    return [
        Measurement(
            f"muscle arm: the whole study ({vertices} vertices), against a stated {ORIGINAL_SECONDS:g} s",
            f"{seconds:.3f} s, 1/{ORIGINAL_SECONDS / seconds:.0f}",
            "at most 1/100",
            seconds <= ORIGINAL_SECONDS / 100,
        ),
        Measurement("muscle arm: the same as a command, imports included", f"{command_seconds():.2f} s"),
        Measurement(
            "muscle arm: 7 joints, 50 muscles; movement, ranges and 1,000 samples",
            f"{large_seconds:.2f} s",
            "under 10 s",
            large_seconds < 10 and samples == 1000,
        ),
    ]
