"""The postures that a motion may choose from at each goal. They are kept only where they differ."""

import math
from typing import Any, NamedTuple

from modsearch.arrays import Array
from modsearch.kernels.checks.merit import check_lanes
from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.ik.multistart import find_postures
from modsearch.kernels.model.placing import take_payload
from modsearch.kernels.model.tables import Tables
from modsearch.kernels.model.work import Work
from modsearch.kernels.postures.goal import (
    EVERY_ROUNDS,
    Want,
    collect_postures,
    look_for_pockets,
    reach_goal,
    spare_joints,
)
from modsearch.kernels.postures.pool import SAME, best_entry, keep
from modsearch.kernels.protocol import MOST_BRANCHES
from modsearch.kernels.simd.algebra import TURN
from modsearch.kernels.simd.lanes import WIDTH, load, select, store
from modsearch.space.options import MAX_DOF

# A goal has up to so many choices, of which so many are picked for being far apart.
MOST_CHOICES, VARIED = 88, 24
# rad. Choices nearer than this to another add nothing.
_ALIKE = 0.02


class Chains(NamedTuple):
    """The goals of one motion, by their places in `goals`, and what is found for them."""

    goals: Array  # their numbers in the task
    stops: Array  # the place of the goal at each stop
    choices: Array  # (goals, MOST_CHOICES, joints)
    counts: Array  # how many each has
    spare: Array  # in how many directions its postures can move
    lanes: Array  # (goals, MAX_DOF + 1, WIDTH) the chains, and each posture's gap from a collision
    agility: Array  # (MAX_DOF,) about the acceleration that each joint's torque gives it


@inlined
def joint_distance(work: Work, j: int, change: float) -> float:
    return abs(change / work.arm.scale if work.arm.prismatic[j] else change - TURN * round(change / TURN))


@inner
def _distance(work: Work, chains: Chains, place: int, q: Any, first: int, stride: int) -> float:
    """From the goal's nearest choice to the posture whose joints lie `stride` apart in `q`, by the farthest joint."""
    nearest = math.inf
    for choice in range(chains.counts[place]):
        apart = 0.0
        for j in range(work.arm.n):
            apart = max(apart, joint_distance(work, j, chains.choices[place, choice, j] - q[first + j * stride]))
        nearest = min(nearest, apart)
    return nearest


@inner
def add_choice(work: Work, chains: Chains, place: int, q: Any, first: int, stride: int) -> None:
    if chains.counts[place] < MOST_CHOICES and _distance(work, chains, place, q, first, stride) > _ALIKE:
        for j in range(work.arm.n):
            chains.choices[place, chains.counts[place], j] = q[first + j * stride]
        chains.counts[place] += 1


@inner
def _collect_branches(tables: Tables, work: Work, base: int) -> bool:
    """Fill the pool as `collect_postures` does, but check each posture only once. Says whether that worked: it does
    if the postures are few, and one of them passes.
    """
    state, n, known, target = work.fast, work.arm.n, 0, base << 32 | work.aim.goal.targets[0]
    for round_ in range(EVERY_ROUNDS + 1):
        for lane in range(find_postures(tables.starts, tables.memo, tables.ring, work, target, round_)[0]):
            alike = (1 << known) - 1
            for j in range(n):
                alike &= abs(load(state.held, j) - state.q[j, lane]) < SAME
            if not alike and known == WIDTH:
                return False
            for j in range(n * (not alike)):
                store(state.held, j, select((1 << known) - 1, load(state.held, j), state.q[j, lane]))
            known += not alike
    for j in range(n):
        store(state.q, j, load(state.held, j))
    take_payload(tables.capsules, work)
    check_lanes(tables.obstacles, work, base, False)
    work.pool.count = 0
    keep(work, known)
    return bool(work.pool.merit[best_entry(work.pool, False)] >= 0)


@inner
def find_choices(tables: Tables, work: Work, base: int, chains: Chains, thorough: bool) -> bool:
    """Give each goal the postures that pass; of many, the best and those farthest apart. Says whether all have some."""
    pool = work.pool
    for place in range(len(chains.goals)):
        chains.counts[place] = 0
        if reach_goal(tables, work, base, chains.goals[place]):
            return False
        is_pose = work.aim.goal.is_case or work.aim.goal.targets[1] == work.aim.goal.targets[0] + 1
        chains.spare[place] = is_pose * max(spare_joints(work), 0)
        is_plain = is_pose and not (chains.spare[place] or work.aim.goal.is_case or work.arm.slack or thorough)
        if not (is_plain and _collect_branches(tables, work, base)):
            reach_goal(tables, work, base, chains.goals[place])  # the lanes may have changed
            collect_postures(tables, work, base, Want.EVERY)
        if thorough and chains.spare[place] and work.aim.settings.collisions:
            look_for_pockets(tables, work, base)
        while chains.counts[place] < (VARIED if is_pose else MOST_CHOICES):
            best, most = -1, 0.0
            for entry in range(pool.count):
                if pool.merit[entry] >= 0:
                    apart = _distance(work, chains, place, pool.q, entry * MAX_DOF, 1)
                    worth = apart - _ALIKE if chains.counts[place] else pool.merit[entry] + 1.0
                    best, most = (entry, worth) if worth > most else (best, most)
            if best < 0:
                break
            add_choice(work, chains, place, pool.q, best * MAX_DOF, 1)
        # Two joints on one line make a null space that no count of joints shows.
        chains.spare[place] = max(chains.spare[place], is_pose and chains.counts[place] > MOST_BRANCHES)
        if not chains.counts[place]:
            return False
    return True
