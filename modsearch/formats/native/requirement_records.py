"""Limits on metrics, as a task or a goal writes them."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from modsearch.errors import suggest
from modsearch.files.fields import Limit, Record
from modsearch.files.values import BadValue
from modsearch.metrics.registry import METRIC_NAMES, POSTURE_METRICS
from modsearch.tasks.task import Requirement


class RequirementRecord(Record):
    """Limits on a metric."""

    min: Limit = Field(default_factory=lambda: -math.inf, description="The least that is allowed.")
    max: Limit = Field(default_factory=lambda: math.inf, description="The most that is allowed.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.model_fields_set:
            raise BadValue("needs 'min' or 'max'")
        if self.min > self.max:
            raise BadValue(f"min ({self.min:g}) is above max ({self.max:g})", "min")
        return self


Requirements = Annotated[
    dict[str, RequirementRecord], Field(json_schema_extra={"propertyNames": {"enum": list(METRIC_NAMES)}})
]


def read_requirements(records: dict[str, RequirementRecord], *, at_goal: bool = False) -> tuple[Requirement, ...]:
    """The limits under a key `require`. Call it inside `Document.at`."""
    requirements: dict[str, Requirement] = {}
    for key, limits in records.items():
        metric = key.strip().lower()
        if metric not in METRIC_NAMES:
            raise BadValue(f"unknown metric '{key}'; {suggest(key, METRIC_NAMES)}", "require", key)
        if at_goal and metric not in POSTURE_METRICS:
            raise BadValue(f"{metric} is no metric of posture, so only the task can require it", "require", key)
        if metric in requirements:
            raise BadValue(f"the metric '{metric}' is repeated", "require", key)
        requirements[metric] = Requirement(metric, limits.min, limits.max)
    return tuple(requirements.values())
