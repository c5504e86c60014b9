"""Multiple shooting: an interval integrated by Runge-Kutta, with exact first and second derivatives.

Differentiating the whole integration symbolically takes minutes. Here only the equations of motion are
differentiated, and the chain rule runs on matrices: sensitivities forward, then adjoints backward.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from modsearch.biomech.push_recovery.elements import PUSH_SIZE, driven_dynamics
from modsearch.biomech.push_recovery.phases import STAGES
from modsearch.biomech.push_recovery.program import ElementFunction
from modsearch.biomech.push_recovery.symbolic import Symbolic, casadi, symbols

_STEPS = 2
# The classical method: how far each slope is taken ahead, and its weight.
_TABLEAU = ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6))
# q, v, the torques at both ends, and the stage's begin and duration. Only q and v change over the interval.
_SIZES = (16, 16, 13, 13, 1, 1)
_MOVING, _INPUTS = 32, sum(_SIZES)


class _Slope(NamedTuple):
    """One evaluation of the dynamics, and what the backward pass needs of it."""

    arguments: list[Symbolic]
    inverse: Symbolic
    derivatives: list[Symbolic]
    sensitivity: Symbolic


@cache
def shot(held: str) -> ElementFunction:
    """The integrated state less the next node's (32), with the contact rows `held` of a `Stage`."""
    system, linearised, curvature = _dynamics(held)
    inputs, constants = casadi.MX.sym("inputs", _INPUTS + _MOVING), casadi.MX.sym("constants", 2 + PUSH_SIZE)
    state, fixed, target = casadi.vertsplit(inputs, [0, _MOVING, _INPUTS, _INPUTS + _MOVING])
    identity = casadi.MX.eye(_INPUTS)
    sensitivity, fixed_sensitivity = identity[:_MOVING, :], identity[_MOVING:, :]

    steps: list[list[_Slope]] = []
    for step in range(_STEPS):
        steps.append([])
        start, start_sensitivity, rate, rate_sensitivity = state, sensitivity, 0, 0
        for ahead, weight in _TABLEAU:
            here = casadi.vertcat(start + ahead / _STEPS * rate, fixed)
            moved = casadi.vertcat(start_sensitivity + ahead / _STEPS * rate_sensitivity, fixed_sensitivity)
            arguments = [here, constants, (step + ahead) / _STEPS]
            matrix, residual = system(*arguments)
            inverse = casadi.inv(matrix, "lapacklu")
            arguments.append(-inverse @ residual)
            rate, *derivatives = linearised(*arguments)
            rate_by_input, rate_by_unknown, residual_by_input = derivatives
            unknown_sensitivity = -inverse @ (residual_by_input @ moved)
            rate_sensitivity = rate_by_input @ moved + rate_by_unknown @ unknown_sensitivity
            steps[-1].append(_Slope(arguments, inverse, derivatives, casadi.vertcat(moved, unknown_sensitivity)))
            state, sensitivity = (state + weight / _STEPS * rate, sensitivity + weight / _STEPS * rate_sensitivity)

    weights = casadi.MX.sym("weights", _MOVING)
    hessian = casadi.diagcat(_hessian(steps, curvature, weights), casadi.MX(_MOVING, _MOVING))
    jacobian = casadi.horzcat(sensitivity, -casadi.MX.eye(_MOVING))
    return ElementFunction(
        casadi.Function("value", [inputs, constants], [state - target]),
        casadi.Function("jacobian", [inputs, constants], [jacobian]),
        casadi.Function("hessian", [inputs, constants, weights], [hessian]),
    )


def _hessian(steps: list[list[_Slope]], curvature: Any, adjoint: Symbolic) -> Symbolic:
    hessian = casadi.MX(_INPUTS, _INPUTS)
    for slopes in reversed(steps):
        end, from_later = adjoint, 0
        for slope, (ahead, weight) in zip(reversed(slopes), reversed(_TABLEAU), strict=True):
            rate_by_input, rate_by_unknown, residual_by_input = slope.derivatives
            on_rate = weight / _STEPS * end + from_later
            on_residual = -slope.inverse.T @ (rate_by_unknown.T @ on_rate)
            local = curvature(*slope.arguments, on_rate, on_residual)
            hessian += slope.sensitivity.T @ (local @ slope.sensitivity)
            on_state = (rate_by_input.T @ on_rate + residual_by_input.T @ on_residual)[:_MOVING]
            adjoint, from_later = adjoint + on_state, ahead / _STEPS * on_state
    return hessian


def _dynamics(held: str) -> tuple[Any, Any, Any]:
    """The linear system for accelerations and contact forces, and the derivatives of it and of the rate."""
    rows = np.flatnonzero(next(stage.rows for stage in STAGES if stage.held == held)).tolist()
    parts = q, v, torque_before, torque_after, begin, duration = symbols(*_SIZES)
    share, progress, push, within, unknown = symbols(1, 1, PUSH_SIZE, 1, 16 + len(rows))
    forces = casadi.SX(8, 1)
    forces[rows] = unknown[16:]
    torque = (1 - within) * torque_before + within * torque_after
    time = begin + (progress + within * share) * duration
    dynamics = driven_dynamics([q, v, unknown[:16]], forces, torque, time, push, 0)
    residual = casadi.vertcat(dynamics.effort, dynamics.acceleration[rows])
    rate = share * duration * casadi.vertcat(v, unknown[:16])

    inputs = casadi.vertcat(*parts)
    arguments = [inputs, casadi.vertcat(share, progress, push), within]
    at_rest = casadi.substitute(residual, unknown, casadi.SX.zeros(unknown.shape))
    derivatives = [casadi.jacobian(*pair) for pair in ((rate, inputs), (rate, unknown), (residual, inputs))]
    on_rate, on_residual = symbols(_MOVING, residual.numel())
    weighted = casadi.dot(on_rate, rate) + casadi.dot(on_residual, residual)
    curvature = casadi.hessian(weighted, casadi.vertcat(inputs, unknown))[0]
    return (
        casadi.Function("system", arguments, [casadi.densify(casadi.jacobian(residual, unknown)), at_rest]),
        casadi.Function("linearised", [*arguments, unknown], [rate, *derivatives]),
        casadi.Function("curvature", [*arguments, unknown, on_rate, on_residual], [curvature]),
    )
