"""The plots of hand stiffness and of muscle forces, and an animation."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from modsearch.biomech.muscle_arm.drawing import UNSTABLE, Viewport
from modsearch.biomech.muscle_arm.instant import Instant
from modsearch.biomech.muscle_arm.stiffness import FORM_NAMES, Form
from modsearch.plotting import save_gif

_COLOURS = ("#0072b2", "#e69f00", "#009e73")
_FRAME_SECONDS = 0.12


def stiffness_plot(instants: Sequence[Instant], form: Form) -> Figure:
    """The arm with its ellipses, their area against orientation, and joint stiffness, at up to 3 instants."""
    viewport = Viewport.around(instants, form)
    aspect = float(np.clip(np.divide(*np.ptp(viewport.corners, axis=0)), 0.8, 1.5))
    plot = Figure(figsize=(9.4 + 3.8 * aspect, 4.8), layout="constrained")
    arm_axes, shape_axes, joint_axes = plot.subplots(1, 3, width_ratios=(aspect, 1, 1))
    viewport.prepare(arm_axes)
    arm_axes.set_title(f"Hand stiffness, {FORM_NAMES[form]}")
    keys = []
    for instant, colour in zip(instants, _COLOURS, strict=False):
        viewport.draw(arm_axes, instant, colour)
        keys.append(Line2D([], [], color=colour, lw=3, label=_caption(instant, form)))
    if any(instant.cases.unstable_in(form).any() for instant in instants):
        keys.append(Line2D([], [], color=UNSTABLE, lw=1, ls="--", marker="x", label="unstable"))
    _plot_shapes(shape_axes, instants, viewport)
    _plot_joints(joint_axes, instants)
    plot.legend(handles=keys, loc="outside lower center", ncols=len(keys), frameon=False)
    return plot


def force_plot(instants: Sequence[Instant]) -> Figure:
    """Each muscle's least and greatest feasible force over time, for instants in the order of time."""
    muscles = instants[0].controller.arm.muscles
    count, times = len(muscles.names), np.array([instant.t for instant in instants])
    columns = int(np.ceil(np.sqrt(count)))
    rows = -(-count // columns)
    width, height = max(2.7 * columns, 7) + 0.6, 1.7 * rows + 1.1
    # A fixed layout, since the automatic one takes seconds for fifty panels.
    plot = Figure(figsize=(width, height))
    plot.subplots_adjust(0.8 / width, 0.7 / height, 1 - 0.2 / width, 1 - 0.8 / height, 0.22, 0.55)
    absent = np.full((2, count), np.nan)
    low, high = np.stack([i.forces.ranges if i.feasible else absent for i in instants], axis=-1)
    edges = np.concatenate((times[:1], (times[:-1] + times[1:]) / 2, times[-1:]))
    infeasible = np.flatnonzero(np.isnan(low[0]))
    for muscle, name in enumerate(muscles.names):
        axes = plot.add_subplot(rows, columns, muscle + 1, ylim=(0, 1.08 * muscles.max_force[muscle]))
        axes.fill_between(times, low[muscle], high[muscle], color=_COLOURS[0], alpha=0.3, lw=0)
        axes.plot(times, low[muscle], times, high[muscle], color=_COLOURS[0], lw=1, marker=".", ms=2)
        axes.vlines(times, low[muscle], high[muscle], color=_COLOURS[0], alpha=0.35, lw=1)
        axes.axhline(muscles.max_force[muscle], color="0.3", lw=0.8, ls=":")
        spans = [(edges[k], edges[k + 1] - edges[k]) for k in infeasible]
        axes.broken_barh(spans, axes.get_ylim(), color=UNSTABLE, alpha=0.2, lw=0)
        axes.set_title(name[:32], fontsize=10, parse_math=False, y=1.0)
        axes.margins(x=0)
        axes.locator_params(nbins=4)
    red = "; red: no feasible forces" if len(infeasible) else ""
    plot.suptitle(f"Feasible muscle forces (dotted: the muscle's strength{red})", y=1 - 0.15 / height)
    plot.supxlabel("time (s)", y=0.1 / height)
    plot.supylabel("force (N)", x=0.1 / width)
    return plot


def save_animation(instants: Sequence[Instant], form: Form, path: Path) -> Path:
    """Write a GIF of evenly spaced instants, and return its path."""
    viewport = Viewport.around(instants, form)
    spans = np.ptp(viewport.corners, axis=0)
    width, height = np.maximum(4.6 * spans / spans.max(), (3.6, 1.5)) + np.array([1.0, 1.3])
    plot = Figure(figsize=(width, height), dpi=90)
    plot.subplots_adjust(0.8 / width, 0.55 / height, 1 - 0.2 / width, 1 - 0.75 / height)
    axes = plot.subplots()
    viewport.prepare(axes)
    trace = np.array([instant.geometry.bones[-1, viewport.view] for instant in instants])
    axes.plot(*trace.T, color="0.2", lw=1, ls=":")
    plot.suptitle(f"Hand stiffness, {FORM_NAMES[form]}", y=1 - 0.12 / height)

    def frames() -> Iterator[list[Any]]:
        for instant in instants:
            colour = "k" if instant.feasible else UNSTABLE
            caption = plot.text(0.5, 1 - 0.6 / height, _caption(instant, form), ha="center", color=colour)
            artists = [*viewport.draw(axes, instant, _COLOURS[0]), caption]
            yield artists
            for artist in artists:
                artist.remove()

    return save_gif(plot, frames(), _FRAME_SECONDS, path)


def _caption(instant: Instant, form: Form) -> str:
    if not instant.feasible:
        return f"t = {instant.t:.2f} s: no feasible forces"
    unstable = instant.cases.unstable_in(form)
    cases = "samples" if instant.sampled else "vertices"
    return f"t = {instant.t:.2f} s: {len(unstable)} {cases}, {unstable.sum()} unstable" + " (red)" * bool(
        unstable.any()
    )


def _plot_shapes(axes: Any, instants: Sequence[Instant], viewport: Viewport) -> None:
    largest, form = 0.0, viewport.form
    seen = np.eye(3)[np.ix_(instants[0].controller.arm.axes, viewport.view)]
    for instant, colour in zip(instants, _COLOURS, strict=False):
        shape, unstable = instant.cases.ellipse_in(form), instant.cases.unstable_in(form)
        across, up = (shape.axes[..., 0] @ seen).T
        angles, areas = np.degrees(np.arctan2(up, across)) % 180, shape.area / 1000
        axes.scatter(angles[~unstable], areas[~unstable], s=12, color=colour, alpha=0.6, lw=0)
        axes.scatter(angles[unstable], areas[unstable], s=22, color=UNSTABLE, marker="x", lw=0.8)
        largest = max(largest, areas[~unstable].max(initial=0.0))
    first, second = ("xyz"[axis] for axis in viewport.view)
    axes.set(
        title="Ellipse area against orientation",
        xlabel=f"major axis, from {first} towards {second} (deg)",
        ylabel="area π a b (10³ N²/m²)",
        xlim=(-4, 184),
        xticks=range(0, 181, 30),
    )
    if largest and axes.get_ylim()[1] > 3 * largest:
        # An ellipse grows without bound as a case turns unstable, and would flatten all the others.
        axes.set_yscale("symlog", linthresh=largest, linscale=4)
        axes.set_ylim(bottom=-0.03 * largest)


def _plot_joints(axes: Any, instants: Sequence[Instant]) -> None:
    names = instants[0].controller.arm.joints.names
    width = 0.8 / len(instants)
    for place, (instant, colour) in enumerate(zip(instants, _COLOURS, strict=False)):
        if instant.feasible:
            axes.boxplot(
                -instant.cases.joint.diagonal(axis1=1, axis2=2),
                positions=np.arange(len(names)) - 0.4 + (place + 0.5) * width,
                widths=0.8 * width,
                whis=(0, 100),
                patch_artist=True,
                boxprops={"facecolor": colour},
                medianprops={"color": "k"},
                manage_ticks=False,
            )
    axes.axhline(0, color="0.3", lw=0.8)
    slanted = {"rotation": 35, "ha": "right"} if sum(map(len, names)) > 36 else {}
    axes.set_xticks(range(len(names)), [name[:24] for name in names], parse_math=False, **slanted)
    axes.set(title="Joint stiffness", ylabel="−diag $K_j$ (N·m/rad); above 0 restores", xlim=(-0.6, len(names) - 0.4))
