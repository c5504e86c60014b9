"""The timing of one curve from rest to rest, checked on the samples that are handed out."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.kernels.motion.reachability import fastest_profile
from modsearch.motion.curves import Curve
from modsearch.motion.dynamics import Dynamics
from modsearch.motion.profiles import Profile

# s. Just under 10 ms, so that rounding in a sum of times never makes a step longer than that.
STEP = 0.01 * (1 - 1e-7)
# s. Bounds the number of samples; an arm that must creep for longer has no useful motion.
LONGEST = 3600.0
_LEAST_SAMPLES = 20
# The share of each limit's headroom that is planned for; the rest covers what happens between nodes.
_USED = 0.999
_MOST_ROUNDS = 25


class Stretch(NamedTuple):
    """Postures `q` (m, n) at times `t` (m,) from 0, at rest at both ends, and the work done (J).

    They are samples of `profile`, run so many times `slower`. `clear` tells whether other samples of it are free of
    collision. An `outward` stretch is on the way out of a goal, after its pause.
    """

    t: Array
    q: Array
    energy: float
    profile: Profile | None = None
    slower: float = 1.0
    clear: Callable[[Array], bool] | None = None
    outward: bool = False

    @property
    def can_slow(self) -> bool:
        """Whether the task leaves its timing open."""
        return self.profile is not None and not self.profile.fixed

    def heat(self, factor: float = 1.0) -> Array:
        """∫ torque² dt (n,), if it runs slower by `factor`. Only an arm without joints has no profile."""
        return np.zeros(0) if self.profile is None else self.profile.heat(self.slower * factor)


def time_curve(curve: Curve, dynamics: Dynamics) -> Stretch | None:
    """The fastest way along `curve` within all limits, or None where the arm is too weak for it."""
    count = len(curve.spans)
    each = 64 if count == 1 else max(3, min(32, 400 // count))
    # Cells shrink towards the ends of a piece, where the arm starts and stops.
    shares = (1 - np.cos(np.linspace(0, np.pi, each + 1))) / 2 if each > 8 else np.linspace(0, 1, each + 1)
    nodes = curve.spans[:, None] * shares
    for speeds, most_slower in _profiles(curve, nodes, dynamics):
        profile = Profile(curve, nodes, speeds, dynamics)
        if (speeds[1:] + speeds[:-1]).all() and (stretch := _sample(profile, 1.0, most_slower)):
            return stretch
    return None


def slowed(stretch: Stretch, factor: float) -> Stretch | None:
    """The stretch sampled anew, slower by `factor` or a little more. None if that passes a limit or collides."""
    if factor == 1 or stretch.profile is None:
        return stretch
    new = _sample(stretch.profile, stretch.slower * factor, math.inf)
    if new is None or (stretch.clear and not stretch.clear(new.q)):
        return None
    # The stretch may lie whole turns away from its profile.
    return stretch._replace(t=new.t, q=new.q + (stretch.q[0] - new.q[0]), energy=new.energy, slower=new.slower)


def _sample(profile: Profile, slower: float, most_slower: float) -> Stretch | None:
    """The samples of a profile, slowed evenly until they keep the limits."""
    curve, each = profile.curve, profile.nodes.shape[1] - 1
    clock = np.append(0.0, np.cumsum(profile.durations))
    for attempt in range(9):
        if slower > most_slower or not clock[-1] * slower <= LONGEST:
            break
        t = sample_times((clock[::each] if curve.pinned else clock[[0, -1]]) * slower)
        cell = np.minimum(np.searchsorted(clock * slower, t, "right") - 1, len(clock) - 2)
        q = profile.at(cell, (t - clock[cell] * slower) / slower)[0]
        q[-1] = curve.end
        excess, energy = measure(t, q, profile.dynamics)
        if excess <= 1:
            return Stretch(t, q, energy, profile, slower)
        slower *= min(excess, 2.0) * (1 + 2e-4 * 3**attempt)
    return None


def sample_times(marks: Array) -> Array:
    """The rising times `marks`, with each gap evenly divided into steps of at most `STEP`."""
    gaps = np.diff(marks)
    step = min(STEP, max((marks[-1] - marks[0]) / _LEAST_SAMPLES, 1e-4))
    counts = np.ceil(gaps / step).astype(int)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    steps = np.repeat(gaps / np.maximum(counts, 1), counts)
    return np.append(np.repeat(marks[:-1], counts) + within * steps, marks[-1])


def measure(t: Array, q: Array, dynamics: Dynamics) -> tuple[float, float]:
    """About how many times slower the samples must run to keep every limit, and the work done (J).

    Speeds and accelerations are finite differences, as anyone would take them from the samples.
    """
    h = np.diff(t)[:, None]
    slopes = np.diff(q, axis=0) / h
    spans, zero = np.concatenate([h[:1], h, h[-1:]]), np.zeros((1, q.shape[1]))
    padded = np.concatenate([zero, slopes, zero])
    acceleration = 2 * np.diff(padded, axis=0) / (spans[1:] + spans[:-1])
    speed = padded[:-1] + acceleration * spans[:-1] / 2
    speed[[0, -1]] = 0
    torques = dynamics.driving(q, speed, acceleration) + dynamics.friction(speed)
    excess = max(
        (np.abs(slopes) / dynamics.limits.speed).max(),
        math.sqrt((np.abs(acceleration) / dynamics.limits.acceleration).max()),
        dynamics.tool_use((q[1:] + q[:-1]) / 2, slopes).max(),
    )
    taken = np.abs(torques) + dynamics.lost(speed)
    over = taken > dynamics.torque
    if (rows := over.any(axis=(0, 2))).any():
        static = dynamics.static(q[rows]) * np.sign(torques[:, rows])
        needed = (taken[:, rows] - static) / np.maximum(dynamics.torque - static, 1e-12)
        excess = max(excess, math.sqrt(max(needed[over[:, rows]].max(), 1.0)) + 1e-9)
    work = np.maximum((torques[:, 1:] + torques[:, :-1]) / 2 * np.diff(q, axis=0), 0).sum(axis=(1, 2))
    return float(excess), float(work.max())


def _profiles(curve: Curve, nodes: Array, dynamics: Dynamics) -> Iterator[tuple[Array, float]]:
    """ds/dt at the ends of the cells between `nodes` (pieces, cells of a piece + 1), the fastest first.

    With each comes the factor by which it may be slowed before the next is the better one.
    """
    pieces, per_piece = nodes.shape
    q, slope, bend = curve.at(np.repeat(np.arange(pieces), per_piece), nodes.ravel())
    limits, bounded = dynamics.limits, np.isfinite(dynamics.torque)
    starts = np.arange(nodes.size).reshape(nodes.shape)[:, :-1].ravel()
    use = np.maximum((np.abs(slope) / limits.speed).max(axis=1), dynamics.tool_use(q, slope))
    use = np.maximum(np.append(use[starts], 0.0), np.append(0.0, use[starts + 1]))
    caps = (_USED / np.maximum(use, 1e-9)) ** 2

    # Each limited quantity is `per_push` d²s/dt² + `per_square` (ds/dt)² + `static`, plus friction.
    per_push, per_square, static, limit = [slope], [bend], [0 * q], [limits.acceleration]
    if bounded.any():
        held = dynamics.static(q)
        if (np.abs(held) > dynamics.torque).any():
            return
        per_push += list((dynamics.driving(q, 0 * q, slope) - held)[..., bounded])
        per_square += list((dynamics.driving(q, slope, bend) - held)[..., bounded])
        static += list(held[..., bounded])
        limit += [dynamics.torque[bounded]] * len(held)
    cases, falls = len(limit) - 1, dynamics.lost(slope).any()

    def rows(parts: list[Array], sign: int = -1) -> Array:
        """(cells, 2 ends, rows): each quantity at both ends of each cell, against both of its limits."""
        values = np.concatenate([*parts, *(sign * part for part in parts)], axis=1)
        return np.stack([values[starts], values[starts + 1]], axis=1)

    push = rows(per_push) / (2 * np.diff(nodes).reshape(-1, 1, 1))
    square = rows(per_square)
    headroom = _USED * (np.tile(np.concatenate(limit), 2) - rows(static))

    def solve(square: Array, room: Array) -> Array:
        first, second = -push, push.copy()
        first[:, 0] += square[:, 0]
        second[:, 1] += square[:, 1]
        flat = (np.ascontiguousarray(a.reshape(len(starts), -1)) for a in (first, second, room))
        return np.sqrt(fastest_profile(*flat, caps))

    def resistance(at_nodes: Array, per: Array | float = 1.0) -> Array:
        """The rows of what friction takes from each limit, and of what the limit loses, at these ds/dt."""
        parts = (term(slope * at_nodes)[:, bounded] / per for term in (dynamics.friction, dynamics.lost))
        friction, lost = ([0 * q] + [part] * cases for part in parts)
        return rows(friction) + rows(lost, 1) if falls else rows(friction)

    def with_friction() -> Array:
        # Friction is not linear in the squared speed, so it is taken from the last round: as a constant where
        # it helps, and in proportion where it hinders. Either way a slow enough arm stays within its limits.
        speeds, at_nodes = solve(square, headroom), np.zeros((len(q), 1))
        for _ in range(_MOST_ROUNDS):
            at_nodes[starts, 0], at_nodes[starts + 1, 0] = speeds[:-1], speeds[1:]
            drag, aid = resistance(at_nodes, np.maximum(at_nodes**2, 1e-30)), resistance(at_nodes)
            last, speeds = speeds, solve(square + np.maximum(drag, 0), headroom - np.minimum(aid, 0))
            if (np.abs(speeds - last) <= 2e-4 * last).all():
                break
        return speeds

    if not (falls or dynamics.friction(slope)[:, bounded].any()):
        yield solve(square, headroom), math.inf
        return
    yield with_friction(), 1.05
    # Where friction takes all that gravity leaves, the speed can collapse within one cell, which its ends do
    # not show. So allow no more than the speed that the arm could keep up all through the cell.
    low, high = np.full(len(starts), 1e-12), np.sqrt(np.maximum(caps[1:], caps[:-1]))
    for _ in range(14):
        middle, at_nodes = np.sqrt(low * high), np.zeros((len(q), 1))
        kept = np.ones(len(starts), bool)
        for end in (0, 1):
            at_nodes[starts + end, 0] = middle
            kept &= (resistance(at_nodes)[:, end] <= 0.97 * headroom.min(axis=1)).all(axis=1)
        low, high = np.where(kept, middle, low), np.where(kept, high, middle)
    caps = np.minimum(caps, np.minimum(np.append(low, np.inf), np.append(np.inf, low)) ** 2)
    yield with_friction(), math.inf
