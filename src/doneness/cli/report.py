"""`doneness report`."""

from pathlib import Path

import click

from doneness.cli.gate_options import OUTPUT_FILE, GateOptions, conclude, gate_options
from doneness.core.errors import InputError


@click.command()
@click.argument("source", metavar="RUN|FILE", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option("--html", type=OUTPUT_FILE, help="Write a self-contained page here.")
@gate_options
def command(source: Path, as_json: bool, html: Path | None, gates: GateOptions) -> None:
    """Summarise a run, or another tool's trials (CSV or JSON lines)."""
    from doneness.report import open_results, summarise, with_sample

    for path in (html, gates.junit, gates.markdown):
        if path and path.exists() and source.exists() and path.samefile(source):
            raise InputError("the report would be written over its own input", str(path))
    with open_results(source) as results:
        summary = summarise(results)
        if html:
            from doneness.report.page import write_page

            write_page(results, summary, html)
            click.echo(f"Report: {html}", err=True)
    sampled = with_sample(gates.gates(), source) if summary.stopped_early else None
    raise click.exceptions.Exit(conclude(summary, gates, as_json=as_json, gates=sampled))
