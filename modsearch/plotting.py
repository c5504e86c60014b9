"""Matplotlib plots as image files, still or animated."""

import io
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from modsearch.errors import ModsearchError, suggest
from modsearch.files.output import write_file

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure

PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_DPI = 110
_GIF_COLOURS = 200
_LAST_FRAME_SECONDS = 1.0
# A user's name may have letters that the font lacks. They show as boxes, which needs no warning.
_MISSING_GLYPH = "Glyph .* missing"


def plot_format(path: str | Path) -> str:
    """The image format that a file's name asks for."""
    suffix = Path(path).suffix.lower()
    if suffix not in PLOT_SUFFIXES:
        raise ModsearchError(f"{path}: the suffix must name an image format; {suggest(suffix, PLOT_SUFFIXES)}")
    return suffix[1:]


def save_plot(plot: "Figure", path: str | Path) -> Path:
    """Write `plot` in the format that the suffix names, and return the path."""
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        plot.savefig(image, format=plot_format(path), dpi=_DPI)
    write_file(path, image.getvalue())
    return Path(path)


def save_gif(plot: "Figure", frames: Iterable[Sequence["Artist"]], seconds: float, path: str | Path) -> Path:
    """Write a looping GIF that shows each frame for `seconds` and rests on the last, and return the path.

    `plot` is drawn once, without its animated artists, as the background. A frame is the artists to draw on that.
    They are drawn before the next frame is asked for, so a generator can move or replace them.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    canvas, pictures = FigureCanvasAgg(plot), []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _MISSING_GLYPH)
        canvas.draw()
        background = canvas.copy_from_bbox(plot.bbox)
        for artists in frames:
            canvas.restore_region(background)
            for artist in artists:
                plot.draw_artist(artist)
            picture = Image.frombytes("RGBA", canvas.get_width_height(), bytes(canvas.buffer_rgba())).convert("RGB")
            pictures.append(picture.quantize(_GIF_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
    pauses = [round(1000 * pause) for pause in [seconds] * (len(pictures) - 1) + [_LAST_FRAME_SECONDS]]
    image = io.BytesIO()
    pictures[0].save(image, "GIF", save_all=True, append_images=pictures[1:], duration=pauses, loop=0)
    write_file(path, image.getvalue())
    return Path(path)
