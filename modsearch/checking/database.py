"""What is wrong or suspicious in a database."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import networkx as nx

from modsearch.checking.figures import figure_faults
from modsearch.errors import suggest
from modsearch.files.document import Doubt
from modsearch.files.fields import FORMAT
from modsearch.formats.load_database import find_db, read_db
from modsearch.robot.database import Database, sold_id, telling_members
from modsearch.robot.module import Module
from modsearch.robot.parts import Connector

# The two ends of every arm, as nodes of the connector graph.
GROUND, TOOL = "ground", "tool"

# An error spoils results, or keeps a module out of every arm. A note is about something that is not stated.
_LEVELS = {
    "error": ("incomplete", "no_mate", "unusable", "left_out", "mesh", "inertia", "space", "reach"),
    "warning": ("unit", "flipped", "figures", "visual_mesh", "file", "blocked"),
    "note": ("unstated",),
}
_LEVEL_OF = {kind: level for level, kinds in _LEVELS.items() for kind in kinds}
# The kind of a finding, its subject, and its message.
Fault = tuple[str, str | None, str]


@dataclass(frozen=True)
class Finding:
    """One fault. `level` is error, warning or note; `module` may also name a task's goal or obstacle, or be None."""

    level: str
    kind: str
    module: str | None
    message: str


@dataclass(frozen=True)
class Checked:
    """A database and its findings, errors first."""

    database: Database
    findings: tuple[Finding, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `modsearch check --json` prints."""
        findings = [asdict(finding) for finding in self.findings]
        return {"format": FORMAT, "database": self.database.name, "modules": len(self.database), "findings": findings}


def check_db(source: str | os.PathLike[str] | Database) -> Checked:
    """Look for modules that no arm can use, impossible figures, slips of unit and missing meshes.

    Args:
        source: A database, or a name or path as for `load_db`.

    Returns:
        The `database` and its `findings`, errors first.
    """
    doubts: list[Doubt] = []
    db = source if isinstance(source, Database) else read_db(find_db(source), doubts)
    return Checked(db, findings_of(database_faults(db, doubts)))


def database_faults(db: Database, doubts: list[Doubt]) -> list[Fault]:
    """Those of a database, with the `doubts` that reading it raised."""
    # Inertias are checked below, also in a database that came from no file.
    faults: list[Fault] = [doubt for doubt in doubts if doubt.kind != "inertia"]
    faults += _mating_faults(db)
    judged = (module for entry in db.modules for module in telling_members(entry))
    return faults + [(kind, sold_id(module), message) for module in judged for kind, message in figure_faults(module)]


def findings_of(faults: list[Fault]) -> tuple[Finding, ...]:
    """Each fault once, errors first."""
    findings = (Finding(_LEVEL_OF[kind], kind, id_, message) for kind, id_, message in dict.fromkeys(faults))
    return tuple(sorted(findings, key=lambda finding: list(_LEVELS).index(finding.level)))


def connector_graph(db: Database) -> nx.MultiDiGraph:
    """Each module, keyed by id, as an edge from its inlet's `plug` to the `plug` that its outlet takes.

    Bases start at `GROUND` and end effectors end at `TOOL`, so that an arm is a walk between the two.
    """
    graph = nx.MultiDiGraph()
    graph.add_nodes_from([GROUND, TOOL])
    for module in db.modules:
        start = GROUND if module.kind == "base" else module.inlet.plug
        graph.add_edge(start, TOOL if module.outlet.type == "eef" else module.outlet.socket, module.id)
    return graph


def usable_ids(graph: nx.MultiDiGraph) -> set[str]:
    """The modules that lie on some walk from a base to an end effector."""
    reached, finishing = nx.descendants(graph, GROUND) | {GROUND}, nx.ancestors(graph, TOOL) | {TOOL}
    return {id_ for start, end, id_ in graph.edges(keys=True) if start in reached and end in finishing}


def _mating_faults(db: Database) -> Iterator[Fault]:
    graph = connector_graph(db)
    has_base, has_tool = graph.out_degree(GROUND) > 0, graph.in_degree(TOOL) > 0
    if not has_base:
        yield "incomplete", None, "there is no base: a module whose inlet has the type 'base'"
    if not has_tool:
        yield ("incomplete", None, "there is no end effector: a module with a 'tcp', or an outlet of the type 'eef'")
    if not any(module.joints for module in db.modules):
        yield "incomplete", None, "no module has a joint"
    reached, usable = nx.descendants(graph, GROUND) | {GROUND}, usable_ids(graph)
    inlets = {module.inlet.plug: module.inlet for module in db.modules if module.kind != "base"}
    outlets = {module.outlet.plug: module.outlet for module in db.modules if module.outlet.type != "eef"}
    for start, end, id_ in graph.edges(keys=True):
        module: Module = db[id_]
        lonely_inlet = start != GROUND and not graph.in_degree(start)
        lonely_outlet = end != TOOL and not graph.out_degree(end)
        if lonely_inlet:
            yield "no_mate", id_, f"no outlet mates with its inlet, {_nearest(module.inlet, outlets)}"
        if lonely_outlet:
            yield "no_mate", id_, f"no inlet mates with its outlet, {_nearest(module.outlet, inlets)}"
        if has_base and has_tool and not (id_ in usable or lonely_inlet or lonely_outlet):
            gap = "from it to an end effector" if start in reached else "from a base to it"
            yield "unusable", id_, f"it can never appear in an arm: no run of modules leads {gap}"


def _nearest(connector: Connector, partners: dict[Any, Connector]) -> str:
    """The connector, and what comes closest to mating with it."""
    if alike := [str(other) for other in partners.values() if other.type == connector.type]:
        return f"{connector}; of that type there is only {', '.join(alike[:4])}"
    return f"{connector}; {suggest(connector.type, {other.type for other in partners.values()})}"
