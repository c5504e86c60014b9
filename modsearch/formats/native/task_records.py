"""A task as its file writes it. The JSON Schema of task files comes from these records."""

from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from modsearch.files.fields import (
    Count,
    Flag,
    FormatVersion,
    Many,
    NonNegative,
    Positive,
    PositiveLimit,
    Read,
    Record,
    Shorthand,
    Text,
    Vector3,
    choice,
    to_text,
)
from modsearch.files.values import BadValue
from modsearch.formats.native.base_records import BaseRecord
from modsearch.formats.native.goal_records import Direction, GoalRecord, PayloadField, Stiffness, ToleranceRecord
from modsearch.formats.native.override_records import OverrideRecord
from modsearch.formats.native.requirement_records import Requirements
from modsearch.formats.native.shape_records import NamePairs, ShapeRecord
from modsearch.formats.native.variation_records import UncertaintyRecord
from modsearch.metrics.registry import METRIC_NAMES
from modsearch.space.options import MAX_SLOTS, Rules

RULE_NAMES = tuple(field.name for field in fields(Rules))

Metric = Annotated[str, choice(*METRIC_NAMES)]


def _database(value: Any, _: Any) -> Any:
    from modsearch.robot.database import Database

    return value if isinstance(value, Database) else to_text(value)


class SpaceRecord(Record):
    """Which assemblies to consider: six rules over the modules in `use`, or `slots`."""

    min_dof: Count = Field(Rules.min_dof, description="The fewest joints.")
    max_dof: Count = Field(Rules.max_dof, description="The most joints.")
    min_links_between_joints: Count = Field(
        Rules.min_links_between_joints, description="The fewest links between two joint modules."
    )
    max_links_between_joints: Count = Field(
        Rules.max_links_between_joints, description="The most links between two joint modules."
    )
    max_links_before_first_joint: Count = Field(
        Rules.max_links_before_first_joint, description="The most links after the base."
    )
    max_links_after_last_joint: Count = Field(
        Rules.max_links_after_last_joint, description="The most links before the end effector."
    )
    use: list[Text] | None = Field(None, description="The ids to build from, or patterns such as X*; all if absent.")
    max_modules: Count | None = Field(None, description="The most modules in an arm, with base and end effector.")
    slots: list[Many[Text | None]] | None = Field(
        None, description="One list of ids or patterns per place, base first; null leaves the place empty."
    )
    stock: dict[str, Count] = Field({}, description="Part or id → the most pieces. Other modules may repeat freely.")

    @model_validator(mode="after")
    def _check_slots(self) -> Self:
        if self.use == []:
            raise BadValue("names no module; leave 'use' out to use them all", "use")
        if self.max_modules == 0:
            raise BadValue("an arm has at least one module; leave 'max_modules' out for no limit", "max_modules")
        if self.slots is None:
            return self
        if clash := [key for key in (*RULE_NAMES, "use") if key in self.model_fields_set]:
            raise BadValue(f"a space has either 'slots' or rules such as '{clash[0]}', not both", clash[0])
        if not 0 < len(self.slots) <= MAX_SLOTS:
            raise BadValue(f"a space has 1 to {MAX_SLOTS} slots, not {len(self.slots)}", "slots")
        if [] in self.slots:
            raise BadValue("a slot needs an id, or null to stay empty", "slots", self.slots.index([]))
        return self


class ObstacleRecord(ShapeRecord):
    """A box, cylinder, sphere or mesh in the world."""

    name: Text = Field("", description="Names the obstacle in results.")
    solid: Flag = Field(False, description="Fill a closed mesh, which is otherwise only a surface.")


Rating = Annotated[Literal["peak", "continuous"], choice("peak", "continuous")]


class TorqueRecord(Record):
    """Which torque rating limits the joints, and when."""

    hold: Rating = Field("peak", description="At rest.")
    move: Rating = Field("peak", description="In motion.")
    rms: Rating | None = Field(None, description="As the root mean square over the motion; no limit if absent.")


_BOTH = Shorthand(
    lambda value: value if isinstance(value, dict) else {"hold": value, "move": value}, {"enum": ["peak", "continuous"]}
)


class TaskRecord(Record):
    """A job for a modular arm. Units are SI."""

    format: FormatVersion = Field(1, description="The version of this format.")
    schema_: Text = Field("", alias="$schema", description="For editors.")
    name: Text = Field("", description="Free text; the file's name if absent.")
    extends: Text | None = Field(None, description="A task file or built-in example, whose keys these replace.")
    modules: Annotated[Any, Read(_database, {"type": "string"})] = Field(
        None, description="A built-in database, such as hebi, or a path relative to this file."
    )
    overrides: dict[str, OverrideRecord] = Field({}, description="Module id → figures that replace its own.")
    space: SpaceRecord | None = Field(None, description="Which assemblies to consider.")
    owned: dict[str, Count] = Field({}, description="Part or id → pieces that cost nothing in to_buy.")
    base: Many[BaseRecord] | None = Field(
        None, description="Where the arm is mounted: a pose, a region and yaw round it, or a list to choose among."
    )
    gravity: Vector3 = Field((0.0, 0.0, -9.81), description="m/s², in world axes.")
    payload: PayloadField | None = Field(None, description="kg at the TCP, or {mass, com, inertia, shapes}.")
    joint_stiffness: Positive | None = Field(None, description="N·m/rad, for revolute joints that state none.")
    torque: Annotated[TorqueRecord, _BOTH] | None = Field(
        None, description="Which torque rating limits the joints: peak, continuous, or {hold, move, rms}."
    )
    safety_factor: Positive = Field(1.0, description="Divides every torque limit.")
    tolerance: ToleranceRecord | None = Field(None, description="How near the tool must come to a goal.")
    uncertainty: UncertaintyRecord | None = Field(None, description="How far each goal may really be from its pose.")
    direction: Direction | None = Field(None, description="For force_along and stiffness_along.")
    wanted_stiffness: Stiffness | None = Field(
        None, description="For stiffness_mismatch, in N/m and world axes: three rows, or the diagonal."
    )
    goals: list[GoalRecord] = Field([], description="The poses to reach and the paths to follow, in order.")
    obstacles: list[ObstacleRecord] = Field([], description="What the arm must not touch.")
    collisions: Flag = Field(True, description="Check the arm against itself and the obstacles.")
    may_touch: NamePairs = Field((), description="Pairs of the arm's modules or links that may touch each other.")
    margin: NonNegative = Field(0.0, description="The clearance from obstacles, in m.")
    motion: Flag = Field(
        False, description="Also require a timed, collision-free motion. `cycle` and `torque.rms` turn it on."
    )
    cycle: Annotated[Literal["open", "closed"], choice("open", "closed")] = Field(
        "open", description="A closed motion ends in the posture in which it began."
    )
    max_tool_speed: PositiveLimit | None = Field(None, description="m/s, throughout the motion.")
    require: Requirements = Field({}, description="Metric → {min, max}.")
    rank_by: Many[Metric] = Field(["mass"], description="A metric, or a list whose later entries break ties.")
    distinct: Annotated[Literal["layout", "none"], choice("layout", "none")] = Field(
        "none", description="With layout, a search lists the best arm of each layout."
    )
    time_limit: PositiveLimit | None = Field(None, description="s, after which a search lists the best so far.")
    gap: NonNegative | None = Field(
        None, description="A search stops once its first arm is within this share of the best."
    )

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        if self.base == []:
            raise BadValue("needs a pose; leave 'base' out for the world's origin", "base")
        if not self.rank_by:
            raise BadValue("needs a metric", "rank_by")
        return self
