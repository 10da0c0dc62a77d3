"""Helpers for the overview's template: links, chart points and run details."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from doneness.report.summary import Summary
from doneness.report.summary_text import shows_repeats
from doneness.report.words import GROUPS, dollars, duration
from doneness.state import show
from doneness.store import COMMIT, Party

_MOST_POINTS = 25
_SINGLE_GROUPS = {"always": "Passed", "never": "Failed", "incomplete": "Not graded"}


@dataclass(frozen=True, slots=True)
class Point:
    k: int
    rate: float
    x: str
    y: str


def link(**query: object) -> str:
    return f"#{urlencode(query)}"


def share(fraction: float) -> str:
    """Format a chart length as a percentage, so the chart scales but its text does not."""
    return f"{100 * fraction:.2f}%"


def across(k: int, last: int) -> str:
    return share((k - 1) / max(1, last - 1))


def points(curve: Mapping[int, float | None]) -> list[Point]:
    known = {k: rate for k, rate in curve.items() if rate is not None}
    step = 1 + len(known) // (_MOST_POINTS + 1)
    return [
        Point(k, rate, across(k, len(known)), share(1 - rate))
        for k, rate in known.items()
        if k <= step or k % step == 0 or k == len(known)
    ]


def ticks(last: int) -> list[int]:
    if last <= 6:
        return list(range(1, last + 1))
    return [1, *(round(last * quarter / 4) for quarter in range(1, 5))]


def groups(summary: Summary) -> Iterator[tuple[str, str, int]]:
    """Yield each group of tasks that applies, with its name and size."""
    sizes = Counter(score.group for score in summary.scores)
    for group, name in (GROUPS if summary.figures.k > 1 else _SINGLE_GROUPS).items():
        if sizes[group] or group != "incomplete":
            yield group, name, sizes[group]


def spending(summary: Summary) -> Iterator[tuple[str, str]]:
    spent, figures = summary.spending, summary.figures
    yield "Cost per success", dollars(spent.cost_per_success) if figures.passed else "no success"
    always = dollars(spent.cost_per_always_solved) if figures.solved_always else "no such task"
    if shows_repeats(figures):
        yield "Cost per always-solved task", always
    yield "Cost in all", dollars(spent.cost)
    timed = spent.seconds and figures.attempts and duration(spent.seconds / figures.attempts)
    yield "Time per attempt", timed or "unknown"


def origin(summary: Summary) -> Iterator[tuple[str, str]]:
    if (run := summary.provenance) is None:
        return
    yield "Suite", run.suite_name
    if release := run.suite_facts.get("release"):
        yield "Release", str(release)
    if commit := run.suite_facts.get(COMMIT):
        yield "Commit", str(commit)
    yield "Agent", _party(run.agent)
    yield "User", _party(run.user)
    yield "Judge", _party(run.judge) if run.judge else "none"
    yield "Seed", str(run.seed)
    if settings := _settings({**run.suite_options, **run.settings}):
        yield "Settings", settings
    if run.restriction:
        yield "Terms of use", run.restriction
    yield "Started", run.started.replace("T", " ").replace("+00:00", " UTC")
    yield "Versions", ", ".join(f"{name} {version}" for name, version in run.versions.items())


def _party(party: Party) -> str:
    notes = ["scripted, not a model"] if party.scripted and party.name != "scripted" else []
    notes += filter(None, [_settings(party.settings)])
    return f"{party.name} ({'; '.join(notes)})" if notes else party.name


def _settings(values: Mapping[str, object]) -> str:
    given = {name: value for name, value in values.items() if value not in (None, [], {}, "")}
    return ", ".join(f"{name} {show(value)}" for name, value in given.items())
