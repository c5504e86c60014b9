"""The members of a range whose ids match a pattern."""

import re
from fnmatch import fnmatchcase
from itertools import groupby, takewhile

from modsearch.errors import ModsearchError
from modsearch.robot.ranges import THROUGH, Range

# Where the number in an id decides, so many ids are tried, and they may match in so many stretches.
_MOST_TRIED, _MOST_RUNS = 100_000, 1_000
_MOST_STATES = 500
_DIGITS = "0123456789."
_TOKEN = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)

# How many of a pattern's tokens a text may have used up.
State = frozenset[int]


def matching_members(each: Range, pattern: str) -> list[str]:
    """For each stretch of members that match, its id or `FIRST..LAST`."""
    verdicts = _verdicts(pattern, each.name_at(0), each.name_at(each.members - 1))
    if len(verdicts) == 1:
        return [each.id] * verdicts.pop()
    advice = "write FIRST..LAST, or a pattern with * for the number"
    if each.members > _MOST_TRIED:
        raise ModsearchError(f"the range '{each.id}' is too long to try '{pattern}' on each id; {advice}")
    hits = groupby(range(each.members), lambda place: fnmatchcase(each.name_at(place), pattern))
    runs = [list(run) for hit, run in hits if hit]
    if len(runs) > _MOST_RUNS:
        raise ModsearchError(f"'{pattern}' cuts the range '{each.id}' into {len(runs):,} stretches; {advice}")
    return [THROUGH.join(dict.fromkeys(map(each.name_at, (run[0], run[-1])))) for run in runs]


def _common_start(one: str, other: str) -> str:
    return "".join(a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _verdicts(pattern: str, first: str, last: str) -> set[bool]:
    """Whether it matches, for ids that have any number where these two differ."""
    tokens = _TOKEN.findall(re.sub(r"\*+", "*", pattern))
    head = _common_start(first, last).rstrip(_DIGITS)
    first, last = first[len(head) :], last[len(head) :]
    tail = _common_start(first[::-1], last[::-1])[::-1].lstrip(_DIGITS)
    signs = {*_DIGITS, *"e+-", *first.removesuffix(tail), *last.removesuffix(tail)}

    def with_skips(used: set[int]) -> State:
        return frozenset(used | {k + 1 for k in used if tokens[k : k + 1] == ["*"]})

    def after(state: State, text: str) -> State:
        for sign in text:
            fitting = (k for k in state if k < len(tokens) and fnmatchcase(sign, tokens[k]))
            state = with_skips({k + (tokens[k] != "*") for k in fitting})
        return state

    reached: set[State] = set()
    new = {after(with_skips({0}), head)}
    while new := {after(state, sign) for state in new for sign in signs} - reached:
        reached |= new
        if len(reached) > _MOST_STATES:
            return {False, True}
    return {len(tokens) in after(state, tail) for state in reached}
