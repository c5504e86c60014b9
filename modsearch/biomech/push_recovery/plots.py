"""Plots of solved steps."""

from collections.abc import Mapping

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modsearch.biomech.push_recovery.fitting import StepFit
from modsearch.biomech.push_recovery.push import Push
from modsearch.biomech.push_recovery.recording import LEG_JOINTS
from modsearch.biomech.push_recovery.step import Step
from modsearch.biomech.push_recovery.walker import COORDINATES, JOINTS

_ANKLE = COORDINATES.index("right_ankle")


def ankle_plot(steps: Mapping[float, Step], push: Push, note: str) -> Figure:
    """The stance ankle's angle, speed and torque, one line for each strength. `note` says what was solved."""
    plot = Figure(figsize=(11, 3.7), layout="constrained")
    panels = plot.subplots(1, 3)
    for force, colour in colours(steps).items():
        step = steps[force]
        curves = np.degrees(step.q[:, _ANKLE]), step.v[:, _ANKLE], step.torque[:, _ANKLE - 3]
        strike = np.flatnonzero(step.phase == 2)[-1]
        for axes, curve in zip(panels, curves, strict=True):
            axes.plot(step.time, curve, color=colour, label=f"{force:g} N")
            axes.plot(step.time[strike], curve[strike], "o", color=colour, markersize=4)
    for axes, label in zip(panels, ("angle (deg)", "speed (rad/s)", "torque (N·m)"), strict=True):
        if any(steps):
            axes.axvspan(push.start, push.start + push.duration, color="0.93", zorder=0, label="push")
        axes.plot([], [], "o", color="0.4", markersize=4, label="left heel strike")
        _tidy(axes, "time after left toe-off (s)", label)
    _finish(plot, panels[0], f"Right (stance) ankle, dorsiflexion positive\n{note}")
    return plot


def slack_plot(steps: Mapping[float, Step], note: str) -> Figure:
    """How far each joint ends from a periodic step, one bar for each strength."""
    plot = Figure(figsize=(11, 5.5), layout="constrained")
    panels = plot.subplots(2, 1, sharex=True)
    width = 0.8 / len(steps)
    for place, (force, colour) in enumerate(colours(steps).items()):
        for axes, slack in zip(panels, (steps[force].slack, steps[force].speed_slack), strict=True):
            centres = np.arange(len(JOINTS)) - 0.4 + (place + 0.5) * width
            axes.bar(centres, np.degrees(np.abs(list(slack.values()))), width, color=colour, label=f"{force:g} N")
    for axes, label in zip(panels, ("angle (deg)", "speed (deg/s)"), strict=True):
        _tidy(axes, "", label)
    panels[1].set_xticks(range(len(JOINTS)), [name.replace("_", "\n") for name in JOINTS])
    _finish(plot, panels[0], f"Periodicity slack: first state against the mirrored last\n{note}")
    return plot


def fit_plot(fit: StepFit, step: Step) -> Figure:
    """The recorded and the fitted angles of the legs, and the torques."""
    plot = Figure(figsize=(11, 5.8), layout="constrained")
    panels = plot.subplots(2, 3, sharex=True)
    time = fit.recording.time
    inside = np.flatnonzero((time >= fit.stride.start) & (time <= fit.stride.end))
    inside = inside[:: 1 + len(inside) // 80]
    for index, name in enumerate(LEG_JOINTS):
        side, joint = name.split("_")
        (angles, torques), colour = panels[:, index % 3], "C3" if side == "right" else "C0"
        role = "stance" if side == fit.stride.stance else "swing"
        angles.plot(step.time, np.degrees(step.q[:, index + 3]), color=colour, label=f"{side} ({role}), fitted")
        recorded = np.degrees(fit.recording.angles[name][inside])
        angles.plot(time[inside], recorded, ".", color=colour, markersize=4, label=f"{side}, recorded")
        torques.plot(step.time, step.torque[:, index], color=colour)
        _tidy(angles, "", f"{joint} angle (deg)")
        _tidy(torques, "time (s)", f"{joint} torque (N·m)")
    _finish(
        plot, panels[0, 0], f"{'Poorly fitted' if fit.warnings else 'Fitted'} step, flexion and dorsiflexion positive"
    )
    return plot


def colours(steps: Mapping[float, Step]) -> dict[float, tuple[float, ...]]:
    """A colour for each strength, weakest first, from dark to light."""
    shades = colormaps["viridis"](np.linspace(0.05, 0.8, len(steps)))
    return {force: tuple(shade) for force, shade in zip(sorted(steps), shades, strict=True)}


def _tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    axes.grid(axis="y", color="0.88", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)


def _finish(plot: Figure, labelled: Axes, title: str) -> None:
    handles, labels = labelled.get_legend_handles_labels()
    plot.legend(handles, labels, loc="outside right center", frameon=False, ncols=1 + len(labels) // 15)
    plot.suptitle(title, fontsize=11)
