"""The one arm that a command is about: given by its modules, or by its rank in a run or a results file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from modsearch.cli import listing, options
from modsearch.errors import ModsearchError, warn

if TYPE_CHECKING:
    from pathlib import Path

    from modsearch.results.kit import Kit
    from modsearch.results.result import Result
    from modsearch.robot.assembly import Assembly
    from modsearch.runs.results_file import Listed
    from modsearch.tasks.task import Task

SourceArgument = Annotated[
    str,
    typer.Argument(
        metavar="RUN|TASK",
        help="The folder of --out or the file of --json, from `search` or `kit`; or a task, with --assembly.",
    ),
]
# Ids that were pasted after --assembly without quotes.
MoreIds = Annotated[list[str] | None, typer.Argument(metavar="", hidden=True)]
RankOption = Annotated[
    int | None, typer.Option("--rank", metavar="N", help="The arm at this place in the ranking; the first if absent.")
]
JobOption = Annotated[
    str | None,
    typer.Option(
        "--job", metavar="NAME|N", help="Of a kit, or of one arm's several jobs, this one; the first if absent."
    ),
]
TaskOption = Annotated[
    str | None, typer.Option("--task", metavar="TASK", help="Take the ranked arm to this task, not to its own.")
]
ParetoOption = Annotated[
    str | None, typer.Option("--pareto", metavar="METRIC,…", help="Count --rank along this Pareto front of the run.")
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The seed of the random starts; the run's, or 0, if absent.")
]


@dataclass(frozen=True)
class Request:
    """The arguments that choose an arm and say how it is judged; None where a flag was not given."""

    source: str
    assembly: str | None
    rank: int | None
    job: str | None
    task: str | None
    tool: str | None
    root: str | None
    srdf: str | None
    db: str | None
    base: list[str] | None
    base_region: bool
    rank_by: str | None
    pareto: str | None
    seed: int | None
    motion: bool | None
    collisions: bool | None

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> "Request":
        """From a command's own arguments."""
        given = {name: arguments[name] for name in cls.__dataclass_fields__}
        if more := arguments["more"]:
            if given["assembly"] is None:
                raise ModsearchError(f"'{more[0]}' belongs to no option; see --help")
            given["assembly"] = " ".join([given["assembly"], *more])
        return cls(**given)

    def read_task(self, source: str, db: str | None) -> "Task":
        """A task under its flags."""
        flags: dict[str, Any] = {"motion": self.motion, "collisions": self.collisions, "base_region": self.base_region}
        return options.task_from_options(source, db, self.base, **flags)

    @property
    def asks_anew(self) -> bool:
        """Whether a search's postures do not answer it."""
        return bool(self.task or self.base) or self.seed is not None


@dataclass(frozen=True)
class Choice:
    """An arm in its task. `stored` is the result that a run has for it, and `listed` its entry in a results file.

    If the source has several `jobs` and none was asked for, this is number `job` of them. `kit` is then the whole
    kit, if it is one.
    """

    task: "Task"
    assembly: "Assembly"
    rank_by: Any
    seed: int
    stored: "Result | None" = None
    listed: "Listed | None" = None
    jobs: tuple[str, ...] = ()
    job: int = 0
    kit: "Kit | None" = None

    def name_job(self) -> None:
        """Say which job is meant, where the user did not."""
        if self.jobs:
            warn(f"this is for the job '{self.jobs[self.job]}'; --job chooses among {', '.join(self.jobs)}")

    def judged(self) -> "Result":
        """The arm's verdict, figures and postures."""
        from modsearch.evaluation.single_arm import evaluate

        return self.stored or evaluate(self.assembly, self.task, rank_by=self.rank_by, seed=self.seed)

    def posed(self) -> "Result":
        """The arm with the very postures and motion that were listed, where those still hold."""
        from modsearch.runs.results_file import listed_result

        if self.listed is None:
            return self.judged()
        if result := listed_result(self.listed, self.task.adjust(self.assembly), self.task):
            return result
        warn(f"the listed postures do not fit the task '{self.task.name}' as it is now, so the arm is judged anew")
        return self.judged()

    def with_motion(self) -> "Choice":
        """The same arm, in a task that asks for a motion."""
        if self.task.motion:
            return self
        return replace(self, task=replace(self.task, motion=True), stored=None, listed=None)


def choose(request: Request) -> Choice:
    """The arm that a command's arguments name."""
    from modsearch.files.text import resolve_path
    from modsearch.runs.file import FILE_NAME, run_folder
    from modsearch.runs.results_file import read_results

    path = resolve_path("", request.source)
    is_run = bool(request.source) and (run_folder(path) / FILE_NAME).is_file()
    results = None if is_run else read_results(path)
    if not is_run and results is None:
        return _from_task(request)
    if (request.assembly, request.tool, request.root, request.srdf) != (None,) * 4:
        raise ModsearchError(f"{request.source}: choose one of its arms with --rank; --assembly goes with a task")
    if request.base_region and not request.task:
        raise ModsearchError(f"{request.source}: its arms have their bases; --base-region goes with a task, or --task")
    rank = 1 if request.rank is None else request.rank
    return _from_run(request, rank) if results is None else _from_results(request, path, results, rank)


def _from_task(request: Request) -> Choice:
    from modsearch.formats.load_task import example_tasks

    source = request.source
    if request.job is not None:
        raise ModsearchError(f"{source}: --job goes with the run or the results of a kit, or of several tasks")
    if request.assembly is None or request.rank is not None or request.task or request.pareto:
        if os.path.isdir(source) or not (os.path.exists(source) or source.lower() in example_tasks()):
            raise ModsearchError(f"{source}: no stored run, results or task; `search TASK --out {source}` makes a run")
        request.read_task(source, request.db)
        raise ModsearchError(
            f"{source} is a task, which goes with --assembly alone. To choose by --rank, give the folder of "
            f"`modsearch search {source} --out RUN` in its place"
        )
    task = request.read_task(source, request.db)
    arm, base = options.mounted_assembly_from_option(request.assembly, task, request.tool, request.root, request.srdf)
    if base is not None and not request.base:
        task = _at_own_base(task, base, request.assembly)
    return Choice(task, arm, listing.metrics(request.rank_by), request.seed or 0)


def _at_own_base(task: "Task", base: Any, file: str) -> "Task":
    """A file's base pose chooses among the task's, and never moves the arm to where the task does not mount it."""
    import numpy as np

    same = [pose for pose in task.bases if np.allclose(pose, base, atol=1e-9)] or [base] * task.allows_base(base)
    if not same:
        warn(f"{file}: its base pose is not the task's, which is used; --base gives another")
    return task.mounted_at(same)


def _job(request: Request, names: list[str], done: Sequence[str] | None = None) -> tuple[int, dict[str, Any]]:
    """The number of the job that is meant, and the fields of a `Choice` that tell of it. A kit has arms for `done`."""
    from modsearch.tasks.jobs import job_number

    if done is not None and (request.rank_by or request.pareto or (request.job and request.rank)):
        raise ModsearchError(f"{request.source}: a kit has no ranking; choose one of its arms with --job")
    # The arms of a kit are listed by job.
    asked = request.rank if done is not None and request.job is None else request.job
    try:
        job = job_number(names, (done or names)[0] if asked is None else asked)
    except ModsearchError as error:
        raise ModsearchError(f"{request.source}: {error}") from None
    if done is not None and names[job] not in done:
        raise ModsearchError(f"{request.source}: the kit has no arm for the job '{names[job]}'")
    is_open = asked is None and len(names) > 1 and not (request.task and done is None)
    return job, {"jobs": tuple(names), "job": job} if is_open else {}


def _from_kit(request: Request) -> Choice:
    from modsearch.runs.kit import load_kit

    kit = load_kit(request.source)
    job, fields = _job(request, [task.name for task in kit.tasks], list(kit.built))
    _warn_if_incomplete(request, kit.complete, "kits")
    choice = _as_requested(request, kit.built[kit.tasks[job].name], kit.tasks[job], ("to_buy",))
    return replace(choice, **fields, kit=kit if fields else None)


def _from_run(request: Request, rank: int) -> Choice:
    from modsearch.results.jobs import in_job
    from modsearch.runs.kit import is_kit
    from modsearch.runs.reader import load_run
    from modsearch.runs.results_file import check_rank

    if is_kit(request.source):
        return _from_kit(request)
    asked: dict[str, Any] = {"rank_by": request.rank_by, "pareto": request.pareto}
    found = load_run(request.source, **asked)
    if rank > len(found.results) == found.ranking.top:
        found = load_run(request.source, top=min(rank, 10**9), **asked)
    check_rank(request.source, rank, len(found.results))
    job, fields = _job(request, [task.name for task in found.tasks])
    _warn_if_incomplete(request, found.complete)
    result = in_job(found.results[rank - 1], job)
    return replace(_as_requested(request, result, found.tasks[job], found.ranking.built_in), **fields)


def _as_requested(request: Request, result: "Result", searched: "Task", ranked_by: Sequence[str]) -> Choice:
    """A stored arm in the task in which it was `searched`, under the request's flags."""
    from modsearch.runs.reader import run_seed

    arm, task = result.assembly, searched.mounted_at([result.base])
    if request.task:
        task = request.read_task(request.task, request.db)
    else:
        task = options.with_flags(task, request.base, request.motion, request.collisions)
    if request.db:
        from modsearch.formats.load_database import load_db

        task = replace(task, database=load_db(request.db))
    if task.database is not None:
        arm = _assembled(request, task, list(arm.module_ids))
    same = (task.motion, task.collisions) == (searched.motion, searched.collisions)
    stored = result if same and not (request.asks_anew or request.db) else None
    names = None if request.task else _built_in(ranked_by, task)
    return Choice(task, arm, names, run_seed(request.source) if request.seed is None else request.seed, stored)


def _from_results(request: Request, path: "Path", results: dict[str, Any], rank: int) -> Choice:
    from modsearch.runs.results_file import job_names, listed_arm

    if request.rank_by or request.pareto:
        raise ModsearchError(f"{path}: a results file cannot be ranked anew; a run stored with --out can")
    jobs, done = job_names(path, results)
    job, fields = _job(request, jobs, done)
    listed = listed_arm(path, results, rank, job)
    _warn_if_incomplete(request, listed.complete, "arms" if done is None else "kits")
    if request.task:
        task = request.read_task(request.task, request.db)
    elif listed.task is None:
        raise ModsearchError(f"{path}: does not say where its task is; give that with --task")
    else:
        try:
            task = options.task_from_options(listed.task, request.db or listed.db, [listed.base])
        except ModsearchError as error:
            raise ModsearchError(f"{path}: its task cannot be read, and --task or --db may help: {error}") from None
        task = options.with_flags(task, None, listed.trajectory is not None, listed.collisions)
        task = options.with_flags(task, request.base, request.motion, request.collisions)
    arm = _assembled(request, task, listed.ids)
    now = task.adjust(arm)
    if not request.task and max(abs(now.mass - listed.figures[0]), abs(now.cost - listed.figures[1])) > 1e-6:
        warn(f"{path}: the mass or cost of rank {rank} has changed since the search; the present figures are used")
    same = not request.asks_anew and task.motion == (listed.trajectory is not None)
    names = None if request.task else _built_in(listed.ranked_by, task)
    if fields and done:
        fields["kit"] = _listed_kit(request, path, results, done)
    return Choice(task, arm, names, request.seed or 0, listed=listed if same else None, **fields)


def _listed_kit(request: Request, path: "Path", results: dict[str, Any], done: list[str]) -> "Kit":
    """As much of the kit in a results file as its shopping list needs."""
    from modsearch.results.kit import Kit
    from modsearch.results.result import Result
    from modsearch.runs.results_file import listed_owned

    choices = [_from_results(replace(request, job=name), path, results, 1) for name in done]
    tasks = tuple(
        replace(c.task, name=name, owned=listed_owned(path, results)) for c, name in zip(choices, done, strict=True)
    )
    arms = tuple(Result(c.task.adjust(c.assembly), c.task.bases[0], {}, ()) for c in choices)
    return Kit(tasks, arms, {}, None, complete=False)


def _assembled(request: Request, task: "Task", ids: list[str]) -> "Assembly":
    if task.database is None:
        raise ModsearchError(f"the task '{task.name}' names no modules; give a database with --db")
    try:
        return task.database.assemble(ids)
    except ModsearchError as error:
        raise ModsearchError(
            f"{request.source}: rank {request.rank or 1}: {error}; --db gives another database"
        ) from None


def _built_in(names: Any, task: "Task") -> list[str]:
    """The metrics of a search that can choose postures again. Of the user's own, only the values were kept."""
    from modsearch.metrics.registry import BUILT_IN, MOTION_METRICS

    lacking = [*MOTION_METRICS] * (not task.motion) + ["coverage"] * all(goal.region is None for goal in task.goals)
    return [name for name in names if name in BUILT_IN and name not in lacking] or ["mass"]


def _warn_if_incomplete(request: Request, complete: bool, better: str = "arms") -> None:
    if not complete:
        warn(f"{request.source}: the search is not complete for this ranking, so better {better} may exist")
