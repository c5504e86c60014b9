"""What defines a space, apart from its database."""

from dataclasses import astuple, dataclass, fields

from modsearch.errors import ModsearchError

MAX_DOF = 24
MAX_LINKS = 12
MAX_SLOTS = 128

Slots = tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True)
class Rules:
    """The six rules of Althoff et al. (2019)."""

    min_dof: int = 0
    max_dof: int = 6
    min_links_between_joints: int = 0
    max_links_between_joints: int = 3
    max_links_before_first_joint: int = 0
    max_links_after_last_joint: int = 0

    def __post_init__(self) -> None:
        for field, value in zip(fields(self), astuple(self), strict=True):
            most = MAX_DOF if field.name.endswith("dof") else MAX_LINKS
            if isinstance(value, bool) or not hasattr(value, "__index__") or not 0 <= value <= most:
                raise ModsearchError(f"{field.name} must be a whole number from 0 to {most}, not {value!r}")
        for name in ("dof", "links_between_joints"):
            least, most = getattr(self, f"min_{name}"), getattr(self, f"max_{name}")
            if least > most:
                raise ModsearchError(f"min_{name} ({least}) is above max_{name} ({most})")


@dataclass(frozen=True)
class SpaceOptions:
    """A task's space: `slots` if given, else `rules` over the ids in `use` (all, if None).

    `stock` pairs a part or an id with the most pieces; other modules may repeat without limit. `max_modules` counts
    every piece of an arm, with its base and its end effector.
    """

    rules: Rules = Rules()
    use: tuple[str, ...] | None = None
    slots: Slots | None = None
    stock: tuple[tuple[str, int], ...] = ()
    max_modules: int | None = None

    def __post_init__(self) -> None:
        most = self.max_modules
        if most is not None and (isinstance(most, bool) or not hasattr(most, "__index__") or most < 1):
            raise ModsearchError(f"max_modules must be a whole number from 1 up, not {most!r}")
