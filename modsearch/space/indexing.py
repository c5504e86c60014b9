"""Counting, fetching and listing the sentences of a grammar."""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from math import prod
from typing import cast

from modsearch.robot.module import Module
from modsearch.robot.stand_in import members_of
from modsearch.space.grammar import Sentence, Symbol
from modsearch.space.stock import Count, Stock


class Sentences:
    """The finished sentences that `start` derives within the stock, in order."""

    def __init__(self, start: Symbol, stock: Stock) -> None:
        self._start = start
        self._stock = stock
        self._known: dict[Symbol, tuple[Count, list[tuple[Sentence, Count]]]] = {}
        self.size = stock.value(self._open_count((start,)), {})

    def fetch(self, index: int) -> tuple[tuple[Module, ...], int]:
        """Sentence number `index`, from 0 to `size - 1`. One with ranges stands for several: it also says which."""
        sentence: Sentence = (self._start,)
        while (place := _next_open(sentence)) is not None:
            for choice, size in self._ranges(sentence, place):
                if index < size:
                    sentence = sentence[:place] + choice + sentence[place + 1 :]
                    break
                index -= size
        return cast(tuple[Module, ...], sentence), index

    def __iter__(self) -> Iterator[tuple[Module, ...]]:
        stack: list[Sentence] = [(self._start,)]
        while stack:
            sentence = stack.pop()
            if (place := _next_open(sentence)) is None:
                yield cast(tuple[Module, ...], sentence)
                continue
            before, after = sentence[:place], sentence[place + 1 :]
            stack += reversed([before + choice + after for choice, size in self._ranges(sentence, place) if size])

    def _ranges(self, sentence: Sentence, place: int) -> Iterator[tuple[Sentence, int]]:
        """Each choice for the symbol at `place`, with the number of finished sentences that it leads to."""
        stock = self._stock
        others = self._open_count(sentence[:place] + sentence[place + 1 :])
        chosen = prod(map(members_of, sentence))
        for choice, count in self._decide(cast(Symbol, sentence[place]))[1]:
            used = Counter(item for item in sentence + choice if isinstance(item, Module)) if stock.is_limited else {}
            yield choice, stock.value(stock.multiply(count, others), used) * chosen * prod(map(members_of, choice))

    def _open_count(self, sentence: Sentence) -> Count:
        count: Count = 1
        for item in sentence:
            if isinstance(item, Symbol):
                count = self._stock.multiply(count, self._decide(item)[0])
                if not count:
                    break
        return count

    def _decide(self, symbol: Symbol) -> tuple[Count, list[tuple[Sentence, Count]]]:
        """A symbol's count, and its living choices with the counts of what they leave open."""
        if symbol not in self._known:
            stock = self._stock
            total: Count = 0
            choices = []
            counts: dict[Sentence, Count] = {}
            for choice in symbol.rule(*symbol.arguments):
                still_open = tuple(item for item in choice if isinstance(item, Symbol))
                if still_open not in counts:
                    counts[still_open] = self._open_count(still_open)
                if count := counts[still_open]:
                    choices.append((choice, count))
                    weights = (stock.weight(item) for item in choice if isinstance(item, Module))
                    if weighted := reduce(stock.multiply, weights, count):
                        total = stock.add(total, weighted)
            self._known[symbol] = total, choices
        return self._known[symbol]


def _next_open(sentence: Sentence) -> int | None:
    stages = [(item.stage, place) for place, item in enumerate(sentence) if isinstance(item, Symbol)]
    return min(stages)[1] if stages else None
