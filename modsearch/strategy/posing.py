"""From tasks and a space to the problem that a search works on."""

from collections.abc import Sequence
from dataclasses import replace

from modsearch.errors import ModsearchError
from modsearch.evaluation.problem import MAX_MODULES, AdjustedTask, Problem, beam_count, check_arm_size, fit_task
from modsearch.metrics.ranking import Ranking
from modsearch.robot.owned import owned_parts
from modsearch.space.decisions import ends_first
from modsearch.space.intervals import with_ranges_cut
from modsearch.space.layouts import few_layouts
from modsearch.space.space import Space
from modsearch.strategy.numbered_space import NumberedSpace
from modsearch.tasks.overrides import named_ids
from modsearch.tasks.task import Task


def pose_problem(
    task: Task, space: Space, ranking: Ranking, others: Sequence[Task] = ()
) -> tuple[NumberedSpace, Problem]:
    """The search's view of a task, any `others` that the same arm must do, and a space."""
    db = space.db
    tasks = [t if t.database is not None else replace(t, owned=owned_parts(db, t.owned)) for t in (task, *others)]
    named = [name for each in tasks for name in (*named_ids(each, db.modules), *dict(each.owned))]
    automaton, intervals = with_ranges_cut(space.automaton, named)
    decisions, pieces = ends_first(automaton), dict(space.options.stock)
    used = sorted({module for edges in automaton.edges for module in edges}, key=lambda module: module.id)
    stock = {each: (part, pieces[part]) for module, part in space.owners.items() for each in intervals.get(module, ())}
    if len(used) > MAX_MODULES:
        raise ModsearchError(f"a search takes at most {MAX_MODULES:,} modules, not {len(used):,}")
    joints = decisions.totals(max, lambda module: module.dof)[0]
    check_arm_size(joints, decisions.totals(max, lambda module: beam_count([module]))[0])
    if ranking.distinct and ranking.top:
        ranking = replace(ranking, layouts=few_layouts(automaton, ranking.top))
    first, *rest = (AdjustedTask(fit_task(t, ranking, tasks), t.adjust_modules(used, db.known_ids), {}) for t in tasks)
    names = db.ignore_collisions, db.name
    problem = Problem(first.task, first.modules, ranking, *names, joints, space.size, others=tuple(rest))
    numbers = {module: number for number, module in enumerate(used)}
    return NumberedSpace(space, automaton, decisions, numbers, stock), problem
