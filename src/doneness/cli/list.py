"""`doneness list`."""

import json

import click

from doneness.cli.options import suite_options, task_option
from doneness.suites import SuiteOptions, load_suite


@click.command("list")
@click.argument("suite")
@task_option
@suite_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON array.")
def command(suite: str, globs: tuple[str, ...], options: SuiteOptions, as_json: bool) -> None:
    """List the tasks of a suite."""
    infos = load_suite(suite, options).select(globs)
    rows = [
        {"id": info.id, "domain": info.domain, "scenario": info.scenario, "rubrics": info.rubrics}
        for info in infos
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    cells = [("TASK", "DOMAIN", "SCENARIO", "RUBRICS")]
    cells += [(info.id, info.domain, info.scenario, str(info.rubrics)) for info in infos]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    scenarios = len({(info.domain, info.scenario) for info in infos})
    click.echo(f"Tasks: {len(infos)}. Scenarios: {scenarios}.", err=True)
