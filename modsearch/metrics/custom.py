"""Users' own metrics."""

import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import TYPE_CHECKING

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.robot.assembly import Assembly

if TYPE_CHECKING:
    import pinocchio as pin


@dataclass(frozen=True, eq=False)
class Candidate:
    """A feasible arm, as a user's metric sees it.

    Attributes:
        assembly: The arm, with the task's overrides.
        model: Its Pinocchio model at `base`, under the task's gravity and without the payload.
        postures: One array per goal, in rad or m: (n,), or (targets, n) for a path.
        base: The base's pose in the world, (4, 4).
    """

    assembly: Assembly
    model: "pin.Model"
    postures: tuple[Array, ...]
    base: Array


@dataclass(frozen=True)
class Metric:
    """A user's metric. A bare function serves as one for which lower is better.

    Attributes:
        function: Takes a `Candidate` and gives a number. It runs in the workers, so cloudpickle must take it.
        higher_is_better: The metric's sense.
        name: Its key in results; the function's name if empty.
    """

    function: Callable[[Candidate], float]
    higher_is_better: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ModsearchError(f"a metric is a name or a function of the candidate, not {self.function!r}")
        if not self.name:
            name = getattr(self.function, "__name__", "<")
            object.__setattr__(self, "name", "metric" if name.startswith("<") else name)

    def of(self, candidate: Candidate) -> float:
        """The function's value; an error names the assembly."""
        where = f"for the assembly {','.join(candidate.assembly.module_ids)}"
        try:
            with redirect_stdout(sys.stderr):  # a print must not spoil the JSON
                value = float(self.function(candidate))
        except (Exception, SystemExit) as error:
            raise ModsearchError(f"the metric '{self.name}' failed {where}: {type(error).__name__}: {error}") from error
        if math.isnan(value):
            raise ModsearchError(f"the metric '{self.name}' returned NaN {where}")
        return value
