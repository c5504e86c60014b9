"""A space as a deterministic automaton that reads an assembly from the base to the tool."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from modsearch.errors import ModsearchError
from modsearch.robot.module import Module
from modsearch.space.options import Rules

MAX_STATES = 100_000


class TooManyStates(ModsearchError):
    """A space whose automaton would be too large."""


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start. `edges[s]` maps a module to the next state; every edge leads to some assembly."""

    edges: tuple[dict[Module, int], ...]
    accepting: tuple[bool, ...]


def explore(
    start: Hashable,
    moves: Callable[[Any], Iterable[tuple[Any, Hashable]]],
    accepts: Callable[[Any], bool],
    most: int = MAX_STATES,
) -> Automaton:
    """The automaton of the states that `moves` reaches from `start`, which must hold no cycle.

    States are numbered so that every edge leads to a higher number.
    """
    finished: dict[Hashable, dict[Module, Hashable] | None] = {}

    def alive(state: Hashable) -> bool:
        if state not in finished:
            edges = {module: following for module, following in moves(state) if alive(following)}
            finished[state] = edges if edges or accepts(state) or state == start else None
            if len(finished) > most:
                raise TooManyStates(f"the space needs more than {most:,} states; narrow its options")
        return finished[state] is not None

    alive(start)
    living = {state: edges for state, edges in reversed(finished.items()) if edges is not None}
    number = {state: index for index, state in enumerate(living)}
    return Automaton(
        tuple({module: number[to] for module, to in edges.items()} for edges in living.values()),
        tuple(accepts(state) for state in living),
    )


def at_most(automaton: Automaton, modules: int) -> Automaton:
    """Only the assemblies that have at most so many modules. A state also says how many more may come."""
    longest = [0] * len(automaton.edges)
    for state in reversed(range(len(longest))):
        longest[state] = max((1 + longest[to] for to in automaton.edges[state].values()), default=0)

    def moves(state: Any) -> Iterator[tuple[Module, Hashable]]:
        number, room = state
        for module, to in automaton.edges[number].items() if room else ():
            # Room that cannot be used would only tell equal states apart.
            yield module, (to, min(room - 1, longest[to]))

    return explore((0, modules), moves, lambda state: automaton.accepting[state[0]])


def rules_automaton(modules: Sequence[Module], rules: Rules) -> Automaton:
    """A state is the open connector, the joints so far, the links in this run, and whether it is the first."""
    takers: dict[Any, list[Module]] = {}
    for module in modules:
        takers.setdefault(None if module.kind == "base" else module.inlet.plug, []).append(module)
    before, after = rules.max_links_before_first_joint, rules.max_links_after_last_joint

    def moves(state: Any) -> Iterator[tuple[Module, Hashable]]:
        if state == "done":
            return
        socket, dof, links, first = state
        fewest, most = (0, before) if first else (rules.min_links_between_joints, rules.max_links_between_joints)
        last_run = before + after if first else after
        for module in takers.get(socket, ()):
            total, outlet = dof + module.dof, module.outlet.socket
            if total > rules.max_dof:
                continue
            if module.kind == "end_effector":
                if total >= rules.min_dof and links <= last_run:
                    yield module, "done"
            elif module.outlet.type == "eef":
                continue
            elif module.kind == "base":
                yield module, (outlet, total, 0, True)
            elif module.kind == "link":
                if links < max(most, last_run):
                    yield module, (outlet, total, links + 1, first)
            elif fewest <= links <= most:
                yield module, (outlet, total, 0, False)

    return explore((None, 0, 0, True), moves, lambda state: state == "done")


def slots_automaton(slots: Sequence[Sequence[Module | None]]) -> Automaton:
    """A state is the open connector and every slot that may come next, so a sequence counts once."""

    def with_skips(places: Iterable[int]) -> frozenset[int]:
        reached = set(places)
        for place, slot in enumerate(slots):
            if place in reached and None in slot:
                reached.add(place + 1)
        return frozenset(reached)

    def moves(state: Any) -> Iterator[tuple[Module, Hashable]]:
        socket, places = state
        following: dict[Module, list[int]] = {}
        for place in places - {len(slots)}:
            for module in slots[place]:
                if module and (None if module.kind == "base" else module.inlet.plug) == socket:
                    following.setdefault(module, []).append(place + 1)
        for module in sorted(following, key=lambda module: module.id):
            outlet = "done" if module.outlet.type == "eef" else module.outlet.socket
            yield module, (outlet, with_skips(following[module]))

    return explore((None, with_skips([0])), moves, lambda state: bool(state[0]) and len(slots) in state[1])
