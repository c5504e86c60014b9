"""The values of a range in a family: `{from, to, step}`."""

import math
from typing import Any, NamedTuple

from modsearch.errors import suggest
from modsearch.files.fields import to_number
from modsearch.files.values import BadValue

KEYS = ("from", "to", "step")
MAX_STEPS = 10_000_000


class Steps(NamedTuple):
    """The `size` values from `start` on that do not pass `end`."""

    start: float
    end: float
    step: float
    size: int

    def value(self, number: int) -> float:
        """Without the rounding error of the sum, so that it is the number that a list would hold."""
        way = number * self.step
        if not way:
            return self.start
        return round(self.start + way, 13 - math.floor(math.log10(max(abs(self.start), way)))) + 0.0


def read_steps(given: dict[str, Any]) -> Steps:
    """The values up to `to`, with that one if a step lands on it."""
    for key in (key for key in given if key not in KEYS):
        raise BadValue(f"unknown key '{key}'; {suggest(key, KEYS)}", key)
    numbers = []
    for key in KEYS:
        if given.get(key) is None:
            raise BadValue(f"the key '{key}' is missing; a range is {{from, to, step}}")
        try:
            numbers.append(to_number(given[key]))
        except BadValue as problem:
            raise BadValue(str(problem), key) from None
    start, end, step = numbers
    if end < start:
        raise BadValue(f"the range is reversed: 'from', {start:g}, is above 'to', {end:g}")
    if step <= 0:
        raise BadValue(f"the range is empty: its step must be positive, not {step:g}", "step")
    if (end - start) / step >= MAX_STEPS:
        raise BadValue(f"the range has more values than the limit of {MAX_STEPS:,}; take a larger step", "step")
    return Steps(start, end, step, math.floor((end - start) / step + 1e-6) + 1)
