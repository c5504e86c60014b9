"""A task: what the arm must do, where, and how arms are compared."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import TYPE_CHECKING, Literal

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.geometry.shapes import Shape
from modsearch.metrics.registry import ON_REQUEST, POSTURE_METRICS
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.owned import Owned
from modsearch.robot.parts import Joint
from modsearch.space.options import SpaceOptions
from modsearch.tasks.base_region import BaseRegion, split_base
from modsearch.tasks.overrides import Override, adjusted_modules
from modsearch.tasks.targets import Target
from modsearch.tasks.variation import Approach, Region, Uncertainty

if TYPE_CHECKING:
    from modsearch.space.space import Space


Rating = Literal["peak", "continuous"]


@dataclass(frozen=True)
class Requirement:
    """A metric must lie from `low` to `high`."""

    metric: str
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True, eq=False)
class Payload:
    """`mass` in kg, with `com` (3,) in m and `inertia` (3, 3) in kg·m² about it, and `shapes`, in the tool's frame."""

    mass: float = 0.0
    com: Array = field(default_factory=lambda: np.zeros(3))
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))
    shapes: tuple[Shape, ...] = ()


@dataclass(frozen=True, eq=False)
class Goal:
    """One target to reach, or a path of closely spaced targets to follow without a jump in posture.

    `wrench` (6,) is the force (N) and moment (N·m) that the tool exerts at the TCP. It and `direction`, the
    unit vector of the directional metrics, are in the axes that `frame` names. `wanted_stiffness` (3, 3) is
    in N/m and world axes. `times` (s), one per target, fix when a path's targets are passed. The limits on
    the tool's speed (m/s) and turn rate (rad/s) hold along the path.

    With an `approach`, the targets begin with the way in and end with the way out. With a `region`, they are those
    of its centre. `require` limits metrics of posture here alone, and `touches` names the obstacles that the tool
    and the payload may touch here.
    """

    name: str
    targets: tuple[Target, ...]
    payload: Payload = field(default_factory=Payload)
    wrench: Array = field(default_factory=lambda: np.zeros(6))
    frame: Literal["world", "tool"] = "world"
    direction: Array | None = None
    wanted_stiffness: Array | None = None
    times: Array | None = None
    max_tool_speed: float = math.inf
    max_tool_turn_rate: float = math.inf
    region: Region | None = None
    uncertainty: Uncertainty | None = None
    approach: Approach | None = None
    require: tuple[Requirement, ...] = ()
    touches: tuple[str, ...] = ()

    @property
    def core(self) -> slice:
        """Where the goal's own pose, or path, lies among its targets."""
        steps = self.approach.steps if self.approach else 0
        return slice(steps, len(self.targets) - steps)


@dataclass(frozen=True)
class Stop:
    """A step of the motion: do goal number `goal`, then rest for `dwell` seconds.

    With `again`, only return to the posture in which that goal ended (or, with `at_start`, began).
    """

    goal: int
    dwell: float = 0.0
    again: bool = False
    at_start: bool = False


@dataclass(frozen=True, eq=False)
class Obstacle:
    """Shapes with their poses in the world. `visuals`, where given, are drawn in their place.

    A mesh is a surface, unless the obstacle is `solid`.
    """

    name: str
    shapes: tuple[Shape, ...]
    visuals: tuple[Shape, ...] = ()
    solid: bool = False


@dataclass(frozen=True, eq=False)
class Task:
    """A job for an arm. Get one from `load_task` or `make_task`.

    Attributes:
        goals: The poses to reach and the paths to follow.
        name: What messages and reports call it.
        database: The modules to build from, if the task names any.
        space_options: Which arms may be built from them.
        overrides: Figures that replace the modules' own.
        bases: The world poses (4, 4) at which the arm may be mounted, in m.
        gravity: (3,) in world axes, in m/s².
        joint_stiffness: For revolute joints that state none, in N·m/rad; estimated if None.
        torque: Which of a joint's torque limits counts at rest.
        safety_factor: Divides the torque limits.
        obstacles: What the arm must not touch.
        collisions: Whether collisions are checked.
        margin: The clearance from obstacles, in m.
        motion: Whether the motion between the goals is planned.
        stops: The order of the motion; if empty, each goal once.
        max_tool_speed: The limit throughout the motion, in m/s.
        max_tool_turn_rate: The limit throughout the motion, in rad/s.
        require: Limits on metrics, which a feasible arm meets.
        rank_by: The names of the metrics that arms are ranked by.
        moving_torque: Which torque limit counts in motion; the same as at rest if None.
        rms_torque: Which limits the root mean square over the motion, if any does.
        closed: Whether the motion ends in the posture in which it began.
        distinct: `layout` if a search lists only the best arm of each layout, else `none`.
        time_limit: The seconds after which a search stops, unless it is given its own limit.
        gap: Likewise the share of the best within which it stops.
        may_touch: Pairs of modules or bodies of an arm that are not tested against each other.
        warnings: What was doubtful when it and its modules were read.
        files: The task's file, and any database that replaced its own, as absolute paths or built-in names.
        base_regions: For each of `bases`, the region round it in which it may stand, or None. Empty if none has one.
        owned: Parts with their pieces, which cost nothing in `to_buy`.
    """

    goals: tuple[Goal, ...]
    name: str = ""
    database: Database | None = None
    space_options: SpaceOptions = field(default_factory=SpaceOptions)
    overrides: tuple[Override, ...] = ()
    bases: tuple[Array, ...] = field(default_factory=lambda: (np.eye(4),))
    gravity: Array = field(default_factory=lambda: np.array([0.0, 0.0, -9.81]))
    joint_stiffness: float | None = None
    torque: Rating = "peak"
    safety_factor: float = 1.0
    obstacles: tuple[Obstacle, ...] = ()
    collisions: bool = True
    margin: float = 0.0
    motion: bool = False
    stops: tuple[Stop, ...] = ()
    max_tool_speed: float = math.inf
    max_tool_turn_rate: float = math.inf
    require: tuple[Requirement, ...] = ()
    rank_by: tuple[str, ...] = ("mass",)
    moving_torque: Rating | None = None
    rms_torque: Rating | None = None
    closed: bool = False
    distinct: str = "none"
    time_limit: float | None = None
    gap: float | None = None
    may_touch: tuple[tuple[str, str], ...] = ()
    warnings: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    base_regions: tuple[BaseRegion | None, ...] = ()
    owned: Owned = ()

    @cached_property
    def space(self) -> "Space":
        """The assemblies that the task's database and space options allow."""
        from modsearch.space.space import space_from_options

        if self.database is None:
            raise ModsearchError(f"the task '{self.name}' names no modules; give a database with --db")
        return space_from_options(self.database, self.space_options)

    @cached_property
    def itinerary(self) -> tuple[Stop, ...]:
        """The steps of the motion. A closed one's last is the return to where the first began."""
        stops = self.stops or tuple(Stop(number) for number in range(len(self.goals)))
        if self.closed and stops:
            return (*stops, Stop(stops[0].goal, again=True, at_start=stops[0].at_start or not stops[0].again))
        return stops

    @cached_property
    def target_spans(self) -> list[slice]:
        """Where each goal's targets lie among those of all goals."""
        ends = accumulate(len(goal.targets) for goal in self.goals)
        return [slice(end - len(goal.targets), end) for goal, end in zip(self.goals, ends, strict=True)]

    @property
    def target_count(self) -> int:
        """The targets of all goals."""
        return self.target_spans[-1].stop if self.goals else 0

    @property
    def least_coverage(self) -> float:
        """The share of each region that an arm must do where it may miss some: what is required, and not none."""
        return max([1e-7, *(requirement.low for requirement in self.require if requirement.metric == "coverage")])

    def posture_metrics(self, asked: Collection[str]) -> list[str]:
        """Those to work out. One on request is among them only if it is `asked` for, or if the task limits it."""
        asked = {*asked, *(r.metric for r in self.require), *(r.metric for goal in self.goals for r in goal.require)}
        return [name for name in POSTURE_METRICS if name in asked or name not in ON_REQUEST]

    @property
    def chooses_base(self) -> bool:
        """Whether arms may stand in different places."""
        return len(self.bases) > 1 or bool(self.base_regions)

    def region_of(self, number: int) -> BaseRegion | None:
        """The region round one of `bases`."""
        return self.base_regions[number] if self.base_regions else None

    def base_pose(self, base: int) -> Array:
        """The world pose (4, 4) of a base: the number of one of `bases`, perhaps with a place in its region."""
        if not self.base_regions:
            return self.bases[base]
        number, place = split_base(base)
        return region.pose(self.bases[number], place) if (region := self.region_of(number)) else self.bases[number]

    def covering_bases(self, most: int) -> list[tuple[Array, float, float]]:
        """World poses, up to `most` for each region. Every base lies within so many m and rad of yaw of one."""
        found = []
        for base, region in zip_longest(self.bases, self.base_regions):
            if region is None:
                found.append((base, 0.0, 0.0))
                continue
            places, play = region.covering(most)
            found += [(region.pose(base, place), play, region.yaw) for place in places]
        return found

    def mounted_at(self, bases: Sequence[Array]) -> "Task":
        """The task with just these world poses (4, 4) for the base, if there are any."""
        return replace(self, bases=tuple(bases), base_regions=()) if len(bases) else self

    def allows_base(self, pose: Array) -> bool:
        """Whether the base may have this world pose (4, 4)."""
        return any(
            region.place_of(base, pose) is not None if region else np.allclose(base, pose, atol=1e-9)
            for base, region in zip_longest(self.bases, self.base_regions)
        )

    def only(self, goal: Goal) -> "Task":
        """The task with this one goal, whose own requirements have become the task's."""
        return replace(self, goals=(replace(goal, require=()),), require=(*self.require, *goal.require), stops=())

    def warned(self, messages: Sequence[str]) -> "Task":
        """The task with these among its `warnings`."""
        return replace(self, warnings=tuple(dict.fromkeys([*self.warnings, *messages]))) if messages else self

    def torque_limits(self, joints: Sequence[Joint], rating: Rating | None = None) -> Array:
        """The torque (N·m, or N) that each joint may use at rest, or under another `rating`, (n,)."""
        limits = [j.peak_torque if (rating or self.torque) == "peak" else j.continuous_torque for j in joints]
        return np.array(limits, float) / self.safety_factor

    def adjust_modules(self, modules: Sequence[Module], database_ids: frozenset[str]) -> tuple[Module, ...]:
        """The modules with this task's overrides and estimates, in place of those of any earlier task.

        An override must name one of them, of `database_ids` or of the task's database.
        """
        return adjusted_modules(self, modules, database_ids)

    def adjust(self, assembly: Assembly) -> Assembly:
        """The assembly with its modules as `adjust_modules` leaves them."""
        return replace(assembly, modules=self.adjust_modules(assembly.modules, assembly.database_ids))

    def __repr__(self) -> str:
        return f"Task({self.name!r}, {len(self.goals)} goals)"
