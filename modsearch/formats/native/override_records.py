"""A task's `overrides`. Their keys and checks are those of the database's records."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Annotated, Any, get_args

from pydantic import Field, create_model

from modsearch.files.fields import Read, Record, Shorthand
from modsearch.formats.native.database_reader import JOINT_FIGURES
from modsearch.formats.native.database_records import ConnectorRecord, JointRecord, ModuleRecord
from modsearch.robot.module import Figure, Owner
from modsearch.robot.parts import Connector

# These say which connectors mate, and so which arms there are.
_FIT = ("type", "gender", "pose", "size", "name")
_CONNECTOR_FIGURES = tuple(field.name for field in fields(Connector) if field.name not in _FIT)
_JOINT_FIGURES = ("range", *JOINT_FIGURES)


def _per_joint(kind: Any) -> Any:
    """A list of `kind`, for which one may stand, even where `kind` is a list itself."""
    is_list = any(isinstance(note, Read) and note.schema.get("type") == "array" for note in get_args(kind))

    def expand(value: Any) -> Any:
        several = isinstance(value, list) and (not is_list or any(isinstance(item, list) for item in value))
        return value if several else [value]

    return Annotated[list[kind | None], Shorthand(expand)]


def _optional(record: type[Record], keys: Iterable[str], *, per_joint: bool = False) -> Iterator[tuple[str, Any]]:
    """These fields of a database's record, each of which may be left out."""
    for key in keys:
        field = record.model_fields[key]
        kind, meaning = field.rebuild_annotation(), field.description
        if per_joint:
            kind, meaning = _per_joint(kind), f"{meaning} One value, or one per joint."
        yield key, (kind | None, Field(None, description=meaning))


RatingsRecord = create_model(
    "RatingsRecord",
    __base__=Record,
    __doc__="Figures that replace a connector's.",
    **dict(_optional(ConnectorRecord, _CONNECTOR_FIGURES)),
)
_FIELDS = {
    **dict(_optional(ModuleRecord, ["cost"])),
    **dict(_optional(JointRecord, _JOINT_FIGURES, per_joint=True)),
    "inlet": (RatingsRecord | None, Field(None, description="The flange towards the base.")),
    "outlet": (RatingsRecord | None, Field(None, description="The flange towards the tool.")),
}
OverrideRecord: Any = create_model(
    "OverrideRecord", __base__=Record, __doc__="Figures that replace a module's.", **_FIELDS
)


def override_figures(record: Record) -> Iterator[Figure]:
    """The figures that an `OverrideRecord` gives."""
    for key, value in record:
        if value is None:
            continue
        if key in ("inlet", "outlet"):
            owner: Owner = "inlet" if key == "inlet" else "outlet"
            yield from (Figure(owner, name, (rating,)) for name, rating in value if rating is not None)
        else:
            yield Figure("joints", key, tuple(value)) if key in _JOINT_FIGURES else Figure("module", key, (value,))
