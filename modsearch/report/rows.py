"""What the page knows of every arm that it lists, with or without a 3D view: its figures, parts and commands."""

import math
import os
import shlex
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from modsearch.formats.order import order_csv, order_lines
from modsearch.geometry.poses import rpy_from_rotation
from modsearch.metrics.text import format_number
from modsearch.report.packing import SENTENCE_LENGTH, clipped
from modsearch.results.cautions import messages
from modsearch.results.poses import pose_text
from modsearch.results.result import Result, SearchResult
from modsearch.robot.module import currency_of


class Rows:
    """Makes the rows of a search that is stored in the folder `run`, if anywhere; perhaps in one `job` of several.

    Arms of one ranking are much alike, so a row holds numbers into `shared` in place of ids, lines and sentences.
    """

    def __init__(self, search: SearchResult, metrics: Sequence[str], run: str | None, job: int | None) -> None:
        self._search, self._metrics, self._run, self._job = search, metrics, run, job
        self.shared: dict[Hashable, int] = {}

    def row(self, result: Result, place: int, name: str) -> dict[str, Any]:
        """The arm at `place` among all that the page lists."""
        arm, values = result.assembly, [float(result.metrics.get(metric, math.nan)) for metric in self._metrics]
        lines = order_lines(arm)
        parts = [
            (
                clipped(line.modules[0].part),
                clipped(" · ".join(filter(None, (line.modules[0].part_name, line.modules[0].purchase.part_number)))),
                ", ".join(map(clipped, dict.fromkeys(key for module in line.modules for key in module.estimated))),
                str(len(line.places)),
                format_number(sum(module.mass for module in line.modules)),
                format_number(line.cost),
            )
            for line in lines
        ]
        return {
            "place": place,
            "name": clipped(name),
            "rank": result.rank,
            "reason": result.reason and clipped(result.reason, SENTENCE_LENGTH),
            "values": [float(f"{value:.9g}") for value in values],
            "texts": list(map(format_number, values)),
            "base": base_number(self._search, result),
            "layout": self._number(clipped(result.layout)),
            "variants": result.variants,
            "mounting": self._number(pose_text(result.base)),
            "modules": [self._number(clipped(id_)) for id_ in arm.module_ids],
            "cautions": [self._number(clipped(line, SENTENCE_LENGTH)) for line in messages(result.cautions)],
            "parts": list(map(self._number, parts)),
            "totals": [sum(len(line.places) for line in lines), format_number(arm.mass), format_number(arm.cost)],
            "currency": self._number(clipped(currency_of(arm.modules))),
            "order": list(map(self._number, order_csv(arm).split("\r\n"))),
            "choice": shlex.join(self._choice(result)),
        }

    def _number(self, value: Hashable) -> int:
        return self.shared.setdefault(value, len(self.shared))

    def _choice(self, result: Result) -> list[str]:
        """The arguments by which `export` and `analyze` know the arm."""
        task, ranking = self._search.task, self._search.ranking
        # Ranks shift when an unfinished run is resumed.
        if self._run is not None and result.rank and self._search.complete:
            # The run may be searched again by another ranking.
            order = "--pareto" if ranking.pareto else "--rank-by"
            job = [] if self._job is None else ["--job", str(self._job + 1)]
            return [_not_a_flag(self._run), "--rank", str(result.rank), order, ",".join(ranking.names), *job]
        source, *database = task.files or ("TASK",)
        file = result.name if result.name and os.path.isfile(result.name) else None
        words = [source, "--assembly", os.path.abspath(file) if file else ",".join(result.assembly.module_ids)]
        words += [word for name in database for word in ("--db", name)]
        if not np.allclose(result.base, np.eye(4)) or task.chooses_base:
            numbers = (*result.base[:3, 3], *rpy_from_rotation(result.base[:3, :3]))
            words.append("--base=" + ",".join(f"{round(float(number), 12) + 0:.12g}" for number in numbers))
        if result.rank and ranking.names != task.rank_by and not (ranking.own or ranking.pareto):
            words += ["--rank-by", ",".join(ranking.names)]
        return words + ["--motion"] * task.motion + ["--no-collisions"] * (not task.collisions)


def base_number(search: SearchResult, result: Result) -> int | None:
    """Which of the task's bases an arm stands on, from 1; None if the task has only one, or a region."""
    bases = search.task.bases
    if len(bases) < 2 or search.task.base_regions:
        return None
    return int(np.abs(np.array(bases) - result.base).sum(axis=(1, 2)).argmin()) + 1


def _not_a_flag(path: str) -> str:
    return f"./{path}" if path.startswith("-") else path
