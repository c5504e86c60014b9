"""About how long a move takes, in microseconds: the reachability analysis of `timing`, on a few cells and in lanes.

A move is a quadratic B-spline, given by its `controls` (·, n). It begins and ends at the outer ones, and passes halfway
between each two others. Friction counts for no more than it surely takes, so the figure is seldom above the exact one.
"""

import math
from typing import Any

from modsearch.kernels.compiling import entry, inlined, inner
from modsearch.kernels.model.drives import ACCELERATION_CEILING, Drive
from modsearch.kernels.model.record import HUGE, KernelRecord, f8, field, i8
from modsearch.kernels.motion.inverse_dynamics import MOST_LOADS, SWING, Mover, joint_torques, take_load, take_sines
from modsearch.kernels.motion.reachability import fill_profile
from modsearch.kernels.simd.algebra import TURN
from modsearch.kernels.simd.lanes import WIDTH, load, select, store
from modsearch.space.options import MAX_DOF

MOST_CONTROLS = 34
MOST_CELLS, _MOST_ROWS = 16 * WIDTH, 2 * (1 + MOST_LOADS) * MAX_DOF
# No straight move takes less than this share of its figure here, nor a strained one of its figure without gravity.
SURE_SHARE, _STRAINED_SHARE = 0.99, 0.8
# rad or m, summed over the joints: how closely a move is searched for a posture that cannot be held.
_HOLD_STEP = 0.1
# Between two such postures a torque can peak by about this share.
_HOLD_RESERVE = 0.002
# The share of a torque limit that gravity and Coulomb friction may take while a joint still moves freely.
_EASY = 0.9
_SPEED, _ACCELERATION, _TORQUE = Drive.SPEED.value, Drive.ACCELERATION.value, Drive.TORQUE.value
_FALL, _COULOMB, _VISCOUS = Drive.FALL.value, Drive.COULOMB.value, Drive.VISCOUS.value


class Timer(KernelRecord):
    """All that one thread changes to time one arm's moves."""

    swing = field(SWING)  # the middles of the present cells
    mover: Mover = field(Mover)  # the arm
    holding = field(f8, MAX_DOF)  # the static torque that each joint may need on the way
    line = field(f8, 3, MAX_DOF)  # the controls of a straight move
    ends = field(f8, 2, MAX_DOF)  # the same as a path
    nodes = field(f8, MOST_CELLS + 1)  # where the cells end, in pieces from the start
    use = field(f8, MOST_CELLS)  # the share of the limits on speed that a unit of speed takes in each
    caps = field(f8, MOST_CELLS + 1)  # as for `fill_profile`
    squares = field(f8, MOST_CELLS + 1)  # likewise
    first = field(f8, MOST_CELLS, _MOST_ROWS)  # likewise
    second = field(f8, MOST_CELLS, _MOST_ROWS)  # likewise
    room = field(f8, MOST_CELLS, _MOST_ROWS)  # likewise
    fineness = field(i8)  # about how many cells a piece gets, up to WIDTH; a straight move always gets that many
    cells = field(i8)  # how many the curve that was last timed has
    rows = field(i8)  # and how many rows each of them
    limited = field(i8, _MOST_ROWS // 2, 2)  # for each two rows their joint, and the load or -1 for its acceleration


@inlined
def _on_piece(controls: Any, count: int, piece: int, t: Any, j: int) -> Any:
    middle, rest = controls[piece + 1, j], 1 - t
    back = (controls[piece, j] - middle) * (0.5 if piece else 1.0)
    ahead = (controls[piece + 2, j] - middle) * (0.5 if piece < count - 3 else 1.0)
    return middle + rest * rest * back + t * t * ahead, 2 * (t * ahead - rest * back), 2 * (back + ahead)


@inlined
def on_curve(controls: Any, count: int, s: float, j: int) -> tuple[float, float, float]:
    """Joint `j` and its two derivatives, `s` pieces from the start of the curve of `count` controls."""
    piece = min(int(s), count - 3)
    return _on_piece(controls, count, piece, s - piece, j)


@inlined
def control_weight(count: int, s: float, slot: int) -> tuple[float, float, float]:
    """How `on_curve` changes with the first, second or third control of the piece at `s`."""
    piece = min(int(s), count - 3)
    t, back = s - piece, ((slot == 0) - (slot == 1)) * (0.5 if piece else 1.0)
    ahead = ((slot == 2) - (slot == 1)) * (0.5 if piece < count - 3 else 1.0)
    return (slot == 1) + (1 - t) ** 2 * back + t * t * ahead, 2 * (t * ahead - (1 - t) * back), 2 * (back + ahead)


@inner
def fill_lanes(timer: Timer, controls: Any, count: int, first: int) -> None:
    """With the middles of the cells from number `first` on."""
    swing = timer.swing
    for lane in range(WIDTH):
        swing.along[0, lane] = (timer.nodes[first + lane] + timer.nodes[first + lane + 1]) / 2
    for piece in range(int(swing.along[0, 0]), min(int(swing.along[0, WIDTH - 1]), count - 3) + 1):
        t = load(swing.along, 0) - piece
        for j in range(timer.mover.n):
            q, slope, bend = _on_piece(controls, count, piece, t, j)
            store(swing.q, j, select(t < 0, load(swing.q, j), q))
            store(swing.slope, j, select(t < 0, load(swing.slope, j), slope))
            store(swing.bend, j, select(t < 0, load(swing.bend, j), bend))
    take_sines(timer.mover, swing)


@inlined
def _is_held(timer: Timer, number: int, weight: float) -> bool:
    joint_torques(timer.mover, timer.swing, number, weight, 0.0, 0.0, timer.swing.static)
    over = 0
    for j in range(timer.mover.n):
        over |= abs(load(timer.swing.static, j)) > timer.holding[j]
    return not over


@inner
def holds(timer: Timer, controls: Any, count: int) -> bool:
    """Whether `timer.holding` holds the arm anywhere on the curve."""
    longest = 0.0
    for k in range(count - 1):
        travel = 0.0
        for j in range(timer.mover.n):
            travel += abs(controls[k + 1, j] - controls[k, j])
        longest = max(longest, travel * (2 if k == 0 or k == count - 2 else 1))
    chunks = min(int(longest * (count - 2) / (_HOLD_STEP * WIDTH)) + 1, 32 * count)
    for chunk in range(chunks):
        for k in range(WIDTH + 1):
            timer.nodes[k] = (count - 2) * (chunk * WIDTH + k) / (chunks * WIDTH)
        fill_lanes(timer, controls, count, 0)
        for number in range(timer.mover.loads):
            if not _is_held(timer, number, 1.0):
                return False
    return True


@inner
def allow_holding(timer: Timer, start: Any, end: Any, easy: bool) -> bool:
    """Set `timer.holding` for a move between two postures: so that the arm moves freely, or at all.

    Between the two, friction and gravity leave it so little that it only creeps. Says whether the ends need more.
    """
    mover, swing, is_strained = timer.mover, timer.swing, False
    for j in range(mover.n):
        torque = mover.drives[j, _TORQUE]
        freely = max(_EASY * torque - mover.drives[j, _COULOMB], torque / 2)
        timer.holding[j] = freely if easy else (1 - _HOLD_RESERVE) * torque
        swing.q[j, 0], swing.q[j, 1] = start[j], end[j]
    take_sines(mover, swing)
    for number in range(mover.loads):
        joint_torques(mover, swing, number, 1.0, 0.0, 0.0, swing.static)
        for j in range(mover.n):
            needed = max(abs(swing.static[j, 0]), abs(swing.static[j, 1])) * (1 + 1e-5)
            is_strained |= needed > timer.holding[j]
            timer.holding[j] = min(max(timer.holding[j], needed), mover.drives[j, _TORQUE])
    return is_strained


@inlined
def _add_rows(
    timer: Timer, cell: int, row: int, push: float, square: float, drag: float, above: float, below: float
) -> None:
    """push · s̈ + square · ṡ² lies from -`below` to `above`. Each side loses its `drag` · ṡ², where that is positive."""
    push /= 2 * (timer.nodes[cell + 1] - timer.nodes[cell])
    for side, sign, room in ((0, 1.0, above), (1, -1.0, below)):
        half = (sign * square + max(sign * drag, 0.0)) / 2
        timer.first[cell, row + side], timer.second[cell, row + side] = half - sign * push, half + sign * push
        timer.room[cell, row + side] = room


@inlined
def _add_torque(timer: Timer, cell: int, row: int, j: int, lane: int) -> None:
    swing, drive = timer.swing, timer.mover.drives[j]
    above, below = drive[_TORQUE] - swing.static[j, lane], drive[_TORQUE] + swing.static[j, lane]
    drag, slope = 0.0, swing.slope[j, lane]
    if drive[_COULOMB] + drive[_VISCOUS] + drive[_FALL]:
        # At the most speed here, a chord lies below what hinders, and a constant above what helps.
        speed = abs(slope) / timer.use[cell]
        drag = (drive[_VISCOUS] + drive[_FALL]) * slope * timer.use[cell]
        dry, aid = drive[_COULOMB] * 30 * speed / math.hypot(1, 30 * speed), drive[_COULOMB] + drive[_VISCOUS] * speed
        above, below = (
            (max(above - dry, 0.05 * above), below + aid)
            if slope > 0
            else (above + aid, max(below - dry, 0.05 * below))
        )
    _add_rows(timer, cell, row, swing.push[j, lane], swing.square[j, lane], drag, max(above, 0.0), max(below, 0.0))


@inner
def curve_time(timer: Timer, controls: Any, count: int, weight: float) -> float:
    """s, from rest to rest under `weight` times gravity; infinite if `timer.holding` does not hold the arm."""
    mover, swing, rows = timer.mover, timer.swing, 0
    cells = min(max(-(-(count - 2) * timer.fineness // WIDTH), 1) * WIDTH, MOST_CELLS)
    for k in range(cells + 1):
        # Cells shrink towards the ends, where the arm starts and stops.
        share = k / cells
        timer.nodes[k] = (count - 2) * share**2 * (share * (3 * share * share - 7.5 * share + 4) + 1.5)
    for first in range(0, cells, WIDTH):
        fill_lanes(timer, controls, count, first)
        rows = 0
        for number in range(mover.loads):
            if not _is_held(timer, number, weight):
                return math.inf
            joint_torques(mover, swing, number, 0.0, 1.0, 0.0, swing.push)
            joint_torques(mover, swing, number, 0.0, 0.0, 1.0, swing.square)
            for lane in range(0 if number else WIDTH):
                use = max(swing.tool_use[0, lane], 1e-9)
                for j in range(mover.n):
                    use = max(use, abs(swing.slope[j, lane]) / mover.drives[j, _SPEED])
                timer.use[first + lane] = use
            for j in range(mover.n):
                most, is_strong = mover.drives[j, _ACCELERATION], mover.drives[j, _TORQUE] >= HUGE
                if not number and (is_strong or most < ACCELERATION_CEILING):
                    for lane in range(WIDTH):
                        _add_rows(timer, first + lane, rows, swing.slope[j, lane], swing.bend[j, lane], 0.0, most, most)
                    timer.limited[rows // 2, 0], timer.limited[rows // 2, 1], rows = j, -1, rows + 2
                if not is_strong:
                    for lane in range(WIDTH):
                        _add_torque(timer, first + lane, rows, j, lane)
                    timer.limited[rows // 2, 0], timer.limited[rows // 2, 1], rows = j, number, rows + 2
    for k in range(1, cells):
        timer.caps[k] = 4 / (timer.use[k - 1] + timer.use[k]) ** 2
    fill_profile(timer.first, timer.second, timer.room, timer.caps, timer.squares, cells, rows)
    timer.cells, timer.rows, time = cells, rows, 0.0
    for k in range(cells):
        time += (
            2 * (timer.nodes[k + 1] - timer.nodes[k]) / (math.sqrt(timer.squares[k]) + math.sqrt(timer.squares[k + 1]))
        )
    for k, end in ((1, 0), (cells - 1, cells)):
        # An arm that is at full speed after one cell may have got there much sooner.
        if timer.squares[k] >= timer.caps[k]:
            time -= abs(timer.nodes[k] - timer.nodes[end]) / math.sqrt(timer.squares[k])
    return time


@inlined
def travel_time(mover: Mover, j: int, distance: float) -> float:
    """The least time of one joint from rest to rest, by its limits on speed and acceleration alone."""
    peak = min(mover.drives[j, _SPEED], math.sqrt(distance * mover.drives[j, _ACCELERATION]))
    return distance / max(peak, 1e-300) + peak / mover.drives[j, _ACCELERATION]


@inlined
def wraps(mover: Mover, j: int) -> bool:
    """Whether a joint can reach some angles in more than one way."""
    return not mover.prismatic[j] and mover.upper[j] - mover.lower[j] > TURN - 1e-9


@inner
def aim_line(timer: Timer, start: Any, end: Any, short: bool) -> float:
    """Make `timer.line` the straight move, or the one by the `short` way round.

    Returns the least time that speeds and accelerations allow it.
    """
    mover, least = timer.mover, 0.0
    for j in range(mover.n):
        change = end[j] - start[j]
        if short and wraps(mover, j):
            change -= TURN * round(change / TURN)
        least = max(least, travel_time(mover, j, abs(change)))
        for k in range(3):
            timer.line[k, j] = start[j] + k / 2 * change
    return least


@inner
def least_time(timer: Timer, start: Any, end: Any, short: bool) -> float:
    """s. No move that the planner makes between these postures is quicker. With `short`, by any whole turns."""
    least = aim_line(timer, start, end, short)
    # Within rounding, postures are joined in no time.
    if least < 1e-3:
        return 0.0
    is_strained = allow_holding(timer, start, end, True)
    time, line = _line_time(timer, is_strained), timer.line
    # Where torque is the limit, a quick joint's long way round can lighten the load.
    for j in range(timer.mover.n * short):
        change = line[2, j] - line[0, j]
        other = change - math.copysign(TURN, change)
        if wraps(timer.mover, j) and travel_time(timer.mover, j, abs(other)) < time:
            line[1, j], line[2, j] = line[0, j] + other / 2, line[0, j] + other
            time = min(time, _line_time(timer, is_strained))
            line[1, j], line[2, j] = line[0, j] + change / 2, line[0, j] + change
    return max(least, time)


@inner
def _line_time(timer: Timer, is_strained: bool) -> float:
    time = math.inf if is_strained else SURE_SHARE * curve_time(timer, timer.line, 3, 1.0)
    if not time < HUGE or not holds(timer, timer.line, 3):
        time = _STRAINED_SHARE * curve_time(timer, timer.line, 3, 0.0)
    return time if time < HUGE else 0.0


@entry
def time_moves(timers: Any, payloads: Any, starts: Any, ends: Any, short: bool, times: Any) -> tuple[int, float]:
    """Take the loads of these `payloads` (·, 4, 4), and write the `least_time` from each start to each end.

    Returns how the last straight move can be held: 2 freely, 1 barely, 0 not at all. If barely, also its `curve_time`.
    """
    timer = timers[0]
    for number in range(len(payloads)):
        take_load(timer.mover, number, payloads[number])
    for a in range(len(starts)):
        for b in range(len(ends)):
            times[a, b] = least_time(timer, starts[a], ends[b], short)
    for ease in range(2 * (len(starts) > 0), 0, -1):
        allow_holding(timer, timer.line[0], timer.line[2], ease == 2)
        if holds(timer, timer.line, 3):
            return ease, curve_time(timer, timer.line, 3, 1.0) if ease == 1 and not short else 0.0
    return 0, 0.0
