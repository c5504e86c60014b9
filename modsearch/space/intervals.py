"""Cutting ranges into the intervals with which a search begins."""

import math
from collections.abc import Collection, Iterator

from modsearch.robot.database import telling_members
from modsearch.robot.layout import APART
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range
from modsearch.space.automaton import Automaton

# An interval is about so long (m), unless that makes more than so many.
_LENGTH, _MOST_INTERVALS = 0.12, 4
# So that the members of one fit into an entry of a row.
_MOST_MEMBERS = 1 << 22


def with_ranges_cut(automaton: Automaton, named: Collection[str]) -> tuple[Automaton, dict[Module, list[Module]]]:
    """The same arms with short ranges, and what each module has become. A member `named` by id or part is in none."""
    modules = dict.fromkeys(module for edges in automaton.edges for module in edges)
    parts = {m: m.cut(set(_borders(m, named))) if isinstance(m, Range) else [m] for m in modules}
    if any(isinstance(module, Range) for module in modules):
        edges = tuple({part: to for module, to in own.items() for part in parts[module]} for own in automaton.edges)
        automaton = Automaton(edges, automaton.accepting)
    return automaton, parts


def _borders(each: Range, named: Collection[str]) -> Iterator[int]:
    count = max(
        min(round(each.rates.drift * each.members / _LENGTH), _MOST_INTERVALS), each.members // _MOST_MEMBERS + 1
    )
    yield from (each.members * k // count for k in range(count))
    for place in (place for name in named for place in (each.place_of(name), each.place_of(name, "part"))):
        yield from () if place is None else (place, place + 1)
    # Where an offset vanishes, axes meet, and the arm has another layout.
    first, last = (member.segments[0].end[:3, 3] for member in telling_members(each))
    for start, step in zip(first.tolist(), ((last - first) / (each.members - 1)).tolist(), strict=True):
        if abs(step) > 1e-12:
            low, high = sorted((limit - start) / step for limit in (-APART, APART))
            yield from (math.floor(low + 1e-6) + 1, math.ceil(high - 1e-6))
