"""How many layouts a space has, if they are few."""

from modsearch.robot.layout import OpenLink, through
from modsearch.space.automaton import Automaton

_MOST_STEPS = 30_000


def few_layouts(automaton: Automaton, most: int) -> int | None:
    """The number of layouts, whatever the stock; None if it is above `most`, or would take long to find."""
    stack, names, steps = [(0, OpenLink(), "")], set(), 0
    seen = set(stack)
    while stack:
        state, link, name = stack.pop()
        if automaton.accepting[state]:
            names.add(name)
        steps += len(automaton.edges[state])
        if len(names) > most or steps > _MOST_STEPS:
            return None
        for module, to in automaton.edges[state].items():
            following, piece = through(link, module)
            if (node := (to, following, name + piece)) not in seen:
                seen.add(node)
                stack.append(node)
    return len(names)
