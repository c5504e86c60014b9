"""CasADi, which is an optional dependency."""

from typing import Any, TypeAlias

from modsearch.errors import ModsearchError

try:
    import casadi
except ImportError as error:
    raise ModsearchError(
        f"push recovery needs CasADi ({error}); in the checkout, run pip install '.[push-recovery]'"
    ) from None

Symbolic: TypeAlias = Any

__all__ = ["Symbolic", "casadi", "symbols"]


def symbols(*sizes: int) -> list[Symbolic]:
    """One column of scalar symbols for each size."""
    return [casadi.SX.sym(f"s{place}", size) for place, size in enumerate(sizes)]
