"""The modules of a database that `extends` others."""

from collections.abc import Iterable, Sequence

import numpy as np

from modsearch.files.values import BadValue
from modsearch.formats.native.family import MAX_RANGES
from modsearch.formats.native.range_maker import shared_places
from modsearch.robot.database import sold_id
from modsearch.robot.module import Module
from modsearch.robot.ranges import Range


def inherited(layers: Iterable[Sequence[Module]]) -> list[Module]:
    """The modules of all layers. A later one replaces those with its id, and their variants."""
    modules: dict[str, Module] = {}
    for layer in layers:
        ranges, ids = [module for module in layer if isinstance(module, Range)], {module.id for module in layer}
        sold, kept = set(map(sold_id, layer)), []
        for module in modules.values():
            if isinstance(module, Range):
                kept += _remainder(module, layer)
            # One with the very id stays for now, so that its place in the order does.
            elif module.id in ids or not (
                sold_id(module) in sold or any(len(shared_places(each, module)) for each in ranges)
            ):
                kept.append(module)
        modules = {module.id: module for module in (*kept, *layer)}
    return list(modules.values())


def _remainder(each: Range, layer: Sequence[Module]) -> list[Module]:
    """What `layer` leaves of a range."""
    stays = np.ones(each.members, bool)
    for module in layer:
        stays[shared_places(each, module)] = False
    if stays.all():
        return [each]
    runs = np.flatnonzero(np.diff(stays, prepend=False, append=False)).reshape(-1, 2).tolist()
    if len(runs) > MAX_RANGES:
        cause = f"the range '{each.id}' is replaced in more places than the limit of {MAX_RANGES:,}"
        raise BadValue(f"{cause}; give the new range its step, or other ids")
    return [each.interval(start, stop - start) for start, stop in runs]
