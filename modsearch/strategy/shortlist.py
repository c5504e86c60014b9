"""Arms that have passed the screen and wait for exact checks that are costly, so that only the best get them."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.motion_bounds import has_motion_bounds
from modsearch.evaluation.outcome import NO_GOAL, Band, Job, Outcome
from modsearch.evaluation.problem import Problem
from modsearch.strategy.tally import Tally

_MOST_JOBS_A_ROUND = 64
# In a race, an arm is planned until it promises so many times the worst hope of its round.
_LEAD = 1.04


class Shortlist:
    """It serves a ranking by sums, where an arm's place is known before it is checked.

    If arms may wait `for_motion`, it also serves one that is led by a motion, where an arm's best place is known.
    No arm that waits, or is being checked, then does better in the first metric than `least_hope`.
    """

    def __init__(self, problem: Problem, tally: Tally, width: int, *, for_motion: bool = False) -> None:
        self._problem, self._tally = problem, tally
        self._waiting = [np.zeros((0, width), np.int16)]
        ranking, self.checked = problem.ranking, 0
        self.levels: int | None = None  # see `Job`
        waits = problem.is_varied or problem.defers_checks
        self.by_hopes = for_motion and ranking.led_by_motion and has_motion_bounds(problem)
        self.by_hopes &= not (problem.lists_all or problem.is_continuous or ranking.distinct)
        self.in_use = self.by_hopes or (waits and ranking.by_sums and not (ranking.pareto or problem.lists_all))
        self._races = self.by_hopes and ranking.names[0] == "cycle_time"
        self._races &= all(len(task.bases) == 1 and not task.base_regions for task in problem.tasks)
        self._hopes, self.least_hope = [np.zeros(0)], 0.0

    def __len__(self) -> int:
        return sum(map(len, self._waiting))

    def add(self, outcome: Outcome) -> None:
        """Let the arms of its `rest` wait."""
        self._waiting.append(outcome.rest)
        self._hopes.append(outcome.hopes)

    def least_rank(self, band: Band) -> float:
        """That of the best arm that waits."""
        values = self._problem.blank_values(np.concatenate(self._waiting))
        return float((values[:, self._problem.ranking.sum_columns] @ band.weights).min(initial=math.inf))

    def hoped_best(self) -> float | None:
        """The least of the first metric among those that wait."""
        values, ranking = self._problem.blank_values(np.concatenate(self._waiting)), self._problem.ranking
        return float(values[:, ranking.column(ranking.names[0])].min()) if len(values) else None

    def hoped_cutoff(self, top: int | None = None) -> Array:
        """The cutoff if all that wait turned out feasible; for a list of at most `top` arms, if that is given."""
        rows = np.concatenate([self._tally.candidates().rows, *self._waiting])
        values, ranking = self._problem.blank_values(rows), self._problem.ranking
        ranking = (
            replace(ranking, top=min(top, ranking.top)) if top and ranking.top and not ranking.distinct else ranking
        )
        return ranking.cutoff(values[ranking.order(values, rows)])

    def rounds(self, *, only_first: bool = False) -> Iterator[Iterator[Job]]:
        """Check the arms in the order of their rank, until the rest can no longer be listed, or be the first."""
        problem, top, sent = self._problem, self._problem.ranking.places or 0, 0
        while len(waiting := np.concatenate(self._waiting)):
            rows = np.concatenate([waiting, self._tally.candidates().rows])
            ranking, values = problem.ranking, problem.blank_values(rows)
            first, cutoff = ranking.column(ranking.names[0]), np.zeros((0, len(ranking.key_names)))
            if self.by_hopes:
                values[: len(waiting), first] = np.concatenate(self._hopes)
                values[len(waiting) :], cutoff = self._tally.candidates().values, self._tally.cutoff()
                least = float(values[: len(waiting), first].min())
                self.least_hope = least if least < math.inf else self.least_hope
            order = problem.order(values, rows)
            waits, values = order < len(waiting), values[order]
            listed = ~waits
            listed[~waits] = ranking.standing(values[~waits]) == 0
            rivals = np.append(np.flatnonzero(listed), len(order))[ranking.same_layout(values, values[listed])]
            hopes = waits & (np.cumsum(listed) < top) & (np.arange(len(order)) < rivals)
            # Of each layout, the next arm is needed only if the one before it fails.
            hopeful = rows[order[hopes][np.argsort(ranking.standing(values[hopes]), kind="stable")]]
            if beaten := len(waiting) - len(hopeful):
                rejections = Counter({("outscored" if self.by_hopes else "ranking", NO_GOAL): beaten})
                none = rows[:0]
                self._tally.add(Outcome(problem.blank_finds(none), none, np.zeros(0, np.float32), none, 0, rejections))
            # Where many fail, larger rounds keep the workers busy.
            count = min(max(int(waits[ranking.standing(values) == 0][:top].sum()), sent // 4), len(hopeful))
            count = min(max(sent // 4, 1), count) * waits[0] if only_first else count
            self._waiting, sent = [hopeful[count:]], sent + count
            self._hopes = [values[hopes, first][count:]] if self.by_hopes else []
            if only_first and not count:
                return
            self.checked += count
            guess = _LEAD * values[hopes, first][:count].max(initial=0.0) + 1e-3
            if count and self._races and not len(cutoff) and guess < math.inf:
                # The best hopes are often those of arms with long detours, which a cutoff would soon stop.
                cutoff = np.array([[guess, *[math.inf] * (cutoff.shape[1] - 1)]])
                yield (Job(row[None], cutoff, defers=True) for row in hopeful[:count])
            elif count:
                parts = np.array_split(hopeful[:count], min(count, _MOST_JOBS_A_ROUND))
                yield (Job(part, cutoff, levels=self.levels) for part in parts)
