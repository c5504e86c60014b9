"""Reading modsearch's own task format."""

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from modsearch.errors import ModsearchError
from modsearch.files.document import Document
from modsearch.files.values import BadValue, Location
from modsearch.formats.native.goal_reader import item_names, read_goals
from modsearch.formats.native.override_records import override_figures
from modsearch.formats.native.requirement_records import read_requirements
from modsearch.formats.native.shape_records import MeshFiles, warn_of_mesh
from modsearch.formats.native.task_records import RULE_NAMES, SpaceRecord, TaskRecord, TorqueRecord
from modsearch.geometry.enclosure import is_closed
from modsearch.geometry.mesh_doubts import OBSTACLE_SIZES
from modsearch.robot.database import Database
from modsearch.robot.owned import Owned, owned_parts, part_named
from modsearch.robot.ranges import Range
from modsearch.space.options import Rules, SpaceOptions
from modsearch.space.patterns import matching_ids, slot_ids, stock_name
from modsearch.tasks.overrides import Override, count_fault
from modsearch.tasks.task import Obstacle, Stop, Task


def read_native_task(
    document: Document, record: TaskRecord, database: Database | None, *, replaced: Collection[str] = ()
) -> Task:
    """The task in `record`, for the modules of `database`. The keys in `replaced` are left out."""
    space = (record.space or SpaceRecord.model_validate({})).model_copy(update=dict.fromkeys({*replaced} - {"owned"}))
    stops = tuple(Stop(number, goal.dwell) for number, goal in enumerate(record.goals))
    torque, obstacles = record.torque or TorqueRecord.model_validate({}), _obstacles(document, record)
    with document.at():
        require = read_requirements(record.require)
    _check_coverage(document, record)
    regions = tuple(base.to_region() for base in record.base or ())
    return Task(
        goals=read_goals(document, record, [obstacle.name for obstacle in obstacles]),
        name=record.name or Path(document.label).stem,
        database=database,
        space_options=_space_options(document, space, database),
        overrides=_overrides(document, record, database),
        bases=tuple(base.centre() for base in record.base or ()) or (np.eye(4),),
        base_regions=regions if any(regions) else (),
        gravity=np.array(record.gravity),
        joint_stiffness=record.joint_stiffness,
        torque=torque.hold,
        moving_torque=None if torque.move == torque.hold else torque.move,
        rms_torque=torque.rms,
        closed=record.cycle == "closed",
        safety_factor=record.safety_factor,
        obstacles=obstacles,
        collisions=record.collisions,
        may_touch=record.may_touch,
        margin=record.margin,
        motion=_motion(document, record),
        stops=stops if any(stop.dwell for stop in stops) else (),
        max_tool_speed=record.max_tool_speed or math.inf,
        require=require,
        rank_by=tuple(dict.fromkeys(record.rank_by)),
        distinct=record.distinct,
        time_limit=record.time_limit,
        gap=record.gap,
        owned=() if "owned" in replaced else _owned(document, record, database),
    )


def _motion(document: Document, record: TaskRecord) -> bool:
    """A key that is about the motion alone turns it on, unless the task says otherwise."""
    keys = ["`torque.rms`"] * bool(record.torque and record.torque.rms) + ["`cycle`"] * (record.cycle == "closed")
    if "motion" not in record.model_fields_set:
        return bool(keys)
    if keys and not record.motion:
        document.warn(("motion",), f"without a motion, nothing checks {' and '.join(keys)}")
    return record.motion


def _check_coverage(document: Document, record: TaskRecord) -> None:
    places: list[Location] = [("require", key) for key in record.require if key.strip().lower() == "coverage"]
    for place in places:
        if (least := record.require[str(place[1])].min) > 1:
            raise document.error(
                (*place, "min"), f"coverage is a share from 0 to 1; for {least:g} %, write {least / 100:g}"
            )
    places += [("rank_by", number) for number, name in enumerate(record.rank_by) if name == "coverage"]
    if places and not any(goal.region for goal in record.goals):
        raise document.error(places[0], "coverage needs a goal with a `region`")


@contextmanager
def _placed(document: Document, *location: str | int) -> Iterator[None]:
    try:
        yield
    except ModsearchError as error:
        raise document.error(location, str(error)) from None


def _space_options(document: Document, space: SpaceRecord, database: Database | None) -> SpaceOptions:
    use: list[str] = []
    for number, used in enumerate(space.use or ()):
        with _placed(document, "space", "use", number):
            use += matching_ids(database, [used])
    slots: list[list[str | None]] = [[] for _ in space.slots or ()]
    for place, slot in enumerate(space.slots or ()):
        for number, id_ in enumerate(slot):
            with _placed(document, "space", "slots", place, number):
                slots[place] += slot_ids(database, [id_])
    stock = space.stock or {}
    for name in stock:
        with _placed(document, "space", "stock", name):
            stock_name(database, name)
    try:
        rules = Rules(**{name: getattr(space, name) for name in RULE_NAMES})
    except ModsearchError as error:
        raise document.error(("space", str(error).split()[0]), str(error)) from None
    return SpaceOptions(
        rules,
        use=None if space.use is None else tuple(dict.fromkeys(use)),
        slots=None if space.slots is None else tuple(tuple(dict.fromkeys(slot)) for slot in slots),
        stock=tuple(sorted(stock.items())),
        max_modules=space.max_modules,
    )


def _owned(document: Document, record: TaskRecord, database: Database | None) -> Owned:
    for name in record.owned:
        with _placed(document, "owned", name):
            part_named(database, name)
    return owned_parts(database, record.owned.items())


def _overrides(document: Document, record: TaskRecord, database: Database | None) -> tuple[Override, ...]:
    overrides = []
    for id_, given in record.overrides.items():
        with _placed(document, "overrides", id_):
            if database is not None and isinstance(database[id_], Range):
                raise ModsearchError("an override is for one module, not a range; name each of its members")
        figures = tuple(override_figures(given))
        for figure in figures:
            if database is not None and (fault := count_fault(figure, database[id_])):
                raise document.error(("overrides", id_, figure.key), fault)
        overrides.append(Override(id_, figures))
    return tuple(overrides)


def _obstacles(document: Document, record: TaskRecord) -> tuple[Obstacle, ...]:
    meshes = MeshFiles(document.source("obstacles").folder)
    names = item_names(document, "obstacles", [o.name for o in record.obstacles], repeats=True)
    obstacles = []
    for number, (name, obstacle) in enumerate(zip(names, record.obstacles, strict=True)):
        with document.at("obstacles", number):
            shape = obstacle.to_shape(meshes)
            if obstacle.solid and shape.mesh and not is_closed(shape.mesh):
                cause = f"the mesh '{shape.mesh.path.name}' is not closed, so it has no inside to fill"
                raise BadValue(f"{cause}; close its holes, or leave out `solid`", "solid")
        warn_of_mesh(document, ("obstacles", number), obstacle, shape, OBSTACLE_SIZES)
        obstacles.append(Obstacle(name, (shape,), solid=obstacle.solid))
    return tuple(obstacles)
