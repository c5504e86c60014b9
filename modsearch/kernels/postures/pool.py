"""The postures found so far for one goal."""

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.work import POOL_SIZE, Pool, State, Work
from modsearch.kernels.protocol import Reason
from modsearch.space.options import MAX_DOF

SAME = 0.01
SPENT = -4 * HUGE


@inner
def keep(work: Work, lanes: int) -> None:
    """Add the first `lanes` checked postures. Of two that are alike and have one verdict, the better stays.

    In a full pool, the worst gives way.
    """
    pool, state, n = work.pool, work.fast, work.arm.n
    for lane in range(lanes):
        merit, reason, entry = state.merit[0, lane], int(state.reason[0, lane]), 0
        while entry < pool.count:
            j = 0
            while j < n and abs(pool.q[entry * MAX_DOF + j] - state.q[j, lane]) < SAME:
                j += 1
            if j == n and pool.reason[entry] == reason:
                break
            entry += 1
        if entry == POOL_SIZE:
            entry = _worst_entry(pool)
        if entry < pool.count and pool.merit[entry] >= merit:
            continue
        pool.count = max(pool.count, entry + 1)
        pool.merit[entry], pool.reason[entry] = merit, reason
        for j in range(n):
            pool.q[entry * MAX_DOF + j] = state.q[j, lane]


@inlined
def _worst_entry(pool: Pool) -> int:
    worst = 0
    for entry in range(pool.count):
        worst = entry if pool.merit[entry] < pool.merit[worst] else worst
    return worst


@inlined
def best_entry(pool: Pool, clear_only: bool) -> int:
    """The entry of highest merit that is not spent, or -1."""
    best, merit = -1, -2 * HUGE
    for entry in range(pool.count):
        if pool.merit[entry] > merit and (not clear_only or pool.reason[entry] == Reason.FEASIBLE):
            best, merit = entry, pool.merit[entry]
    return best


@inlined
def fetch(pool: Pool, entry: int, n: int, state: State, lane: int) -> None:
    """Put an entry's posture in a lane."""
    for j in range(n):
        state.q[j, lane] = pool.q[entry * MAX_DOF + j]
