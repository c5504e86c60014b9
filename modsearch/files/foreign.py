"""Telling what a file is that was given in the wrong place."""

import re

_ROOTS = {
    "opensimdocument": "an OpenSim model or setup file, which is not read; a gait comes as a .mot, .sto or .csv file",
    "mujoco": "a MuJoCo model (MJCF), which is written but not read; give the arm as URDF",
    "sdf": "a Gazebo model (SDF), which is not read; give the arm as URDF",
    "collada": "a COLLADA mesh; name it as the `mesh` of a shape",
    "robot": "a robot in URDF, SRDF or HRDF; give an arm as --assembly FILE.urdf or FILE.hrdf",
}


def xml_format(root: str) -> str | None:
    """What an XML file with this root tag is, and what to do about it."""
    return _ROOTS.get(root.lower())


def describe_xml(text: str) -> str | None:
    """The same for a text, if it is XML."""
    if not re.match(r"\s*<[?!A-Za-z]", text):
        return None
    root = re.search(r"<([A-Za-z][\w.:-]*)", re.sub(r"(?s)<!--.*?(-->|\Z)", "", text[:100_000]))
    return (root and xml_format(root[1])) or "XML, which is not read here; YAML or JSON is needed"


def describe_data(data: object) -> str | None:
    """The same for the content of a YAML or JSON file that is in none of the formats that are read."""
    keys = set(data) if isinstance(data, dict) else set()
    if "header" in keys and keys & {"bodies", "joints", "kinematics", "dynamics"} and not keys & {"modules", "goals"}:
        return "a single module as CONCERT describes them, which is not read; give a database, or the arm as URDF"
    return None
