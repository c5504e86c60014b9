"""The metrics that a task file may name. Users' own metrics come from Python or the command line."""

METRIC_NAMES = (
    "mass", "cost", "dof", "force", "stiffness", "force_along", "stiffness_along", "spare_payload",
    "deflection", "stiffness_mismatch", "cycle_time", "energy",
)  # fmt: skip
