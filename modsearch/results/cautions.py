"""A caution: something that the task left out, and that may make a feasible arm the wrong one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

# The gravest first.
KINDS = (
    "inside_mesh", "fragile", "singular", "position_error", "continuous_torque", "unrated", "no_shapes", "no_mass",
    "no_torque_limit",
)  # fmt: skip
_MOST_NAMED, _MOST_RUNS = 3, 6


@dataclass(frozen=True)
class Topic:
    """What the cautions that share a line of the table have in common.

    `finding` follows the arms in a sentence. In it `{s}` is a verb's ending, `{goals}` the goals' names, and
    `{figure}` the largest of the cautions' figures.
    """

    kind: str
    finding: str
    remedy: str

    @property
    def place(self) -> int:
        """Where its kind stands among the others."""
        return KINDS.index(self.kind)

    def caution(self, goal: str | None, finding: str, figure: float = 0.0) -> "Caution":
        """One arm's caution, with its own `finding`."""
        return Caution(self.kind, goal, f"{finding}; {self.remedy}.", self, figure)


@dataclass(frozen=True)
class Caution:
    """A `kind`, the name of the `goal` that it concerns or None, and a `message` that ends with the remedy."""

    kind: str
    goal: str | None
    message: str
    topic: Topic = field(repr=False, compare=False)
    figure: float = field(default=0.0, repr=False, compare=False)

    def to_dict(self) -> dict[str, str | None]:
        """The caution as JSON data."""
        return {"kind": self.kind, "goal": self.goal, "message": self.message}


def caution_lines(by_rank: Iterable[tuple[int, Sequence[Caution]]], subject: str = "") -> list[str]:
    """A line for each topic, which names the ranks that drew it, or else the `subject`."""
    drawn: dict[Topic, list[tuple[int, Caution]]] = defaultdict(list)
    for rank, cautions in by_rank:
        for caution in cautions:
            drawn[caution.topic].append((rank, caution))
    lines = []
    for topic, found in sorted(drawn.items(), key=lambda item: item[0].place):
        ranks, figure = sorted({rank for rank, _ in found}), max(caution.figure for _, caution in found)
        goals = listed([f"'{name}'" for name in dict.fromkeys(caution.goal for _, caution in found)], "or")
        finding = topic.finding.format(s="s" * (len(ranks) == 1), goals=goals, figure=figure)
        lines.append(f"{subject or _ranks_text(ranks)} {finding}; {topic.remedy}.")
    return lines


def messages(cautions: Sequence[Caution]) -> list[str]:
    """One arm's messages. Of many on one topic, the gravest stand for the rest."""
    by_topic: dict[Topic, list[Caution]] = defaultdict(list)
    for caution in cautions:
        by_topic[caution.topic].append(caution)
    lines = []
    for found in by_topic.values():
        if (more := len(found) - _MOST_NAMED) > 1:
            lines += [caution.message for caution in sorted(found, key=lambda each: -each.figure)[:_MOST_NAMED]]
            lines[-1] += f" The same holds at {more:,} more goals."
        else:
            lines += [caution.message for caution in found]
    return lines


def cautions_block(lines: Sequence[str]) -> list[str]:
    """A paragraph for the terminal, or none."""
    return ["\n  ".join(["Cautions:", *lines])] if lines else []


def listed(names: Sequence[str], conjunction: str = "and") -> str:
    """The first few names as in a sentence, and how many more there are."""
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} more"]
    return _series(names, conjunction)


def _series(names: Sequence[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _ranks_text(ranks: list[int]) -> str:
    runs: list[list[int]] = []
    for _, pairs in groupby(enumerate(ranks), lambda pair: pair[1] - pair[0]):
        run = [rank for _, rank in pairs]
        runs += [run] if len(run) > 2 else [[rank] for rank in run]
    names = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    if len(runs) > _MOST_RUNS + 1:
        names[_MOST_RUNS:] = [f"{sum(map(len, runs[_MOST_RUNS:])):,} others"]
    return f"Rank{'s' * (len(ranks) > 1)} {_series(names, 'and')}"
