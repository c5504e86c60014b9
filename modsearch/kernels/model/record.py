"""Records that compiled code works on, declared as classes so that the type checker knows their fields."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

f4, f8, i8 = np.float32, np.float64, np.int64
# Stands for an unlimited value, since infinity would turn into NaN.
HUGE = 1e18


class _Field(NamedTuple):
    kind: Any
    shape: tuple[int, ...]
    in_lanes: bool


def field(kind: Any, *shape: int) -> Any:
    """A number or a record of this type, or an array of them. No type means the record's own precision."""
    return _Field(getattr(kind, "layout", kind), shape, False)


def lanes(*shape: int) -> Any:
    """An array of this shape whose entries have one number for each SIMD lane."""
    return _Field(None, shape, True)


class KernelRecord:
    """The base of a record's declaration. No instance is made: values are NumPy records of the type `layout`."""

    layout: ClassVar[np.dtype]

    def __init_subclass__(cls) -> None:
        cls.layout = cls.layout_for(f8, 1)

    @classmethod
    def layout_for(cls, precision: type, width: int) -> np.dtype:
        """The NumPy type with `width` lanes of this `precision`."""
        fields = [(name, f) for name, f in vars(cls).items() if isinstance(f, _Field)]
        return np.dtype(
            [(name, precision if f.kind is None else f.kind, f.shape + (width,) * f.in_lanes) for name, f in fields],
            align=True,
        )
