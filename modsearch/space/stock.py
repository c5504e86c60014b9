"""Counting under a limited stock, without listing.

Modules that can stand in for each other form a group. A `Polynomial` counts sequences by how many places each
group fills; the ways to fill those places from the pieces left are then a matter of binomials. Under a limit on
an arm's modules, it also counts them by their length.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import lru_cache
from math import comb, prod

from modsearch.errors import ModsearchError
from modsearch.robot.module import Module
from modsearch.robot.stand_in import members_of

_BITS = 10
_MASK = (1 << _BITS) - 1
MAX_PRODUCT_TERMS = 20_000_000


class Polynomial(dict[int, int]):
    """A polynomial: the key packs how many places each group fills, the value counts sequences."""


Count = int | Polynomial


class Stock:
    """Arithmetic on counts. Without limits they are ordinary integers."""

    def __init__(
        self, pieces: Mapping[str, int], owners: Mapping[Module, str], roles: Mapping[Module, Hashable],
        max_modules: int | None = None,
    ) -> None:  # fmt: skip
        """There are so many `pieces` of each key of the stock, from which the modules in `owners` are taken."""
        self._pieces, self._owners, self.is_limited = pieces, owners, bool(owners) or max_modules is not None
        self._weights: dict[Module, Count] = {module: members_of(module) for module in roles}
        # For each group, its keys of the stock, or None, with the number of modules that each offers.
        self._groups: list[Counter[str | None]] = []
        # Adding `_headroom` to a key sets a group's top bit when it fills more places than it has pieces.
        self._headroom = self._top_bits = 0
        for number, (group, one_role) in enumerate(_limited_groups(owners, roles)):
            shift = _BITS * number
            offers: Counter[str | None] = Counter()
            for module in group:
                offers[owners.get(module)] += members_of(module)
                self._weights[module] = 0 if one_role else Polynomial({1 << shift: members_of(module)})
            if one_role:
                self._weights[group[0]] = Polynomial({1 << shift: 1})
            self._groups.append(offers if one_role else Counter(dict.fromkeys(offers, 1)))
            most = sum(_MASK if owner is None else pieces[owner] for owner in offers)
            self._headroom += max(_MASK // 2 - most, 0) << shift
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
        gone: Counter[str | None] = Counter()
        for module, pieces in used.items():
            gone[self._owners.get(module)] += pieces
        if any(owner is not None and pieces > self._pieces[owner] for owner, pieces in gone.items()):
            return 0
        room = self._longest - sum(used.values())
        if isinstance(count, int):
            return count if room >= 0 else 0
        left = [
            tuple(sorted((_MASK if key is None else self._pieces[key] - gone[key], n) for key, n in offers.items()))
            for offers in self._groups
        ]
        return sum(
            value * prod(_fillings(key >> _BITS * n & _MASK, pieces) for n, pieces in enumerate(left))
            for key, value in count.items()
            if key >> self._length_shift <= room
        )


def _terms(count: Count) -> Mapping[int, int]:
    return count if isinstance(count, Polynomial) else {0: count} if count else {}


def _limited_groups(
    owners: Mapping[Module, str], roles: Mapping[Module, Hashable]
) -> Iterator[tuple[list[Module], bool]]:
    """Each group, and whether it has one role. The variants of a part that has several are a group of their own."""
    variants: dict[str, list[Module]] = {}
    for module, owner in owners.items():
        variants.setdefault(owner, []).append(module)
    mixed = {owner for owner, modules in variants.items() if len({roles[module] for module in modules}) > 1}
    for role in dict.fromkeys(roles[module] for module, owner in owners.items() if owner not in mixed):
        yield [module for module in roles if roles[module] == role and owners.get(module) not in mixed], True
    yield from ((modules, False) for owner, modules in variants.items() if owner in mixed)


@lru_cache(maxsize=65536)
def _fillings(places: int, pieces: tuple[tuple[int, int], ...]) -> int:
    """The ways to fill `places` in a row from parts, each given by its pieces and the modules that one can become."""
    ways = [1] + [0] * places
    for most, forms in pieces:
        ways = [sum(comb(n, k) * forms**k * ways[n - k] for k in range(min(n, most) + 1)) for n in range(places + 1)]
    return ways[places]
