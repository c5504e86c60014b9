"""The fastest speeds along a path, by reachability analysis as in TOPP-RA; compiled."""

from typing import Any

import numpy as np

from modsearch.kernels.compiling import entry, inner


@entry
def fastest_profile(first: Any, second: Any, room: Any, caps: Any) -> Any:
    """`fill_profile`, for Python."""
    x = np.zeros(len(caps))
    fill_profile(first, second, room, caps, x, room.shape[0], room.shape[1])
    return x


@inner
def fill_profile(first: Any, second: Any, room: Any, caps: Any, x: Any, cells: int, rows: int) -> None:
    """Write the squared path speeds `x` (cells + 1,) from rest to rest, each at most its entry of `caps`.

    Every row r of cell i demands `first[i, r] x[i] + second[i, r] x[i + 1] <= room[i, r]`, with `room >= 0`.
    """
    x[0] = x[cells] = 0.0
    # Backwards: the most at each node from which the arm can still come to rest at the end.
    for i in range(cells - 1, 0, -1):
        most = caps[i]
        for r in range(rows):
            a, b, c = first[i, r], second[i, r], room[i, r]
            if a <= 0 or a * most + max(b, 0.0) * x[i + 1] <= c:
                continue
            # Rows that bound the next speed from above are least strict at 0; the others at its largest.
            if a * most + min(b, 0.0) * x[i + 1] > c:
                most = (c - min(b, 0.0) * x[i + 1]) / a
            if b > 0:
                # Taking all the room here would force a stop at the next node.
                most = min(most, c / (a + b * min(1.0, x[i + 1] / max(most, 1e-300))))
        for r in range(rows):
            if second[i, r] < 0 and first[i, r] * most > room[i, r]:
                for k in range(rows):
                    if second[i, k] > 0:
                        slope = first[i, r] * second[i, k] - first[i, k] * second[i, r]
                        level = room[i, r] * second[i, k] - room[i, k] * second[i, r]
                        if slope * most > level:
                            most = level / slope
        x[i] = most
    # Forwards: as fast as that allows.
    for i in range(cells):
        for r in range(rows):
            if second[i, r] > 0 and first[i, r] * x[i] + second[i, r] * x[i + 1] > room[i, r]:
                x[i + 1] = min(x[i + 1], max((room[i, r] - first[i, r] * x[i]) / second[i, r], 0.0))
