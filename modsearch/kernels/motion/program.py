"""The quadratic program for one step from a curve: its limits to first order, and their solution.

The unknowns are the changes of the inner controls, joint by joint, and those of the logarithm of the squared speed at
each node. A limit holds some of the first, and the second at two neighbouring nodes.
"""

from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.motion.durations import MOST_CELLS
from modsearch.kernels.motion.inverse_dynamics import MOST_LOADS
from modsearch.kernels.simd.lanes import WIDTH, filled_like, load, store, total

# A curve with more controls gets no program.
MOST_PROGRAMMED = 14
_MOST_LIMITS = 1024
_SWEEPS, _OVERSHOOT = 20, 1.2
# Each limit gives way by this much for each unit of force, so that limits which conflict still have a solution.
_GIVE = 1e-3
_NODE, _FIRST, _SECOND, _SLACK, _FORCE, _WEIGHT = range(6)


class Program(NamedTuple):
    """A limit's use grows by its rates times the unknowns, and may grow by its slack."""

    sizes: Array  # how many limits there are, and the vectors that the rates of each take
    rates: Array  # those for the controls, one limit after another
    limits: Array  # (·, 6) the rest
    step: Array  # the changes of the controls
    step_ease: Array  # how far a unit of force moves each
    gains: Array  # the changes at the nodes
    gain_ease: Array
    nudges: Array  # (9, WIDTH) scratch: what a control of each of three groups does to q, q̇ and q̈
    torques: Array  # (loads, 3, n, n + 1, WIDTH) scratch: and to each torque, and to the tool's speed


def make_program(joints: int) -> Program:
    """An empty one."""
    width = -(-(MOST_PROGRAMMED - 2) * joints // WIDTH) * WIDTH
    step, gains = np.zeros(width, np.float32), np.zeros(MOST_CELLS + 2)
    return Program(
        np.zeros(2, np.int64), np.empty(_MOST_LIMITS * width, np.float32), np.empty((_MOST_LIMITS, 6)),
        step, step.copy(), gains, gains.copy(), np.zeros((9, WIDTH), np.float32),
        np.empty((MOST_LOADS, 3, joints, joints + 1, WIDTH), np.float32),
    )  # fmt: skip


@inlined
def clear(program: Program, count: int, joints: int) -> None:
    program.sizes[0], program.sizes[1] = 0, -(-(count - 2) * joints // WIDTH)


@inner
def add_limit(program: Program, node: int, first: float, second: float, slack: float) -> int:
    """With the rates for this node and the next. Returns where those for the controls begin; they are 0 so far."""
    row, vectors, limits = min(program.sizes[0], _MOST_LIMITS - 1), program.sizes[1], program.limits
    limits[row, _NODE], limits[row, _FIRST], limits[row, _SECOND] = node, first, second
    limits[row, _SLACK], limits[row, _FORCE], program.sizes[0] = slack, 0.0, row + 1
    for k in range(vectors):
        store(program.rates, row * vectors + k, 0.0)
    return row * vectors * WIDTH


@inlined
def add_rate(program: Program, place: int, count: int, joints: int, control: int, j: int, rate: float) -> None:
    if 0 < control < count - 1:
        program.rates[place + (control - 1) * joints + j] += rate


@inner
def solve(program: Program) -> None:
    """Hildreth's method: from the step that would be best without limits, each in turn pushes back or eases off."""
    limits, rates, step, gains, vectors = program.limits, program.rates, program.step, program.gains, program.sizes[1]
    zero, ease = filled_like(load(step, 0), 0.0), program.gain_ease
    for row in range(program.sizes[0]):
        squared, node = zero, int(limits[row, _NODE])
        for k in range(vectors):
            squared += load(rates, row * vectors + k) * load(rates, row * vectors + k) * load(program.step_ease, k)
        own = limits[row, _FIRST] ** 2 * ease[node] + limits[row, _SECOND] ** 2 * ease[node + 1]
        limits[row, _WEIGHT] = _OVERSHOOT / (total(squared) + own + _GIVE)
    for sweep in range(_SWEEPS):
        for row in range(program.sizes[0]):
            # Most limits never push, so most sweeps skip them.
            if sweep > 1 and sweep % 3 and not limits[row, _FORCE]:
                continue
            used, node, first, second = zero, int(limits[row, _NODE]), limits[row, _FIRST], limits[row, _SECOND]
            for k in range(vectors):
                used += load(rates, row * vectors + k) * load(step, k)
            over = total(used) + first * gains[node] + second * gains[node + 1] - limits[row, _SLACK]
            push = max((over - _GIVE * limits[row, _FORCE]) * limits[row, _WEIGHT], -limits[row, _FORCE])
            if push:
                limits[row, _FORCE] += push
                gains[node] -= push * first * ease[node]
                gains[node + 1] -= push * second * ease[node + 1]
                for k in range(vectors):
                    store(step, k, load(step, k) - load(rates, row * vectors + k) * load(program.step_ease, k) * push)
