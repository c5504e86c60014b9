"""The arms that get a 3D view."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from modsearch.analysis.posture import analyze_posture
from modsearch.errors import ModsearchError
from modsearch.geometry.mesh import Piece
from modsearch.geometry.shapes import Shape
from modsearch.report import torques
from modsearch.report.goals import goal_facts
from modsearch.report.meshes import mesh_data, rod, simplified, surface
from modsearch.report.packing import SENTENCE_LENGTH, clipped, packed, script_json, spread
from modsearch.report.payloads import Payloads
from modsearch.report.postures import posture_data
from modsearch.results.result import Result, SearchResult
from modsearch.robot.module import Module

MOST_GOALS, MOST_TRIANGLES = 20, 1_500
MOST_PATH_POSTURES, MOST_MOTION_SAMPLES = 100, 500
_MOST_NAMED = 12


class Gallery:
    """Arms, and the modules that they share, in at most `room` bytes."""

    def __init__(self, search: SearchResult, payloads: Payloads, room: int) -> None:
        self._search, self._payloads, self._room = search, payloads, room
        self.arms: list[dict[str, Any]] = []
        self.modules: list[dict[str, Any]] = []
        self._numbers: dict[str, int] = {}
        self._omissions: dict[str, None] = {}

    def add(self, result: Result, place: int) -> bool:
        """Add the arm at `place` among all that the page lists, if there is room."""
        new = {module.id: module for module in result.assembly.modules if module.id not in self._numbers}
        numbers = self._numbers | {id_: number for number, id_ in enumerate(new, len(self.modules))}
        length = sum(np.linalg.norm(link.end[:3, 3]) for link in result.assembly.chain.links)
        modules = [_module(module, 0.015 * float(length or 1)) for module in new.values()]
        arm = self._arm(result, numbers) | {"place": place}
        if (size := len(script_json([arm, modules]))) > self._room:
            return False
        self._room, self._numbers = self._room - size, numbers
        self.arms.append(arm)
        self.modules += modules
        return True

    @property
    def omissions(self) -> list[str]:
        """What the views leave out or simplify."""
        sentences = {
            "shapeless": "These modules have no shapes, so they are drawn as rods and never collide: {}.",
            "unread": "These modules' meshes could not be read, so they are drawn as rods: {}.",
            "coarse": "These modules are drawn with fewer triangles than they have: {}.",
        }
        named = {key: [module["id"] for module in self.modules if module["drawn"] == key] for key in sentences}
        return [*self._omissions, *(sentences[key].format(some_of(ids)) for key, ids in named.items() if ids)]

    def _arm(self, result: Result, numbers: dict[str, int]) -> dict[str, Any]:
        assembly, chain = result.assembly, result.assembly.chain
        return {
            "modules": [numbers[id_] for id_ in assembly.module_ids],
            "base": result.base[:3].ravel(),
            "ends": [link.end[:3].ravel().round(7) for link in chain.links],
            "slides": [joint.type != "revolute" for joint in chain.joints],
            "rest": np.clip(0.0, chain.figures("lower"), chain.figures("upper")),
            "segments": [
                {"link": link, "place": place, "segment": part.segment, "pose": part.pose[:3].ravel().round(7)}
                for link, place, part in chain.parts()
            ],
            "goals": [self._goal(result, number) for number in self._goal_numbers(result)],
            "motion": self._motion(result),
        }

    def _goal_numbers(self, result: Result) -> list[int]:
        count = len(result.goals)
        if count > MOST_GOALS:
            self._omit(f"Each arm is shown at {MOST_GOALS} of the {count:,} goals, those that it fails first.")
        failed = [number for number, goal in enumerate(result.goals) if goal.problem]
        return sorted(list(dict.fromkeys([*failed, *spread(count, MOST_GOALS)]))[:MOST_GOALS])

    def _goal(self, result: Result, number: int) -> dict[str, Any]:
        task, found = self._search.task, result.goals[number]
        data: dict[str, Any] = {
            "name": clipped(found.name),
            "problem": found.problem and clipped(found.problem, SENTENCE_LENGTH),
            "facts": goal_facts(task.goals[number]),
            "q": found.q,
            "worst": None if found.pose is None else found.pose[:3, 3].round(4),
            "payload": self._payloads.number(task.goals[number].payload.shapes),
            "stroke": task.goals[number].approach is not None,
        }
        if found.q is None:
            return data
        data |= posture_data(analyze_posture(result.assembly, task, task.goals[number], result.base, found.q))
        data["torques"] = torques.at_goal(task, task.goals[number], result, found)
        if found.path is not None:
            weakest = int(np.abs(found.path - found.q).sum(axis=1).argmin())
            kept = sorted({weakest, *spread(len(found.path), MOST_PATH_POSTURES)})
            if len(kept) < len(found.path):
                self._omit(f"A long path is shown in about {MOST_PATH_POSTURES} of its postures.")
            data["path"] = {"q": packed(found.path[kept]), "poses": kept, "weakest": kept.index(weakest)}
        return data

    def _motion(self, result: Result) -> dict[str, Any] | None:
        if result.trajectory is None:
            return None
        t, q = result.trajectory
        kept = spread(len(t), MOST_MOTION_SAMPLES)
        if len(kept) < len(t):
            self._omit(f"A long motion is played from {MOST_MOTION_SAMPLES} of its samples, and may cut corners.")
        if len(t) > torques.MOST_SAMPLES:
            self._omit(f"A motion of more than {torques.MOST_SAMPLES:,} samples has no torque margins.")
        return {
            "t": packed(t[kept]),
            "q": packed(q[kept]),
            "carried": self._payloads.carried(result),
            "torques": torques.in_motion(self._search.task, result),
        }

    def _omit(self, sentence: str) -> None:
        self._omissions[sentence] = None


def some_of(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(map(clipped, names[:_MOST_NAMED])) + more


def _module(module: Module, radius: float) -> dict[str, Any]:
    """A mesh for each segment, in its frame. Without shapes, rods of this radius stand in."""
    try:
        meshes = [surface(s for body in segment.bodies for s in body.shapes) for segment in module.segments]
        largest = max(len(mesh.faces) for mesh in meshes)
        drawn = "coarse" if largest > MOST_TRIANGLES else "whole" if largest else "shapeless"
    except ModsearchError:  # a search without collisions never opened the file
        drawn = "unread"
    if drawn in ("shapeless", "unread"):
        meshes = _rods(module, radius)
        drawn = drawn if any(len(mesh.faces) for mesh in meshes) else "whole"
    return {
        "id": clipped(module.id),
        "kind": module.kind,
        "drawn": drawn,
        "segments": [mesh_data(simplified(mesh, MOST_TRIANGLES)) for mesh in meshes],
    }


def _rods(module: Module, radius: float) -> list[Piece]:
    hub = Shape("cylinder", (1.8 * radius, 3 * radius))
    return [
        surface([*rod(segment.end[:3, 3], radius), *[hub] * (number > 0)])
        for number, segment in enumerate(module.segments)
    ]
