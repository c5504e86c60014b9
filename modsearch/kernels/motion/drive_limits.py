"""The limits on speed, acceleration and torque that nearly bind on the curve that was last timed, for a `Program`."""

import math
from typing import Any

from modsearch.kernels.compiling import inlined, inner
from modsearch.kernels.model.drives import Drive
from modsearch.kernels.motion.durations import Timer, control_weight, fill_lanes, on_curve
from modsearch.kernels.motion.inverse_dynamics import joint_torques, take_sines
from modsearch.kernels.motion.program import Program, add_limit, add_rate
from modsearch.kernels.simd.lanes import WIDTH, load, store

# A limit is near with less than this share to spare. Holding torques change less in a step than the others.
_NEAR, _NEAR_HOLDING = 0.3, 0.12
# Between two cells a holding torque can peak by about this share. A step may take so much of the slack beyond it.
_PEAK, _APPROACH = 0.012, 0.8
# rad or m: the step of the finite differences, which float32 cannot make much smaller.
_NUDGE = 4e-3
_SPEED, _ACCELERATION, _TORQUE = Drive.SPEED.value, Drive.ACCELERATION.value, Drive.TORQUE.value
_FALL, _VISCOUS = Drive.FALL.value, Drive.VISCOUS.value


@inlined
def _middle(timer: Timer, cell: int) -> float:
    return (timer.nodes[cell] + timer.nodes[cell + 1]) / 2


@inner
def _differences(timer: Timer, program: Program, number: int, moving: float, group: int, j: int) -> None:
    """Nudge joint `j` as a control of this group does, and write how the torques leave `swing.static`."""
    swing, n = timer.swing, timer.mover.n
    q, slope, bend, tool_use = load(swing.q, j), load(swing.slope, j), load(swing.bend, j), load(swing.tool_use, 0)
    store(swing.q, j, q + load(program.nudges, 3 * group) * _NUDGE)
    store(swing.slope, j, slope + load(program.nudges, 3 * group + 1) * _NUDGE)
    store(swing.bend, j, bend + load(program.nudges, 3 * group + 2) * _NUDGE)
    take_sines(timer.mover, swing)
    joint_torques(timer.mover, swing, number, 1.0, 0.0, moving, swing.push)
    row = ((3 * number + group) * n + j) * (n + 1)
    for i in range(n):
        store(program.torques, row + i, (load(swing.push, i) - load(swing.static, i)) * (1 / _NUDGE))
    store(program.torques, row + n, (load(swing.tool_use, 0) - tool_use) * (1 / _NUDGE))
    store(swing.q, j, q)
    store(swing.slope, j, slope)
    store(swing.bend, j, bend)
    store(swing.tool_use, 0, tool_use)


@inner
def _add_holding_limits(timer: Timer, program: Program, controls: Any, count: int, first: int, number: int) -> None:
    """For the cells from number `first` on, under the load of this number."""
    swing, n, strained = timer.swing, timer.mover.n, 0
    fill_lanes(timer, controls, count, first)
    joint_torques(timer.mover, swing, number, 1.0, 0.0, 0.0, swing.static)
    for i in range(n):
        strained |= abs(load(swing.static, i)) > (1 - _NEAR_HOLDING) * timer.holding[i]
    if not strained:
        return
    store(program.nudges, 0, 1.0)
    for j in range(n):
        _differences(timer, program, number, 0.0, 0, j)
    for lane in range(WIDTH):
        s = _middle(timer, first + lane)
        # The ends cannot move, so less is asked near them.
        inside = min(s, count - 2 - s) / (count - 2)
        for i in range(n):
            use = swing.static[i, lane] / timer.holding[i]
            if 1 - abs(use) < _NEAR_HOLDING:
                slack = max((1 - abs(use) - _PEAK * min(6 * inside, 1.0)) * _APPROACH, -0.1 * inside)
                place = add_limit(program, 0, 0.0, 0.0, slack)
                for slot in range(3):
                    weight = control_weight(count, s, slot)[0] / math.copysign(timer.holding[i], use)
                    for j in range(n):
                        rate = weight * program.torques[number, 0, j, i, lane]
                        add_rate(program, place, count, n, int(s) + slot, j, rate)


@inner
def _measure_torques(timer: Timer, program: Program, controls: Any, count: int, first: int) -> None:
    """For the cells from number `first` on. A cell feels three controls, so those three apart are nudged as a group."""
    swing, mover = timer.swing, timer.mover
    fill_lanes(timer, controls, count, first)
    for lane in range(WIDTH):
        cell, s = first + lane, _middle(timer, first + lane)
        square = (timer.squares[cell] + timer.squares[cell + 1]) / 2
        speed, push = math.sqrt(square), (timer.squares[cell + 1] - square) / (2 * (s - timer.nodes[cell]))
        for j in range(mover.n):
            swing.bend[j, lane] = swing.slope[j, lane] * push + swing.bend[j, lane] * square
            swing.slope[j, lane] *= speed
        for slot in range(3):
            (weight, slope, bend), row = control_weight(count, s, slot), 3 * ((int(s) + slot + 2) % 3)
            program.nudges[row, lane], program.nudges[row + 1, lane] = weight, slope * speed
            program.nudges[row + 2, lane] = slope * push + bend * square
    for number in range(mover.loads):
        take_sines(mover, swing)
        joint_torques(mover, swing, number, 1.0, 0.0, 1.0, swing.static)
        for group in range(min(count - 2, 3)):
            for j in range(mover.n):
                _differences(timer, program, number, 1.0, group, j)


@inlined
def _add_push_limits(timer: Timer, program: Program, count: int, cell: int) -> None:
    """The timer's rows, which limit accelerations and torques."""
    drives, n, x, lane = timer.mover.drives, timer.mover.n, timer.squares, cell % WIDTH
    piece = int(_middle(timer, cell))
    for row in range(timer.rows):
        i, number, sign = timer.limited[row // 2, 0], timer.limited[row // 2, 1], 1 - 2 * (row % 2)
        share = 1 / drives[i, _ACCELERATION if number < 0 else _TORQUE]
        first, second = timer.first[cell, row] * x[cell] * share, timer.second[cell, row] * x[cell + 1] * share
        slack = timer.room[cell, row] * share - first - second
        if slack < _NEAR:
            place = add_limit(program, cell, first, second, max(slack, 0.0))
            drag = (drives[i, _VISCOUS] + drives[i, _FALL]) * (sign * timer.swing.slope[i, lane] > 0)
            for control in range(piece, piece + 3):
                group = (control + 2) % 3
                for j in range(n * (number >= 0)):
                    rate = program.torques[number, group, j, i, lane]
                    add_rate(program, place, count, n, control, j, sign * share * rate)
                rate = program.nudges[3 * group + 2, lane] if number < 0 else drag * program.nudges[3 * group + 1, lane]
                add_rate(program, place, count, n, control, i, sign * share * rate)


@inlined
def _add_speed_limits(timer: Timer, program: Program, controls: Any, count: int, node: int) -> None:
    drives, n, s, lane = timer.mover.drives, timer.mover.n, timer.nodes[node], node % WIDTH
    speed, tool_use = math.sqrt(timer.squares[node]), 1.0 * timer.swing.tool_use[0, lane]
    most = tool_use
    for j in range(n):
        most = max(most, abs(on_curve(controls, count, s, j)[1]) * speed / drives[j, _SPEED])
    # The timer caps a node by the cells on its sides, so the limit that binds may not be quite reached here.
    allowed = most + 1 - math.sqrt(timer.squares[node] / timer.caps[node])
    for j in range(n):
        use = on_curve(controls, count, s, j)[1] * speed / drives[j, _SPEED]
        if allowed - abs(use) < _NEAR:
            place = add_limit(program, node, abs(use) / 2, 0.0, allowed - abs(use))
            for slot in range(3):
                rate = control_weight(count, s, slot)[1] * math.copysign(speed / drives[j, _SPEED], use)
                add_rate(program, place, count, n, int(s) + slot, j, rate)
    if tool_use > 1e-6 and allowed - tool_use < _NEAR:
        place, piece = add_limit(program, node, tool_use / 2, 0.0, allowed - tool_use), int(_middle(timer, node))
        for control in range(piece, piece + 3):
            for j in range(n):
                add_rate(program, place, count, n, control, j, program.torques[0, (control + 2) % 3, j, n, lane])


@inner
def add_drive_limits(timer: Timer, program: Program, controls: Any, count: int) -> None:
    """Their use is a share of the limit."""
    for first in range(0, timer.cells, WIDTH):
        for number in range(timer.mover.loads):
            _add_holding_limits(timer, program, controls, count, first, number)
        _measure_torques(timer, program, controls, count, first)
        for cell in range(first, first + WIDTH):
            _add_push_limits(timer, program, count, cell)
            if cell:
                _add_speed_limits(timer, program, controls, count, cell)
