"""Panels that show one posture: the arm with its force polytope or stiffness ellipsoid, and its torques."""

from typing import Any

import numpy as np
from matplotlib.colors import LightSource
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from modsearch.analysis.posture import PostureAnalysis
from modsearch.analysis.text import number
from modsearch.arrays import Array
from modsearch.geometry.poses import moved_points
from modsearch.geometry.triangles import triangles

# Colours by the share of a torque limit in use, which stay distinct without red-green vision.
USE_COLOURS = ((0.8, "#0072b2"), (1.0, "#e69f00"), (np.inf, "#d55e00"))
_MOST_TRIANGLES = 30_000


def use_colour(use: float) -> str:
    """The colour of a joint that uses this share of its torque."""
    return next(colour for most, colour in USE_COLOURS if use <= most)


def draw_polytope(axes: Any, found: PostureAnalysis) -> None:
    """The arm, with the forces that it can exert drawn from the TCP."""
    polytope, force, tool = found.strength.polytope, found.strength.force.value, found.frames[-1, :3, 3]
    points, size = _draw_arm(axes, found)
    wanted = found.strength.wrench[:3]
    typical = np.abs(polytope.halfspaces[1])
    if polytope.empty or not typical.any():
        cause = "none keeps every joint within its limit" if polytope.empty else "not limited by the joints"
        _finish(axes, points, f"Force: {cause}")
        return
    # Near a singularity the set is a long needle, whose ends say little.
    cut = _round_up(4 * max(np.sort(typical)[:4].max(), np.abs(wanted).max(), 1e-3))
    is_cut = not polytope.bounded or np.abs(polytope.vertices).max() > cut
    shown = polytope.clipped(cut) if is_cut else polytope
    span = _round_up(max(np.abs(shown.vertices).max(initial=0), np.abs(wanted).max(), 1e-3))
    scale = size / span
    corners = tool + scale * shown.vertices
    faces = [corners[face] for face in shown.faces]
    axes.add_collection3d(Poly3DCollection(faces, facecolor="#009e7330", edgecolor="#00664a", linewidth=0.6))
    if wanted.any():
        axes.quiver(*tool, *(scale * wanted), color="black", linewidth=1.8, arrow_length_ratio=0.25, zorder=9)
    notes = [f"{span:g} N drawn as {size:g} m", *[f"cut at ±{cut:g} N"] * bool(is_cut)]
    notes += ["arrow: the goal's force"] * bool(wanted.any())
    title = f"Force: {number(force, 'N')} in every direction" if force >= 0 else "Force: the arm cannot hold itself"
    _finish(axes, np.vstack((points, corners)), title, "; ".join(notes))


def draw_ellipsoid(axes: Any, found: PostureAnalysis) -> None:
    """The arm, with its stiffness ellipsoid about the TCP."""
    shape, tool = found.elasticity.ellipsoid, found.frames[-1, :3, 3]
    points, size = _draw_arm(axes, found)
    if np.isinf(shape.radii[-1]):
        _finish(axes, points, "Stiffness: rigid")
        return
    span = _round_up(min(shape.radii[0], 10 * shape.radii[-1]))
    surface = tool + size / span * shape.surface(19, limit=span)
    axes.plot_surface(*surface.T, color="#cc79a730", edgecolor="#8a3b68", linewidth=0.25, shade=False)
    note = f"{span:g} N/m drawn as {size:g} m" + "; longer axes cut to that" * bool(shape.radii[0] > span)
    title = "Stiffness: " + ", ".join(map(number, shape.radii[::-1])) + " N/m"
    _finish(axes, np.vstack((points, surface.reshape(-1, 3))), title, note)


def draw_torques(axes: Any, found: PostureAnalysis) -> None:
    """A bar for each joint: the share of its limit that it uses."""
    use = found.torque_use
    places, shown = np.arange(1, len(use) + 1), 100 * np.minimum(use, 3)
    axes.barh(places, shown, 0.6, color=[use_colour(share) for share in use])
    right = max(100, shown.max(initial=0))
    for place, joint, torque, limit in zip(
        places, found.assembly.chain.joints, found.peak_torque, found.torque_limits, strict=True
    ):
        units = "N·m" if joint.type == "revolute" else "N"
        axes.text(1.03 * right, place, f"{torque:.2f} of {number(limit, units)}", va="center", fontsize=8)
    axes.axvline(100, color="black", linewidth=1)
    axes.set(xlim=(0, 1.55 * right), ylim=(max(len(use), 1) + 0.6, 0.4), yticks=places, ylabel="joint")
    axes.set(xticks=np.arange(0, right + 1, 25 if right < 150 else 50), xlabel="% of the limit")
    axes.set_title("Torque used", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)


def skeleton(found: PostureAnalysis) -> Array:
    """The points (k, 3) where modules meet and joints lie, from the base to the TCP."""
    return np.array([place.point for place in found.reactions])


def _draw_arm(axes: Any, found: PostureAnalysis) -> tuple[Array, float]:
    """Returns points that enclose the arm, and the length (m) to give a set that is drawn on it."""
    line, chain = skeleton(found), found.assembly.chain
    skins = []
    for link, frame in zip(chain.links, found.frames, strict=False):
        for shape in (shape for body in link.bodies for shape in body.shapes):
            vertices, faces = triangles(shape, sides=12)
            skins.append(moved_points(frame, vertices)[faces])
    skin = np.concatenate([np.empty((0, 3, 3)), *skins])
    # From the side, so that the arm does not point at the viewer.
    reach = line[-1] - line[0]
    azimuth, elevation = np.arctan2(reach[1], reach[0]) - np.radians(65), np.radians(22)
    axes.view_init(np.degrees(elevation), np.degrees(azimuth))
    axes.set_proj_type("ortho")
    axes.computed_zorder = False
    points = np.vstack((line, skin.reshape(-1, 3)))
    # Matplotlib sorts whole triangles by depth, so those that face away would show through.
    eye = np.array([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    skin = skin[np.cross(skin[:, 1] - skin[:, 0], skin[:, 2] - skin[:, 0]) @ eye > 0]
    if 0 < len(skin) <= _MOST_TRIANGLES:
        light = LightSource(120 - np.degrees(azimuth), 45)  # over the viewer's left shoulder
        solid = Poly3DCollection(skin, facecolors="#d0d3d8", shade=True, lightsource=light, antialiased=False)
        solid.set(zorder=0, rasterized=True)
        axes.add_collection3d(solid)
    else:
        axes.plot(*line.T, color="#70747a", linewidth=4, solid_capstyle="round", zorder=0)
    joints = found.frames[1:-1, :3, 3]
    colours = [use_colour(use) for use in found.torque_use]
    axes.scatter(*joints.T, color=colours, s=30, depthshade=False, edgecolor="white", linewidth=0.5, zorder=5)
    axes.scatter(*line[-1], color="black", s=10, zorder=9)
    return points, _round_up(0.35 * max(np.ptp(points, axis=0).max(), 0.01))


def _finish(axes: Any, points: Array, title: str, note: str = "") -> None:
    low, high = points.min(axis=0), points.max(axis=0)
    half = np.maximum((high - low) / 2, max(0.25 * (high - low).max(), 0.01))
    for name, middle, width in zip("xyz", (low + high) / 2, half, strict=True):
        axes.set(**{f"{name}lim": (middle - width, middle + width)})
        getattr(axes, f"set_{name}label")(f"{name} (m)", fontsize=8, labelpad=-1)
        axes.locator_params(axis=name, nbins=4)
    axes.set_box_aspect(half)
    axes.tick_params(labelsize=7, pad=-2)
    axes.set_title(title, fontsize=10, pad=14)
    axes.text2D(0.5, 1.0, note, transform=axes.transAxes, ha="center", fontsize=8, color="#555555")


def _round_up(value: float) -> float:
    """The next number that reads easily in a scale."""
    decade = 10.0 ** np.floor(np.log10(value))
    return float(next(step for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15) if step * decade >= value) * decade)
