"""How arms are compared: metrics in order, or a Pareto front."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from modsearch.arrays import Array
from modsearch.errors import ModsearchError, suggest
from modsearch.metrics.custom import Metric
from modsearch.metrics.noise import significant, worth_listing
from modsearch.metrics.registry import BUILT_IN, MOTION_METRICS, POSTURE_METRICS, SCORE, SUMS, BuiltIn, MetricStage
from modsearch.metrics.text import OwnName

# A table of values has one row per arm, with these columns and then one for each of the user's metrics.
_COLUMNS = (*BUILT_IN, SCORE)
# Where layouts are told apart, one more column has the number that stands for each arm's.
LAYOUT = "code of the layout"
# The arms of one layout that are kept as spares.
_RUNNERS_UP = 3
# The points of a front that are compared with all keys in one step, which bounds the memory.
_POINTS_AT_ONCE = 32

MetricSpec = str | Metric | Callable[..., float]
# A user's metric keeps its name even if a later release gives that to a built-in one.
_RESERVED = {
    "dof", "mass", "cost", "modules", "cycle_time", "energy",
    "force", "stiffness", "force_along", "stiffness_along", "spare_payload", "deflection", "stiffness_mismatch",
    SCORE, "rank", "feasible", "reason", "goals", "trajectory", "base", "estimated",
}  # fmt: skip


@dataclass(frozen=True)
class Ranking:
    """Metrics by name, whose later entries break ties; or, with `pareto`, that span a front.

    `top` arms are kept, or all if None. `own` are the user's metrics among `names`. One of those hides a built-in
    metric of the same name. If `distinct`, only the best arm of each layout counts; on a front, the first of those
    of one layout that tie. `layouts` is how many the space has, if that is known.
    """

    names: tuple[str, ...]
    top: int | None = None
    pareto: bool = False
    own: tuple[Metric, ...] = ()
    distinct: bool = False
    layouts: int | None = None

    @property
    def places(self) -> int | None:
        """The number of arms with which the list is full."""
        return self.top and min(self.top, self.layouts or self.top)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of values."""
        return (*_COLUMNS, *[LAYOUT] * self.distinct, *(metric.name for metric in self.own))

    def column(self, name: str) -> int:
        """The place of a metric, or of the score, in a table of values."""
        return self._places[name]

    def columns_of(self, names: Iterable[str]) -> list[int]:
        """The places of several."""
        return [self._places[name] for name in names]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.columns)}

    @cached_property
    def built_in(self) -> tuple[str, ...]:
        """Those of `names` that are not the user's."""
        return tuple(name for name in self.names if name not in {metric.name for metric in self.own})

    @cached_property
    def sum_columns(self) -> list[int]:
        """The places of SUMS, also of one that a user's metric hides."""
        return [_COLUMNS.index(name) for name in SUMS]

    def is_sum(self, name: str) -> bool:
        """Whether one of `key_names` is among SUMS, which are known before any posture is."""
        return name in SUMS and all(metric.name != name for metric in self.own)

    @cached_property
    def by_sums(self) -> bool:
        """Whether only sums are compared."""
        return all(map(self.is_sum, self.names))

    @property
    def led_by_motion(self) -> bool:
        """Whether it is a list whose first metric is one of a motion."""
        return not self.pareto and self.names[0] in MOTION_METRICS and self.names[0] in self.built_in

    @cached_property
    def key_names(self) -> tuple[str, ...]:
        """The metrics that `keys` compares. Mass breaks the ties that are left, and module ids the last ones."""
        return self.names if self.pareto else tuple(dict.fromkeys((*self.names, "mass")))

    @cached_property
    def best(self) -> str | None:
        """The metric for which each posture is made best."""
        return next((name for name in self.built_in if name in POSTURE_METRICS), None)

    @property
    def rivals(self) -> tuple[str, ...]:
        """A front's other metrics of posture. An arm is also tried in its best postures for each."""
        return tuple(name for name in self.built_in if self.pareto and name in POSTURE_METRICS and name != self.best)

    def needs_exact_checks(self, name: str) -> bool:
        """Whether one of `names` is the user's or of the motion, so that the screen knows nothing of it."""
        return name not in self.built_in or BUILT_IN[name].stage is MetricStage.MOTION

    def higher_is_better(self, name: str) -> bool:
        """The sense of a metric."""
        own = [metric.higher_is_better for metric in self.own if metric.name == name]
        return own[0] if own else BUILT_IN[name].higher_is_better

    def worst_of(self, by_task: Sequence[Array]) -> Array:
        """The same arms' values in several tasks as one table, with the first's sums and each other metric's worst.

        A task without a motion, or without a region, has no say in their metrics.
        """
        tables, worst = np.array(by_task), by_task[0].copy()
        rows = [*BUILT_IN.values(), BuiltIn(SCORE, "", MetricStage.POSTURE, higher_is_better=True)]
        for place, row in enumerate(rows):
            least, most = (np.minimum, np.maximum) if row.stage is MetricStage.POSTURE else (np.fmin, np.fmax)
            if row.stage is not MetricStage.SUM:
                worst[:, place] = (least if row.higher_is_better else most).reduce(tables[..., place])
        for place, metric in zip(self.columns_of(metric.name for metric in self.own), self.own, strict=True):
            worst[:, place] = (np.minimum if metric.higher_is_better else np.maximum).reduce(tables[..., place])
        return worst

    def keys(self, values: Array) -> Array:
        """Sort keys (arms, key_names), lower first. NaN, for a value still to come, is the best possible.

        Figures of posture are rounded (see `noise`), so a bound must pass through here before it meets a cutoff.
        """
        keys = self._exact_keys(values)
        if self._noisy.any():
            keys[:, self._noisy] = significant(keys[:, self._noisy])
        return keys

    @cached_property
    def _noisy(self) -> Array:
        return np.array([name in POSTURE_METRICS and name in self.built_in for name in self.key_names])

    def _exact_keys(self, values: Array) -> Array:
        keys = np.empty((len(values), len(self.key_names)))
        for place, name in enumerate(self.key_names):
            row = BUILT_IN[name] if name in self.built_in else None
            column = values[:, self.column(SCORE if row and row.when_singular and name == self.best else name)]
            key = -column if self.higher_is_better(name) else column
            if row:  # what nothing limits does not win by that alone
                key = np.where(column > row.unlimited, np.inf, key)
            keys[:, place] = np.where(np.isnan(column), -np.inf, key)
        return keys

    def order(self, values: Array, rows: Array) -> Array:
        """The indices that sort arms, best first."""
        return np.lexsort((*rows.T[::-1], *self.keys(values).T[::-1]))

    def leaders(self, values: Array, rows: Array, spare: int = 0) -> Array:
        """The indices of the arms to list, best first, with `spare` more beyond `top` if it is no front."""
        order = self.order(values, rows)
        if self.distinct and not self.pareto:
            standing = self.standing(values[order])
            beyond = np.cumsum(standing == 0) > (len(order) if self.top is None else self.top + spare)
            return order[(standing <= min(spare, _RUNNERS_UP)) & ~beyond]
        if not self.pareto:
            return order if self.top is None else order[: self.top + spare]
        keys, front = self.keys(values)[order], []
        while len(order):
            # In this order an arm can be dominated only by an earlier one.
            equal = (keys == keys[0]).all(axis=1)
            tied = order[equal]
            front.append(tied[self.standing(values[tied]) <= min(spare, _RUNNERS_UP)] if self.distinct else tied)
            rest = (keys < keys[0]).any(axis=1)
            order, keys = order[rest], keys[rest]
        return np.concatenate([order, *front])

    def listed(self, values: Array, rows: Array) -> Array:
        """The `leaders`, without those that only noise keeps on a front."""
        leaders = self.leaders(values, rows)
        if not (self.pareto and self._noisy.any()):
            return leaders
        return leaders[worth_listing(self._exact_keys(values[leaders]), self._noisy)]

    def standing(self, values: Array) -> Array:
        """For each arm, how many before it have its layout; none, unless layouts are told apart."""
        return earlier_equals(values[:, self.column(LAYOUT)]) if self.distinct else np.zeros(len(values), int)

    def same_layout(self, values: Array, held: Array) -> Array:
        """For each arm, the index of the first of the arms `held` that has its layout, or -1."""
        if not (self.distinct and len(held)):
            return np.full(len(values), -1)
        layouts, column = values[:, self.column(LAYOUT)], held[:, self.column(LAYOUT)]
        known, first = np.unique(column, return_index=True)
        places = np.searchsorted(known, layouts) % len(known)
        return np.where(known[places] == layouts, first[places], -1)

    def may_lead_layout(self, values: Array, held: Array) -> Array:
        """Whether arms whose values are at best these could match the arm of their layout among the leaders `held`."""
        leads = np.ones(len(values), bool)
        if self.distinct and not self.pareto:
            rivals = self.same_layout(values, held)
            keys, others = self.keys(values[rivals >= 0]), self.keys(held)[rivals[rivals >= 0]]
            first = np.arange(len(keys)), (keys != others).argmax(axis=1)
            leads[rivals >= 0] = keys[first] <= others[first]
        return leads

    def cutoff(self, leaders: Array) -> Array:
        """The keys (·, key_names) that a newcomer must not fall behind, from the leaders' sorted values."""
        if self.pareto:
            return np.unique(self.keys(leaders), axis=0)
        leaders = leaders[self.standing(leaders) == 0] if self.distinct else leaders
        return self.keys(leaders[:0] if self.places is None else leaders[self.places - 1 : self.places])

    def may_enter(self, values: Array, cutoff: Array) -> Array:
        """Whether arms whose values are at best these could still be listed."""
        return self.within(self.keys(values), cutoff) if len(cutoff) else np.ones(len(values), bool)

    def within(self, keys: Array, cutoff: Array) -> Array:
        """The same for arms that come as their `keys`."""
        if self.pareto:
            return ~_dominated(keys, cutoff)
        enters = np.ones(len(keys), bool)
        for held in cutoff:
            first = (keys != held).argmax(axis=1)
            enters &= keys[np.arange(len(keys)), first] <= held[first]
        return enters


def earlier_equals(keys: Array) -> Array:
    """For each key, how many before it are equal to it."""
    counts, grouped = np.zeros(len(keys), int), np.argsort(keys, kind="stable")
    counts[grouped] = np.arange(len(keys)) - np.searchsorted(keys[grouped], keys[grouped])
    return counts


def _dominated(keys: Array, front: Array) -> Array:
    """Which keys are nowhere lower than some point of the front, and somewhere higher."""
    # The metrics go on the first axis, since numpy is slow to reduce a short last one.
    columns, dominated = np.ascontiguousarray(keys.T)[:, None, :], np.zeros(len(keys), bool)
    for start in range(0, len(front), _POINTS_AT_ONCE):
        points = front[start : start + _POINTS_AT_ONCE].T[:, :, None]
        dominated |= ((columns >= points).all(axis=0) & (columns > points).any(axis=0)).any(axis=0)
    return dominated


def rounded(values: Array) -> Array:
    """Values to 28 bits, about eight digits, so that rounding error breaks no tie."""
    fractions, exponents = np.frexp(values)
    return np.asarray(np.ldexp(np.round(np.ldexp(fractions, 28)), exponents - 28))


def chosen_metrics(rank_by: Any, pareto: Any, default: Any) -> Any:
    """The metrics that the caller asked for."""
    if rank_by is not None and pareto is not None:
        raise ModsearchError("ask for a ranking or for a Pareto front, not both")
    return next(metrics for metrics in (pareto, rank_by, default) if metrics is not None)


def own_name(name: str, taken: Iterable[str]) -> str:
    """The name under which a user's metric is listed: its own, unless that is `taken` or reserved."""
    while name in _RESERVED or name in taken:
        name = f"own_{name}"
    return OwnName(name)


def make_ranking(
    metrics: MetricSpec | Iterable[MetricSpec], top: Any, pareto: bool = False, distinct: Any = "none"
) -> Ranking:
    """Check the user's choice of metrics."""
    top = None if top == "all" else top
    if top is not None and (isinstance(top, bool) or not hasattr(top, "__index__") or top < 1):
        raise ModsearchError(f"top must be a whole number from 1 up, or all, not {top!r}")
    if not isinstance(distinct, str) or distinct.strip().lower() not in ("layout", "none"):
        raise ModsearchError(f"distinct must be 'layout' or 'none', not {distinct!r}")
    if isinstance(metrics, str):
        metrics = metrics.split(",")
    names: list[str] = []
    own: list[Metric] = []
    specs = list(metrics) if isinstance(metrics, Iterable) else [metrics]
    named = [spec.strip().lower() for spec in specs if isinstance(spec, str)]
    for spec in specs:
        if isinstance(spec, str):
            if (name := spec.strip().lower()) not in BUILT_IN:
                raise ModsearchError(f"there is no metric '{spec}'; {suggest(spec, BUILT_IN)}")
        else:
            metric = spec if isinstance(spec, Metric) else Metric(spec)
            name = own_name(metric.name, [*names, *named])
            own.append(replace(metric, name=name))
        names += [] if name in names else [name]
    if len(names) < 1 + pareto:
        raise ModsearchError("a Pareto front needs two metrics or more" if pareto else "name a metric to rank by")
    by_layout = distinct.strip().lower() == "layout"
    return Ranking(tuple(names), None if pareto or top is None else int(top), pareto, tuple(own), by_layout)
