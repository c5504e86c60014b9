"""What a search for a kit found."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from modsearch.files.output import jsonable
from modsearch.results.result import FORMAT, Result, SearchResult, tasks_data
from modsearch.robot.module import Module
from modsearch.robot.owned import cost_to_buy, pieces_for
from modsearch.tasks.task import Task


class Change(NamedTuple):
    """From the arm of the job `before` to that of the job `after`.

    The first `keep` modules from the base stay as they are. `remove` has the pieces, by part, that the new arm does not
    need, and `add` those that the old one lacked. The other pieces are used again, perhaps in other places.
    """

    before: str
    after: str
    keep: int
    remove: dict[str, int]
    add: dict[str, int]


@dataclass(frozen=True, eq=False)
class Kit:
    """Parts from which an arm for each job can be built, one at a time.

    Attributes:
        tasks: The jobs, as they were searched.
        arms: For each task, its arm. If it has none, the arm that came closest, which is not `feasible`; or None.
        undone: For each task without an arm, by its name, the reason.
        bound: No kit for the jobs that have an arm costs less to buy. None if no job has one.
        complete: Whether this kit is proven to be the cheapest, and no arm can do the jobs that are `undone`.
        single: The search for one arm that does all the jobs that have an arm, if there are several.
        notes: Sentences on what the kit rests on.
    """

    tasks: tuple[Task, ...]
    arms: tuple[Result | None, ...]
    undone: dict[str, str]
    bound: float | None
    complete: bool
    single: SearchResult | None = None
    notes: tuple[str, ...] = ()

    @property
    def built(self) -> dict[str, Result]:
        """The arms of the jobs that have one, by the tasks' names."""
        return {task.name: arm for task, arm in zip(self.tasks, self.arms, strict=True) if arm and arm.feasible}

    @cached_property
    def pieces(self) -> dict[str, list[Module]]:
        """For each part, a module for each piece that is needed. Those that are owned come first."""
        return pieces_for(arm.assembly for arm in self.built.values())

    @property
    def owned(self) -> dict[str, int]:
        """The pieces that were there already, by part."""
        return dict(self.tasks[0].owned)

    @property
    def kit(self) -> dict[str, int]:
        """The pieces that are needed, by part."""
        return {part: len(modules) for part, modules in self.pieces.items()}

    @property
    def buy(self) -> dict[str, int]:
        """The pieces to buy, by part."""
        return dict(Counter(self.kit) - Counter(self.owned))

    @property
    def to_buy(self) -> float:
        """What those cost."""
        return cost_to_buy(self.pieces, self.tasks[0].owned)

    @property
    def gap(self) -> float | None:
        """How far `to_buy` is from the `bound`, as a share of it; 0 if the kit is proven cheapest."""
        return None if self.bound is None else (self.to_buy - self.bound) / (self.to_buy or 1.0)

    @property
    def changes(self) -> list[Change]:
        """What to do between each job and the next."""
        changes = []
        for (before, old), (after, new) in pairwise(self.built.items()):
            pairs = zip(old.assembly.module_ids, new.assembly.module_ids, strict=False)
            had, needs = (Counter(module.part for module in arm.assembly.modules) for arm in (old, new))
            keep = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            changes.append(Change(before, after, keep, dict(had - needs), dict(needs - had)))
        return changes

    def to_dict(self) -> dict[str, Any]:
        """The kit as strict JSON data."""
        single = self.single and {
            "arm": next((result.to_dict() for result in self.single.results), None),
            **jsonable({"complete": self.single.complete, "bound": self.single.bound, "gap": self.single.gap}),
        }
        return {
            "format": FORMAT,
            "tasks": tasks_data(self.tasks),
            **jsonable({name: getattr(self, name) for name in ("to_buy", "complete", "bound", "gap")}),
            **{name: getattr(self, name) for name in ("buy", "kit", "owned", "undone")},
            "changes": [change._asdict() for change in self.changes],
            "notes": list(self.notes),
            "arms": [arm and {"task": t.name} | arm.to_dict() for t, arm in zip(self.tasks, self.arms, strict=True)],
            "single": single,
        }

    def to_csv(self) -> str:
        """The shopping list as CSV, one part a row."""
        from modsearch.results.kit_text import shopping_csv

        return shopping_csv(self)

    def __str__(self) -> str:
        from modsearch.results.kit_text import kit_text

        return kit_text(self)

    def __repr__(self) -> str:
        return f"Kit({len(self.built)} of {len(self.tasks)} jobs, to_buy={self.to_buy:g}, complete={self.complete})"
