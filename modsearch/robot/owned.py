"""Parts that the user owns, and what they save on an arm."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, suggest
from modsearch.robot.assembly import Assembly
from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range
from modsearch.robot.stand_in import StandIn

Owned = tuple[tuple[str, int], ...]
# More pieces of a part than any arm has.
_PLENTY = 10_000


def is_of_part(module: Module, name: str) -> bool:
    """Whether a module, or some member of a range, is that part."""
    if isinstance(module, Range):
        return module.purchase.part == name or module.place_of(name, "part") is not None
    return module.part == name


def part_named(db: Database | None, name: str) -> str:
    """The part that a user means by a part or by an id. Without a database the name stays as it is."""
    if db is None or name in db.left_out or any(is_of_part(module, name) for module in db.modules):
        return name
    if name not in db:
        hint = suggest(name, dict.fromkeys([*(m.part for m in db.modules if not isinstance(m, Range)), *db.by_id]))
        raise ModsearchError(f"the database '{db.name}' has no part or module '{name}'; {hint}")
    if isinstance(db[name], Range):
        raise ModsearchError(f"'{name}' is a range; name each member that is owned")
    return db[name].part


def owned_parts(db: Database | None, pieces: Iterable[tuple[str, int]]) -> Owned:
    """The pieces by part. Those of several ids of one part add up."""
    by_part: Counter[str] = Counter()
    for name, count in pieces:
        if isinstance(count, bool) or not hasattr(count, "__index__") or count < 0:
            raise ModsearchError(f"the pieces of '{name}' must be a whole number from 0 up, not {count!r}")
        by_part[part_named(db, str(name))] += int(count)
    return tuple(sorted((+by_part).items()))


def most_of_each(lists: Iterable[Owned]) -> Owned:
    """What several tasks say is owned. They speak of the same pieces, so those do not add up."""
    most: Counter[str] = Counter()
    for owned in lists:
        most |= Counter(dict(owned))
    return tuple(sorted(most.items()))


def pieces_for(arms: Iterable[Assembly]) -> dict[str, list[Module]]:
    """For each part, the pieces with which each of these arms can be built in turn, dearest first."""
    pieces: dict[str, list[Module]] = {}
    for arm in arms:
        taken: Counter[str] = Counter()
        for module in sorted(arm.modules, key=lambda module: -module.cost):
            held, number = pieces.setdefault(module.part, []), taken[module.part]
            held[number : number + 1] = [max([*held[number : number + 1], module], key=lambda each: each.cost)]
            taken[module.part] += 1
    return dict(sorted(pieces.items()))


def cost_to_buy(pieces: Mapping[str, Sequence[Module]], owned: Owned) -> float:
    """That of all but the first pieces of each part, which are `owned`."""
    counts = dict(owned)
    return round(math.fsum(m.cost for part, modules in pieces.items() for m in modules[counts.get(part, 0) :]), 9)


def numbered_pieces(parts: Array, costs: Array) -> tuple[Array, Array, Array]:
    """Rows of parts and their costs, sorted by part and dearest first, with each piece's number in its part from 0."""
    order, places = np.lexsort((-costs, parts), axis=1), np.arange(parts.shape[1])
    parts, costs = np.take_along_axis(parts, order, 1), np.take_along_axis(costs, order, 1)
    begins = np.diff(parts, axis=1, prepend=parts[:, :1] - 1) != 0
    return parts, costs, places - np.maximum.accumulate(places * begins, axis=1)


class Savings:
    """What the `owned` parts save on rows of these `modules`. They go to the dearest modules of their part.

    Owned parts that one stand-in could be form a pool. `pools` gives each module's, or -1, and `pooled` the pieces in
    each. Each table ends with an entry for the padding.
    """

    def __init__(self, modules: Sequence[Module], owned: Owned) -> None:
        numbers = {part: number for number, (part, _) in enumerate(owned)}
        held = [[numbers[part] for part in _parts_of(module) if part in numbers] for module in modules]
        counts, pool_of = np.array([min(count, _PLENTY) for _, count in owned], int), np.arange(len(owned))
        for parts in (parts for parts in held if len(parts) > 1):
            pool_of[np.isin(pool_of, pool_of[parts])] = pool_of[parts[0]]
        self.pools = np.array([*(pool_of[parts[0]] if parts else -1 for parts in held), -1])
        self.pooled = np.bincount(pool_of, counts, len(owned) + 1).astype(int)
        self._undecided = np.array([*(len(_parts_of(module)) > 1 for module in modules), False]) & (self.pools >= 0)
        self._parts = np.where(self._undecided, len(owned), [*(parts[0] if parts else -1 for parts in held), -1])
        self._counts = np.append(counts, [_PLENTY, 0])

    def on(self, numbers: Array, costs: Array) -> Array:
        """For rows of module numbers, whose entries have these `costs`. For a set, the most on any of its arms."""
        saved = _saved(self._parts[numbers], costs, self._counts)
        if (sets := self._undecided[numbers].any(axis=1)).any():
            saved[sets] = np.minimum(saved[sets], _saved(self.pools[numbers[sets]], costs[sets], self.pooled))
        return saved


def _parts_of(module: Module) -> tuple[str, ...]:
    return module.parts if isinstance(module, StandIn) and module.parts else (module.part,)


def _saved(parts: Array, costs: Array, counts: Array) -> Array:
    parts, costs, numbers = numbered_pieces(parts, costs)
    return np.asarray((costs * (numbers < counts[parts])).sum(axis=1))
