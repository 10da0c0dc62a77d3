"""Comparisons and leaderboards, for a terminal and as JSON."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import Console

from doneness import stats
from doneness.core.messages import Json
from doneness.report import summary_text
from doneness.report.comparison import Comparison, Difference, RankedRun, caveats
from doneness.report.ranking import rank
from doneness.report.remarks import notices
from doneness.report.summary import Summary
from doneness.report.terminal import print_grid, print_lines, text
from doneness.report.words import count, dollars, percent, points, span

_MOVES = {
    "fixed": "Fixed: failed in A, passes every time in B",
    "broken": "Broken: passed every time in A, fails in B",
    "improved": "Passes more often in B",
    "worsened": "Passes less often in B",
}
_SINGLE_MOVES = {
    "fixed": "Fixed: failed in A, passes in B",
    "broken": "Broken: passed in A, fails in B",
}
_REPEATED = ("At least once", "Every time")
"""The rows that say nothing where k is 1."""
_MOST_LISTED = 10


def _tally(number: int | None) -> str:
    return "unknown" if number is None else f"{number:,}"


def _of_tasks(number: int | None, summary: Summary) -> str:
    return "unknown" if summary.stopped_early else f"{number:,} of {summary.figures.tasks:,}"


def _false_claims(summary: Summary) -> str:
    found = summary.findings
    return (
        f"{found.false_claims:,} of {found.claims_checked:,}"
        if found.claims_checked
        else "not checked"
    )


_ROWS: Mapping[str, Callable[[Summary], str]] = {
    "Per attempt": lambda s: percent(s.figures.pass_at_1),
    "At least once": lambda s: _of_tasks(s.figures.solved_once, s),
    "Every time": lambda s: _of_tasks(s.figures.solved_always, s),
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
    lines = [f"  Per attempt: {in_points(comparison.per_attempt)}"]
    if comparison.k > 1:
        lines.append(f"  Every time (pass^{comparison.k}): {in_points(comparison.every_time)}")
    out.print(text("\n".join(lines)), soft_wrap=True)
    rows = ((name, cell(a.summary), cell(b.summary)) for name, cell in _ROWS.items())
    single = max(a.summary.figures.k, b.summary.figures.k) == 1
    known = tuple(
        row
        for row in rows
        if row[1:] != ("unknown", "unknown") and not (single and row[0] in _REPEATED)
    )
    paired = f"Paired on {count(len(comparison.pairs), 'task')}"
    print_grid(summary_text.Grid(paired, ("", "A", "B"), known), out)
    for move, title in (_SINGLE_MOVES if single else _MOVES).items():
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
    ranking = rank(entries)
    for place, standing in enumerate(ranking.standings, 1):
        title = summary_text.title(standing.entry.summary)
        out.print(text(f"{place}. {standing.entry.name}: {title}"), soft_wrap=True)
    print_lines(_warned(entries), out, "yellow")
    counts = _REPEATED if any(entry.summary.figures.k > 1 for entry in entries) else ()
    rows = []
    for place, standing in enumerate(ranking.standings, 1):
        summary, gap = standing.entry.summary, "-"
        if against := ranking.against_first(standing):
            behind = against.per_attempt
            gap = f"{points(behind.value)}, {behind.verdict.replace('unclear', 'cannot tell')}"
        interval = span(summary.figures.pass_at_1_ci) if summary.figures.pass_at_1_ci else "-"
        rate, *solved = (_ROWS[name](summary) for name in ("Per attempt", *counts))
        ranks = standing.rank.replace("\N{EN DASH}", " to ")
        rows.append((f"{place}. {standing.entry.name}", ranks, rate, interval, *solved, gap))
    header = ("Run", "Rank", "Per attempt", "95% interval", *counts, "Against 1.")
    note = (
        "A range of ranks is a tie, by paired tests at 95%. Among many, one may differ by chance."
    )
    print_grid(summary_text.Grid("Leaderboard", header, tuple(rows), note), out)


def leaderboard_json(entries: Sequence[RankedRun]) -> dict[str, Json]:
    ranking = rank(entries)
    board = []
    for place, standing in enumerate(ranking.standings, 1):
        against = ranking.against_first(standing)
        ranks = {"rank": place, "rank_range": standing.ranks and list(standing.ranks)}
        gap = {"against_first": against and _difference_json(against.per_attempt)}
        board.append(_entry_json(standing.entry) | ranks | gap)
    return {"leaderboard": board, "warnings": list(caveats(entries))}


def _warned(entries: Sequence[RankedRun]) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in caveats(entries))
    yield from (f"{entry.name}: {note}" for entry in entries for note in notices(entry.summary))


def in_points(difference: Difference) -> str:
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
