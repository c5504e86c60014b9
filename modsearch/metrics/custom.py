"""The metrics, built in and users' own."""

import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.metrics.registry import METRIC_NAMES
from modsearch.robot.assembly import Assembly

if TYPE_CHECKING:
    import pinocchio as pin


class BuiltIn(NamedTuple):
    """A metric's unit and sense. Above `unlimited`, a figure says only that nothing limits it."""

    unit: str
    higher_is_better: bool = False
    unlimited: float = math.inf


BUILT_IN = dict(
    zip(
        METRIC_NAMES,
        [
            BuiltIn("kg"), BuiltIn(""), BuiltIn(""),
            BuiltIn("N", True, 1e8), BuiltIn("N/m", True, 1e14), BuiltIn("N", True, 1e8), BuiltIn("N/m", True, 1e14),
            BuiltIn("kg", True, 1e8), BuiltIn("m"), BuiltIn("", False, 1e12), BuiltIn("s"), BuiltIn("J"),
        ],
        strict=True,
    )
)  # fmt: skip
MOTION_METRICS = ("cycle_time", "energy")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A feasible arm, as a user's metric sees it.

    `model` stands at the world pose `base` (4, 4), under the task's gravity, without the payload. `postures` has
    one entry a goal: (n,) in rad or m, or (targets, n) for a path.
    """

    assembly: Assembly
    model: "pin.Model"
    postures: tuple[Array, ...]
    base: Array


@dataclass(frozen=True)
class Metric:
    """A user's metric: `function(candidate)` gives a number. A bare function is one for which lower is better."""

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


def format_figure(name: str, value: float) -> str:
    """A metric's value with its unit, for a sentence."""
    unit = BUILT_IN[name].unit if name in BUILT_IN else ""
    return f"{format_number(value)} {unit}".strip()


def format_number(value: float) -> str:
    """About four digits, with no exponent at everyday sizes."""
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "unlimited"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
