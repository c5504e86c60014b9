"""The order of a space, as a grammar.

A partial assembly is a sentence of modules and open symbols. The open symbol of the lowest stage, and the
nearest to the base among those, is always decided next. A partial assembly is thus a range of indices.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from modsearch.robot.module import Module
from modsearch.robot.parts import Fit
from modsearch.space.automaton import Automaton
from modsearch.space.options import Rules


class Symbol(NamedTuple):
    """An open decision, whose choices in order are `rule(*arguments)`."""

    stage: int
    rule: Callable[..., "Choices"]
    arguments: tuple[Any, ...] = ()


Sentence = tuple[Module | Symbol, ...]
Choices = Iterator[Sentence]

_ENDS, _JOINTS, _GAPS = range(3)


class Grammar(Protocol):
    """`start` derives every assembly once, and `order` sorts assemblies as their derivations do."""

    start: Symbol

    def order(self, modules: Sequence[Module]) -> Any: ...


class Layout(NamedTuple):
    """An assembly's ids in the parts that the rules speak of."""

    base: str
    first_links: tuple[str, ...]
    joints: tuple[str, ...]
    gaps: tuple[tuple[str, ...], ...]
    last_links: tuple[str, ...]
    end_effector: str


class RulesGrammar:
    """Base, the links after it, end effector, the links before it, the joint modules, the links between them."""

    def __init__(self, modules: Sequence[Module], rules: Rules) -> None:
        self._rules = rules
        self._bases = [m for m in modules if m.kind == "base" and m.outlet.type != "eef"]
        self._joints = [m for m in modules if m.kind == "joint"]
        self._links = [m for m in modules if m.kind == "link"]
        self._tools = [m for m in modules if m.kind == "end_effector"]
        self.start = Symbol(_ENDS, self._arm)

    def layout(self, modules: Sequence[Module]) -> Layout:
        """Split an assembly. Without joints, the run after the base is filled first."""
        ids = tuple(module.id for module in modules)
        places = [place for place, module in enumerate(modules) if module.kind == "joint"]
        split = min(1 + self._rules.max_links_before_first_joint, len(ids) - 1)
        first_end, last_start = (places[0], places[-1] + 1) if places else (split, split)
        gaps = tuple(ids[a + 1 : b] for a, b in pairwise(places))
        return Layout(ids[0], ids[1:first_end], tuple(ids[p] for p in places), gaps, ids[last_start:-1], ids[-1])

    def order(self, modules: Sequence[Module]) -> Any:
        base, first, joints, gaps, last, tool = self.layout(modules)
        return base, len(first), first, tool, len(last), last, not joints, len(joints), joints, [
            (len(gap), gap) for gap in gaps
        ]  # fmt: skip

    def _arm(self) -> Choices:
        most = self._rules.max_links_before_first_joint
        for base in self._bases:
            for length in range(most + 1):
                yield base, Symbol(_ENDS, self._head, (base.outlet.socket, length, base.dof, length == most))

    def _head(self, socket: Fit, length: int, dof: int, full: bool) -> Choices:
        if length:
            for link in self._links:
                if link.inlet.plug == socket:
                    yield link, Symbol(_ENDS, self._head, (link.outlet.socket, length - 1, dof, full))
            return
        for tool in self._tools:
            yield Symbol(_ENDS, self._tail, (socket, tool.inlet.plug, dof + tool.dof, full)), tool

    def _tail(self, socket: Fit, plug: Fit, dof: int, full: bool) -> Choices:
        yield (Symbol(_JOINTS, self._middle, (socket, plug, dof, True)),)
        for length in range(self._rules.max_links_after_last_joint):
            for link in self._links:
                middle = Symbol(_JOINTS, self._middle, (socket, link.inlet.plug, dof, full))
                yield middle, link, Symbol(_ENDS, self._run, (_ENDS, link.outlet.socket, plug, length))

    def _middle(self, socket: Fit, plug: Fit, dof: int, may_be_empty: bool) -> Choices:
        for more in range(self._rules.max_dof - dof):
            for joint in self._joints:
                if joint.inlet.plug == socket:
                    yield (joint, Symbol(_JOINTS, self._more, (joint.outlet.socket, plug, dof + joint.dof, more)))
        if may_be_empty:
            yield from self._more(socket, plug, dof, 0)

    def _more(self, socket: Fit, plug: Fit, dof: int, more: int) -> Choices:
        if dof + more > self._rules.max_dof:
            return
        if more:
            for joint in self._joints:
                rest = Symbol(_JOINTS, self._more, (joint.outlet.socket, plug, dof + joint.dof, more - 1))
                yield Symbol(_GAPS, self._gap, (socket, joint.inlet.plug)), joint, rest
        elif socket == plug and dof >= self._rules.min_dof:
            yield ()

    def _gap(self, socket: Fit, plug: Fit) -> Choices:
        for length in range(self._rules.min_links_between_joints, self._rules.max_links_between_joints + 1):
            yield from self._run(_GAPS, socket, plug, length)

    def _run(self, stage: int, socket: Fit, plug: Fit, length: int) -> Choices:
        if not length:
            yield from [()] if socket == plug else []
            return
        for link in self._links:
            if link.inlet.plug != socket:
                continue
            if length > 1:
                yield link, Symbol(stage, self._run, (stage, link.outlet.socket, plug, length - 1))
            elif link.outlet.socket == plug:
                yield (link,)


class AutomatonGrammar:
    """An automaton's assemblies, sorted id by id from the base."""

    def __init__(self, automaton: Automaton) -> None:
        self._automaton = automaton
        self.start = Symbol(0, self._from_state, (0,))

    def order(self, modules: Sequence[Module]) -> Any:
        return [module.id for module in modules]

    def _from_state(self, state: int) -> Choices:
        if self._automaton.accepting[state]:
            yield ()
        for module, following in self._automaton.edges[state].items():
            yield module, Symbol(0, self._from_state, (following,))
