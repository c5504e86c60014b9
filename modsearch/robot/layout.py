"""An arm's layout: the kinds of its joints, and how each axis lies to the one before, as in R⊥R∥R.

Axes count as apart if any one piece between them sets them apart, even where two pieces happen to cancel. So no
length, and no mirror image of a bracket, changes a layout.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from modsearch.arrays import Array
from modsearch.robot.module import Module

SIGNS = {
    "∥": "parallel",
    "=": "in line",
    "⊥": "at right angles",
    "⊥'": "at right angles and offset",
    "∠": "oblique",
    "∠'": "oblique and offset",
}
# The sine of the angle, and the distance in m, that a drawing would not show.
_ASKEW, APART = 0.01, 0.002
# A code is a name's characters as digits. It fits a float, and is unique for names of up to 13 characters. Longer
# ones wrap round, so two of them share a code with a chance of 1 in 2**53.
_DIGITS, _BASE, _CODES = "RP∥=⊥∠'", 13, 2**53


class OpenLink(NamedTuple):
    """A link so far, in the frame of the joint before it, whose letter is `after`; "" for the base."""

    after: str = ""
    rotation: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1)
    steps: frozenset[tuple[float, ...]] = frozenset()  # what each piece adds across that joint's axis, in m


def layout_name(modules: Iterable[Module]) -> str:
    """The layout of an arm. It starts with a sign only if the first axis is not along the base's z."""
    link, name = OpenLink(), ""
    for module in modules:
        link, piece = through(link, module)
        name += piece
    return name or "rigid"


def legend(names: Iterable[str]) -> str:
    """What the letters and signs in these layouts mean."""
    text = " ".join(names)
    letters = [f"{letter} {verb}" for letter, verb in (("R", "turns"), ("P", "slides")) if letter in text]
    signs = [f"{sign} {words}" for sign, words in SIGNS.items() if f"{sign}R" in text or f"{sign}P" in text]
    axes = f"; each axis to the one before is {', '.join(signs)}" if signs else ""
    return f"Layouts: {', '.join(letters)}{axes}." if letters else ""


class LayoutCodes:
    """Numbers for the layouts of many arms at once, which are the same in every process.

    It reads rows with an automaton whose states are links so far, and which grows as rows need it.
    """

    def __init__(self, modules: Sequence[Module]) -> None:
        self._modules, self._links, self._numbers = modules, [OpenLink()], {OpenLink(): 0}
        # For a state and a module: the next state or -1, and the factor and the term that append to a code.
        self._table = np.zeros((3, 0), np.int64)

    def of(self, rows: Array) -> Array:
        """The code (arms,) of each row of module numbers, which is padded with -1."""
        states, codes, width = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64), len(self._modules) + 1
        for column in rows.T:
            if (missing := len(self._links) * width - self._table.shape[1]) > 0:
                self._table = np.hstack([self._table, np.full((3, max(missing, self._table.shape[1])), -1)])
            places = states * width + column + 1
            following, factors, terms = self._table
            if ((states := following[places]) < 0).any():
                for place in np.unique(places[states < 0]).tolist():
                    self._table[:, place] = self._move(*divmod(place, width))
                states = following[places]
            codes = codes * factors[places] + terms[places]
        return (codes % _CODES).astype(float)

    def _move(self, state: int, entry: int) -> tuple[int, int, int]:
        link, piece = through(self._links[state], self._modules[entry - 1]) if entry else (OpenLink(), "")
        if link not in self._numbers:
            self._numbers[link] = len(self._links)
            self._links.append(link)
        term = sum((_DIGITS.index(sign) + 1) * _BASE**place for place, sign in enumerate(reversed(piece)))
        return self._numbers[link], _BASE ** len(piece) % _CODES, term % _CODES


@lru_cache(maxsize=65536)
def through(link: OpenLink, module: Module) -> tuple[OpenLink, str]:
    """The link that is open after one more module, and what that module adds to the name."""
    piece = ""
    for number, segment in enumerate(module.segments):
        rotation = np.reshape(link.rotation, (3, 3))
        steps = link.steps | {_plain((rotation @ segment.end[:3, 3])[:2], 4)}
        link = OpenLink(link.after, _plain(rotation @ segment.end[:3, :3], 6), steps)
        if number < module.dof:
            letter = "R" if module.joints[number].type == "revolute" else "P"
            link, piece = OpenLink(letter), piece + _sign(link, letter) + letter
    return (OpenLink() if module.outlet.type == "eef" else link), piece


def _sign(link: OpenLink, letter: str) -> str:
    """How the axis at the end of a link lies to that at its start. A slide's axis has a direction, but no place."""
    x, y, z = link.rotation[2::3]
    sine, turns = math.hypot(x, y), link.after == letter == "R"
    if sine < _ASKEW:
        in_line = turns and all(math.hypot(*step) < APART for step in link.steps)
        return "" if not link.after else "=" if in_line else "∥"
    offset = turns and any(abs(along_x * y - along_y * x) >= APART * sine for along_x, along_y in link.steps)
    return ("⊥" if abs(z) < _ASKEW else "∠") + "'" * offset


def _plain(values: Array, decimals: int) -> tuple[float, ...]:
    return tuple((values.round(decimals) + 0.0).ravel().tolist())
