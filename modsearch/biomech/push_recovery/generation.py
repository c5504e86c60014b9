"""Motion generation: the unpushed gait, and from it the step that takes each push."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from modsearch.biomech.push_recovery import elements, store
from modsearch.biomech.push_recovery.guess import guess_walking
from modsearch.biomech.push_recovery.program import Setting
from modsearch.biomech.push_recovery.push import PLACES
from modsearch.biomech.push_recovery.readout import TOLERANCE, read_outcome
from modsearch.biomech.push_recovery.scenario import Scenario
from modsearch.biomech.push_recovery.solver import Solution, Solver
from modsearch.biomech.push_recovery.step import StepOutcome
from modsearch.biomech.push_recovery.transcription import Transcription
from modsearch.errors import ModsearchError

# Weights of the slack in positions and in speeds. Slack fixed at zero would repeat the contact conditions
# at the step's two ends, and does not converge.
_PERIODIC, _NEARLY_PERIODIC, _PUSHED = (1e5, 1e4), (1e3, 1e2), (100.0, 10.0)
# Each push starts from the solution at the rung below it (N, on the reference walker), so that its result
# does not depend on the other strengths of a sweep.
_RUNGS = (0, 100, 200, 300, 400, 600, 800, 1200)


class Generator:
    """The solves of one scenario. They run on the reference walker, and are scaled to the scenario's."""

    def __init__(self, scenario: Scenario, use_cache: bool, report: Callable[[str], None]) -> None:
        self._scenario, self._use_cache, self._report = scenario, use_cache, report
        self._layout = layout = Transcription(scenario.method, scenario.refine, effort_per_length=True)
        program, first, last = layout.program, layout.instants[0], layout.instants[-1]
        for at in layout.instants:
            program.charge(elements.poise(), [at.q, at.v, layout.durations[at.stage]], [program.parameters(at.weight)])
        self._slack_weights = program.parameters(_PERIODIC)
        program.charge(elements.periodicity(), [first.q, first.v, last.q, last.v], [self._slack_weights])
        self._solver = Solver(program)
        self._pushed: dict[float, Solution] = {}
        walker = scenario.walker
        self._speed = round(scenario.speed * walker.time_scale / walker.length_scale, 12)

    def take(self, strength: float) -> StepOutcome:
        """The step under a push whose peak is `strength` N."""
        if not self._gait.converged:
            return StepOutcome(step=None, status="no unpushed gait was found at this speed", max_violation=None)
        force = strength / self._scenario.walker.force_scale
        solution = self._climb(force)
        violation = self._solver.violation(self._push_setting(force), solution)
        return read_outcome(self._layout, solution, violation, self._scenario.walker)

    @cached_property
    def _gait(self) -> Solution:
        self._report("finding the unpushed gait")
        gait = self._solve(self._gait_setting(_PERIODIC), None)
        if not gait.converged:
            loose = self._solve(self._gait_setting(_NEARLY_PERIODIC), None)
            gait = self._solve(self._gait_setting(_PERIODIC), loose) if loose.converged else loose
        return gait

    def _climb(self, force: float) -> Solution:
        """The solution at `force`, by way of the rungs below it, as far as they converge."""
        if force not in self._pushed:
            start, reached = self._gait, 0.0
            for rung in (math.copysign(rung, force) for rung in _RUNGS if rung < abs(force)):
                if not self._climb(rung).converged:
                    break
                start, reached = self._climb(rung), rung
            solution = self._solve(self._push_setting(force), start)
            if not solution.converged and 0 < abs(force - reached) <= 200:
                halfway = self._solve(self._push_setting((force + reached) / 2), start)
                if halfway.converged:
                    solution = self._solve(self._push_setting(force), halfway)
            self._pushed[force] = solution
        return self._pushed[force]

    def _solve(self, setting: Setting, start: Solution | None) -> Solution:
        key = store.solution_key(self._scenario.method, setting, start)
        kept = store.recall(key) if self._use_cache else None
        if kept and self._solver.violation(setting, kept) <= TOLERANCE:
            return kept
        if start is None:
            guess_walking(self._layout, setting)
        solution = self._solver.solve(setting, start)
        if self._use_cache and solution.converged:
            store.keep(key, solution)
        return solution

    def _gait_setting(self, weights: tuple[float, float]) -> Setting:
        setting = self._layout.program.setting()
        setting.values[self._slack_weights] = weights
        setting.hold(self._layout.speed, self._speed)
        return setting

    def _push_setting(self, force: float) -> Setting:
        layout, scenario, gait = self._layout, self._scenario, self._gait.values
        push, time_scale = scenario.push, scenario.walker.time_scale
        setting = layout.program.setting()
        setting.values[self._slack_weights] = _PUSHED
        timing = push.start / time_scale, push.duration / time_scale
        if force:
            setting.values[layout.push] = (*push.peak(force), *timing, *(place == push.place for place in PLACES))
        if scenario.hold_start:
            for entries in (layout.instants[0].q, layout.instants[0].v):
                setting.hold(entries, gait[entries])
            setting.row_bounds[:, layout.start_rows] = [[-np.inf], [np.inf]]  # they would now be redundant
        end = layout.times[-1]
        if scenario.hold_timing:
            if sum(timing) > gait[end]:
                raise ModsearchError(
                    f"the push ends {push.start + push.duration:g} s after toe-off, but the step lasts only "
                    f"{gait[end] * time_scale:.3f} s; start it earlier or shorten it"
                )
            # Heel strike, foot flat and toe-off keep their times. Heel-off stays free.
            for entries in (end, layout.durations[3:]):
                setting.hold(entries, gait[entries])
        else:
            setting.bounds[0, end] = sum(timing)  # the walker may not escape the push by finishing early
        if not scenario.hold_start and not scenario.hold_timing:
            setting.hold(layout.speed, self._speed)
        return setting
