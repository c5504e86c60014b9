"""Solving a `Program` with IPOPT, on exact first and second derivatives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.program import COST, ElementFunction, Index, Program, Setting, Use
from modsearch.biomech.push_recovery.symbolic import Symbolic, casadi

CONVERGED = "Solve_Succeeded"
_OPTIONS = {
    "print_level": 0,
    "sb": "yes",
    "tol": 1e-6,
    # On rows scaled by up to a body weight, this is about 1e-6 in SI units.
    "constr_viol_tol": 1e-9,
    "acceptable_iter": 0,
    "bound_relax_factor": 1e-10,
    # The program is scaled already, and scaling it again costs time and iterations.
    "nlp_scaling_method": "none",
    "mumps_scaling": 0,
    "mumps_permuting_scaling": 0,
    "mumps_pivot_order": 0,
}
_COLD = {"mu_strategy": "adaptive", "max_iter": 300}
_WARM = {
    "mu_strategy": "monotone",
    "mu_init": 1e-4,
    "max_iter": 150,
    "warm_start_init_point": "yes",
    "warm_start_bound_push": 1e-6,
    "warm_start_mult_bound_push": 1e-6,
    "warm_start_slack_bound_push": 1e-6,
}


@dataclass(frozen=True, eq=False)
class Solution:
    """Where IPOPT stopped: every entry's value, and the multipliers, which warm-start the next solve."""

    values: Array
    bound_multipliers: Array
    row_multipliers: Array
    status: str

    @property
    def converged(self) -> bool:
        """Whether this is a local optimum."""
        return self.status == CONVERGED


class Solver:
    """The functions that IPOPT needs for a finished program, in scaled variables and rows."""

    def __init__(self, program: Program, *, usual_cost: float = 10.0) -> None:
        self._options = _OPTIONS | {"obj_scaling_factor": 1 / usual_cost}
        self._free = np.array(program.is_variable)
        self._scale = np.array(program.scale)
        self._row_scale = np.array(program.row_scale)
        self._column = np.where(self._free, np.cumsum(self._free) - 1, -1)
        self._uses = {
            element: Use(*(np.array(part) for part in zip(*uses, strict=True)))
            for element, uses in program.uses.items()
        }
        self._x = casadi.MX.sym("x", int(self._free.sum()))
        self._p = casadi.MX.sym("p", int((~self._free).sum()))
        order = np.argsort(np.argsort(~self._free, kind="stable"))
        self._entries = casadi.vertcat(self._x * self._scale[self._free], self._p)[order.tolist()]
        self._costs = [element for element, use in self._uses.items() if use.rows[0, 0] == COST]
        self._constraints = [element for element in self._uses if element not in self._costs]
        self._cost, self._rows = self._values(self._costs)[0], self._values(self._constraints)[1:]
        self._outputs = casadi.Function("outputs", [self._x, self._p], [self._cost, self._rows])

    def solve(self, setting: Setting, start: Solution | None = None) -> Solution:
        """Solve from the guess in `setting`, or from an earlier solution."""
        free, scale = self._free, self._scale[self._free]
        guess = (start or setting).values[free] / scale
        lower, upper = setting.bounds[:, free] / scale
        row_lower, row_upper = (setting.row_bounds / self._row_scale)[:, 1:]
        ipopt = self._warm if start else self._cold
        duals = {"lam_x0": start.bound_multipliers, "lam_g0": start.row_multipliers} if start else {}
        found = ipopt(x0=guess, p=setting.values[~free], lbx=lower, ubx=upper, lbg=row_lower, ubg=row_upper, **duals)
        status = ipopt.stats()["return_status"]
        if status == "NonIpopt_Exception_Thrown":
            raise KeyboardInterrupt  # CasADi swallows Ctrl-C, and the sweep would go on
        values = setting.values.copy()
        values[free] = found["x"].full().ravel() * scale
        return Solution(values, found["lam_x"].full().ravel(), found["lam_g"].full().ravel(), status)

    def violation(self, setting: Setting, solution: Solution) -> float:
        """The most by which any bound or row is missed, each in its own physical unit."""
        values = np.where(self._free, solution.values, setting.values)
        rows = self._outputs((values / self._scale)[self._free], values[~self._free])[1].full().ravel()
        reached = np.concatenate([values, rows * self._row_scale[1:]])
        lower, upper = np.hstack([setting.bounds, setting.row_bounds[:, 1:]])
        return float(np.max([lower - reached, reached - upper], initial=0.0))

    @cached_property
    def functions(self) -> dict[str, Any]:
        """The cost's gradient, the rows' Jacobian and the Lagrangian's Hessian, by CasADi's option names."""
        arguments = [self._x, self._p]
        weights = [casadi.MX.sym("cost_weight"), casadi.MX.sym("row_weights", len(self._row_scale) - 1)]
        gradient = casadi.densify(self._jacobian(self._costs)[0, :].T)
        jacobian = self._jacobian(self._constraints)[1:, :]
        return {
            "grad_f": casadi.Function("grad_f", arguments, [self._cost, gradient]),
            "jac_g": casadi.Function("jac_g", arguments, [self._rows, jacobian]),
            "hess_lag": casadi.Function("hess_lag", arguments + weights, [self._hessian(weights)]),
        }

    @cached_property
    def _cold(self) -> Any:
        return self._ipopt(_COLD)

    @cached_property
    def _warm(self) -> Any:
        return self._ipopt(_WARM)

    def _ipopt(self, options: dict[str, Any]) -> Any:
        problem = {"x": self._x, "p": self._p, "f": self._cost, "g": self._rows}
        quiet = {"print_time": False, "show_eval_warnings": False, "no_nlp_grad": True, "calc_lam_p": False}
        return casadi.nlpsol("step", "ipopt", problem, {**self.functions, **quiet, "ipopt": self._options | options})

    def _evaluate(self, function: Any, use: Use, *more: Symbolic) -> Symbolic:
        """The nonzeros of `function` at every use, one use after the other."""
        arguments = [_gather(self._entries, use.inputs), _gather(self._entries, use.constants), *more]
        return casadi.vec(function.map(len(use.rows))(*arguments).nz[:])

    def _values(self, elements: list[ElementFunction]) -> Symbolic:
        terms = []
        for element in elements:
            use = self._uses[element]
            values = self._evaluate(element.value, use)
            terms.append((values, use.rows, np.zeros_like(use.rows), 1 / self._row_scale[use.rows]))
        return casadi.densify(_summed((len(self._row_scale), 1), terms))

    def _jacobian(self, elements: list[ElementFunction]) -> Symbolic:
        terms = []
        for element in elements:
            use = self._uses[element]
            outputs, inputs = element.jacobian.sparsity_out(0).get_triplet()
            rows, entries = use.rows[:, outputs], use.inputs[:, inputs]
            factors = self._scale[entries] / self._row_scale[rows]
            terms.append((self._evaluate(element.jacobian, use), rows, self._column[entries], factors))
        return _summed((len(self._row_scale), self._x.numel()), terms)

    def _hessian(self, weights: list[Symbolic]) -> Symbolic:
        padded = casadi.vertcat(casadi.vertcat(*weights) / self._row_scale, 0)  # an unused row reads the 0
        terms = []
        for element, use in self._uses.items():
            first, second = (use.inputs[:, side] for side in element.hessian.sparsity_out(0).get_triplet())
            if first.size:
                values = self._evaluate(element.hessian, use, _gather(padded, use.rows % padded.numel()))
                rows, columns = self._column[first], self._column[second]
                upper = np.where(rows <= columns, rows, -1)
                terms.append((values, upper, columns, self._scale[first] * self._scale[second]))
        return _summed((self._x.numel(),) * 2, terms)


def _gather(vector: Symbolic, places: Index) -> Symbolic:
    """A matrix with one column for each row of `places`."""
    return casadi.reshape(vector[places.ravel().tolist()], places.shape[1], places.shape[0])


def _summed(shape: tuple[int, int], terms: list[tuple[Symbolic, Index, Index, Array]]) -> Symbolic:
    """The sparse sum of (values, rows, columns, factors), leaving out negative rows and columns."""
    values = casadi.vertcat(*(term[0] for term in terms))
    rows, columns, factors = (np.concatenate([term[part].ravel() for term in terms]) for part in (1, 2, 3))
    kept = (rows >= 0) & (columns >= 0)
    places, targets = np.unique(columns[kept] * shape[0] + rows[kept], return_inverse=True)
    starts = np.concatenate([[0], np.cumsum(kept)])
    scatter = casadi.Sparsity(len(places), len(kept), starts.tolist(), targets.tolist())
    pattern = casadi.Sparsity.triplet(*shape, (places % shape[0]).tolist(), (places // shape[0]).tolist())
    return casadi.sparsity_cast(casadi.mtimes(casadi.DM(scatter, factors[kept].tolist()), values), pattern)
