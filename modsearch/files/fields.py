"""The base of every record in an input file, and the types of its fields.

A validator reports a fault by raising `BadValue(cause, *keys)`, or any `ValueError`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, WithJsonSchema, model_validator
from pydantic_core import core_schema

from modsearch.errors import ModsearchError, suggest
from modsearch.files.formula import evaluate
from modsearch.files.values import DECIMAL_COMMA, CommaList, Numeral, describe
from modsearch.files.values import BadValue as BadValue

FORMAT = 1
# Far above any physical figure, and low enough that products of figures stay finite.
MAX_MAGNITUDE = 1e30

_INFINITE = {"inf", ".inf", "infinity", "∞"}
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}

Item = TypeVar("Item")


def _drop_empty_defaults(schema: dict[str, Any]) -> None:
    """Strict JSON has no infinity, and a default of None only means that the key is absent."""
    for keys in schema.get("properties", {}).values():
        default = keys.get("default")
        if any(item in (None, math.inf) for item in (default if isinstance(default, list) else [default])):
            keys.pop("default", None)


class Record(BaseModel):
    """A mapping with known keys. A key that is left empty takes its default."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        arbitrary_types_allowed=True,
        json_schema_extra=_drop_empty_defaults,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known, defaulted = _keys(cls)
        if "format" in known and data.get("format") is not None:
            # Before the keys, since a newer format will have keys that are unknown here.
            try:
                _format(data["format"])
            except BadValue as problem:
                raise BadValue(str(problem), "format") from None
        if cls.model_config["extra"] == "forbid" and not known.issuperset(data):
            key = next(key for key in data if key not in known)
            raise BadValue(f"unknown key '{key}'; {suggest(str(key), sorted(known))}", key)
        return {key: value for key, value in data.items() if value is not None or key not in defaulted}


@cache
def _keys(record: type[Record]) -> tuple[frozenset[str], frozenset[str]]:
    """A record's keys, and those of them that have a default and cannot be None."""
    known, defaulted = set(), set()
    for name, info in record.model_fields.items():
        alias = info.validation_alias or name
        spellings = {str(choice) for choice in getattr(alias, "choices", [alias])}
        known |= spellings
        if not info.is_required() and type(None) not in get_args(info.annotation):
            defaulted |= spellings
    return frozenset(known), frozenset(defaulted)


def to_limit(value: Any, names: Any = None) -> float:
    """A number, a formula or an infinity as a float."""
    if isinstance(value, str):
        word = value.strip().lower()
        if word.lstrip("+-") in _INFINITE:
            return -math.inf if word[0] == "-" else math.inf
        try:
            value = math.nan if word in ("nan", ".nan") else evaluate(value, names)
        except ModsearchError as error:
            raise BadValue(str(error)) from None
    elif isinstance(value, bool) or not isinstance(value, int | float):
        raise BadValue(f"must be a number, not {describe(value)}")
    if value != value:
        raise BadValue("must be a number, not NaN")
    return float(value) if abs(value) <= MAX_MAGNITUDE else math.inf if value > 0 else -math.inf


def to_number(value: Any, names: Any = None) -> float:
    """A number or a formula as a finite float."""
    if type(value) in (float, int) and -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        return float(value)
    number = to_limit(value, names)
    if math.isinf(number):
        raise BadValue(f"must be finite and at most {MAX_MAGNITUDE:g} in size, not {describe(value)}")
    return number


def to_numbers(value: Any, count: int | None = None, names: Any = None) -> tuple[float, ...]:
    """A list of finite numbers, of `count` of them if that is given."""
    if not isinstance(value, list | tuple) or count not in (None, len(value)):
        wanted = f"must be a list of {count or 'some'} numbers, not {describe(value)}"
        crowded = isinstance(value, list) and count and count < len(value) <= 2 * count
        commas = isinstance(value, CommaList) or (crowded and not any(type(item) is float for item in value))
        raise BadValue(wanted + ("; if it has a decimal comma, write a point" if commas else ""))
    if count is None and isinstance(value, CommaList):
        raise BadValue(f"it seems that the list {DECIMAL_COMMA}, or put a space after every comma")
    numbers: list[float] = []
    try:
        for item in value:
            numbers.append(to_number(item, names))
    except BadValue as problem:
        raise BadValue(str(problem), len(numbers)) from None
    return tuple(numbers)


def to_text(value: Any) -> str:
    """Text, or a bare number as it was typed."""
    if isinstance(value, Numeral):
        return value.text
    if isinstance(value, str):
        # JSON can spell half a surrogate pair, which no output could encode.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, int | float):
        return describe(value) if isinstance(value, bool) else repr(value)
    raise BadValue(f"must be text, not {describe(value)}")


def positive(number: float) -> float:
    """`number`, if it is above zero."""
    if number <= 0:
        raise BadValue(f"must be positive, not {number:g}")
    return number


def non_negative(number: float) -> float:
    """`number`, if it is zero or more."""
    if number < 0:
        raise BadValue(f"must not be negative, but is {number:g}")
    return number


def _count(value: Any) -> int:
    number = to_number(value)
    if number < 0 or not number.is_integer():
        raise BadValue(f"must be a whole number, 0 or more, not {describe(value)}")
    return value if type(value) is int else int(number)


def to_flag(value: Any) -> bool:
    """True or false, also written as yes, no, on or off."""
    flag = _FLAGS.get(str(value).strip().lower()) if isinstance(value, str | int) else None
    if flag is None:
        raise BadValue(f"must be true or false, not {describe(value)}")
    return flag


def _format(value: Any) -> int:
    version = _count(value)
    if version > FORMAT:
        raise BadValue(f"format {version} is newer than this modsearch, which reads format {FORMAT}; upgrade it")
    if version < 1:
        raise BadValue("formats are numbered from 1")
    return version


@dataclass(frozen=True, eq=False)
class Read:
    """Field metadata: `convert(value, names)` reads the field alone, and `schema` describes what it takes."""

    convert: Callable[[Any, Any], Any]
    schema: dict[str, Any]

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        convert = self.convert
        return core_schema.with_info_plain_validator_function(lambda value, info: convert(value, info.context))

    def __get_pydantic_json_schema__(self, *_: Any) -> Any:
        from copy import deepcopy

        return deepcopy(self.schema)


@dataclass(frozen=True, eq=False)
class Shorthand:
    """Field metadata: `expand(value)` spells a short form out, and `schema` describes that form.

    Without a `schema`, the short form of a list is one of its items.
    """

    expand: Callable[[Any], Any]
    schema: dict[str, Any] | None = None

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_before_validator_function(self.expand, handler(source))

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        full = handler(schema)
        return {"anyOf": [full, dict(self.schema or full["items"])]}


def choice(*options: str, **aliases: str) -> Read:
    """Field metadata for an enumeration in any letter case: `Annotated[str, choice("male", m="male")]`."""
    by_lower = {option.lower(): option for option in options} | aliases

    def convert(value: Any, _: Any) -> str:
        word = to_text(value).strip()
        if word.lower() not in by_lower:
            raise BadValue(f"unknown value {describe(word)}; {suggest(word, options)}")
        return by_lower[word.lower()]

    return Read(convert, {"enum": [*options, *aliases]})


NUMBER_SCHEMA = {"type": ["number", "string"]}


def vector(count: int | None) -> Read:
    """Field metadata for a tuple of `count` finite numbers, or of any count."""
    sizes = {} if count is None else {"minItems": count, "maxItems": count}
    schema = {"type": "array", "items": NUMBER_SCHEMA, **sizes}
    return Read(lambda value, names: to_numbers(value, count, names), schema)


Number = Annotated[float, Read(to_number, NUMBER_SCHEMA)]
Positive = Annotated[
    float, Read(lambda v, names: positive(to_number(v, names)), NUMBER_SCHEMA | {"exclusiveMinimum": 0})
]
NonNegative = Annotated[float, Read(lambda v, names: non_negative(to_number(v, names)), NUMBER_SCHEMA | {"minimum": 0})]
Limit = Annotated[float, Read(to_limit, NUMBER_SCHEMA)]
PositiveLimit = Annotated[Limit, AfterValidator(positive)]
NonNegativeLimit = Annotated[Limit, AfterValidator(non_negative)]
Count = Annotated[int, BeforeValidator(_count), WithJsonSchema({"type": "integer", "minimum": 0})]
Text = Annotated[str, BeforeValidator(to_text), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Flag = Annotated[bool, BeforeValidator(to_flag)]
FormatVersion = Annotated[int, BeforeValidator(_format), WithJsonSchema({"const": FORMAT})]
Vector3 = Annotated[tuple[float, float, float], vector(3)]
Vector4 = Annotated[tuple[float, float, float, float], vector(4)]
Numbers = Annotated[tuple[float, ...], vector(None)]
# A list, for which one item may stand.
Many = Annotated[list[Item], Shorthand(lambda value: value if isinstance(value, list) else [value])]
