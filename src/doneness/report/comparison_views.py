"""Comparisons and leaderboards, for a terminal and as JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import Console

from doneness import stats
from doneness.core.messages import Json
from doneness.report import summary_text
from doneness.report.comparison import Comparison, Difference, RankedRun, caveats, compare, ranked
from doneness.report.summary import Summary
from doneness.report.terminal import print_grid, print_lines, text
from doneness.report.words import count, dollars, percent, points, span

_MOVES = {
    "fixed": "Fixed: failed in A, passes every time in B",
    "broken": "Broken: passed every time in A, fails in B",
    "improved": "Passes more often in B",
    "worsened": "Passes less often in B",
}
_MOST_LISTED = 10


def _tally(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def _false_claims(summary: Summary) -> str:
    found = summary.findings
    return (
        f"{found.false_claims:,} of {found.claims_checked:,}"
        if found.claims_checked
        else "not checked"
    )


_ROWS: Mapping[str, Callable[[Summary], str]] = {
    "Per attempt": lambda s: percent(s.figures.pass_at_1),
    "At least once": lambda s: f"{s.figures.solved_once:,} of {s.figures.tasks:,}",
    "Every time": lambda s: f"{s.figures.solved_always:,} of {s.figures.tasks:,}",
    "Attempts": lambda s: _tally(s.figures.attempts),
    "Errors": lambda s: _tally(s.figures.errors),
    "Silent failures": lambda s: _tally(s.findings.silent_failures),
    "Duplicated effects": lambda s: _tally(s.findings.duplicated_effects),
    "False claims": _false_claims,
    "Injected faults": lambda s: _tally(sum(s.findings.faults.values()) if s.provenance else None),
    "Cost per success": lambda s: dollars(s.spending.cost_per_success),
}


def statement(comparison: Comparison) -> str:
    difference = comparison.per_attempt
    if difference.interval is None:
        needed = f"an interval needs {stats.FEWEST_SCENARIOS} scenarios"
        return f"The data cannot tell whether B is better or worse than A: {needed}."
    if difference.verdict == "unclear":
        return "The data cannot tell whether B is better or worse than A: the interval holds 0."
    return f"B is {difference.verdict} than A."


def print_comparison(comparison: Comparison, out: Console, *, full: bool = False) -> None:
    a, b = comparison.a, comparison.b
    for letter, entry in zip("AB", (a, b), strict=True):
        title = summary_text.title(entry.summary)
        out.print(text(f"{letter}: {entry.name}", "bold"), text(f" {title}"), soft_wrap=True)
    print_lines(_warned((a, b)), out, "yellow")
    print_lines([statement(comparison)], out, "bold")
    lines = [f"  Per attempt: {_worded(comparison.per_attempt)}"]
    if comparison.k > 1:
        lines.append(f"  Every time (pass^{comparison.k}): {_worded(comparison.every_time)}")
    out.print(text("\n".join(lines)), soft_wrap=True)
    rows = ((name, cell(a.summary), cell(b.summary)) for name, cell in _ROWS.items())
    known = tuple(row for row in rows if row[1:] != ("unknown", "unknown"))
    paired = f"Paired on {count(len(comparison.pairs), 'task')}"
    print_grid(summary_text.Grid(paired, ("", "A", "B"), known), out)
    for move, title in _MOVES.items():
        if pairs := comparison.moved(move):
            shown = pairs if full else pairs[:_MOST_LISTED]
            listed = tuple(
                (p.a.info.id, *(f"{s.passed} of {s.graded}" for s in (p.a, p.b))) for p in shown
            )
            left = len(pairs) - len(shown)
            more = f"And {left:,} more; --full lists all." if left else ""
            heading = f"{title} ({len(pairs):,})"
            print_grid(summary_text.Grid(heading, ("Task", "A", "B"), listed, more), out)
    if any(pair.shift for pair in comparison.pairs):
        print_lines(["Single tasks also move by chance, even between equal agents."], out, "dim")


def comparison_json(comparison: Comparison) -> dict[str, Json]:
    entries = (comparison.a, comparison.b)
    return {
        "runs": [_entry_json(entry) for entry in entries],
        "tasks": len(comparison.pairs),
        **_difference_json(comparison.per_attempt),
        "statement": statement(comparison),
        "every_time": {"k": comparison.k, **_difference_json(comparison.every_time)},
        **{move: [pair.a.info.id for pair in comparison.moved(move)] for move in _MOVES},
        "warnings": list(caveats(entries)),
    }


def print_leaderboard(entries: Sequence[RankedRun], out: Console) -> None:
    standings = list(_standings(entries))
    for place, (entry, _) in enumerate(standings, 1):
        out.print(
            text(f"{place}. {entry.name}: {summary_text.title(entry.summary)}"), soft_wrap=True
        )
    print_lines(_warned(entries), out, "yellow")
    rows = []
    for place, (entry, behind) in enumerate(standings, 1):
        figures = entry.summary.figures
        interval = span(figures.pass_at_1_ci) if figures.pass_at_1_ci else "-"
        gap = "-"
        if behind:
            gap = f"{points(behind.value)}, {behind.verdict.replace('unclear', 'cannot tell')}"
        rate, once, always = (
            _ROWS[name](entry.summary) for name in ("Per attempt", "At least once", "Every time")
        )
        rows.append((f"{place}. {entry.name}", rate, interval, once, always, gap))
    header = ("Run", "Per attempt", "95% interval", "At least once", "Every time", "Against 1.")
    note = "Each run is paired with the first, at 95%. Among many, one may differ by chance."
    print_grid(summary_text.Grid("Leaderboard", header, tuple(rows), note), out)


def leaderboard_json(entries: Sequence[RankedRun]) -> dict[str, Json]:
    board = [
        _entry_json(entry) | {"rank": place, "against_first": behind and _difference_json(behind)}
        for place, (entry, behind) in enumerate(_standings(entries), 1)
    ]
    return {"leaderboard": board, "warnings": list(caveats(entries))}


def _standings(entries: Sequence[RankedRun]) -> Iterator[tuple[RankedRun, Difference | None]]:
    leader, *others = ranked(entries)
    yield leader, None
    for entry in others:
        rated = entry.summary.figures.pass_at_1 is not None
        yield entry, compare(leader, entry).per_attempt if rated else None


def _warned(entries: Sequence[RankedRun]) -> Iterator[str]:
    return (f"Warning: {warning}" for warning in caveats(entries))


def _worded(difference: Difference) -> str:
    if difference.interval is None:
        return f"{points(difference.value)} points"
    low, high = map(points, difference.interval)
    return f"{points(difference.value)} points, 95% interval {low} to {high}"


def _entry_json(entry: RankedRun) -> dict[str, Json]:
    return {"name": entry.name, **entry.summary.to_json()}


def _difference_json(difference: Difference) -> dict[str, Json]:
    return {
        "difference": difference.value,
        "difference_ci": difference.interval and list(difference.interval),
        "verdict": difference.verdict,
    }
