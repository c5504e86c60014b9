"""The time of one solver step in one lane, and what the processor's arithmetic would allow."""

import numba
import numpy as np

from benchmarks.measurement import cpu_seconds
from modsearch.kernels.ik.damped_least_squares import FLOAT32_FLOOR, propose_step, reset_weights
from modsearch.kernels.model.arm import build_arm, take_aim
from modsearch.kernels.screen import CompiledScreen
from modsearch.kernels.simd.lanes import ALL, WIDTH, load, load3, store

# Multiplications and fused multiply-adds in one step for six joints and a full pose, counted from the source: a
# joint has 16 in its sine and cosine, 48 in its frame, 6 in its column, 27 in J Jᵀ and 8 in its update; the error
# and the damping have 55, and the solve has 100.
STEP_OPERATIONS = 6 * (16 + 48 + 6 + 27 + 8) + 55 + 100
_STEPS = 500_000


@numba.njit
def _take_steps(tables, works, row):
    work = works[0]
    build_arm(tables.first_segment, tables.segments, row, work)
    take_aim(tables.targets, tables.tolerances, 0, 0, work.aim)
    reset_weights(work.aim, work.fast, ALL)
    for step in range(_STEPS):
        for j in range(work.arm.n):
            store(work.fast.q, j, load(work.fast.proposed, j) if step % 8 else load(tables.starts, j))
        propose_step(work.arm, work.aim, work.fast, FLOAT32_FLOOR, False)


@numba.njit
def _multiply_and_add(numbers, groups):
    """Independent chains of multiply-adds, enough to hide their latency: 6 or 12 a round."""
    a, b, c, d, factor = (load3(numbers, 0), load3(numbers, 1), load3(numbers, 2), load3(numbers, 3), load(numbers, 12))
    if groups == 2:
        for _ in range(100 * _STEPS):
            a, b = a * factor + factor, b * factor + factor
    else:
        for _ in range(50 * _STEPS):
            a, b, c, d = a * factor + factor, b * factor + factor, c * factor + factor, d * factor + factor
    store(numbers, 0, a + b + c + d)


def step_times(task) -> tuple[float, float]:
    """ns for a lane and step on one of the task's arms, and for `STEP_OPERATIONS` at the processor's measured peak."""
    arm = task.adjust(task.space[0])
    kernel = CompiledScreen(arm.modules, task, arm.ignore_collisions, best=None, joints=arm.dof, arms=1, seed=0)
    row = np.array([*range(len(arm.modules)), -1], np.int16)
    step, _ = cpu_seconds(lambda: _take_steps(kernel.tables, kernel.work, row), repeats=5)
    numbers = np.random.default_rng(0).uniform(0.3, 0.6, (13, WIDTH)).astype(np.float32)
    peak = min(cpu_seconds(lambda g=groups: _multiply_and_add(numbers, g), repeats=3)[0] for groups in (2, 4))
    return step / _STEPS / WIDTH * 1e9, STEP_OPERATIONS * peak / (600 * _STEPS) / WIDTH * 1e9
