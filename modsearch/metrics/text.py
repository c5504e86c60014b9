"""The values of metrics as text."""

import math

from modsearch.metrics.registry import BUILT_IN


class OwnName(str):
    """The name of a user's metric. It has no unit, even if a built-in metric of that name has one."""

    __slots__ = ()


def json_key(name: str) -> str:
    """What JSON and tables call a metric."""
    return BUILT_IN[name].key if name in BUILT_IN else name


def heading(name: str) -> str:
    """A metric's name with its unit."""
    return f"{name} ({_unit(name)})" if _unit(name) else json_key(name)


def format_figure(name: str, value: float) -> str:
    """A metric's value with its unit, for a sentence."""
    return f"{format_number(value)} {_unit(name)}".strip()


def format_number(value: float) -> str:
    """About four digits, with no exponent at everyday sizes."""
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "unlimited"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def _unit(name: str) -> str:
    return BUILT_IN[name].unit if name in BUILT_IN and not isinstance(name, OwnName) else ""
