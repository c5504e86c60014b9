"""Reading and replacing a module's figures by their keys in the database format."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from modsearch.robot.module import Figure, Module, Owner


def figure_of(module: Module, owner: Owner, key: str) -> Figure:
    """The figure as the module has it."""
    parts = _parts(module, owner)
    return Figure(owner, key, tuple((p.lower, p.upper) if key == "range" else getattr(p, key) for p in parts))


def with_figures(module: Module, figures: Iterable[Figure]) -> Module:
    """The module with these figures, each of which has a value for every part that it belongs to."""
    for owner, key, values in figures:
        parts = [
            replace(part, lower=value[0], upper=value[1]) if key == "range" else replace(part, **{key: value})
            for part, value in zip(_parts(module, owner), values, strict=True)
        ]
        changes: dict[str, Any] = {owner: tuple(parts) if owner == "joints" else parts[0]}
        module = parts[0] if owner == "module" else replace(module, **changes)
    return module


def _parts(module: Module, owner: Owner) -> tuple[Any, ...]:
    if owner == "joints":
        return module.joints
    return (module if owner == "module" else getattr(module, owner),)
