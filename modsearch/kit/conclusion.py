"""From the arms that a search for a kit found to its result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from modsearch.evaluation.conclusion import conclude, estimates_note, left_unchecked
from modsearch.kit.arms import Arm
from modsearch.metrics.ranking import make_ranking
from modsearch.results.cautions import listed
from modsearch.results.kit import Kit
from modsearch.results.result import Result, SearchResult, Summary
from modsearch.tasks.task import Task


class Undone(NamedTuple):
    """Why a job has no arm, and the arm that came `closest`."""

    reason: str
    closest: Result | None


class Findings(NamedTuple):
    """All that a kit's result is made from, and that a stored run keeps of it. See `Kit`."""

    tasks: tuple[Task, ...]
    jobs: tuple[Arm | Undone, ...]
    bound: float | None
    complete: bool
    single_summary: Summary | None
    single: Arm | None


def conclude_kit(found: Findings, most_goals: int | None = None) -> Kit:
    """Cautions are looked for at the first `most_goals` goals of each job."""
    arms = [
        _result(job, Summary(0), most_goals).results[0] if isinstance(job, Arm) else job.closest for job in found.jobs
    ]
    pairs = list(zip(found.tasks, found.jobs, strict=True))
    undone = {task.name: job.reason for task, job in pairs if isinstance(job, Undone)}
    done, single = [task for task, job in pairs if isinstance(job, Arm)], None
    if found.single_summary is not None:
        single = SearchResult(done[0], make_ranking("to_buy", 1), found.single_summary, (), others=tuple(done[1:]))
        single = _result(found.single, found.single_summary, most_goals) if found.single else single
    kit = Kit(
        found.tasks, tuple(arm and replace(arm, rank=None) for arm in arms), undone, found.bound, found.complete, single
    )
    notes = [*estimates_note(kit.built.values()), *_cut_differently(kit.built), *left_unchecked(done, named=True)]
    return replace(kit, notes=tuple(notes))


def _result(arm: Arm, summary: Summary, most_goals: int | None) -> SearchResult:
    return conclude(arm.problem, summary, arm.finds, (), {}, most_goals=most_goals)


def _cut_differently(arms: Mapping[str, Result]) -> list[str]:
    cuts: dict[str, set[tuple[float, ...]]] = {}
    for modules in (arm.assembly.modules for arm in arms.values()):
        for part in {module.part for module in modules if module.purchase.cut_length is not None}:
            lengths = sorted({module.purchase.cut_length or 0.0 for module in modules if module.part == part})
            cuts.setdefault(part, set()).add(tuple(lengths))
    parts = sorted(part for part, lengths in cuts.items() if len(lengths) > 1)
    advice = "To count each length apart, put it in the `part`."
    return [f"The jobs share pieces of {listed(parts)}, but cut to different lengths. {advice}"] if parts else []
