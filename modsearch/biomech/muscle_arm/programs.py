"""Linear programs that share their constraints and differ in their objectives."""

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError

_BATCH = 24


def minimisers(objectives: Array, rows: Array, values: Array, bounds: Array) -> Array | None:
    """For each of `objectives` (k, m), the x within `bounds` (m, 2) and rows @ x = values that minimises it.

    The result is (k, m), or None if no x meets the constraints.
    """
    from scipy import sparse
    from scipy.optimize import linprog

    # The solver's tolerances are absolute, so rows and objectives are scaled to 1.
    scales = _sizes(rows)
    rows, values, objectives = rows / scales, values / scales[:, 0], objectives / _sizes(objectives)
    found = []
    # A call costs more than a program of this size, so several go in as the blocks of one.
    for batch in np.array_split(objectives, -(-len(objectives) // _BATCH)):
        best = linprog(
            batch.ravel(),
            A_eq=sparse.kron(sparse.identity(len(batch)), sparse.csr_array(rows), format="csc"),
            b_eq=np.tile(values, len(batch)),
            bounds=np.tile(bounds, (len(batch), 1)),
            options={"presolve": False, "dual_feasibility_tolerance": 1e-9},
        )
        if best.status == 2:
            return None
        if best.status:
            raise ModsearchError(f"a linear program over the muscle forces failed: {best.message}")
        found.append(best.x.reshape(batch.shape))
    return np.clip(np.concatenate(found), *bounds.T)


def _sizes(rows: Array) -> Array:
    sizes = np.abs(rows).max(axis=1, keepdims=True)
    return np.where(sizes > 1e-14 * sizes.max(), sizes, 1.0)
