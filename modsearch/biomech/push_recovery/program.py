"""A large nonlinear program, described as many uses of a few small functions.

Each small function is differentiated once, and the sparse Jacobian and Hessian are summed from its uses.
That makes a program quick to build and to evaluate without a compiler.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modsearch.arrays import Array
from modsearch.biomech.push_recovery.symbolic import Symbolic, casadi

# Places in a program's entries (variables and parameters alike), or in its rows.
Index: TypeAlias = NDArray[np.int64]
COST, UNUSED = 0, -1


@dataclass(frozen=True, eq=False)
class ElementFunction:
    """CasADi functions of (inputs, constants): a vector, and its Jacobian to the inputs.

    `hessian` also takes one weight for each output, and is that of the weighted sum.
    """

    value: Any
    jacobian: Any
    hessian: Any

    @classmethod
    def of(cls, inputs: Sequence[Symbolic], constants: Sequence[Symbolic], *outputs: Symbolic) -> "ElementFunction":
        """The element that computes `outputs` from these symbols."""
        arguments = [casadi.vertcat(*inputs), casadi.vertcat(casadi.SX(0, 1), *constants)]
        value = casadi.densify(casadi.vertcat(*outputs))
        weights = casadi.SX.sym("weights", value.numel())
        hessian = casadi.hessian(casadi.dot(weights, value), arguments[0])[0]
        return cls(
            casadi.Function("value", arguments, [value]),
            casadi.Function("jacobian", arguments, [casadi.jacobian(value, arguments[0])]),
            casadi.Function("hessian", [*arguments, weights], [hessian]),
        )


class Use(NamedTuple):
    """The entries that an element reads, and the row that each output is added to."""

    inputs: Index
    constants: Index
    rows: Index


@dataclass(frozen=True, eq=False)
class Setting:
    """What may change between solves, in physical units. The arrays are there to be written to.

    `values` holds the guess of each variable and the value of each parameter. `bounds` and `row_bounds`
    have two rows, the lower and the upper.
    """

    values: Array
    bounds: Array
    row_bounds: Array

    def hold(self, entries: Index, values: ArrayLike) -> None:
        """Fix variables at these values."""
        self.values[entries] = self.bounds[0, entries] = self.bounds[1, entries] = values


class Program:
    """Collects entries, constraints and costs. Row 0 is the cost."""

    def __init__(self) -> None:
        self.uses: dict[ElementFunction, list[Use]] = {}
        self.is_variable: list[bool] = []
        self.scale: list[float] = []
        self.row_scale = [1.0]
        self._values: list[float] = []
        self._bounds: list[Array] = []
        self._row_bounds = [np.array([-np.inf, np.inf])]

    def variables(self, size: int, scale: ArrayLike, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> Index:
        """New unknowns, whose usual magnitude is `scale`."""
        return self._entries(np.zeros(size), True, scale, lower, upper)

    def parameters(self, values: ArrayLike) -> Index:
        """New known entries."""
        return self._entries(np.atleast_1d(values), False, 1.0, -np.inf, np.inf)

    def constrain(
        self,
        element: ElementFunction,
        inputs: Sequence[Index],
        constants: Sequence[Index] = (),
        *,
        scale: ArrayLike = 1.0,
        lower: ArrayLike = 0.0,
        upper: ArrayLike = 0.0,
        keep: ArrayLike = True,
    ) -> Index:
        """Bound the outputs of `element` that `keep` marks, and return their rows."""
        size = element.value.numel_out(0)
        kept = np.broadcast_to(keep, size)
        scale, lower, upper = (np.broadcast_to(figure, size)[kept] for figure in (scale, lower, upper))
        rows = np.full(size, UNUSED)
        rows[kept] = len(self.row_scale) + np.arange(kept.sum())
        self.row_scale += list(scale)
        self._row_bounds += list(np.column_stack([lower, upper]))
        self._use(element, inputs, constants, rows)
        return rows[kept]

    def charge(self, element: ElementFunction, inputs: Sequence[Index], constants: Sequence[Index] = ()) -> None:
        """Add the one output of `element` to the cost."""
        self._use(element, inputs, constants, np.array([COST]))

    def setting(self) -> Setting:
        """A fresh copy of the values and bounds as they were declared."""
        return Setting(np.array(self._values), np.array(self._bounds).T, np.array(self._row_bounds).T)

    def _entries(self, values: Array, is_variable: bool, scale: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> Index:
        first, size = len(self._values), len(values)
        self._values += list(values.astype(float))
        self.is_variable += [is_variable] * size
        self.scale += list(np.broadcast_to(scale, size))
        self._bounds += list(np.column_stack([np.broadcast_to(lower, size), np.broadcast_to(upper, size)]))
        return first + np.arange(size)

    def _use(self, element: ElementFunction, inputs: Sequence[Index], constants: Sequence[Index], rows: Index) -> None:
        use = Use(np.hstack(inputs), np.hstack([np.zeros(0, dtype=int), *constants]), rows)
        self.uses.setdefault(element, []).append(use)
