"""Work on a motion that can be left as soon as it looks too slow, and taken up again."""

from collections.abc import Callable, Generator
from typing import Generic, TypeVar

T = TypeVar("T")

# Between its steps it yields the cycle time (s) that its outcome is expected to have at best.
Promising = Generator[float, None, T]


class Effort(Generic[T]):
    """One piece of such work, and its latest `promise`. Its outcome does not depend on where it was left."""

    def __init__(self, work: Promising[T]) -> None:
        self._work, self.promise = work, 0.0

    def within(self, to_beat: float) -> T | None:
        """Go on to the outcome. None means that it is left, since it promises more than `to_beat` (s)."""
        try:
            while self.promise <= to_beat:
                self.promise = next(self._work)
        except StopIteration as done:
            return done.value
        return None


def changed(work: Promising[T], change: Callable[[float], float]) -> Promising[T]:
    """The same work, with each promise changed."""
    try:
        while True:
            yield change(next(work))
    except StopIteration as done:
        return done.value
