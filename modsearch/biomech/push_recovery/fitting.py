"""Motion fitting: the step that obeys the dynamics and comes closest to recorded joint angles."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.push_recovery import elements
from modsearch.biomech.push_recovery.guess import AT_EASE, guess_motion
from modsearch.biomech.push_recovery.phases import STAGES
from modsearch.biomech.push_recovery.program import Setting
from modsearch.biomech.push_recovery.push import PLACES, place_named
from modsearch.biomech.push_recovery.readout import read_outcome
from modsearch.biomech.push_recovery.recording import LEG_JOINTS, Recording
from modsearch.biomech.push_recovery.scenario import check_refine
from modsearch.biomech.push_recovery.solver import Solver
from modsearch.biomech.push_recovery.step import StepOutcome
from modsearch.biomech.push_recovery.stride import Stride, choose_stride, on_other_leg, phase_ends, postures
from modsearch.biomech.push_recovery.transcription import Transcription
from modsearch.biomech.push_recovery.walker import COORDINATES, LEFT_HEEL, REFERENCE, RIGHT_HALLUX, RIGHT_HEEL, Walker
from modsearch.errors import ModsearchError, warn

# The recording is a straight line in time around each instant, so the phases may change only so much (in s)
# in one round. The lines are drawn again for the next.
_MOVES = (0.015, 0.01, 0.005, 0.002, 0.001)
# Left to itself, the weight is this over the legs' mean squared error, within a range: a recording that the
# model can follow is followed closely, and the errors of one that it cannot are kept out of the torques.
_TRUST, _WEIGHTS = 2.0, (1e3, 1e7)
# The weight that keeps a joint that was not recorded near its resting angle.
_UNRECORDED = 1e3
# The weight of the hips' forward position (m) against that of an angle (rad).
_PER_METRE = 5
# rad, RMS at any joint of the legs. A real walk is followed to about 3°.
_POOR_FIT = np.radians(7)


@dataclass(frozen=True, eq=False, kw_only=True)
class StepFit(StepOutcome):
    """A fitted step, on the recording's own clock and legs."""

    walker: Walker
    recording: Recording
    stride: Stride
    weight: float

    @property
    def errors(self) -> dict[str, float] | None:
        """The root mean square error of each recorded angle over the step's samples, in rad."""
        if self.step is None:
            return None
        time = self.recording.time
        inside = (time >= self.stride.start) & (time <= self.stride.end)
        error = self.step.postures(time[inside]) - postures(self.recording)[inside]
        rms = np.sqrt(np.mean(error**2, axis=0)).tolist()
        return {name: value for name, value in zip(COORDINATES, rms, strict=True) if name in self.recording.angles}

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why the torques may be wrong: the model could not follow the recording."""
        return self.step.warnings if self.step else ()

    def to_dict(self) -> dict[str, Any]:
        """What `modsearch fit-step --json` prints."""
        about = {"format": 1, "walker": asdict(self.walker), **asdict(self.stride), "weight": self.weight}
        return {**about, **super().to_dict(), "angle_error": self.errors, "warnings": list(self.warnings)}


def fit_step(
    recording: Recording,
    *,
    walker: Walker | None = None,
    start: float | None = None,
    end: float | None = None,
    place: str = "pelvis",
    weight: float | None = None,
    refine: int = 1,
    progress: Callable[[str], None] | None = None,
) -> StepFit:
    """Fit one step of a recording, and so find its torques.

    Args:
        recording: The joint angles, and the push if there was one.
        walker: The person; 1.80 m and 75 kg if None.
        start: The toe-off that begins the step, in s; detected if None.
        end: The toe-off that ends it, in s; detected if None.
        place: Where a recorded push acts, as in `Push`.
        weight: That of the squared angle errors against the effort, from 1 to 1e9: more follows closer, less smooths.
            If None, it is set by how well the model can follow the recording.
        refine: Multiplies the mesh's 18 intervals, by 4 at most.
        progress: Is given a line of text now and then.

    Returns:
        The fit. Its `step` is None if it did not converge, and its `status` then says why.
    """
    if weight is not None and not 1 <= weight <= 1e9:
        raise ModsearchError(f"the weight must be between 1 and 1e9, not {weight:g}")
    check_refine(refine)
    walker, place = walker or Walker(), place_named(place)
    recording, stride = choose_stride(recording, walker, start, end)
    on_right = stride.stance == "right"
    fitter = _Fitter(recording if on_right else on_other_leg(recording), walker, stride, place, weight, int(refine))
    outcome = fitter.solve(progress or (lambda line: None))
    if step := outcome.step:
        step = replace(step, time=step.time + stride.start)
        outcome = replace(outcome, step=step if on_right else step.mirrored())
    fit = StepFit(**vars(outcome), walker=walker, recording=recording, stride=stride, weight=fitter.weight)
    if fit.step and (errors := fit.errors) and errors[worst := max(LEG_JOINTS, key=errors.__getitem__)] > _POOR_FIT:
        warn(
            doubt := f"{recording.label}: the fit is poor, {np.degrees(errors[worst]):.0f}° RMS off at the "
            f"{worst.replace('_', ' ')}, so its torques are not the recorded person's. The model only walks, on level "
            "ground; check the gait, the angles' signs, and the step's start and end"
        )
        return replace(fit, step=replace(fit.step, warnings=(doubt,)))
    return fit


class _Fitter:
    """The rounds of one fit, on the right leg, in the reference walker's units."""

    def __init__(
        self, recording: Recording, walker: Walker, stride: Stride, place: str, weight: float | None, refine: int
    ) -> None:
        from scipy.interpolate import CubicSpline

        self.weight, self._adapts = weight or _WEIGHTS[0], weight is None
        self._walker, self._place = walker, [name == place for name in PLACES]
        self._ends = (np.append(phase_ends(recording, walker, stride), stride.end) - stride.start) / walker.time_scale
        self._recorded = np.array([name in recording.angles for name in COORDINATES])
        q = np.where(self._recorded, postures(recording), AT_EASE)
        # The stance toe stays put, which gives the hips' path and the step length. Effort would shorten both.
        standing = REFERENCE.contact_points(np.zeros(16))
        q[:, :2] = standing[RIGHT_HALLUX] - standing[RIGHT_HEEL] - REFERENCE.contact_points(q)[:, RIGHT_HALLUX]
        self._path = CubicSpline((recording.time - stride.start) / walker.time_scale, q)
        self._push_time, self._push = np.zeros(1), np.zeros((1, 2))
        if recording.push is not None and recording.push_time is not None:
            self._push_time = (recording.push_time - stride.start) / walker.time_scale
            self._push = recording.push / walker.force_scale

        self._layout = layout = Transcription("collocation", refine, effort_per_length=False)
        program = layout.program
        self._importance = program.parameters(np.zeros(16))
        self._lines = np.array([program.parameters(np.zeros(32)) for _ in layout.instants])
        for at, line in zip(layout.instants, self._lines, strict=True):
            inputs = [at.q, layout.times[at.stage], layout.durations[at.stage]]
            program.charge(
                elements.tracking(), inputs, [program.parameters([at.weight, at.progress]), self._importance, line]
            )
        landed = REFERENCE.contact_points(self._path(np.linspace(self._ends[1], self._ends[2], 5)))[:, LEFT_HEEL, 0]
        self._length_weight = program.parameters(0.0)
        program.charge(
            elements.distance(), [layout.length], [program.parameters(np.median(landed)), self._length_weight]
        )
        self._solver = Solver(program, usual_cost=max(10.0, self.weight / 1e3))

    def solve(self, report: Callable[[str], None]) -> StepOutcome:
        """Fit, then adjust the phases and the weight a few times. The last round that converged counts."""
        layout = self._layout
        report(f"[1/{len(_MOVES)}] fitting")
        setting = self._setting(self._first_durations(), _MOVES[0], self.weight)
        solution = self._solver.solve(setting)
        for count, move in enumerate(_MOVES[1:] if solution.converged else (), start=2):
            report(f"[{count}/{len(_MOVES)}] refining")
            durations, weight = solution.values[layout.durations], self.weight
            if self._adapts:
                error = solution.values[layout.entries("q")] - self._path(layout.instant_times(durations))
                weight = float(np.clip(_TRUST / np.mean(error[:, 3:9] ** 2), *_WEIGHTS))
            next_setting = self._setting(durations, move, weight)
            refined = self._solver.solve(next_setting, solution)
            if not refined.converged:
                warn("the fit could not be refined further, so the last round that converged is given")
                break
            setting, solution, self.weight = next_setting, refined, weight
        return read_outcome(layout, solution, self._solver.violation(setting, solution), self._walker)

    def _first_durations(self) -> Array:
        """The detected phases, each made at least as long as the model needs."""
        ends = self._ends.copy()
        ends[1] = np.clip(ends[1], ends[3] / 2, ends[3] - STAGES[3].shortest - STAGES[4].shortest)
        ends[2] = np.clip(ends[2], ends[1] + STAGES[3].shortest, ends[3] - STAGES[4].shortest)
        ends[0] = np.clip(ends[0], ends[1] / 3, ends[1] - STAGES[2].shortest)
        return np.diff([0, 0.55 * ends[0], *ends])

    def _setting(self, durations: Array, move: float, weight: float) -> Setting:
        layout = self._layout
        setting, time = layout.program.setting(), layout.instant_times(durations)
        guess_motion(layout, setting, durations, self._path(time), self._path(time, 1))
        shortest = setting.bounds[0, layout.durations]
        setting.bounds[:, layout.durations] = np.maximum(durations - move, shortest), durations + move
        setting.hold(layout.durations[0], durations[0])
        setting.hold(layout.times[-1], self._ends[-1])
        setting.values[self._importance] = np.where(self._recorded, weight, min(weight, _UNRECORDED))
        setting.values[self._importance[:2]] = _PER_METRE * weight, 0
        setting.values[self._length_weight] = weight * self._ends[-1]
        setting.values[self._lines] = _lines(self._path, time)
        setting.values[layout.entries("recorded_push")] = _lines(self._force, time)
        setting.values[layout.push[4:]] = self._place
        return setting

    def _force(self, time: Array) -> Array:
        return np.column_stack([np.interp(time, self._push_time, part, 0, 0) for part in self._push.T])


def _lines(curve: Callable[[Array], Array], time: Array) -> Array:
    """For each time, the line that follows `curve` there: its values at time zero, then its slopes."""
    before, after = np.maximum(time - 0.01, time[0]), np.minimum(time + 0.01, time[-1])
    slopes = (curve(after) - curve(before)) / (after - before)[:, None]
    return np.hstack([curve(time) - slopes * time[:, None], slopes])
