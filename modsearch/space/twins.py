"""Twins: modules with the same kinematics that a space allows in the same places, such as one drive's gear ratios."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Any

from modsearch.robot.module import Module
from modsearch.robot.ranges import Range
from modsearch.robot.stand_in import kinematics_of
from modsearch.space.automaton import Automaton
from modsearch.space.decisions import Decisions

# The most arms in one set, which keeps the counts within 64 bits and a set's refinement short.
_LARGEST_SET = 1 << 18


def find_twins(
    automaton: Automaton, decisions: Decisions, adjusted: Mapping[Module, Sequence[Module]], stocked: Container[Module]
) -> list[list[Module]]:
    """Groups of two or more modules that are not `stocked`, lightest first, judged as each task has `adjusted` them."""
    places = defaultdict(list)
    for state, edges in enumerate(automaton.edges):
        for module, to in edges.items():
            places[module].append((state, to))
    alike: dict[Any, list[Module]] = defaultdict(list)
    for module in sorted(places, key=lambda module: (adjusted[module][0].mass, adjusted[module][0].cost, module.id)):
        if module not in stocked and not isinstance(module, Range):
            alike[*map(kinematics_of, adjusted[module]), *places[module]].append(module)
    for most in range(min(max(map(len, alike.values()), default=1), 64), 1, -1):
        groups = [twins[start : start + most] for twins in alike.values() for start in range(0, len(twins), most)]
        bits = {module: math.log2(len(group)) for group in groups for module in group}
        if decisions.totals(max, lambda module, bits=bits: bits.get(module, 0))[0] <= math.log2(_LARGEST_SET):
            return [group for group in groups if len(group) > 1]
    return []
