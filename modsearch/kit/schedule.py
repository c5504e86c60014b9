"""Which of a kit's searches gets the next round.

First each job looks for an arm, and together these make a first kit. Then three lines of work take turns: the proof,
the fitting of jobs to each other's parts, and the search for one arm that does all. Turns go by a count of the work, so
the answer depends neither on the clock nor on the workers.
"""

import math
from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace

from modsearch.kit.arms import Arm, kit_cost
from modsearch.kit.combinations import Combinations, rounding
from modsearch.kit.searches import Listing, Round, Rounds, Search, Work
from modsearch.robot.owned import most_of_each, pieces_for
from modsearch.strategy.branch_and_bound import LARGE
from modsearch.tasks.task import Requirement, Task

# A search keeps its turn until it has done this much, or this share more, since workers hold only a few at a time.
_TURN, _TURN_SHARE = 5_000, 0.3
# The others wait for a job without an arm until it has had this much work, and so many times that of any of them.
_PATIENCE, _TIMES_OTHERS = 400_000, 3
# The proof begins once each job's own cheapest arm is known to within this share, or has had as much work.
_NEARLY = 0.95
# The shares of the work, against that of the proof.
_FITTING, _SINGLE, _LATE = 0.4, 0.2, 1.0
# A job is fitted to a box with at least this much work. Each pass through the jobs doubles it.
_FIRST_EFFORT = 30_000
# Once the kit stands, the single arm gets this much work in all, or this share of the kit's: with a gap, and without.
_SINGLE_EFFORT = {True: (100_000, 0.4), False: (400_000, 0.5)}
# Without a gap, it gets this much in a space that is not large, where its proof is within reach.
_SMALL_SPACE_EFFORT = 1_500_000


@dataclass
class _Line:
    """A line of work, with its `share`, and what it has `spent` over that."""

    rounds: Rounds
    share: float
    spent: float = 0.0


class KitSchedule:
    """`arms` are those of the best kit so far, by their jobs' numbers. The `tasks` own the same parts."""

    def __init__(self, tasks: Sequence[Task], seed: int, gap: float | None) -> None:
        self._tasks, self._seed, self._gap, self._owned = tasks, seed, gap, tasks[0].owned
        self.work = Work()
        self.listings = [self._listing(job) for job in range(len(tasks))]
        self.arms: dict[int, Arm] = {}
        self.cost = self._proven = 0.0
        self.single: Search | None = None
        self.is_settled = False  # whether only the single arm is left to do
        self._fitted: dict[str, Arm | None] = {}

    def _listing(self, job: int) -> Listing:
        return Listing(f"job {job}", self._tasks[job], self._seed, self.work)

    @property
    def waiting(self) -> list[int]:
        """The jobs that have no arm yet, and may have one."""
        return [job for job, listing in enumerate(self.listings) if job not in self.arms and not listing.ended]

    @property
    def bound(self) -> float:
        """No kit for the jobs that have an arm costs less to buy."""
        bound = max([self._proven, *(self.listings[job].least for job in self.arms)])
        return self.cost if bound >= self.cost - rounding(self.cost) else bound

    def take_first_arms(self) -> bool:
        """Give jobs the arms that have been found for them. Says whether there were any."""
        new = {job: arm for job in self.waiting if self.listings[job].has_arm and (arm := self.listings[job].best())}
        if new:
            self.arms |= new
            self.cost = kit_cost(self.arms, self._owned)
        return bool(new)

    def rounds(self) -> Rounds:
        """Each round, when it is asked for. All its outcomes must be in before the next."""
        while self.waiting:
            patience = max([_PATIENCE, *(_TIMES_OTHERS * self.listings[job].work for job in self.arms)])
            if self.arms and all(self.listings[job].work > patience for job in self.waiting):
                break
            yield from self._look_for_arms()
        while (yield from self._take_turns()):
            # The kit has become dearer, so the lists that were limited to its cost lack arms.
            self.listings = [self._listing(j) if own.is_limited else own for j, own in enumerate(self.listings)]
        self.is_settled = True
        yield from self._finish_single()

    def _look_for_arms(self) -> Rounds:
        """One turn of the job that has waited longest."""
        listing = min((self.listings[job] for job in self.waiting), key=lambda listing: listing.work)
        until = listing.work * (1 + _TURN_SHARE) + _TURN
        while not (listing.ended or self.take_first_arms()) and listing.work < until:
            yield from listing.advance()
        self.take_first_arms()

    def _late_jobs(self) -> Rounds:
        while self.waiting:
            yield from self._look_for_arms()

    def _take_turns(self) -> Generator[Round, None, bool]:
        """Go on until the kit is good enough. Ends early, with True, if a job gets its first arm."""
        jobs, self.single = len(self.arms), None
        late, proof = _Line(self._late_jobs(), _LATE), _Line(self._prove(), 1.0)
        lines = [late, proof, _Line(self._improve(), _FITTING, _FIRST_EFFORT), _Line(self._single(), _SINGLE, _TURN)]
        while len(self.arms) == jobs:
            if self.cost - self.bound <= (self._gap or 0.0) * self.cost or proof not in lines:
                lines = [line for line in lines if line is late]
            if not lines:
                return False
            line = min(lines, key=lambda line: line.spent)
            until = line.spent + _TURN
            while line.spent < until and line in lines and len(self.arms) == jobs:
                before, state = self.work.done, (self.cost, self._proven)
                if (round_ := next(line.rounds, None)) is None:
                    lines = [other for other in lines if other is not line]
                else:
                    yield round_
                line.spent += (self.work.done - before) / line.share
                until = until if state == (self.cost, self._proven) else -math.inf
        return True

    def _offer(self, arms: dict[int, Arm]) -> None:
        """Take these arms, for all the jobs that have one, if their kit is cheaper."""
        if len(arms) == len(self.arms) and (cost := kit_cost(arms, self._owned)) < self.cost - rounding(self.cost):
            self.arms, self.cost = arms, cost

    def _dearest_first(self, jobs: Iterable[int]) -> list[int]:
        return sorted(jobs, key=lambda job: (-self._own_cost(job), job))

    def _own_cost(self, job: int) -> float:
        return kit_cost({job: self._own_arm(job)}, self._owned)

    def _own_arm(self, job: int) -> Arm:
        arms = self.listings[job].best() or self.arms[job], self.arms[job]
        return min(arms, key=lambda arm: kit_cost({job: arm}, self._owned))

    def _prove(self) -> Rounds:
        """The cheapest kit for some of the jobs is a bound on that for all. Take in the job that spoils it most."""
        for job in sorted(self.arms):
            listing = self.listings[job]
            while listing.work < _PATIENCE and listing.level < _NEARLY * self._own_cost(job):
                listing.limit_to(self.cost)
                yield from listing.advance()
        best = {job: self._own_arm(job) for job in self._dearest_first(self.arms)[:1]}
        while best:
            best, is_cheapest = yield from self._cheapest_for(best)
            if not is_cheapest or len(best) == len(self.arms):
                return
            fitted, job = yield from self._fit_to(best, _FIRST_EFFORT + self.work.done / (2 * len(self.arms)))
            best[job] = fitted.get(job, self.arms[job])

    def _cheapest_for(self, best: dict[int, Arm]) -> Generator[Round, None, tuple[dict[int, Arm], bool]]:
        """List the arms of these jobs ever further, and combine them. A kit with an unlisted arm costs at least that
        arm's `level`. Says whether the result is proven, which only a full list prevents.
        """
        listings, combined = {job: self.listings[job] for job in best}, -math.inf
        while True:
            best = min(best, {job: self.arms[job] for job in best}, key=lambda arms: kit_cost(arms, self._owned))
            lowest = min(listings.values(), key=lambda listing: listing.level)
            if (level := lowest.level) > combined:
                combinations, combined = Combinations(listings, self._owned, best, self.work), level
                for round_ in combinations.rounds():
                    self._offer(combinations.best)
                    yield round_
                self._offer(best := combinations.best)
            cost = kit_cost(best, self._owned)
            self._proven = max(self._proven, min(level, cost))
            if level >= cost - rounding(cost) or lowest.is_full:
                return dict(best), level >= cost - rounding(cost)
            lowest.limit_to(self.cost)
            yield from lowest.advance()

    def _improve(self) -> Rounds:
        """Build kits round each job's own arm, and fit each job anew to the parts of all the others."""
        effort = float(_FIRST_EFFORT)
        while len(self.arms) > 1:
            for job in self._dearest_first(self.arms):
                yield from self._fit_to({job: self._own_arm(job)}, effort)
                for other in sorted(self.arms):
                    yield from self._fit_to({k: arm for k, arm in self.arms.items() if k != other}, effort)
            # While nothing is new, a pass does no work, and the turn goes to the others.
            effort, self.work.done = min(2 * effort, 1e15), self.work.done + _TURN * _FITTING
            yield Round(None, iter(()))

    def _fit_to(self, arms: dict[int, Arm], effort: float) -> Generator[Round, None, tuple[dict[int, Arm], int]]:
        """Give the other jobs, one by one, the arm that adds least. Returns all the arms, as far as their kit stays
        below the best one, and the job that added most.
        """
        arms, added = dict(arms), {}
        for job in self._dearest_first(self.arms.keys() - arms.keys()):
            before = kit_cost(arms, self._owned)
            if (arm := (yield from self._fit(job, arms, self.cost - before, effort))) is None:
                return arms, job
            arms[job] = arm
            added[job] = kit_cost(arms, self._owned) - before
        self._offer(arms)
        return arms, max(added, key=added.__getitem__)

    def _fit(self, job: int, arms: dict[int, Arm], room: float, effort: float) -> Generator[Round, None, Arm | None]:
        """The job's arm that adds least to the parts of the `arms`, if that is less than the `room`."""
        if (room := room - rounding(self.cost)) < 0:
            return None
        task, pieces = self._tasks[job], pieces_for(arm.assembly for arm in arms.values())
        box = most_of_each([self._owned, tuple((part, len(modules)) for part, modules in pieces.items())])
        # The kit only gets cheaper, so what was too dear for this box stays so.
        if (known := f"job {job} of {len(self.arms)} with {box}") in self._fitted:
            return self._fitted[known]
        require = (*(r for r in task.require if r.metric != "to_buy"), Requirement("to_buy", high=room))
        search = Search(f"{known} and {room}", [replace(task, owned=box, require=require)], self._seed, self.work)
        while not search.ended and search.work < effort:
            yield from search.advance()
        arm = (found := search.best()) and found.for_task(self.listings[job].problem.task)
        if search.ended:
            self._fitted[known] = arm
        return arm

    def _single(self) -> Rounds:
        """The search for one arm that does every job that has an arm. That arm is a kit too."""
        jobs = sorted(self.arms)
        if len(jobs) < 2:
            return
        if self.single is None:
            tasks = [self._tasks[job] for job in jobs]
            known = [arm.assembly for arm in self.arms.values() if arm.assembly in tasks[0].space]
            self.single = Search(f"jobs {jobs}", tasks, self._seed, self.work, gap=self._gap, start_from=known)
        while not self.single.ended:
            yield from self.single.advance()
            self.take_single_arm()

    def take_single_arm(self) -> None:
        """One arm for all spares the rebuilding, so it is the kit unless it costs more."""
        if self.single and self.single.has_arm and (arm := self.single.best()):
            arms = {job: arm.in_job(place) for place, job in enumerate(sorted(self.arms))}
            cost = kit_cost(arms, self._owned)
            if cost <= self.cost and all(arm.assembly in self._tasks[job].space for job in arms):
                self.arms, self.cost = arms, cost

    def _finish_single(self) -> Rounds:
        """It is only for comparison, and where no one arm will do, the proof of that can take any time."""
        least, share = _SINGLE_EFFORT[self._gap is not None]
        if self._gap is None and self.listings[0].problem.size <= LARGE:
            least = _SMALL_SPACE_EFFORT
        most = max(least, share * (self.work.done - (self.single.work if self.single else 0)))
        for round_ in self._single():
            yield round_
            if self.single and self.single.work > most:
                return
