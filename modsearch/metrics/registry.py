"""The built-in metrics, one row each. Nothing depends on the order of the rows but the order of printing.

To add one, see "Adding a metric" in docs/extending.md.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto


class MetricStage(Enum):
    """When a metric becomes known, and where its formula stands."""

    SUM = auto()  # From the modules alone: the sum of their attribute `key`; for `to_buy`, less what is owned.
    POSTURE = auto()  # At the worst goal, never below 0: kernels/checks/metrics.py and reference/metrics.py.
    REGION = auto()  # Once the regions' poses have been tried: evaluation/goal_solver.py.
    MOTION = auto()  # Once the motion is timed: the attribute of that name of `Motion`.


@dataclass(frozen=True)
class BuiltIn:
    """What the rest of the program needs to know about a metric."""

    name: str
    unit: str
    stage: MetricStage
    higher_is_better: bool = False
    whole: bool = False  # It counts something, and is given as an integer.
    needs: tuple[str, ...] = ()  # Keys that every goal must give.
    elastic: bool = False  # It rests on the joints' stiffness and on the beams.
    unlimited: float = math.inf  # A value above this says only that nothing limits it.
    when_singular: str | None = None  # The metric that ranks in its place where the pose is singular for `direction`.
    on_request: bool = False  # It is costly, so a search works it out only if it is ranked by or required.
    relaxes: bool = False  # Stronger and stiffer joints never make it worse, so it can judge a set of arms.
    alias: str = ""  # See `key`.

    @property
    def key(self) -> str:
        """What JSON and tables call it, and for a sum the modules' attribute."""
        return self.alias or self.name


_ROWS = (
    BuiltIn("dof", "", MetricStage.SUM, whole=True),
    BuiltIn("mass", "kg", MetricStage.SUM),
    BuiltIn("cost", "", MetricStage.SUM),
    BuiltIn("force", "N", MetricStage.POSTURE, higher_is_better=True, unlimited=1e8, relaxes=True),
    BuiltIn("stiffness", "N/m", MetricStage.POSTURE, higher_is_better=True, elastic=True, unlimited=1e14, relaxes=True),
    BuiltIn(
        "force_along", "N", MetricStage.POSTURE, higher_is_better=True, needs=("direction",), unlimited=1e8,
        when_singular="force", relaxes=True,
    ),
    BuiltIn(
        "stiffness_along", "N/m", MetricStage.POSTURE, higher_is_better=True, needs=("direction",), elastic=True,
        unlimited=1e14, when_singular="stiffness", relaxes=True,
    ),
    BuiltIn("spare_payload", "kg", MetricStage.POSTURE, higher_is_better=True, unlimited=1e8, relaxes=True),
    BuiltIn("deflection", "m", MetricStage.POSTURE, elastic=True),
    BuiltIn("stiffness_mismatch", "", MetricStage.POSTURE, needs=("wanted_stiffness",), elastic=True, unlimited=1e12),
    BuiltIn("coverage", "", MetricStage.REGION, higher_is_better=True),
    BuiltIn("cycle_time", "s", MetricStage.MOTION),
    BuiltIn("energy", "J", MetricStage.MOTION),
    BuiltIn("position_error", "m", MetricStage.POSTURE, elastic=True),
    BuiltIn("torque_margin", "", MetricStage.POSTURE, higher_is_better=True),
    BuiltIn("speed", "m/s", MetricStage.POSTURE, higher_is_better=True, unlimited=1e8, on_request=True),
    BuiltIn("acceleration", "m/s²", MetricStage.POSTURE, higher_is_better=True, unlimited=1e8, on_request=True),
    BuiltIn("manipulability", "", MetricStage.POSTURE, higher_is_better=True, on_request=True),
    BuiltIn("modules", "", MetricStage.SUM, whole=True, alias="module_count"),
    BuiltIn("to_buy", "", MetricStage.SUM),
)  # fmt: skip

BUILT_IN = {row.name: row for row in _ROWS}
METRIC_NAMES = tuple(BUILT_IN)
SUMS = tuple(row.name for row in _ROWS if row.stage is MetricStage.SUM)
POSTURE_METRICS = tuple(row.name for row in _ROWS if row.stage is MetricStage.POSTURE)
MOTION_METRICS = tuple(row.name for row in _ROWS if row.stage is MetricStage.MOTION)
ON_REQUEST = tuple(row.name for row in _ROWS if row.on_request)

# The ranked metric of posture in the form in which postures are compared: positive, and higher is better.
SCORE = "score"
# What a screen gives for a posture.
SCREEN_COLUMNS = (*POSTURE_METRICS, SCORE)
_SCORE_GUARD = 1e-12


def score_of(value: float, higher_is_better: bool) -> float:
    """The score of a posture whose ranked metric has this value."""
    return value if higher_is_better else 1 / (value + _SCORE_GUARD)


def is_defined(name: str, goal: object) -> bool:
    """Whether a goal gives all that the metric needs."""
    return all(getattr(goal, key) is not None for key in BUILT_IN[name].needs)
