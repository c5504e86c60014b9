"""Tubes, bearings and connectors of many arms at rest: how they yield, and what they carry of the bare arm."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.mechanics.compliance import spring_compliance
from modsearch.mechanics.loads import shifted_wrench
from modsearch.robot.chain import Chain, Link
from modsearch.robot.parts import Connector
from modsearch.robot.sections import is_rated, springs_of, weight_of


class RatedConnector(NamedTuple):
    """A pair of mated connectors of which one at least is rated, in its link's frame."""

    name: str
    point: Array
    ratings: tuple[float, float]  # N and N·m, the lower of the two connectors'
    behind: Array  # the link's weight before it; see `robot.sections`


class Sections(NamedTuple):
    """Arms (a) in postures (t), in world axes, with their rated connectors (c), base first and padded with unrated."""

    compliance: Array  # that tubes and bearings add at the TCP, (a, t, 6, 6)
    sag: Array  # how far the bare arm's weight on those moves the TCP, (a, t, 3)
    points: Array  # of the connectors, (a, t, c, 3)
    holding: Array  # the wrenches there that hold the bare arm, (a, t, c, 6)
    ratings: Array  # (a, t, c, 2)


@lru_cache(maxsize=4096)
def rated_connectors(link: Link, is_last: bool) -> tuple[RatedConnector, ...]:
    """Those within a link, and at the end of the last one the tool's."""
    found, behind = [], np.zeros(4)
    holder = "mount"
    outlets: list[Connector] = []
    for part in link.parts:
        module = part.module
        if not part.segment:
            found.append((f"{holder} → {module.id}", part.pose, [*outlets, module.inlet], behind))
        holder, outlets = module.id, [module.outlet]
        behind = behind + part.pose @ weight_of(module.segments[part.segment].bodies)
    found += [(f"{holder} → payload", link.end, outlets, behind)] * is_last
    connectors = (
        RatedConnector(name, pose[:3, 3], (min(c.max_force for c in pair), min(c.max_moment for c in pair)), weight)
        for name, pose, pair, weight in found
    )
    return tuple(connector for connector in connectors if min(connector.ratings) < np.inf)


def has_sections(chains: Sequence[Chain]) -> bool:
    """Whether anything in any of the arms yields but its joints, or has a rating."""
    modules = {part.module for link in {link for chain in chains for link in chain.links} for part in link.parts}
    return any(is_rated(module) or any(springs_of(module, k) for k in range(module.dof + 1)) for module in modules)


def measure_sections(chains: Sequence[Chain], frames: Array, tips: Array, gravity: Array) -> Sections:
    """For arms whose links have the world poses `frames` (a, t, n + 1, 4, 4), and their TCPs at `tips` (a, t, 3)."""
    weights = np.einsum("atlij,alj->atli", frames, [[_weight(link) for link in chain.links] for chain in chains])
    carried = weights[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]

    def placed(table: Callable[[Link, bool], Array]) -> tuple[Array, Array, Array, Array, Array]:
        """The rows (k) of all links; the arm of each; and its link's pose, its point and its wrench (k, t, ·)."""
        parts = [table(link, number == chain.dof) for chain in chains for number, link in enumerate(chain.links)]
        arms, links = np.divmod(np.repeat(np.arange(len(parts)), [len(part) for part in parts]), frames.shape[2])
        rows, poses = np.concatenate(parts), frames[arms, :, links]
        points = np.einsum("ktij,kj->kti", poses[..., :3, :3], rows[:, :3]) + poses[..., :3, 3]
        weight = carried[arms, :, links] - np.einsum("ktij,kj->kti", poses, rows[:, 3:7])
        moment = np.cross(gravity, weight[..., :3] - weight[..., 3:] * points)
        return rows, arms, poses, points, np.concatenate([-weight[..., 3:] * gravity, moment], axis=-1)

    compliance, sag = np.zeros((*tips.shape[:2], 6, 6)), np.zeros(tips.shape)
    rows, arms, poses, middles, wrenches = placed(lambda link, _: _springs(link))
    if len(rows):
        axes = np.einsum("ktij,kj->kti", poses[..., :3, :3], rows[:, 7:10])
        each = spring_compliance(middles, axes, tips[arms], *rows.T[10:, :, None])
        np.add.at(compliance, arms, each)
        np.add.at(
            sag, arms, -np.einsum("ktij,ktj->kti", each[..., :3, :], shifted_wrench(wrenches, middles, tips[arms]))
        )

    rows, arms, _, points, wrenches = placed(_connectors)
    places = np.arange(len(arms)) - np.searchsorted(arms, arms)
    shape = (*tips.shape[:2], places.max(initial=-1) + 1)
    found = Sections(compliance, sag, np.zeros((*shape, 3)), np.zeros((*shape, 6)), np.full((*shape, 2), np.inf))
    for table, values in zip(found[2:], (points, wrenches, rows[:, None, 7:]), strict=True):
        table[arms, :, places] = values
    return found


def no_sections(arms: int, postures: int) -> Sections:
    """For arms that have none."""
    return Sections(*(np.broadcast_to(0.0, (arms, postures, *rest)) for rest in ((6, 6), (3,), (0, 3), (0, 6), (0, 2))))


@lru_cache(maxsize=4096)
def _weight(link: Link) -> list[float]:
    return [*(link.mass * link.com), link.mass]


@lru_cache(maxsize=4096)
def _springs(link: Link) -> Array:
    """For each: its middle, the weight behind it, its axis, and its four compliances."""
    rows, behind = [], np.zeros(4)
    for module, segment, pose in link.parts:
        for spring in springs_of(module, segment):
            middle = pose[:3, :3] @ spring.middle + pose[:3, 3]
            rows.append([*middle, *(behind + pose @ spring.behind), *(pose[:3, :3] @ spring.axis), *spring[2:6]])
        behind = behind + pose @ weight_of(module.segments[segment].bodies)
    return np.reshape(rows, (-1, 14))


@lru_cache(maxsize=4096)
def _connectors(link: Link, is_last: bool) -> Array:
    """For each: its point, the weight behind it, and its ratings."""
    return np.reshape([[*c.point, *c.behind, *c.ratings] for c in rated_connectors(link, is_last)], (-1, 9))
