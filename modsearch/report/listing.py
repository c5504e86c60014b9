"""The rows of the ranking, and the Pareto fronts among them."""

import math
import os
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.metrics.text import heading
from modsearch.report.packing import clipped, script_json, spread
from modsearch.report.rows import Rows
from modsearch.results.result import Result, SearchResult
from modsearch.results.tables import shown_metrics

MOST_ROWS, MOST_BYTES, MOST_METRICS = 3_000, 3_000_000, 24
MOST_UNRANKED = 50


def front(first: Array, second: Array) -> Array:
    """The indices of the points that no other beats, lower being better, in order of `first`.

    Of equal points the earliest stands for all. A point that is not finite takes no part.
    """
    known = np.flatnonzero(np.isfinite(first) & np.isfinite(second))
    order = known[np.lexsort((second[known], first[known]))]
    best_before = np.minimum.accumulate(np.append(np.inf, second[order]))[:-1]
    return order[second[order] < best_before]


class Listing:
    """A search's results as a table of `metrics`, of which the first `columns` are shown.

    `unranked` are the closest and the compared arms, each with its name. Their places follow those of the results.
    `run` and `job` are as for `Rows`.
    """

    def __init__(self, search: SearchResult, run: str | None = None, job: int | None = None) -> None:
        self._search, self._run, self._job = search, run, job
        self.unranked: list[tuple[str, Result]] = [
            *((f"Closest {number}", arm) for number, arm in enumerate(search.closest, 1)),
            *((os.path.basename(arm.name or "") or "The arm", arm) for arm in search.compared[:MOST_UNRANKED]),
        ]
        shown = shown_metrics(search)
        firsts = search.results[:1] or (*search.compared, *search.closest)
        known = dict.fromkeys(name for result in firsts for name in result.metrics)
        self.metrics = list(dict.fromkeys([*shown, *known]))[:MOST_METRICS]
        self.columns = min(len(shown), MOST_METRICS)
        rows = [[result.metrics.get(name, math.nan) for name in self.metrics] for result in search.results]
        self._figures = np.array(rows, float).reshape(-1, len(self.metrics))

    @cached_property
    def fronts(self) -> dict[tuple[int, int], Array]:
        """For each pair of metrics, the places of the results on its front."""
        signs = [-1 if self._search.ranking.higher_is_better(name) else 1 for name in self.metrics]
        keys = np.ascontiguousarray((self._figures * signs).T)
        return {(a, b): front(keys[a], keys[b]) for a, b in combinations(range(len(keys)), 2)}

    @cached_property
    def axes(self) -> tuple[int, int]:
        """The metrics to plot first: those of the ranking, and then ones in which the arms differ."""
        differ = [
            name
            for name, values in zip(self.metrics, self._figures.T, strict=True)
            if len(np.unique(values[np.isfinite(values)])) > 1
        ]
        ranking = self._search.ranking
        usual = [name for name in (ranking.names[0], "force", "mass", "cost") if name in differ]
        names = dict.fromkeys([*(ranking.names if ranking.pareto else usual), *differ, *self.metrics])
        places = [self.metrics.index(name) for name in names if name in self.metrics]
        return places[0], places[min(1, len(places) - 1)]

    def worth_a_view(self, most: int) -> list[int]:
        """The places of up to `most` results, the most wanted first: the best, then the plotted front."""
        count, plotted = (len(self._figures), self.fronts.get((min(self.axes), max(self.axes)), np.empty(0, int)))
        if self._search.ranking.pareto:
            first = min(count, most // 5)
            return [*range(first), *(first + k for k in spread(count - first, most - first))]
        on_front = plotted[spread(len(plotted), most // 2)].tolist()
        return list(dict.fromkeys([*range(min(count, most // 2)), *on_front, *range(min(count, most))]))[:most]

    def data(self, viewed: list[int], omissions: list[str], room: float = math.inf) -> dict[str, Any]:
        """The table, in at most `room` bytes. It has the results at the places `viewed`, whatever else is left out."""
        most = MOST_ROWS
        while True:
            places = self._places(viewed, most)
            table = self._table(places)
            if len(script_json(table)) <= min(MOST_BYTES, room) or not most:
                break
            most, viewed = most // 2, viewed[: most // 2]
        if len(places) < len(self._figures):
            first = next((row for row, place in enumerate(places) if row != place), len(places))
            kept = set(places)
            whole = all(kept.issuperset(found.tolist()) for found in self.fronts.values())
            omissions.append(
                f"The table and the plot hold {len(places):,} of the {len(self._figures):,} arms: the first "
                f"{first:,}, {'all' if whole else 'some'} that make up the front of any two metrics, "
                "and an even sample of the rest. The option --csv writes them all."
            )
        return table

    def _places(self, viewed: list[int], most: int) -> list[int]:
        count = len(self._figures)
        if count <= most:
            return list(range(count))
        on_fronts = np.unique(np.concatenate([np.empty(0, int), *self.fronts.values()]))
        places = {*viewed, *range(most // 3), *on_fronts[spread(len(on_fronts), most // 2)].tolist()}
        return sorted(places.union(spread(count, most - len(places))))

    def _table(self, places: list[int]) -> dict[str, Any]:
        search, maker = self._search, Rows(self._search, self.metrics, self._run, self._job)
        rows = [maker.row(search.results[place], place, f"Rank {search.results[place].rank}") for place in places]
        others = [maker.row(arm, place, name) for place, (name, arm) in enumerate(self.unranked, len(search.results))]
        row_of = {place: row for row, place in enumerate(places)}
        return {
            "metrics": [
                {"heading": clipped(heading(name)), "higher": search.ranking.higher_is_better(name)}
                for name in self.metrics
            ],
            "columns": self.columns,
            "axes": self.axes,
            "shared": list(maker.shared),
            "distinct": search.ranking.distinct,
            "rows": rows,
            "others": others,
            "fronts": {
                f"{a},{b}": [row_of[place] for place in found.tolist() if place in row_of]
                for (a, b), found in self.fronts.items()
            },
        }
