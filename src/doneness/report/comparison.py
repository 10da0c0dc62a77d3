"""Paired comparison of two runs by task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from doneness import stats
from doneness.core.errors import InputError
from doneness.report.figures import TaskScore
from doneness.report.results import Results
from doneness.report.summary import Summary, summarise
from doneness.report.words import count, some
from doneness.store import COMMIT, Provenance, differences

_RELEASE = "release"
"""The suite fact that numbers the built-in tasks. Runs of the first release lack it."""


@dataclass(frozen=True, slots=True)
class RankedRun:
    name: str
    summary: Summary
    """Over the tasks that all the runs share."""
    left_out: tuple[str, ...]
    """Its other tasks."""


@dataclass(frozen=True, slots=True)
class Difference:
    """The mean per-task difference in rate, second run minus first, with its interval."""

    value: float
    interval: stats.Interval | None

    @property
    def verdict(self) -> Literal["better", "worse", "unclear"]:
        low, high = self.interval or (0, 0)
        return "better" if low > 0 else "worse" if high < 0 else "unclear"

    def negated(self) -> "Difference":
        return Difference(0 - self.value, self.interval and (-self.interval[1], -self.interval[0]))


@dataclass(frozen=True, slots=True)
class Pair:
    a: TaskScore
    b: TaskScore

    @property
    def shift(self) -> float:
        return self.b.passed / self.b.graded - self.a.passed / self.a.graded

    @property
    def move(self) -> str:
        if not self.shift:
            return "same"
        if self.shift > 0:
            return "fixed" if self.b.always else "improved"
        return "broken" if self.a.always else "worsened"


@dataclass(frozen=True, slots=True)
class Comparison:
    a: RankedRun
    b: RankedRun
    pairs: tuple[Pair, ...]
    """The tasks with a graded attempt in both."""
    per_attempt: Difference
    k: int
    """The most attempts that every paired task has graded in both runs."""
    every_time: Difference
    """In the estimate of pass^k, which is fair to runs of different lengths."""

    def moved(self, move: str) -> list[Pair]:
        return sorted((p for p in self.pairs if p.move == move), key=lambda p: -abs(p.shift))

    def swapped(self) -> "Comparison":
        return Comparison(
            a=self.b,
            b=self.a,
            pairs=tuple(Pair(pair.b, pair.a) for pair in self.pairs),
            per_attempt=self.per_attempt.negated(),
            k=self.k,
            every_time=self.every_time.negated(),
        )


def entries_of(runs: Sequence[tuple[str, Results]]) -> list[RankedRun]:
    shared = set.intersection(*({info.id for info in results.tasks} for _, results in runs))
    if not shared:
        ids = "; ".join(f"{name} has {some([t.id for t in run.tasks], 2)}" for name, run in runs)
        raise InputError(f"the runs have no task in common: {ids}")
    return [
        RankedRun(
            name,
            summarise(results, only=shared),
            tuple(info.id for info in results.tasks if info.id not in shared),
        )
        for name, results in runs
    ]


def compare(a: RankedRun, b: RankedRun) -> Comparison:
    graded = {score.info.id: score for score in b.summary.scores if score.graded}
    pairs = tuple(
        Pair(score, graded[score.info.id])
        for score in a.summary.scores
        if score.graded and score.info.id in graded
    )
    if not pairs:
        raise InputError(f"no task has a graded attempt in both {a.name} and {b.name}")
    k = min(min(pair.a.graded, pair.b.graded) for pair in pairs)

    def every_time(pair: Pair) -> float:
        first, second = (stats.pass_hat_k(s.graded, s.passed, k) for s in (pair.a, pair.b))
        return second - first

    per_attempt = _difference(pairs, lambda pair: pair.shift)
    return Comparison(a, b, pairs, per_attempt, k, _difference(pairs, every_time))


def caveats(entries: Sequence[RankedRun]) -> Iterator[str]:
    """Yield warnings about whatever differs between the runs besides the agent."""
    first = entries[0]
    for entry in entries:
        figures = entry.summary.figures
        if entry.left_out:
            tasks = count(len(entry.left_out), "task")
            yield f"Tasks differ: {tasks} of {entry.name} left out ({some(entry.left_out)})."
        if figures.stopped_early:
            unplayed = count(figures.missing, "attempt")
            yield f"{entry.name} stopped early, with {unplayed} not played."
        if figures.errors or not (figures.complete or figures.stopped_early):
            short = count(figures.errors + figures.missing, "attempt")
            yield f"{entry.name} is incomplete: {short} ungraded or missing, and left out."
    yield from incomparable(entries)
    for entry in entries[1:]:
        was, now = first.summary.figures.k, entry.summary.figures.k
        if was != now:
            yield (
                f"From {first.name} to {entry.name}, k was {was} and is now {now}, so the counts "
                "of at least once and every time are not comparable."
            )
    if len({entry.summary.provenance is None for entry in entries}) > 1:
        yield "An outside file does not say which user, judge or version of the tasks it had."


def incomparable(entries: Sequence[RankedRun]) -> Iterator[str]:
    """Yield each confounder once, between the first run that has provenance and the others."""
    ours = [entry for entry in entries if entry.summary.provenance]
    runs: dict[str, list[str]] = {}
    for entry in ours[1:]:
        for confounder in confounders(ours[0], entry):
            runs.setdefault(confounder, []).append(entry.name)
    for confounder, names in runs.items():
        yield f"From {ours[0].name} to {some(names, 20)}, {confounder}."


def confounders(a: RankedRun, b: RankedRun) -> Iterator[str]:
    """Yield what besides the agent could move the pass rate from one run to the other."""
    prints = {score.info.id: score.info.fingerprint for score in a.summary.scores}
    infos = (score.info for score in b.summary.scores)
    changed = [
        i.id for i in infos if i.fingerprint and prints.get(i.id) not in (None, "", i.fingerprint)
    ]
    yield from setup_changes(a.summary.provenance, b.summary.provenance)
    # A server's run has only the tasks that its clients asked for.
    if alone := sorted(prints.keys() ^ {score.info.id for score in b.summary.scores}):
        tasks = count(len(alone), "task was", "tasks were")
        yield f"{tasks} played in one run only ({some(alone)})"
    if changed:
        yield f"the definition of {count(len(changed), 'task')} changed ({some(changed)})"


def setup_changes(was: Provenance | None, now: Provenance | None) -> Iterator[str]:
    """Yield the differences of two runs, other than in agent, seed, k and tasks."""
    if was and now:
        yield from _versions(was, now)
        alike = replace(now, agent=was.agent, seed=was.seed, k=None)
        yield from differences(_unversioned(was), _unversioned(alike))


def _versions(was: Provenance, now: Provenance) -> Iterator[str]:
    first, second = (one.suite_facts.get(_RELEASE, 1) for one in (was, now))
    if first != second:
        yield (
            f"the suite went from release {first} to release {second}, which grades the same "
            "task ids by other rules, so the rates are not comparable"
        )
    first, second = (one.suite_facts.get(COMMIT) for one in (was, now))
    if first and second and first != second:
        yield f"the dataset went from commit {first[:10]} to {second[:10]}"


def _unversioned(origin: Provenance) -> Provenance:
    return replace(origin, suite_facts={**origin.suite_facts, _RELEASE: None})


def _difference(pairs: Sequence[Pair], value: Callable[[Pair], float]) -> Difference:
    # An outside file may not know which tasks are variants of one, so the coarser grouping holds.
    groupings: list[dict[tuple[str, str], list[float]]] = [{}, {}]
    for pair in pairs:
        for scenarios, score in zip(groupings, (pair.a, pair.b), strict=True):
            scenarios.setdefault((score.info.domain, score.info.scenario), []).append(value(pair))
    coarser = list(min(groupings, key=len).values())
    return Difference(fmean(map(value, pairs)), stats.difference_interval(coarser))
