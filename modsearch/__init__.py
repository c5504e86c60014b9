"""Find the best serial arm that a set of robot modules can build."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `import modsearch` and `modsearch --help` stay instant.
_HOMES = {
    "ModsearchError": "errors",
    "ModsearchWarning": "errors",
    "Assembly": "robot.assembly",
    "Database": "databases.database",
    "load_db": "databases.load",
    "make_db": "databases.load",
    "load_fixed_arm": "databases.fixed_arm",
    "save_db": "databases.save",
    "check_db": "databases.check",
    "Space": "space.space",
    "Science2019": "space.liu",
    "Indices": "space.liu",
    "alphanumeric_sort_db": "space.liu",
    "Task": "tasks.task",
    "load_task": "tasks.load",
    "make_task": "tasks.load",
    "evaluate": "engine.evaluate",
    "search": "engine.search",
    "load_run": "engine.stored",
    "Result": "engine.result",
    "SearchResult": "engine.result",
    "Metric": "metrics.catalog",
    "Candidate": "metrics.catalog",
    "analyze": "analysis.analysis",
    "Analysis": "analysis.analysis",
    "load_hrdf": "databases.hrdf",
    "export_assembly": "export.write",
    "write_report": "report.page",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modsearch' has no attribute {name!r}")
    return getattr(import_module(f"modsearch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
