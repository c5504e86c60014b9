"""A small database whose tubes have a range of lengths."""

import modsearch as ms

BASE = {"id": "base", "inlet": "base", "outlet": "F"}
JOINT = {
    "id": "joint",
    "inlet": "F",
    "outlet": {"position": [0, 0, 0.1]},
    "mass": 0.5,
    "joints": {"position": [0, 0, 0.05], "axis": [0, 1, 0], "range": [-2, 3], "peak_torque": 50},
}
TOOL = {"id": "tool", "inlet": "F", "tcp": {}}
MILLION = {"from": 0.1, "to": 1.1, "step": 1e-6}


def span(first, last, step=1):
    """A range, from figures in mm."""
    return {"from": f"{first} mm", "to": f"{last} mm", "step": f"{step} mm"}


def tube(lengths, **outlet):
    return {
        "id": "t-{length:mm}",
        "family": {"length": lengths},
        "inlet": "F",
        "outlet": {"position": [0, 0, "length"], **outlet},
        "mass": "0.1 + length",
        "cost": "10 * length",
    }


def database(*modules):
    return ms.make_db(modules=[BASE, JOINT, TOOL, *modules])
