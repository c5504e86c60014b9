"""The chain: the one description of an arm that models, scenes, exports and drawings derive from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.geometry.poses import make_pose, rotation_from_rpy
from modsearch.robot.module import Module
from modsearch.robot.parts import Beam, Body, Joint


class Part(NamedTuple):
    """Segment number `segment` of `module`, whose frame has `pose` in the link's frame."""

    module: Module
    segment: int
    pose: Array

    @property
    def bodies(self) -> tuple[Body, ...]:
        """The part's bodies, in the link's frame."""
        return tuple(body.moved(self.pose) for body in self.module.segments[self.segment].bodies)


@dataclass(frozen=True, eq=False)
class Link:
    """All that is rigid between two joints. Arms that have the same modules there share one `Link`.

    Its frame is the moved frame of the joint before it, or the arm's base frame. `end` is the pose of the
    next joint, or of the TCP. `inertia` (3, 3) is about `com` (3,).
    """

    parts: tuple[Part, ...]
    end: Array
    mass: float
    com: Array
    inertia: Array

    @cached_property
    def bodies(self) -> tuple[Body, ...]:
        """Every body, in the link's frame."""
        return tuple(body for part in self.parts for body in part.bodies)

    @cached_property
    def beams(self) -> tuple[Beam, ...]:
        """Every elastic tube, in the link's frame."""
        return tuple(
            beam.moved(part.pose)
            for part in self.parts
            for body in part.module.segments[part.segment].bodies
            for beam in body.beams
        )


@dataclass(frozen=True, eq=False)
class Chain:
    """`n` joints and `n + 1` links. Link 0 is fixed to the world; joint `k` moves link `k + 1` about z."""

    links: tuple[Link, ...]
    joints: tuple[Joint, ...]

    @property
    def dof(self) -> int:
        """The number of joints."""
        return len(self.joints)

    def figures(self, name: str) -> Array:
        """One field of `Joint` for every joint, (n,); NaN where it is not stated."""
        return np.array([getattr(joint, name) for joint in self.joints], float)

    def parts(self) -> Iterator[tuple[int, int, Part]]:
        """Every part, base first, with the number of its link and its module's place in the assembly."""
        place = -1
        for number, link in enumerate(self.links):
            for part in link.parts:
                place += part.segment == 0
                yield number, place, part

    def frames(self, q: Sequence[float] | Array, base: Array | None = None) -> Array:
        """The poses of the `n + 1` links and then of the TCP, (n + 2, 4, 4), for an arm mounted at `base`."""
        poses = [np.eye(4) if base is None else base]
        for link, joint, value in zip(self.links, self.joints, q, strict=False):
            turns = joint.type == "revolute"
            move = make_pose(rotation=rotation_from_rpy((0, 0, value))) if turns else make_pose((0, 0, value))
            poses.append(poses[-1] @ link.end @ move)
        return np.array([*poses, poses[-1] @ self.links[-1].end])


def build_chain(modules: Sequence[Module]) -> Chain:
    """The chain of `modules`, base first, which must mate."""
    links: list[Link] = []
    joints: list[Joint] = []
    run: list[Module] = []
    first_segment = 0
    for module in modules:
        run.append(module)
        for segment, joint in enumerate(module.joints, 1):
            links.append(_build_link(tuple(run), first_segment))
            joints.append(joint)
            run, first_segment = [module], segment
    links.append(_build_link(tuple(run), first_segment))
    return Chain(tuple(links), tuple(joints))


@lru_cache(maxsize=4096)
def _build_link(run: tuple[Module, ...], first_segment: int) -> Link:
    parts = []
    pose = np.eye(4)
    # The 4×4 matrix of mass moments adds up, and moves with one product on each side.
    moments = np.zeros((4, 4))
    for place, module in enumerate(run):
        segment = 0 if place else first_segment
        parts.append(Part(module, segment, pose))
        moments += pose @ mass_moments(module, segment) @ pose.T
        pose = pose @ module.segments[segment].end
    mass = float(moments[3, 3])
    com = moments[:3, 3] / mass if mass > 0 else np.zeros(3)
    spread = moments[:3, :3] - mass * com[:, None] * com
    return Link(tuple(parts), pose, mass, com, spread.trace() * np.eye(3) - spread)


@lru_cache(maxsize=4096)
def mass_moments(module: Module, segment: int) -> Array:
    """∫ (x, 1)(x, 1)ᵀ dm over a segment, in its frame."""
    bodies = module.segments[segment].bodies
    return sum((body_moments(body.mass, body.com, body.inertia) for body in bodies), np.zeros((4, 4)))


def body_moments(mass: float, com: Array, inertia: Array) -> Array:
    """The same for one `mass` (kg) at `com` (3,), with `inertia` (3, 3) about that."""
    centre = np.append(com, 1.0)
    moments = mass * np.outer(centre, centre)
    moments[:3, :3] += np.trace(inertia) / 2 * np.eye(3) - inertia
    return moments
