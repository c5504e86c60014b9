"""A study as a summary to read, and as files."""

from pathlib import Path

import numpy as np

from modsearch.arrays import Array
from modsearch.biomech.muscle_arm.instant import DEFAULT_SAMPLES, Instant
from modsearch.biomech.muscle_arm.stiffness import FORM_NAMES, Form
from modsearch.biomech.muscle_arm.study import Study
from modsearch.files.output import csv_text, table_text, write_file
from modsearch.plotting import save_plot

_FRAMES = 41
# Each frame of a model without listed vertices takes linear programs and a random walk.
_SAMPLED_FRAMES = 11
_FRAME_SAMPLES = 100


def summary(study: Study) -> str:
    """The movement, a line for each instant, and each muscle's range over those instants."""
    arm, controller = study.arm, study.movement.controller
    form, duration = study.form, controller.reaching.duration
    start, end = (_point(controller.path(t)[0]) for t in (0.0, duration))
    lines = [
        f"{arm.name}: {arm.dof} joints, {len(arm.muscles.names)} muscles, "
        f"{controller.plant} plant, gravity {'on' if arm.gravity.any() else 'off'}",
        f"The hand goes from {start} to {end} m in {duration:g} s.",
    ]
    if study.instants:
        cases = "samples" if study.instants[0].sampled else "vertices"
        header = (
            "t (s)",
            "error (mm)",
            "max |τ| (N·m)",
            cases,
            "unstable",
            "major (N/m)",
            "minor (N/m)",
            "angle (deg)",
        )
        lines += ["", table_text(header, [_row(instant, form) for instant in study.instants])]
        lines.append(f"The ellipses are those of the stable {cases}, with the stiffness {FORM_NAMES[form]}.")
    if infeasible := [f"{instant.t:g}" for instant in study.instants if not instant.feasible]:
        lines.append(f"No muscle forces produce the torque at t = {', '.join(infeasible)} s.")
    if study.movement.breakdown:
        lines.append(f"The movement ends at t = {study.movement.end:.3f} s: {study.movement.breakdown}.")
    if ranges := [instant.forces.ranges for instant in study.instants if instant.feasible]:
        low, high = np.stack(ranges, axis=1)
        figures = np.column_stack((arm.muscles.max_force, low.max(axis=0), high.min(axis=0)))
        rows = [
            (name, *(f"{force:.1f}" for force in row)) for name, row in zip(arm.muscles.names, figures, strict=True)
        ]
        titles = ("muscle", "strength (N)", "highest minimum (N)", "lowest maximum (N)")
        lines += ["", table_text(titles, rows, "<")]
    return "\n".join([*lines, "", "Method: Stanev and Moustakas, J. Biomech. 85 (2019) 101-107."])


def write_files(study: Study, folder: str | Path) -> list[Path]:
    """Write the two plots, the table of force ranges and the animation; returns their paths."""
    from modsearch.biomech.muscle_arm import plots

    form, folder = study.form, Path(folder)
    table = folder / "muscle-forces.csv"
    write_file(table, _force_table(study))

    asked = sorted({instant.t: instant for instant in study.instants}.values(), key=lambda instant: instant.t)
    frames = _frames(study)
    shown = asked or frames
    shown = [shown[k] for k in sorted({0, len(shown) // 2, len(shown) - 1})]
    return [
        save_plot(plots.stiffness_plot(shown, form), folder / "stiffness.png"),
        save_plot(plots.force_plot(frames), folder / "muscle-forces.png"),
        plots.save_animation(frames, form, folder / "movement.gif"),
        table,
    ]


def _frames(study: Study) -> list[Instant]:
    """Instants spread evenly over the movement; those of the study serve where their times fit."""
    first = study.instants[0] if study.instants else study.at(0.0)
    count = _SAMPLED_FRAMES if first.forces.vertices is None else _FRAMES
    known = {round(instant.t, 9): instant for instant in study.instants}
    samples = first.sample_count or _FRAME_SAMPLES * first.sampled
    return [
        known.get(round(t, 9)) or study.at(t, samples=min(samples, DEFAULT_SAMPLES), seed=first.seed)
        for t in np.unique(np.linspace(0, study.movement.end, count)).tolist()
    ]


def _force_table(study: Study) -> str:
    names, rows = study.arm.muscles.names, []
    for instant in study.instants:
        low, high = instant.forces.ranges if instant.feasible else ([None] * len(names),) * 2
        rows += [(instant.t, name, instant.feasible, *ends) for name, *ends in zip(names, low, high, strict=True)]
    return csv_text(("t", "muscle", "feasible", "f_min", "f_max"), rows)


def _row(instant: Instant, form: Form) -> list[str]:
    error = np.linalg.norm(instant.command.x_goal - instant.geometry.x)
    row = [f"{instant.t:g}", f"{1000 * error:.2f}", f"{np.abs(instant.command.torque).max():.3f}"]
    if not instant.feasible:
        return [*row, "infeasible", *["-"] * 4]
    shape, unstable = instant.cases.ellipse_in(form), instant.cases.unstable_in(form)
    row += [str(len(unstable)), str(unstable.sum())]
    if unstable.all():
        return [*row, *["-"] * 3]
    major, minor = shape.semi_axes[~unstable].T[[0, -1]]
    # Angles are taken about their mean, so that a spread across 0° does not read as 0 to 180.
    turns = np.exp(2j * shape.orientation[~unstable & (shape.semi_axes[:, 0] > 0)])
    angles = np.angle(turns.sum(), deg=True) / 2 % 180 + np.angle(turns * turns.sum().conjugate(), deg=True) / 2
    return [*row, *(f"{v.min():z.0f} to {v.max():z.0f}" if len(v) else "-" for v in (major, minor, angles))]


def _point(position: Array) -> str:
    return "(" + ", ".join(f"{value:z.3f}" for value in position) + ")"
