"""What a task changes in a module, and how the next task undoes it."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from modsearch.errors import ModsearchError, suggest, warn
from modsearch.robot.database import sold_id, variant_suffix
from modsearch.robot.figures import figure_of, with_figures
from modsearch.robot.module import Figure, Module, Origin, Owner
from modsearch.robot.parts import Joint
from modsearch.robot.ranges import THROUGH
from modsearch.robot.variants import REVERSED

if TYPE_CHECKING:
    from modsearch.tasks.task import Task

# A strain-wave gear has about 12,000 N·m/rad at 40 N·m and 20,000 at 75 N·m; see docs/metrics.md.
_STIFFNESS_PER_TORQUE = 280.0
_FALLBACK_STIFFNESS = {"revolute": 2e4, "prismatic": 1e6}
_OTHER_END: dict[Owner, Owner] = {"inlet": "outlet", "outlet": "inlet"}


@dataclass(frozen=True)
class Override:
    """Figures that replace those of the module with this id, and of its variants.

    One value stands for all of its joints, and None leaves a joint as it is.
    """

    module: str
    figures: tuple[Figure, ...] = ()


def count_fault(figure: Figure, module: Module) -> str | None:
    """Why an override's figure does not fit the module's joints, if it does not."""
    if figure.owner != "joints":
        return None
    if not module.dof:
        return f"module '{module.id}' has no joint"
    if len(figure.values) not in (1, module.dof):
        return f"needs one value, or one for each of the module's {module.dof} joint(s), not {len(figure.values)}"
    return None


def adjusted_modules(task: "Task", modules: Sequence[Module], database_ids: frozenset[str]) -> tuple[Module, ...]:
    """See `Task.adjust_modules`."""
    origins = [module.origin for module in modules if module.origin]
    partial = not database_ids and any(origin.stored for origin in origins)
    known = database_ids.union(
        (module.id for module in modules), *{origin.database_ids for origin in origins if not database_ids}
    )
    _check_ids(task, known, partial)
    _check_pairs(task, known, modules)
    given = {override.module: override.figures for override in task.overrides}
    adjusted = {}
    for module in dict.fromkeys(modules):
        figures = _figures_for(module, given)
        own = _restored(task, module, figures)
        changed, before = _adjusted(task, own, figures)
        adjusted[module] = replace(changed, origin=Origin(before, own.estimated, known, partial))
    return tuple(adjusted[module] for module in modules)


def named_ids(task: "Task", modules: Iterable[Module]) -> list[str]:
    """The ids that the task's overrides and `may_touch` name, also in each variant that `modules` have."""
    touching = (name.partition("/")[0] for pair in task.may_touch for name in pair)
    suffixes = sorted({"", *map(variant_suffix, modules)})
    return [id_ + suffix for id_ in (*(each.module for each in task.overrides), *touching) for suffix in suffixes]


def adjusted_member(task: "Task", member: Module, each: Module) -> Module:
    """A member of the range `each`, which is adjusted already. One among the `named_ids` is in no range."""
    changed, before = _adjusted(task, member, ())
    return replace(changed, origin=each.origin and replace(each.origin, figures=before))


def overridden(task: "Task", module: Module, override: Override) -> Module:
    """The module with this override's figures, and no estimates."""
    return with_figures(module, [_spelt_out(task, module, figure) for figure in override.figures])


def stored_modules(task: "Task", modules: Sequence[Module]) -> tuple[Module, ...]:
    """The modules of a run that `task` searched, each with as much of its origin as the run tells."""
    given = {override.module: override.figures for override in task.overrides}
    ids = frozenset([*given, *(module.id for module in modules)])
    found = []
    for module in modules:
        origin = module.origin or Origin(_lost_figures(task, module, given.get(module.id, ())), module.estimated)
        found.append(replace(module, origin=replace(origin, database_ids=ids, stored=True)))
    return tuple(found)


def _figures_for(module: Module, given: Mapping[str, tuple[Figure, ...]]) -> tuple[Figure, ...]:
    """Its own overrides, over those of the module that it is a variant of."""
    own, sold = given.get(module.id, ()), sold_id(module)
    if sold == module.id:
        return own
    shared = [_reversed(figure) if module.id.endswith(REVERSED) else figure for figure in given.get(sold, ())]
    return tuple({figure[:2]: figure for figure in (*shared, *own)}.values())


def _reversed(figure: Figure) -> Figure:
    """For the module mounted outlet first."""
    values = figure.values[::-1]
    if figure.key == "range":
        values = tuple(limits and (-limits[1] + 0.0, -limits[0] + 0.0) for limits in values)
    return Figure(_OTHER_END.get(figure.owner, figure.owner), figure.key, values)


def _is_known(task: "Task", id_: str, known: frozenset[str]) -> bool:
    """Without the task's database, a range is known only by its ends, so any id between them counts."""
    if id_ in known or (task.database is not None and id_ in task.database):
        return True
    spans = (name.split(THROUGH) for name in known if task.database is None and name.count(THROUGH) == 1)
    for first, last in spans:
        pieces = [re.split(r"(\d+(?:\.\d+)?)", text) for text in (first, id_, last)]
        if len(set(map(len, pieces))) == 1 and all(
            min(float(a), float(c)) <= float(b) <= max(float(a), float(c)) if place % 2 else a == b
            for place, (a, b, c) in enumerate(zip(*pieces, strict=True))
        ):
            return True
    return False


def _check_ids(task: "Task", known: frozenset[str], partial: bool) -> None:
    for id_ in [override.module for override in task.overrides if not _is_known(task, override.module, known)]:
        place = f"the task '{task.name}': overrides"
        if not partial:
            raise ModsearchError(f"{place}: there is no module '{id_}'; {suggest(id_, known)}")
        warn(f"{place}: the stored run has no module '{id_}'; {suggest(id_, known)}")


def _check_pairs(task: "Task", known: frozenset[str], modules: Sequence[Module]) -> None:
    """An unknown name only warns, since the task may serve several arms."""
    if not task.may_touch:
        return
    named, db = {name for pair in task.may_touch for name in pair}, task.database
    if db is not None:
        holders = {name.partition("/")[0] for name in named}
        modules = (*modules, *db.modules, *(db[id_] for id_ in holders if id_ in db))
    names = known.union(*(module.body_names(body) for module in modules for body in module.bodies))
    for name in sorted(name for name in named - names if not _is_known(task, name, known)):
        warn(f"the task '{task.name}': may_touch: there is no module or link '{name}'; {suggest(name, names)}")


def _adjusted(task: "Task", own: Module, given: Iterable[Figure]) -> tuple[Module, tuple[Figure, ...]]:
    """The module as the task has it, and the figures of `own` that this replaces."""
    figures = [_spelt_out(task, own, figure) for figure in given]
    module = with_figures(own, figures)
    estimated = [key for key in own.estimated if not _is_replaced(own, key, given)]
    derived = list(_derived_figures(task, module))
    if any(figure.key == "stiffness" for figure in derived):
        estimated.append("stiffness")
    before = dict.fromkeys(figure_of(own, owner, key) for owner, key, _ in (*figures, *derived))
    return replace(with_figures(module, derived), estimated=tuple(dict.fromkeys(estimated))), tuple(before)


def _spelt_out(task: "Task", module: Module, figure: Figure) -> Figure:
    """An override's figure with a value for each part."""
    if fault := count_fault(figure, module):
        raise ModsearchError(f"the task '{task.name}': overrides.{module.id}.{figure.key}: {fault}")
    own = figure_of(module, figure.owner, figure.key).values
    values = figure.values * len(own) if len(figure.values) == 1 else figure.values
    return figure._replace(values=tuple(old if new is None else new for old, new in zip(own, values, strict=True)))


def _is_replaced(module: Module, key: str, given: Iterable[Figure]) -> bool:
    """Whether the overrides leave none of the module's own figures of this key."""
    owners = {figure.owner for figure in given if figure.key == key and None not in figure.values}
    if owners == {"inlet"} or owners == {"outlet"}:
        return getattr(module.outlet if "inlet" in owners else module.inlet, key) in (None, math.inf)
    return bool(owners)


def _derived_figures(task: "Task", module: Module) -> Iterator[Figure]:
    """The task's pairs that may touch, a stiffness for each joint without, and a continuous torque within the peak."""
    if pairs := [pair for pair in task.may_touch if any(pair[0] in module.body_names(b) for b in module.bodies)]:
        yield Figure("module", "may_touch", ((*module.may_touch, *pairs),))
    joints = module.joints
    if any(joint.stiffness is None for joint in joints):
        yield Figure("joints", "stiffness", tuple(j.stiffness or _estimated_stiffness(task, j) for j in joints))
    if "continuous" in (task.torque, task.moving_torque, task.rms_torque):
        rated = figure_of(module, "joints", "continuous_torque")
        if None in rated.values:
            raise ModsearchError(
                f"the task '{task.name}' asks for continuous torque, and module '{module.id}' states none; "
                "give its `continuous_torque` in `overrides`"
            )
        capped = tuple(min(torque, joint.peak_torque) for torque, joint in zip(rated.values, joints, strict=True))
        if capped != rated.values:
            yield rated._replace(values=capped)


def _estimated_stiffness(task: "Task", joint: Joint) -> float:
    if joint.type == "revolute" and task.joint_stiffness is not None:
        return task.joint_stiffness
    if joint.type == "revolute" and 0 < joint.peak_torque < math.inf:
        return _STIFFNESS_PER_TORQUE * joint.peak_torque
    return _FALLBACK_STIFFNESS[joint.type]


def _restored(task: "Task", module: Module, given: Collection[Figure]) -> Module:
    """The module as its database has it."""
    if module.origin is None:
        return module
    kept = [figure for figure in module.origin.figures if figure.values]
    lost = [figure for figure in module.origin.figures if not figure.values]
    own = replace(with_figures(module, kept), estimated=module.origin.estimated, origin=None)
    return _recovered(task, own, lost, given) if lost else own


def _lost_figures(task: "Task", module: Module, given: Iterable[Figure]) -> tuple[Figure, ...]:
    """What `task` replaced in a module that release 0.1.0 stored, without values, since it kept none."""
    lost = [figure._replace(values=()) for figure in given]
    estimates = [(task.joint_stiffness, _estimated_stiffness(task, joint)) for joint in module.joints]
    if "stiffness" in module.estimated and any(j.stiffness in e for j, e in zip(module.joints, estimates, strict=True)):
        lost.append(Figure("joints", "stiffness", ()))
    return tuple(lost)


def _recovered(task: "Task", module: Module, lost: Sequence[Figure], given: Collection[Figure]) -> Module:
    """The module with its lost figures from the task's database; without one, a warning names those that stay."""
    listed = task.database.by_id.get(module.id) if task.database else None
    if listed and listed.dof == module.dof:
        module = with_figures(module, (figure_of(listed, owner, key) for owner, key, _ in lost))
        return replace(module, estimated=listed.estimated)
    replaced_again = {figure[:2] for figure in given if None not in figure.values}
    for figure in lost:
        if figure.key == "stiffness" and "stiffness" in module.estimated:
            module = with_figures(module, [figure._replace(values=(None,) * module.dof)])
        elif figure[:2] not in replaced_again:
            warn(
                f"module '{module.id}' keeps the {figure.key} that the task of its stored run gave it; "
                f"for the database's own, name the `modules` of the task '{task.name}'"
            )
    return module
