"""Sweeps, fits and sizings as text and as files."""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path

from modsearch.biomech.push_recovery.fitting import StepFit
from modsearch.biomech.push_recovery.scenario import Scenario
from modsearch.biomech.push_recovery.sizing import JointSizing, ModuleRating
from modsearch.biomech.push_recovery.step import Step
from modsearch.biomech.push_recovery.sweep import PushRun, PushSweep
from modsearch.biomech.push_recovery.walker import COORDINATES, Walker
from modsearch.errors import ModsearchError
from modsearch.files.output import table_text, write_file
from modsearch.plotting import save_plot

_LEG = ("hip", "knee", "ankle")
_NEAR_MISSES = 3
_RATED = {"mass", "cost", "peak_torque", "continuous_torque", "max_speed"}


def sweep_text(sweep: PushSweep) -> str:
    """What was solved, and a row for each strength."""
    scenario = sweep.scenario
    header = (
        "push N",
        "step m",
        "time s",
        *(f"{joint} N·m" for joint in _LEG),
        *(f"{joint} slack" for joint in _LEG),
        "violation",
        "",
    )
    lines = [
        _setting_line(scenario)
        + f", by {scenario.method}"
        + (f" on a {scenario.refine}-fold mesh" if scenario.refine > 1 else ""),
        _holding_line(scenario) + ". The study's trends appear only with both held; that is our assumption.",
        "",
        table_text(header, map(_sweep_row, sweep.runs), ">" * 10 + "<"),
        "",
        "Torques are peaks of either leg. Slack is the miss of a periodic step in degrees, over both legs.",
    ]
    return "\n".join(lines)


def fit_text(fit: StepFit) -> str:
    """The step that was fitted, and a row for each joint."""
    stride, step, errors = fit.stride, fit.step, fit.errors
    about = f"{_walker_words(fit.walker)}; step on the {stride.stance} leg, {stride.start:g} to {stride.end:g} s"
    if step is None or errors is None:
        return f"{about}: did not converge ({fit.status})."
    figures = (step.peak_torque, step.rms_torque, step.peak_speed)
    rows = [
        (
            name,
            f"{math.degrees(errors[name]):.2f}" if name in errors else "not recorded",
            *(f"{figure[name]:.1f}" if name in figure else "" for figure in figures),
        )
        for name in COORDINATES[2:]
    ]
    push = max(math.hypot(*force) for force in step.push)
    pushed = f"a push of up to {push:.0f} N at the {step.push_place.replace('_', ' ')}" if push else "no push"
    table = table_text(("joint", "RMS error deg", "peak N·m", "RMS N·m", "peak rad/s"), rows, "<")
    summary = f"Step length {step.step_length:.3f} m, weight {fit.weight:.0f}, violation {fit.max_violation:.0e}"
    return f"{about}, with {pushed}\n{summary}\n\n{table}" + "".join(f"\n\nWarning: {w}." for w in fit.warnings)


def sizing_text(sizings: Mapping[str, JointSizing], database: str, share: float) -> str:
    """For each joint, the modules that cover it and the nearest that do not."""
    parts = [f"Modules of '{database}' for {100 * share:g} % of the torque. A margin is the limit over the need."]
    if any(sizing.warnings for sizing in sizings.values()):
        parts.append("Warning: this sizing rests on a poor fit; do not order by it.")
    for joint, sizing in sizings.items():
        need, covering = sizing.demand, sum(rating.covers for rating in sizing.modules)
        header = ("module", "kg", "cost", "peak margin", "speed margin", "RMS margin", "")
        parts.append(
            f"{joint.capitalize()}: {need.peak_torque:.1f} N·m peak, {need.rms_torque:.1f} N·m RMS, "
            f"{need.peak_speed:.1f} rad/s; covered by {covering or 'none'} of {len(sizing.modules)}\n"
            + table_text(header, map(_sizing_row, sizing.modules[: covering + _NEAR_MISSES]), "<>>>>><")
        )
    if capped := [joint for joint, sizing in sizings.items() if sizing.demand.speed_is_capped]:
        parts.append(f"The speed of the {' and the '.join(capped)} is the model's own upper bound, not a finding.")
    if estimated := sorted(
        {key for s in sizings.values() for rating in s.modules for key in rating.estimated} & _RATED
    ):
        parts.append(f"Estimated for some modules, not the maker's figures: {', '.join(estimated)}.")
    return "\n\n".join(parts)


def choose_folder(given: Path | None, default: str | None) -> Path | None:
    """The folder that was asked for, or else a new one named after `default`, so that nothing is replaced."""
    if given is not None:
        nearest = next(path for path in (given, *given.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise ModsearchError(f"{nearest}: is a file, but the results need a folder")
        return given
    if default is None:
        return None
    names = itertools.chain([default], (f"{default}-{count}" for count in itertools.count(2)))
    return next(path for path in map(Path, names) if not path.exists())


def write_sweep(sweep: PushSweep, folder: str | Path) -> list[Path]:
    """Write the plots, the animation and a CSV file for each step that converged. Returns their paths."""
    from modsearch.biomech.push_recovery.animation import save_animation
    from modsearch.biomech.push_recovery.plots import ankle_plot, slack_plot

    steps = dict(sorted(sweep.steps.items()))
    if not steps:
        return []
    note = f"{_setting_line(sweep.scenario)}. {_holding_line(sweep.scenario)}."
    return [
        save_plot(ankle_plot(steps, sweep.scenario.push, note), Path(folder, "ankle.png")),
        save_plot(slack_plot(steps, note), Path(folder, "slack.png")),
        save_animation({f"{force:g} N": step for force, step in steps.items()}, Path(folder, "steps.gif")),
        *(_save_csv(step, Path(folder, f"step_{force:.15g}N.csv")) for force, step in steps.items()),
    ]


def write_fit(fit: StepFit, folder: str | Path) -> list[Path]:
    """Write the plot, the animation and the CSV file of a fit that converged. Returns their paths."""
    from modsearch.biomech.push_recovery.animation import save_animation
    from modsearch.biomech.push_recovery.plots import fit_plot

    if fit.step is None:
        return []
    return [
        save_plot(fit_plot(fit, fit.step), Path(folder, "fit.png")),
        save_animation({"fitted": fit.step}, Path(folder, "fit.gif")),
        _save_csv(fit.step, Path(folder, "fit.csv")),
    ]


def _save_csv(step: Step, path: Path) -> Path:
    write_file(path, step.to_csv())
    return path


def _setting_line(scenario: Scenario) -> str:
    walker, push = scenario.walker, scenario.push
    angle = round(math.degrees(push.direction), 6) % 360
    direction = {0.0: "from behind", 180.0: "from the front"}.get(angle, f"at {math.degrees(push.direction):g}°")
    return (
        f"{_walker_words(walker)}, {scenario.speed:.2f} m/s; {push.place.replace('_', ' ')} "
        f"pushed {direction} at {push.start:g} to {push.start + push.duration:g} s"
    )


def _walker_words(walker: Walker) -> str:
    return f"{walker.height:.2f} m, {walker.mass:g} kg"


def _holding_line(scenario: Scenario) -> str:
    return "Start state {start_state}, timing {timing}".format(**scenario.to_dict())


def _sweep_row(run: PushRun) -> list[str]:
    step = run.step
    if step is None:
        return [f"{run.force:g}", *["-"] * 9, f"did not converge: {run.status}"]
    legs = [(f"right_{joint}", f"left_{joint}") for joint in _LEG]
    return [
        f"{run.force:g}",
        f"{step.step_length:.3f}",
        f"{step.duration:.3f}",
        *(f"{max(step.peak_torque[side] for side in sides):.1f}" for sides in legs),
        *(f"{math.degrees(math.hypot(*(step.slack[side] for side in sides))):.1f}" for sides in legs),
        f"{run.max_violation:.0e}",
        "",
    ]


def _sizing_row(rating: ModuleRating) -> list[str]:
    margins = (rating.torque_margin, rating.speed_margin, rating.continuous_margin)
    verdict = rating.verdict
    if rating.gearing:
        verdict += "; would cover geared {:.2g} to {:.2g}:1".format(*rating.gearing)
    elif rating.covers and rating.continuous_margin is not None and rating.continuous_margin < 1:
        verdict += ", but not step after step"
    return [
        rating.module,
        f"{rating.mass:.2f}",
        f"{rating.cost:g}",
        *("-" if margin is None else f"{margin:.2f}" for margin in margins),
        verdict,
    ]
