"""CoBRA's goals: those with poses become `Goal`s, and their order, pauses and returns become `Stop`s."""

import math
from dataclasses import replace
from difflib import get_close_matches
from itertools import pairwise

import numpy as np

from modsearch.errors import suggest
from modsearch.files.document import Document
from modsearch.formats.cobra.pose_reader import Frames
from modsearch.formats.cobra.task_records import CobraGoalRecord, CobraTaskRecord, TrajectoryRecord
from modsearch.formats.native.goal_reader import unit_or_none
from modsearch.tasks.paths import MAX_TARGETS, BadPath, densify
from modsearch.tasks.targets import Target, Tolerance
from modsearch.tasks.task import Goal, Stop


def read_cobra_goals(
    document: Document, task: CobraTaskRecord, frames: Frames
) -> tuple[tuple[Goal, ...], tuple[Stop, ...]]:
    """The goals in the order in which they are first done, and the steps of the motion."""
    for number, record in enumerate(task.goals):
        _check_goal(document, number, record)
    order = _order(document, task)
    goals: list[Goal] = []
    places: dict[int, int] = {}
    room = MAX_TARGETS
    for number in dict.fromkeys(order):
        record = task.goals[number]
        if record.goalPose or record.trajectory:
            places[number] = len(goals)
            goals.append(_goal(document, number, record, frames, room))
            room -= len(goals[-1].targets)
    if task.goals and not goals:
        raise document.error(("goals",), "a pause or a return cannot be honoured without a goal that has a pose")

    stops: list[Stop] = []
    # The return to the posture that the arm is in now, and to the one in which each goal left it.
    start = here = Stop(0, again=True, at_start=True)
    left_in: dict[str, Stop] = {}
    for number in order:
        record = task.goals[number]
        if number in places:
            stops.append(Stop(places[number]))
            here = Stop(places[number], again=True)
        else:
            if record.type == "returnTo":
                if record.returnToGoal is not None and record.returnToGoal not in left_in:
                    cause = f"'{record.returnToGoal}' is not a goal that comes before this one"
                    raise document.error(("goals", number, "returnToGoal"), cause)
                here = start if record.returnToGoal is None else left_in[record.returnToGoal]
            if record.type == "returnTo" or not stops:
                stops.append(here)
            stops[-1] = replace(stops[-1], dwell=stops[-1].dwell + (record.duration or 0.0))
            tolerances = _constraint_tolerances(document, number, record, frames)
            goals[here.goal] = _constrained(goals[here.goal], 0 if here.at_start else -1, tolerances)
        left_in[record.ID] = here
    return tuple(goals), _starting_with_a_goal(stops, goals)


def _check_goal(document: Document, number: int, record: CobraGoalRecord) -> None:
    for key in record.model_extra or ():
        if near := get_close_matches(key, CobraGoalRecord.model_fields, n=1, cutoff=0.75):
            raise document.error(("goals", number, key), f"unknown key '{key}'; did you mean '{near[0]}'?")
        document.warn(("goals", number, key), "CoBRA gives this key no meaning, so it is left out")
    for place, constraint in enumerate(record.constraints):
        if constraint.type in ("basePlacement", "allGoalsFulfilled", "allGoalsFulfilledInOrder"):
            cause = f"'{constraint.type}' is a constraint of the task, not of one goal"
            raise document.error(("goals", number, "constraints", place), cause)


def _order(document: Document, task: CobraTaskRecord) -> list[int]:
    """The file's goals by number: as listed if that meets the stated order, else the ordered ones first."""
    numbers: dict[str, int] = {}
    for number, goal in enumerate(task.goals):
        if numbers.setdefault(goal.ID, number) != number:
            raise document.error(("goals", number, "ID"), f"two goals have the ID '{goal.ID}'")
    stated = {}
    for place, constraint in enumerate(task.constraints):
        for index, id_ in enumerate(constraint.order or ()):
            if id_ not in numbers:
                cause = f"there is no goal '{id_}'; {suggest(id_, numbers)}"
                raise document.error(("constraints", place, "order", index), cause)
        stated[place] = [numbers[id_] for id_ in constraint.order or ()]
    order = list(numbers.values())
    if not all(_keeps(order, wanted) for wanted in stated.values()):
        longest = max(stated.values(), key=len)
        order = longest + sorted(set(order) - set(longest))
    for place, wanted in stated.items():
        if not _keeps(order, wanted):
            cause = "this order cannot be honoured together with the task's other one; merge them"
            raise document.error(("constraints", place, "order"), cause)
    return order


def _keeps(order: list[int], wanted: list[int]) -> bool:
    rest = iter(order)
    return all(number in rest for number in wanted)


def _goal(document: Document, number: int, record: CobraGoalRecord, frames: Frames, room: int) -> Goal:
    if room < 1:
        raise document.error(("goals", number), f"a task may have at most {MAX_TARGETS:,} poses")
    times = None
    if record.goalPose:
        with document.at("goals", number, "goalPose"):
            targets = [frames.target(record.goalPose)]
    elif record.trajectory:
        targets, times = _path(document, number, record.trajectory, frames, room)
    tolerances = _constraint_tolerances(document, number, record, frames)
    # CoBRA's wrench acts on the tool; a goal's is what the tool exerts.
    wrench = 0.0 - np.array([*(record.externalForce or (0, 0, 0)), *(record.externalTorque or (0, 0, 0))])
    return Goal(
        record.ID,
        tuple(Target(target.pose, target.tolerances + tolerances) for target in targets),
        wrench=wrench,
        direction=unit_or_none(tuple(wrench[:3])),
        times=times,
        max_tool_speed=min((c.v_max for c in record.constraints), default=math.inf),
        max_tool_turn_rate=min((c.o_max for c in record.constraints), default=math.inf),
    )


def _path(
    document: Document, number: int, trajectory: TrajectoryRecord, frames: Frames, room: int
) -> tuple[list[Target], np.ndarray | None]:
    location = "goals", number, "trajectory", "pose"
    given = []
    for index, record in enumerate(trajectory.pose):
        with document.at(*location, index):
            given.append(frames.target(record))
    # A repeated pose adds nothing, unless it has its own time or tolerance.
    tolerances = [(p.toleranceProjection, p.tolerance, p.toleranceFrame) for p in trajectory.pose]
    keep = [bool(trajectory.t) or before != after for before, after in pairwise(tolerances)]
    try:
        poses, places = densify([target.pose for target in given], room=room, keep_repeats=keep)
    except BadPath as bad:
        raise document.error((*location, bad.pose), str(bad)) from None
    targets = [
        given[int(place)] if place.is_integer() else frames.target(trajectory.pose[round(place)], pose)
        for pose, place in zip(poses, places.tolist(), strict=True)
    ]
    return targets, np.interp(places, range(len(given)), trajectory.t) if trajectory.t else None


def _constraint_tolerances(
    document: Document, number: int, record: CobraGoalRecord, frames: Frames
) -> tuple[Tolerance, ...]:
    tolerances: list[Tolerance] = []
    for place, constraint in enumerate(record.constraints):
        if constraint.pose:
            with document.at("goals", number, "constraints", place, "pose"):
                tolerances += frames.tolerances(constraint.pose)
    return tuple(tolerances)


def _constrained(goal: Goal, index: int, tolerances: tuple[Tolerance, ...]) -> Goal:
    targets = list(goal.targets)
    targets[index] = Target(targets[index].pose, targets[index].tolerances + tolerances)
    return replace(goal, targets=tuple(targets))


def _starting_with_a_goal(stops: list[Stop], goals: list[Goal]) -> tuple[Stop, ...]:
    """The motion starts in the first goal, so a rest before a single pose is a rest in it."""
    first = next((index for index, stop in enumerate(stops) if not stop.again), 0)
    rest = sum(stop.dwell for stop in stops[:first])
    if first and rest and len(goals[0].targets) > 1:
        return (Stop(0, rest, again=True, at_start=True), *stops[first:])
    return tuple(replace(s, dwell=s.dwell + rest) if i == 0 else s for i, s in enumerate(stops[first:]))
