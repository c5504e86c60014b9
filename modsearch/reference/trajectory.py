"""The check of a sampled motion against its task, which shares nothing with the planner but the model.

The samples do not say where one leg ends and the next begins, and a motion may pass a goal's posture more than once.
So every sample at which a leg can have ended is carried on to the next leg. A motion fails only if none is left.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.reference.legs import Leg, legs_of
from modsearch.reference.samples import SLACK, Samples
from modsearch.robot.chain import Chain
from modsearch.tasks.task import Task

# rad or m. A sample this close to a reported posture is that posture.
_SAME = 1e-6

Free = Callable[[Leg, Array], Array]


class _Ends(NamedTuple):
    """The rising samples `at` (k,) where the legs so far can have ended, and the least ∫ torque² dt (k, n) by then."""

    at: Array
    heat: Array


def trajectory_fault(
    chain: Chain, task: Task, base: Array, postures: Array, t: Array, q: Array, free: Free | None = None
) -> str | None:
    """What is wrong with the postures `q` (samples, n) at the times `t` (s), if anything.

    They must pass `postures` (all goals' targets, n) in the task's order, pause where it asks, and keep every limit.
    Collisions count only if `free` is given, which tells which of the postures (m, n) from a leg's start on are free.
    """
    if t[0] or (np.diff(t) <= 0).any():
        return "its times do not rise from 0"
    if (q < chain.figures("lower") - _SAME).any() or (q > chain.figures("upper") + _SAME).any():
        return "it leaves a joint's range"
    if not chain.dof:
        return None
    if task.closed and np.abs(q[-1] - q[0]).max() > 2 * _SAME:
        return "it does not end in the posture in which it began"
    samples, ends = Samples(chain, task, base, t, q), _Ends(np.zeros(1, int), np.zeros((1, chain.dof)))
    legs, at_rest = list(legs_of(task, postures)), task.torque_limits(chain.joints) * (1 + SLACK) + _SAME
    for leg, last in zip(legs, _last_ends(samples, legs) or [len(t) - 1] * len(legs), strict=True):
        if isinstance(after := _advance(samples, leg, ends, last, free), str):
            return after
        if any((samples.holding(leg, q[each.at[0]]) > at_rest).any() for each in (ends, after) if leg.end is not None):
            return f"it passes the limit on torque at rest {_place(leg)}"
        ends = after
    if task.rms_torque and legs:
        held = [samples.holding(leg, q[0]) for leg in legs] if len(t) == 1 else [np.sqrt(ends.heat[0] / t[-1])]
        if (np.max(held, axis=0) > task.torque_limits(chain.joints, task.rms_torque) * (1 + SLACK) + _SAME).any():
            return "it passes the limit on the root mean square of a torque"
    return None


def _last_ends(samples: Samples, legs: list[Leg]) -> list[int] | None:
    """For each leg, the last sample at which it can end and leave room for the rest, if they all fit.

    Without this, each leg of a motion that repeats itself would be tried on every later repeat.
    """
    ends, last = [], len(samples.t) - 1
    for leg in reversed(legs):
        if leg.end is not None:
            last = _last(partial(_is_at, leg.end), samples.q, last)
        ends.append(last)
        for target in reversed(leg.between):
            last = _last(target.met_by, samples.tool, last)
        if last < 0:
            return None
        if leg.dwell:
            last = min(last, int(np.searchsorted(samples.t, samples.t[last] - leg.dwell + 2 * _SAME, "right")) - 1)
    return ends[::-1]


def _last(test: Callable[[Array], Array], values: Array, last: int) -> int:
    """The last of `values` up to number `last` that passes `test`, or -1."""
    size = 32
    while last >= 0:
        first = max(last - size, 0)
        if len(passed := np.flatnonzero(test(values[first : last + 1]))):
            return first + int(passed[-1])
        last, size = first - 1, 2 * size
    return -1


def _is_at(posture: Array, q: Array) -> Array:
    return np.asarray(np.abs(q - posture).max(axis=1) <= _SAME)


def _advance(samples: Samples, leg: Leg, starts: _Ends, last: int, free: Free | None) -> _Ends | str:
    """Where up to the sample `last` a leg can end if it begins at any of `starts`, or why nowhere."""
    soonest, first = _soonest_ends(samples, leg, starts.at, last + 1), starts.at[0]
    if leg.end is None:
        marks = np.array([last])
    else:
        marks = soonest[0] + np.flatnonzero(_is_at(leg.end, samples.q[soonest[0] : last + 1]))
    if not len(marks):
        return f"it {'does not pause at' if leg.kind == 'pause' else 'misses'} goal '{leg.goal.name}'"
    span = np.arange(first, marks[-1] + 1)
    passing = samples.passing(leg, span)
    # Differences mislead at a leg's ends, and at the one sample where the arm stops and starts again within it.
    excesses = {f"passes the limit on {name}": _thrice(at) for name, at in passing.over.items()}
    strays = _strays(samples, leg, span, free)
    start, stop = samples.resting(leg, starts.at, starting=True), samples.resting(leg, marks, starting=False)
    steps = samples.steps[:, None] / 2
    inside = np.cumsum(passing.squares * (steps[span] + steps[span + 1]), axis=0)
    can_start = np.flatnonzero(~np.any(list(start.over.values()), axis=0) & (starts.at < marks[-1]))
    begun, earliest = starts.at[can_start], np.maximum(soonest, starts.at + 1)[can_start]
    offsets = starts.heat[can_start] + start.squares[can_start] * steps[begun + 1] - inside[begun - first]
    latest = np.minimum(_first(span, excesses, begun + 2) + 1, _first(span, strays, begun) - 1)
    heat = np.full((len(marks), samples.q.shape[1]), np.inf)
    for limit in np.unique(latest):
        alike = latest == limit
        count = np.searchsorted(earliest[alike], marks, "right")
        fits = (count > 0) & (marks <= limit)
        heat[fits] = np.minimum(heat[fits], np.minimum.accumulate(offsets[alike])[count[fits] - 1])
    in_time = np.isfinite(heat[:, 0])
    heat += inside[np.maximum(marks - 1 - first, 0)] + stop.squares * steps[marks]
    heat[np.any(list(stop.over.values()), axis=0)] = np.inf
    # A leg of no length asks nothing.
    at_once = (soonest == starts.at) & np.isin(starts.at, marks)
    places = np.searchsorted(marks, starts.at[at_once])
    heat[places] = np.minimum(heat[places], starts.heat[at_once])
    if (reached := np.isfinite(heat[:, 0])).any():
        return _Ends(marks[reached], heat[reached])
    if in_time.any() or not (broken := [name for name, at in (strays | excesses).items() if at.any()]):
        return f"it starts or stops too abruptly {_place(leg)}"
    return f"it {broken[0]} {_place(leg)}"


def _soonest_ends(samples: Samples, leg: Leg, starts: Array, count: int) -> Array:
    """For each start, the first of `count` samples by which the leg's targets and its pause are past, or `count`."""
    first = starts[0]
    soonest = np.searchsorted(samples.t, samples.t[starts] + leg.dwell - _SAME) if leg.dwell else starts
    soonest = np.clip(soonest, starts, count)
    for target in leg.between:
        met = np.append(first + np.flatnonzero(target.met_by(samples.tool[first:count])), count)
        soonest = met[np.searchsorted(met, soonest)]
        first = soonest[0]
    return soonest


def _strays(samples: Samples, leg: Leg, span: Array, free: Free | None) -> dict[str, Array]:
    """The samples of `span` whose postures cannot belong to `leg`, by what the motion does there."""
    strays = {}
    if leg.kind == "pause" and leg.end is not None:
        strays["does not pause"] = ~_is_at(leg.end, samples.q[span])
    if free is not None:
        strays["collides"] = ~free(leg, samples.q[span])
    return strays


def _thrice(at: Array) -> Array:
    """The middles of three in a row."""
    padded = np.pad(at, 1)
    return padded[:-2] & at & padded[2:]


def _first(span: Array, faults: dict[str, Array], since: Array) -> Array:
    """For each of `since`, the first sample from there on with a fault, or one beyond `span`."""
    faulty = span[np.any([np.zeros(len(span), bool), *faults.values()], axis=0)]
    return np.append(faulty, span[-1] + 1)[np.searchsorted(faulty, since)]


def _place(leg: Leg) -> str:
    words = "after" if leg.end is None else {"move": "on the way to", "path": "along", "pause": "at"}[leg.kind]
    return f"{words} goal '{leg.goal.name}'"
