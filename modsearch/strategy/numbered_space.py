"""A space as a search sees it: with numbers for its modules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError
from modsearch.evaluation.ceilings import find_ceilings, lowest_ceilings
from modsearch.evaluation.motion_bounds import least_cycle_time_in
from modsearch.evaluation.problem import Problem
from modsearch.evaluation.sets import Sets
from modsearch.robot.assembly import Assembly
from modsearch.robot.module import Module
from modsearch.space.automaton import Automaton
from modsearch.space.decisions import Decisions
from modsearch.space.space import Space
from modsearch.space.twins import find_twins
from modsearch.strategy.branch_and_bound import LARGE, BranchAndBound
from modsearch.strategy.evolution import Evolution


class NumberedSpace(NamedTuple):
    """A space, its automaton with the ranges cut, its decisions, and the number of each module in the problem.

    `stock` is as for `BranchAndBound`.
    """

    space: Space
    automaton: Automaton
    decisions: Decisions
    numbers: dict[Module, int]
    stock: dict[Module, tuple[str, int]]

    def with_shortcuts(self, problem: Problem, *, budgeted: bool) -> Problem:
        """The problem with the first joint's ceilings and, where only the best of very many arms count, its twins."""
        problem = replace(problem, sifts=problem.is_continuous)
        if problem.reference or not problem.size:
            return problem
        problem = replace(problem, ceilings=lowest_ceilings(find_ceilings(each, self.heads()) for each in problem.each))
        if (problem.size <= LARGE and not problem.is_continuous) or problem.lists_all or budgeted:
            return problem
        adjusted = {module: [each.modules[number] for each in problem.each] for module, number in self.numbers.items()}
        groups = find_twins(self.automaton, self.decisions, adjusted, self.stock)
        return replace(problem, sifts=True, twins=tuple(tuple(map(self.numbers.__getitem__, g)) for g in groups))

    def walk(self, problem: Problem, sets: Sets | None = None, *, bounded: bool = True) -> BranchAndBound:
        """A fresh walk through the arms, or through their `sets`."""
        if sets is None:
            return BranchAndBound(problem, self.decisions, self.numbers, self.stock, bounded)
        stand_ins = sets.relaxed.modules[len(problem.modules) :]
        of_number = {k: stand_in for stand_in, group in zip(stand_ins, problem.twins, strict=True) for k in group}
        of_twin = {module: of_number[k] for module, k in self.numbers.items() if k in of_number}
        numbers = self.numbers | {module: number for number, module in enumerate(stand_ins, len(problem.modules))}
        return BranchAndBound(sets.relaxed, self.decisions, numbers, self.stock, bounded, of_twin)

    def walk_with_links(self, problem: Problem, links: int) -> BranchAndBound | None:
        """A fresh walk through the arms that have just so many links, if there are any."""
        decisions = self.decisions.with_count(lambda module: module.kind == "link", links, exactly=True)
        if not (size := decisions.sizes()[0]):
            return None
        walk = BranchAndBound(replace(problem, size=size), decisions, self.numbers, self.stock)
        walk.width = self.decisions.row_width()
        return walk

    def least_cycle_time(self, problem: Problem) -> float:
        """s. One that no arm beats, if that is the first metric; else 0."""
        if problem.ranking.names[0] != "cycle_time" or not problem.size:
            return 0.0
        return least_cycle_time_in(problem, lambda of: self.decisions.totals(max, lambda m: of(self.numbers[m]))[0])

    def heads(self, state: int = 0) -> Iterator[list[int]]:
        """The beginnings of the arms up to their first joint: what is fixed to the world."""
        if self.automaton.accepting[state]:
            yield []
        for module, following in self.automaton.edges[state].items():
            yield from ([self.numbers[module], *rest] for rest in ([[]] if module.dof else self.heads(following)))

    def rows_of(self, problem: Problem, arms: Any) -> Array:
        """The rows of one or more arms of the space, each an `Assembly`, a `Result` or its ids."""
        one = not isinstance(arms, list | tuple) or (
            bool(arms) and all(isinstance(a, str) and "," not in a for a in arms)
        )
        assemblies = []
        for arm in [arms] if one else arms:
            arm = getattr(arm, "assembly", arm)
            arm = arm if isinstance(arm, Assembly) else self.space.db.assemble(arm)
            if arm not in self.space:
                raise ModsearchError(f"the arm to start from is not in the space: {','.join(arm.module_ids)}")
            assemblies.append(arm)
        return self.pack(problem, assemblies)

    def pack(self, problem: Problem, assemblies: Sequence[Assembly]) -> Array:
        """The rows of assemblies that are known to be in the space."""
        by_id = {module.id: number for module, number in self.numbers.items()}
        rows = np.full((len(assemblies), self.decisions.row_width()), -1, problem.numbering.dtype)
        for row, arm in zip(rows, assemblies, strict=True):
            row[: len(arm.modules)] = [
                by_id[id_] if id_ in by_id else problem.numbering.entry_of(id_) for id_ in arm.module_ids
            ]
        return rows

    def evolution(
        self,
        problem: Problem,
        width: int,
        admits: Callable[[Array], Array],
        improved: Callable[[Array], Array] | None = None,
    ) -> Evolution:
        """A fresh evolution among the rows that `admits` picks."""
        return Evolution(problem, self.automaton, self.numbers, width, admits, improved)
