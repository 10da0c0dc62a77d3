"""`doneness compare`."""

import json
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click

from doneness.cli.gate_options import OUTPUT_FILE, RATE, exit_status, print_gates
from doneness.core.errors import InputError


@click.command()
@click.argument("sources", metavar="A B [MORE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
@click.option("--html", type=OUTPUT_FILE, help="Write a self-contained ranking page here.")
@click.option("--full", is_flag=True, help="List every task that moved.")
@click.option("--fail-if-worse", is_flag=True, help="Gate: B must not be worse than A, at 95%.")
@click.option("--max-drop", type=RATE, help="Gate: how far B's pass rate may fall below A's.")
def command(
    sources: tuple[Path, ...],
    as_json: bool,
    html: Path | None,
    full: bool,
    fail_if_worse: bool,
    max_drop: float | None,
) -> None:
    """Compare run B with run A, task by task. More runs give a leaderboard.

    Each is a run folder, or another tool's trials (CSV or JSON lines).
    """
    from doneness.report import (
        compare,
        comparison_json,
        console,
        entries_of,
        leaderboard_json,
        open_results,
        print_comparison,
        print_leaderboard,
        regression_gates,
    )

    if len(sources) < 2:
        raise click.UsageError("name at least two runs")
    if len(sources) > 2 and (fail_if_worse or max_drop is not None):
        raise click.UsageError("a gate compares two runs: the earlier one, then the new one")
    if html and html.exists() and any(one.exists() and html.samefile(one) for one in sources):
        raise InputError("the page would be written over its own input", str(html))
    with ExitStack() as stack:
        results = [stack.enter_context(open_results(source)) for source in sources]
        entries = entries_of(list(zip(map(str, sources), results, strict=True)))
        if html:
            from doneness.report.page import write_ranking

            write_ranking(entries, results, html)
            click.echo(f"Report: {html}", err=True)
    gates = []
    if len(entries) > 2:
        if as_json:
            click.echo(json.dumps(leaderboard_json(entries), indent=2))
        else:
            print_leaderboard(entries, console())
    else:
        comparison = compare(*entries)
        gates = list(regression_gates(comparison, max_drop=max_drop, not_worse=fail_if_worse))
        if as_json:
            listed = {"gates": [asdict(gate) for gate in gates]}
            click.echo(json.dumps(comparison_json(comparison) | listed, indent=2))
        else:
            print_comparison(comparison, console(), full=full)
    print_gates(gates, as_json=as_json)
    complete = all(entry.summary.figures.complete for entry in entries)
    raise click.exceptions.Exit(exit_status(gates, complete=complete))
