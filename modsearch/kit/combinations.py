"""The cheapest kit among listed arms, one for each job, by branch and bound over what is in the box.

A slot is the first, the second or a later piece of a part. An arm needs some slots, each at a price, and a box has
paid some price for each. From a box, the search takes the job that must add the most, and tries each of its arms.
A kit that holds the box holds one of those arms too, so none is missed.
"""

from collections.abc import Generator, Mapping
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kit.arms import Arm, kit_cost
from modsearch.kit.searches import Listing, Round, Rounds, Work
from modsearch.robot.owned import Owned, numbered_pieces
from modsearch.strategy.tried import row_hashes

# So many slots are looked at in the time of one unit of work, and each box takes this much more.
_SLOTS_A_UNIT, _BOX = 10_000, 0.5
# The work between two chances to stop.
_PAUSE = 1000
# Arms are checked two at a time, and where many fail, up to so many.
_MOST_CHECKS = 32


def rounding(cost: float) -> float:
    """Costs this close to that one count as equal."""
    return max(4e-9, 1e-12 * cost)


class _Needs(NamedTuple):
    """A job's listed `rows`, in `groups` that need the same `slots` at the same `prices` (groups, ·)."""

    listing: Listing
    rows: Array
    groups: Array
    slots: Array
    prices: Array
    unrefuted: Array  # for each row
    left: Array  # how many of those each group has


class Combinations:
    """Looks for a kit that costs less than the one of the arms `best`, which it then replaces."""

    def __init__(self, listings: Mapping[int, Listing], owned: Owned, best: dict[int, Arm], total: Work) -> None:
        self.best, self._owned, self._total, self._paused = best, owned, total, total.done
        self._limit = self._to_beat()
        slots: dict[tuple[str, int], int] = {}
        self._needs = {job: self._needs_of(listing, slots) for job, listing in listings.items()}
        self._empty, self._seen = np.zeros(len(slots)), set[int]()

    def _to_beat(self) -> float:
        cost = kit_cost(self.best, self._owned)
        return cost - rounding(cost)

    def _needs_of(self, listing: Listing, slots: dict[tuple[str, int], int]) -> _Needs:
        problem, rows = listing.problem, listing.rows()
        entries, places = np.unique(rows, return_inverse=True)
        names, of_entry = np.unique([problem.numbering.part_of(e) for e in entries.tolist()], return_inverse=True)
        parts, costs, numbers = numbered_pieces(of_entry[places].reshape(rows.shape), problem.costs(rows))
        owned = np.array([min(dict(self._owned).get(name, 0), rows.shape[1]) for name in names.tolist()], int)
        prices, own_slots = costs * (numbers >= owned[parts]), parts * rows.shape[1] + numbers
        cheap = prices.sum(axis=1) < self._limit
        price_numbers = np.searchsorted(np.unique(prices), prices[cheap])
        marks = row_hashes(np.hstack([own_slots[cheap], price_numbers]))
        _, first, groups, sizes = np.unique(marks, return_index=True, return_inverse=True, return_counts=True)
        used, places = np.unique(own_slots[cheap][first], return_inverse=True)
        keys = ((str(names[slot // rows.shape[1]]), slot % rows.shape[1]) for slot in used.tolist())
        shared = np.array([slots.setdefault(key, len(slots)) for key in keys], int)[places].reshape(-1, rows.shape[1])
        self._total.done += 100 * rows.size / _SLOTS_A_UNIT
        return _Needs(listing, rows[cheap], groups, shared, prices[cheap][first], np.ones(len(groups), bool), sizes)

    def rounds(self) -> Rounds:
        """Go through all the combinations, with the checks that they need."""
        return self._explore(self._empty, 0.0, {job: np.arange(len(each.left)) for job, each in self._needs.items()})

    def _explore(self, box: Array, cost: float, open_groups: dict[int, Array]) -> Rounds:
        if self._total.done > self._paused + _PAUSE:
            self._paused = self._total.done
            yield Round(None, iter(()))
        while (affordable := self._affordable(box, cost, open_groups)) is not None:
            open_groups = {job: groups for job, (groups, _) in affordable.items()}
            job = max(affordable, key=lambda job: (affordable[job][1].min(), -len(affordable[job][0])))
            groups, extras = affordable[job]
            if extras.min() > 0:
                yield from self._branch(box, cost, open_groups, self._needs[job], groups, extras)
                return
            yield from self._take_if_feasible({job: own[extra == 0] for job, (own, extra) in affordable.items()})

    def _affordable(self, box: Array, cost: float, among: dict[int, Array]) -> dict[int, tuple[Array, Array]] | None:
        """For each job, the groups that can still make a cheaper kit, and what they add; None if one has none."""
        found = {}
        for job, groups in sorted(among.items(), key=lambda item: len(item[1])):
            needs = self._needs[job]
            extras = np.maximum(needs.prices[groups] - box[needs.slots[groups]], 0).sum(axis=1)
            kept = (cost + extras < self._limit) & (needs.left[groups] > 0)
            self._total.done += _BOX + len(groups) * needs.slots.shape[1] / _SLOTS_A_UNIT
            if not kept.any():
                return None
            found[job] = groups[kept], extras[kept]
        return found

    def _branch(
        self, box: Array, cost: float, open_groups: dict[int, Array], needs: _Needs, groups: Array, extras: Array
    ) -> Rounds:
        order = np.argsort(extras, kind="stable")
        for group, extra in zip(groups[order].tolist(), extras[order].tolist(), strict=True):
            if cost + extra >= self._limit:
                return
            fuller, slots = box.copy(), needs.slots[group]
            fuller[slots] = np.maximum(box[slots], needs.prices[group])
            if needs.left[group] and (name := hash(fuller.tobytes())) not in self._seen:
                self._seen.add(name)
                yield from self._explore(fuller, cost + extra, open_groups)

    def _take_if_feasible(self, in_box: dict[int, Array]) -> Rounds:
        """Either a cheaper kit results, or all of one job's groups `in_box` are refuted."""
        arms = {}
        for job, groups in in_box.items():
            if (arm := (yield from self._feasible_arm(self._needs[job], groups))) is None:
                return
            arms[job] = arm
        self.best = arms
        self._limit = self._to_beat()

    def _feasible_arm(self, needs: _Needs, groups: Array) -> Generator[Round, None, Arm | None]:
        places, count = np.flatnonzero(np.isin(needs.groups, groups) & needs.unrefuted), 2
        for arm in filter(None, map(needs.listing.checked.get, row_hashes(needs.rows[places]).tolist())):
            return arm
        problem = needs.listing.problem
        places = places[problem.order(problem.blank_values(needs.rows[places]), needs.rows[places])]
        while len(places):
            tried, places, count = places[:count], places[count:], min(2 * count, _MOST_CHECKS)
            arms = yield from needs.listing.check(needs.rows[tried])
            failed = tried[[arm is None for arm in arms]]
            needs.unrefuted[failed] = False
            np.subtract.at(needs.left, needs.groups[failed], 1)
            for arm in filter(None, arms):
                return arm
        return None
