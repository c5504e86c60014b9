"""What the tool holds: at each goal, and during the motion."""

from collections.abc import Hashable
from itertools import zip_longest

import numpy as np

from modsearch.errors import ModsearchError
from modsearch.geometry.shapes import Shape
from modsearch.report.meshes import mesh_data, simplified, surface
from modsearch.results.result import Result
from modsearch.tasks.carrying import carried_shapes
from modsearch.tasks.task import Task

MOST_PAYLOADS, MOST_TRIANGLES = 20, 1_500


class Payloads:
    """A task's different payloads as `meshes` in the tool's frame. What is left out is added to `omissions`."""

    def __init__(self, task: Task, omissions: list[str]) -> None:
        self._task, self._numbers = task, dict[Hashable, int]()
        self.meshes: list[dict[str, str]] = []
        different = list(
            {_key(goal.payload.shapes): goal.payload.shapes for goal in task.goals if goal.payload.shapes}.values()
        )
        for shapes in different[:MOST_PAYLOADS]:
            try:
                self.meshes.append(mesh_data(simplified(surface(shapes), MOST_TRIANGLES)))
            except ModsearchError:  # a search without collisions never opened the file
                continue
            self._numbers[_key(shapes)] = len(self._numbers)
        if len(self.meshes) < len(different):
            omissions.append(f"{len(self.meshes)} of the {len(different):,} payloads with shapes are drawn.")

    def number(self, shapes: tuple[Shape, ...]) -> int | None:
        """Which of `meshes` these shapes are, if any."""
        return self._numbers.get(_key(shapes))

    def carried(self, result: Result) -> list[tuple[float, int | None]]:
        """Each time (s) in the arm's motion from which it holds another payload, and that payload's number."""
        if result.trajectory is None or not self.meshes:
            return []
        (t, q), order = result.trajectory, [stop.goal for stop in self._task.itinerary]
        changes, sample = list[tuple[float, int | None]](), 0

        def hold(shapes: tuple[Shape, ...]) -> None:
            if not changes or changes[-1][1] != self.number(shapes):
                changes.append((float(t[sample]), self.number(shapes)))

        def arrival(goal: int, end: int) -> int:
            """The next sample with the tool at the goal's first or last target."""
            target = self._task.goals[goal].targets[end]
            return sample + int(target.met_by(tool[sample:]).argmax())

        tool = np.array([result.assembly.chain.frames(posture, result.base)[-1] for posture in q])
        for goal, following in zip_longest(order, order[1:]):
            sample = arrival(goal, 0)
            hold(self._task.goals[goal].payload.shapes)
            sample = arrival(goal, self._task.goals[goal].core.stop - 1)
            sample = arrival(goal, -1)
            if following is not None:
                hold(carried_shapes(self._task, goal, following))
        return changes


def _key(shapes: tuple[Shape, ...]) -> Hashable:
    return tuple((shape.kind, shape.size, shape.mesh, shape.pose.tobytes()) for shape in shapes)
