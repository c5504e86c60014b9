"""A few modules whose ids look like numbers and flags."""

import numpy as np

from modsearch.robot.database import Database
from modsearch.robot.module import Module
from modsearch.robot.parts import Connector, Joint


def _module(id_, inlet="flange", outlet="flange", dof=0):
    joints = tuple(Joint(f"joint{number}", "revolute", np.eye(4)) for number in range(dof))
    return Module(id_, Connector(inlet, "female", np.eye(4)), Connector(outlet, "male", np.eye(4)), (), joints)


MODULES = Database(
    (_module("base", inlet="base"), _module("007", dof=2), _module("1.10"), _module("on", outlet="eef")), "small"
)
