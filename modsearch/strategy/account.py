"""The closing of a search's books: every assembly must have been evaluated, or counted with a cut."""

from collections import Counter
from typing import NamedTuple

from modsearch.errors import ModsearchError
from modsearch.evaluation.outcome import COUNT_ROUNDING, EXACT_COUNTS, NO_GOAL, Counts
from modsearch.strategy.branch_and_bound import Cuts


class Flow(NamedTuple):
    """How many rows passed each stage of a search."""

    walked: int  # came out of the walk
    bred: int  # came out of evolution
    met_again: int  # came out of both, and were evaluated once
    evaluated: int  # came back with a verdict


def final_cuts(size: int, sequences: int, cuts: Cuts, flow: Flow, *, has_ranges: bool = False) -> Counts:
    """All that bounds ruled out of a space of `size` assemblies, which has `sequences` without its stock.

    Raises ModsearchError if the counts do not add up, since then the answer cannot be trusted.
    """
    # One set of ranges can hold more arms than a float counts exactly.
    slack = 4 * COUNT_ROUNDING * sequences if has_ranges and sequences >= EXACT_COUNTS else 0
    _expect_none(sequences - flow.walked - cuts.by_bound.total() - cuts.ranking - cuts.stock, "the walk", slack)
    _expect_none(flow.walked + flow.bred - flow.met_again - flow.evaluated, "the evaluation", slack)
    known = cuts.by_bound if cuts.exact else Counter()
    # Arms that evolution tried have their verdicts, also where the walk later cut them for their rank.
    counted = cuts.ranking + cuts.by_bound.total() - known.total() - (flow.bred - flow.met_again)
    left = size - flow.evaluated - known.total()
    # Under a stock, the size of a range is only an upper limit on the assemblies in it.
    _expect_none(left - (counted if size == sequences else min(max(left, 0), counted)), "the ranking", slack)
    return known + Counter({("ranking" if cuts.exact and counted else "bounds", NO_GOAL): left})


def _expect_none(remainder: int, stage: str, slack: float) -> None:
    if abs(remainder) > slack:
        fault = f"{abs(remainder):,} assemblies were {'lost' if remainder > 0 else 'counted twice'} in {stage}"
        raise ModsearchError(f"the search's account does not add up: {fault}. This is a fault in modsearch; report it")
