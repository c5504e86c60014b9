"""The JSON Schemas of task and database files, for editors."""

import json
from typing import Any, Literal

from modsearch.files.output import jsonable
from modsearch.formats.native.database_records import DatabaseRecord
from modsearch.formats.native.task_records import TaskRecord


def schema_text(kind: Literal["task", "database"]) -> str:
    """The schema as JSON. It checks keys and kinds of values; only loading a file checks their meaning."""
    schema = _tidy((TaskRecord if kind == "task" else DatabaseRecord).model_json_schema())
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"modsearch {kind}"}
    return json.dumps(head | schema, indent=1, allow_nan=False) + "\n"


def _tidy(value: Any) -> Any:
    """Without the titles that pydantic derives from names, and the defaults that JSON cannot hold."""
    if isinstance(value, list | tuple):
        return [_tidy(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _tidy(item)
        for key, item in value.items()
        if not (key == "title" and isinstance(item, str)) and not (key == "default" and _is_unstated(item))
    }


def _is_unstated(default: Any) -> bool:
    value = jsonable(default)
    return value is None or (isinstance(value, list) and None in value)
