"""A sweep of push strengths."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from modsearch.biomech.push_recovery.push import Push
from modsearch.biomech.push_recovery.scenario import Scenario
from modsearch.biomech.push_recovery.step import Step, StepOutcome
from modsearch.biomech.push_recovery.walker import Walker
from modsearch.errors import ModsearchError

MOST_STRENGTHS = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class PushRun(StepOutcome):
    """The solve for a push whose peak is `force` N."""

    force: float

    def to_dict(self) -> dict[str, Any]:
        """One entry of the JSON's `runs`."""
        return {"force": self.force, **super().to_dict()}


@dataclass(frozen=True, eq=False)
class PushSweep:
    """One run for each strength, in the order asked for, converged or not."""

    scenario: Scenario
    runs: tuple[PushRun, ...]

    @property
    def steps(self) -> dict[float, Step]:
        """The steps that converged, by strength."""
        return {run.force: run.step for run in self.runs if run.step}

    def to_dict(self) -> dict[str, Any]:
        """What `modsearch push-recovery --json` prints."""
        return {"format": 1, **self.scenario.to_dict(), "runs": [run.to_dict() for run in self.runs]}


def sweep_pushes(
    forces: Iterable[float],
    *,
    walker: Walker | None = None,
    push: Push | None = None,
    speed: float | None = None,
    hold_start: bool = True,
    hold_timing: bool = True,
    method: str = "collocation",
    refine: int = 1,
    cache: bool = True,
    progress: Callable[[str], None] | None = None,
) -> PushSweep:
    """Predict the step that takes a push, for each of several strengths.

    Args:
        forces: The peak strengths, in N. A negative one reverses the push.
        walker: The person; 1.80 m and 75 kg if None.
        push: Where, when and in which direction it acts; `Push()` if None.
        speed: That of the unpushed gait, in m/s. If None, 1 m/s at 1.80 m, in proportion to the height's square root.
        hold_start: Whether to keep that gait's first state.
        hold_timing: Whether to keep its times of heel strike, foot flat and toe-off.
        method: "collocation" or "shooting".
        refine: Multiplies the mesh's 18 intervals, by 4 at most.
        cache: Whether to keep solutions on disk for the next call.
        progress: Is given a line of text now and then.

    Returns:
        The sweep: its `runs` say how each strength went, and its `steps` are those that converged.
    """
    from modsearch.biomech.push_recovery.generation import Generator

    strengths = [float(force) + 0.0 for force in forces]
    if not 1 <= len(strengths) <= MOST_STRENGTHS:
        raise ModsearchError(f"a sweep takes 1 to {MOST_STRENGTHS} strengths, not {len(strengths)}")
    if odd := [force for force in strengths if not math.isfinite(force)]:
        raise ModsearchError(f"a push's strength must be a finite number of newtons, not {odd[0]}")
    walker = walker or Walker()
    scenario = Scenario(
        walker=walker,
        push=push or Push(),
        speed=walker.time_scale if speed is None else speed,
        hold_start=hold_start,
        hold_timing=hold_timing,
        method=method.lower(),
        refine=refine,
    )
    report = progress or (lambda line: None)
    generator = Generator(scenario, cache, report)
    runs = []
    for count, force in enumerate(strengths, start=1):
        outcome = generator.take(force)
        verdict = "converged" if outcome.converged else f"did not converge: {outcome.status}"
        report(f"[{count}/{len(strengths)}] {force:g} N {verdict}")
        runs.append(PushRun(force=force, **vars(outcome)))
    return PushSweep(scenario, tuple(runs))
