"""The ids or parts of a range's members, which are found by the number in them and never listed."""

from collections import Counter

from modsearch.formats.native.family import MAX_MODULES, Family, Values
from modsearch.robot.ranges import NameKey

# Where evenness is tested, as shares of the range. The golden ratio keeps a periodic formula from hiding.
_SAMPLES = tuple(k * 0.6180339887 % 1 for k in range(1, 25))
# A template prints ten digits. A step of this share of the largest number is ten times their last, or more.
_FINEST = 1e-8


class Names:
    """The texts under `key` of the members of `family`'s range, where its other names have these `values`."""

    def __init__(self, family: Family, values: Values, key: NameKey) -> None:
        assert family.range is not None
        self._family, self._values, self._key = family, values, key
        self._name, self._steps = family.range
        self._pattern = family.pattern(key, values)
        self._first, self._last = (self._figure(self.name(k)) or 0.0 for k in (0, self._steps.size - 1))
        self._slope = (self._last - self._first) / (self._steps.size - 1)

    @property
    def vary(self) -> bool:
        """Whether the template uses the range's name."""
        return self._pattern is not None

    def name(self, number: int) -> str:
        """That member's."""
        return self._family.text(self._key, self._values | {self._name: self._steps.value(number)})

    def position(self, name: str) -> float | None:
        """The number that a member of this name would have, whole or not. None for a name of another form."""
        figure = self._figure(name)
        return None if figure is None or not self._slope else (figure - self._first) / self._slope

    def number(self, name: str) -> int | None:
        """The member of that name. None too for a name that all share."""
        position = self.position(name)
        if position is None or not -0.5 < position < self._steps.size - 0.5:
            return None
        return round(position) if self.name(round(position)) == name else None

    def are_even(self) -> bool:
        """Whether their number grows in equal steps that show. Then no two are alike, and `number` finds each."""
        if abs(self._slope) <= _FINEST * max(abs(self._first), abs(self._last)):
            return False
        numbers = [round(share * (self._steps.size - 1)) for share in _SAMPLES]
        positions = [self.position(self.name(number)) for number in numbers]
        return all(at is not None and abs(at - k) < 0.125 for at, k in zip(positions, numbers, strict=True))

    def repeated(self) -> str | None:
        """One that two members share. Of a range too long to be spelt out, only the ends are tried."""
        size, half = self._steps.size, MAX_MODULES // 2
        numbers = (*range(min(size, half)), *range(max(size - half, half), size))
        return next((name for name, count in Counter(map(self.name, numbers)).items() if count > 1), None)

    def _figure(self, name: str) -> float | None:
        match = self._pattern and self._pattern.fullmatch(name)
        return float(match[1]) if match else None
