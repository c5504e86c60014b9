"""Find the best serial arm that a set of robot modules can build."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `import modsearch` and `modsearch --help` stay instant.
_HOMES = {
    "ModsearchError": "errors",
    "ModsearchWarning": "errors",
    "Assembly": "robot.assembly",
    "Database": "robot.database",
    "load_db": "formats.load_database",
    "make_db": "formats.load_database",
    "load_fixed_arm": "formats.load_arm",
    "save_db": "formats.native.database_writer",
    "check_db": "checking.database",
    "Space": "space.space",
    "Science2019": "space.liu",
    "Indices": "space.liu",
    "alphanumeric_sort_db": "space.liu",
    "Task": "tasks.task",
    "load_task": "formats.load_task",
    "make_task": "formats.load_task",
    "evaluate": "evaluation.single_arm",
    "search": "engine.search",
    "load_run": "runs.reader",
    "Result": "results.result",
    "SearchResult": "results.result",
    "Metric": "metrics.custom",
    "Candidate": "metrics.custom",
    "analyze": "analysis.analysis",
    "Analysis": "analysis.analysis",
    "load_hrdf": "formats.hrdf.reader",
    "export_assembly": "formats.export",
    "write_report": "report.page",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'modsearch' has no attribute {name!r}")
    return getattr(import_module(f"modsearch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
