"""The tables of bounds that the walk reads."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from modsearch.arrays import Array
from modsearch.evaluation.problem import STEPPED, TO_BUY, Problem
from modsearch.geometry.poses import inverse
from modsearch.kernels.bounds.graph import DecisionEdge, DecisionNode, FrontPoint, Graph, total_up
from modsearch.kernels.bounds.partial_arm import Probe
from modsearch.kernels.bounds.walk import Fate
from modsearch.kernels.model.goals import pack_goals
from modsearch.kernels.model.modules import pack_modules
from modsearch.kernels.model.record import HUGE
from modsearch.kernels.model.tables import flat_pose
from modsearch.kernels.model.target_packing import enclosure
from modsearch.metrics.registry import SUMS
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range
from modsearch.robot.stand_in import StandIn, kinematics_of, members_of
from modsearch.space.decisions import FINISH, Decisions
from modsearch.strategy.link_lengths import LinkLengths
from modsearch.tasks.task import Goal, Task

_PROBES_PER_PATH = 12
# The bounds see a base's region as so many places, over the number of goals.
_PLACES = 800
# The proof holds from 1 on, but there a finite sample of offsets might still let an arm pass.
_CLEARLY = 1.5
# The prices of length that are tried, as multiples of the lowest that a module offers.
_PRICE_LEVELS = np.array([0, 1, 1.4, 2, 3, 5, 9, 20])


def sum_limits(
    problem: Problem, decisions: Decisions, numbers: Mapping[Module, int], place: int
) -> tuple[float, float]:
    """The least and the most of the sum at this place in `SUMS`."""
    least = problem.module_sums[:-1, place]
    most = least + abs(_steps(problem)[:, place]) * [members_of(module) - 1 for module in problem.modules]
    low, high = (least * (problem.savings.pools[:-1] < 0) if place == TO_BUY else least).tolist(), most.tolist()
    return decisions.totals(min, lambda m: low[numbers[m]])[0], decisions.totals(max, lambda m: high[numbers[m]])[0]


def _steps(problem: Problem) -> Array:
    """By how much neighbouring members of each range differ in each of SUMS (modules, sums)."""
    steps = np.zeros((len(problem.modules), len(SUMS)))
    for number, module in enumerate(problem.modules):
        if isinstance(module, Range):
            steps[number, STEPPED] = module.rates.mass_step, module.rates.cost_step, module.rates.cost_step
    return steps


def leading_sums(problem: Problem, decisions: Decisions, numbers: Mapping[Module, int]) -> dict[int, float]:
    """The sums that the ranking compares first, by their place in `SUMS`, with how far each can vary."""
    ranking = problem.ranking
    spreads: dict[int, float] = {}
    for name in ranking.key_names:
        if not ranking.is_sum(name):
            return {} if ranking.pareto else spreads
        least, most = sum_limits(problem, decisions, numbers, SUMS.index(name))
        spreads |= {SUMS.index(name): most - least} if most - least > 1e-9 else {}
    return spreads


def rank_weights(problem: Problem, leading: dict[int, float]) -> Array:
    """The weights on SUMS of the rank: one sum that never contradicts the ranking."""
    weights = np.zeros(len(SUMS))
    first, second = (*leading, None, None)[:2]
    if first is not None:
        weights[first] = 1.0
    if second is not None and not problem.ranking.pareto:
        # If the first metric moves in steps, the second can break its ties inside half a step.
        steps = np.append(problem.module_sums[:, first], _steps(problem)[:, first]) * 1e4
        if np.abs(steps - steps.round()).max() < 1e-7:
            weights[second] = np.gcd.reduce(steps.round().astype(np.int64)) * 0.5e-4 / leading[second]
    return weights


def required_sums(problem: Problem) -> tuple[Array, Array]:
    """The least and the most of SUMS that `require` allows, in the tasks that have the sums of the first."""
    lowest, highest = np.full(len(SUMS), -np.inf), np.full(len(SUMS), np.inf)
    for each in problem.each:
        for limit in (limit for limit in each.task.require if limit.metric in SUMS):
            place = SUMS.index(limit.metric)
            if np.array_equal(each.module_sums[:, place], problem.module_sums[:, place]):
                lowest[place], highest[place] = max(lowest[place], limit.low), min(highest[place], limit.high)
    return lowest, highest


def bounded_cases(problem: Problem) -> tuple[list[Task], list[int]]:
    """The tasks that the bounds see, with the cases that no arm may miss as goals; and the number of each case's goal.

    A further task is among them if it has one base, and its overrides change no module's kinematics.
    """
    tasks, owners = [], []
    for number, each in enumerate(problem.each):
        pairs = zip(each.modules, problem.modules, strict=True)
        if number and (each.task.chooses_base or any(kinematics_of(a) != kinematics_of(b) for a, b in pairs)):
            continue
        sample = each.first_sample
        cases = [k for k, case in enumerate(sample.task.goals) if not getattr(case, "share", 0)]
        tasks.append(replace(sample.task, goals=tuple(sample.task.goals[k] for k in cases)))
        owners += (sample.owners[cases] + problem.first_goal(number)).tolist()
    return tasks, owners


def joints_needed(problem: Problem) -> tuple[int, int]:
    """The number of the goal whose uncertainty needs the most joints, and how many."""
    needs = [
        (problem.first_goal(number) + place, directions_varied(goal))
        for number, task in enumerate(problem.tasks)
        for place, goal in enumerate(task.goals)
    ]
    return max(needs, key=lambda need: need[1], default=(0, 0))


def directions_varied(goal: Goal) -> int:
    """In how many independent directions a goal's uncertainty clearly exceeds its tolerance; see docs/bounds.md."""
    if goal.uncertainty is None:
        return 0
    distance, angle, tilt = (_CLEARLY * most for most in enclosure(goal.targets[0]))
    turns = 3 if goal.uncertainty.orientation > angle else 2 if goal.uncertainty.orientation > tilt else 0
    return turns + 3 * (goal.uncertainty.position > distance)


def pack_graph(
    problem: Problem, tasks: Sequence[Task], measured: LinkLengths, numbers: Mapping[Module, int],
    shapes: Sequence[Module], weights: Array, parts: Array, stock: Array,
) -> tuple[Graph, Array, float]:  # fmt: skip
    """The graph for the `tasks`, with modules of these `shapes`; its prices of length; and its credit."""
    choices, task = measured.decisions.edges, tasks[0]
    nodes, edges = np.zeros(len(choices), DecisionNode.layout), np.zeros(len(measured.lengths), DecisionEdge.layout)
    nodes["last_edge"] = np.cumsum([len(own) for own in choices])
    nodes["first_edge"][1:] = nodes["last_edge"][:-1]
    edges["module"] = [-1 if module is FINISH else numbers[module] for own in choices for module in own]
    edges["to"] = [to for own in choices for to in own.values()]
    edges["members"] = [members_of(module) for own in choices for module in own]
    edges["sums"] = problem.module_sums[edges["module"]]
    owned, credit = _take_owned_for_free(problem, edges)
    edges["rank"] = edges["sums"] @ weights
    extents = np.array([sum(np.linalg.norm(s.end[:3, 3]) for s in module.segments) for module in shapes])
    ranks = problem.module_sums[:-1] @ weights
    real = (extents > 1e-6) & (ranks > 0)
    prices = _PRICE_LEVELS * (ranks[real] / extents[real]).min() if real.any() else _PRICE_LEVELS * 0
    total_up(nodes, edges, np.array(measured.lengths), prices, weights[TO_BUY])
    segments = pack_modules(shapes, replace(task, collisions=False))[:2]
    if any(isinstance(m, StandIn) and (m.spread[-1] != (0, 0)) for m in shapes):
        segments[1]["torque"] = HUGE  # the last joint's load is then not one figure
    # The last entry is for arms without a joint.
    barred = np.append(np.where(problem.ceilings.get("require", parts + 1), Fate.KEPT, Fate.REQUIRE), Fate.KEPT)
    front = np.zeros(0, FrontPoint.layout)
    bases = task.covering_bases(_PLACES // max(len(task.goals), 3))
    goals = pack_goals(task.mounted_at([base for base, _, _ in bases]))
    probes = _probes(task, bases)
    for other in tasks[1:]:
        more = _probes(other, other.covering_bases(1))
        more["goal"] += goals.shape[1]
        # Its goals bear no load here, since the joints' limits are those of the first task.
        goals = np.hstack([goals, np.zeros((len(goals), len(other.goals)), goals.dtype)], dtype=goals.dtype)
        probes = np.hstack([probes, more.repeat(len(probes), axis=0)], dtype=probes.dtype)
    return Graph(nodes, edges, *segments, probes, goals, parts, stock, owned, barred, front), prices, credit


def _take_owned_for_free(problem: Problem, edges: Array) -> tuple[Array, float]:
    """Give the edges their pools, and return the pieces in each and their worth. Each has its pool's lowest price."""
    edges["pool"] = problem.savings.pools[edges["module"]] if problem.asks_for("to_buy") else -1
    pooled, owned = edges["pool"] >= 0, problem.savings.pooled.copy()
    prices = np.full(len(owned), np.inf)
    np.minimum.at(prices, edges["pool"][pooled], edges["sums"][pooled, TO_BUY])
    edges["surcharge"][pooled], edges["sums"][pooled, TO_BUY] = prices[edges["pool"][pooled]], 0.0
    return owned, float(owned @ np.where(prices < np.inf, prices, 0.0))


def _probes(task: Task, bases: Sequence[tuple[Array, float, float]]) -> Array:
    chosen = [
        (number, goal.targets[k])
        for number, goal in enumerate(task.goals)
        for k in sorted(set(np.linspace(0, len(goal.targets) - 1, _PROBES_PER_PATH).astype(int)))
    ]
    enclosed = [(goal, target.pose, *enclosure(target)) for goal, target in chosen]
    probes = [
        (flat_pose(into @ pose), distance + play, angle, tilt, yaw, goal)
        for into, play, yaw in ((inverse(base), play, yaw) for base, play, yaw in bases)
        for goal, pose, distance, angle, tilt in enclosed
    ]
    return np.array(probes, Probe.layout).reshape(len(bases), len(chosen))
