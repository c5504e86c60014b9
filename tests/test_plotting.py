import warnings

import pytest
from matplotlib.figure import Figure
from PIL import Image

from modsearch import ModsearchError
from modsearch.plotting import save_gif, save_plot


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF"), ("a.jpg", b"\xff\xd8")]
)
def test_the_suffix_chooses_the_format_and_any_letter_may_be_drawn(tmp_path, name, start):
    plot = Figure(figsize=(1, 1))
    plot.suptitle("腕")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        assert save_plot(plot, tmp_path / "new" / name).read_bytes().startswith(start)


def test_another_suffix_is_refused_and_its_file_kept(tmp_path):
    (tmp_path / "task.yaml").write_text("goals: []")
    with pytest.raises(ModsearchError, match=r"task\.yaml: the suffix must name an image format"):
        save_plot(Figure(), tmp_path / "task.yaml")
    assert (tmp_path / "task.yaml").read_text() == "goals: []"


def test_each_frame_has_the_background_and_only_its_own_artists(tmp_path):
    plot = Figure(figsize=(4, 1), dpi=10)
    axes = plot.add_axes((0, 0, 1, 1), xlim=(0, 4), ylim=(0, 1))
    axes.axvspan(3, 4, color="blue")
    frames = [[axes.axvspan(k, k + 1, color="red", animated=True)] for k in range(3)]
    seen = []
    with Image.open(save_gif(plot, frames, 0.05, tmp_path / "a.gif")) as film:
        for number in range(film.n_frames):
            film.seek(number)
            seen.append(([film.convert("RGB").getpixel((x, 5)) for x in (5, 15, 25, 35)], film.info["duration"]))
    red, white, blue = (255, 0, 0), (255, 255, 255), (0, 0, 255)
    assert seen == [([red, white, white, blue], 50), ([white, red, white, blue], 50), ([white, white, red, blue], 1000)]
