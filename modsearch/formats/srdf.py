"""SRDF for the links of our URDF: the planning group, named postures, and which links need no collision test."""

from collections.abc import Iterator
from itertools import combinations

from modsearch.files.xml_text import add, document_text
from modsearch.formats.repairs import link_name, obstacle_name
from modsearch.formats.staging import Staging
from modsearch.robot.assembly import Assembly

GROUP = "arm"


def srdf_text(assembly: Assembly, name: str, staging: Staging | None = None) -> str:
    """The SRDF of the robot `name`. With `staging`, it goes with the URDF of that scene."""
    robot = add(None, "robot", name=name)
    add(add(robot, "group", name=GROUP), "chain", base_link=link_name(0), tip_link="tcp")
    for frame in staging.keyframes if staging else ():
        state = add(robot, "group_state", name=frame.name, group=GROUP)
        for number, value in enumerate(frame.q, 1):
            add(state, "joint", name=f"joint{number}", value=value)
    for first, second, reason in (*_arm_pairs(assembly), *(_scene_pairs(assembly, staging) if staging else ())):
        add(robot, "disable_collisions", link1=first, link2=second, reason=reason)
    return document_text(robot)


def _arm_pairs(assembly: Assembly) -> Iterator[tuple[str, str, str]]:
    from modsearch.collision.geometry_model import untested_links

    for first, second in untested_links(assembly):
        yield link_name(first), link_name(second), "Adjacent" if second == first + 1 else "User"


def _scene_pairs(assembly: Assembly, staging: Staging) -> Iterator[tuple[str, str, str]]:
    obstacles = {obstacle_name(number): each for number, each in enumerate(staging.task.obstacles, 1)}
    for first, second in combinations([link_name(0), *obstacles], 2):
        yield first, second, "Default"
    hand = [link_name(assembly.dof)]
    if staging.payload.shapes:
        yield from ((link_name(k), "payload", "Adjacent") for k in range(max(assembly.dof - 1, 0), assembly.dof + 1))
        hand.append("payload")
    for name, obstacle in obstacles.items():
        yield from ((link, name, "User") for link in hand if obstacle.name in staging.touched)
