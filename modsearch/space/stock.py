"""Counting under a limited stock, without listing.

Modules that can stand in for each other form a group. A `Polynomial` counts sequences by how many places each
group fills; the ways to fill those places from the pieces left are then a matter of binomials. Under a limit on
an arm's modules, it also counts them by their length.
"""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from math import comb, prod

from modsearch.errors import ModsearchError
from modsearch.robot.module import Module

_BITS = 10
_MASK = (1 << _BITS) - 1
MAX_PRODUCT_TERMS = 20_000_000


class Polynomial(dict[int, int]):
    """A polynomial: the key packs how many places each group fills, the value counts sequences."""


Count = int | Polynomial


class Stock:
    """Arithmetic on counts. Without limits they are ordinary integers."""

    def __init__(
        self, limits: Mapping[Module, int], roles: Mapping[Module, Hashable], max_modules: int | None = None
    ) -> None:
        self.limits, self.is_limited = dict(limits), bool(limits) or max_modules is not None
        limited_roles = dict.fromkeys(roles[module] for module in limits)
        self._groups = [[module for module in roles if roles[module] == role] for role in limited_roles]
        self._weights: dict[Module, Count] = {}
        # Adding `_headroom` to a key sets a group's top bit when it fills more places than it has pieces.
        self._headroom = self._top_bits = 0
        for number, group in enumerate(self._groups):
            shift = _BITS * number
            self._weights |= dict.fromkeys(group, 0) | {group[0]: Polynomial({1 << shift: 1})}
            pieces = sum(limits.get(module, _MASK) for module in group)
            self._headroom += max(_MASK // 2 - pieces, 0) << shift
            self._top_bits += 1 << (shift + _BITS - 1)
        self._length_shift, self._longest = _BITS * len(self._groups), min(max_modules or _MASK, _MASK // 2)
        if max_modules is not None:
            one_more = Polynomial({1 << self._length_shift: 1})
            self._weights = {module: self.multiply(self.weight(module), one_more) for module in roles}
            self._headroom += (_MASK // 2 - self._longest) << self._length_shift
            self._top_bits += 1 << (self._length_shift + _BITS - 1)

    def weight(self, module: Module) -> Count:
        """What one place filled by `module` counts for. The first of a limited group stands for them all."""
        return self._weights.get(module, 1)

    def add(self, a: Count, b: Count) -> Count:
        """The count of one choice or another."""
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        total = Polynomial(_terms(a))
        for key, value in _terms(b).items():
            total[key] = total.get(key, 0) + value
        return total

    def multiply(self, a: Count, b: Count) -> Count:
        """The count of one choice and then another."""
        if isinstance(a, int) and isinstance(b, int):
            return a * b
        left, right = _terms(a), _terms(b)
        if len(left) * len(right) > MAX_PRODUCT_TERMS:
            raise ModsearchError("this stock is too varied to count; allow fewer links, or name fewer modules")
        total = Polynomial()
        for key_a, value_a in left.items():
            for key_b, value_b in right.items():
                if not (key_a + key_b + self._headroom) & self._top_bits:
                    total[key_a + key_b] = total.get(key_a + key_b, 0) + value_a * value_b
        return total

    def value(self, count: Count, used: Mapping[Module, int]) -> int:
        """How many of the sequences in `count` can be built once the pieces in `used` are gone."""
        if any(pieces > self.limits[module] for module, pieces in used.items() if module in self.limits):
            return 0
        room = self._longest - sum(used.values())
        if isinstance(count, int):
            return count if room >= 0 else 0
        left = [
            tuple(sorted(self.limits[m] - used.get(m, 0) if m in self.limits else _MASK for m in group))
            for group in self._groups
        ]
        return sum(
            value * prod(_fillings(key >> _BITS * n & _MASK, pieces) for n, pieces in enumerate(left))
            for key, value in count.items()
            if key >> self._length_shift <= room
        )


def _terms(count: Count) -> Mapping[int, int]:
    return count if isinstance(count, Polynomial) else {0: count} if count else {}


@lru_cache(maxsize=65536)
def _fillings(places: int, pieces: tuple[int, ...]) -> int:
    """The ways to fill `places` in a row with modules of which there are `pieces` each."""
    ways = [1] + [0] * places
    for most in pieces:
        ways = [sum(comb(n, k) * ways[n - k] for k in range(min(n, most) + 1)) for n in range(places + 1)]
    return ways[places]
