"""`doneness demo`."""

import asyncio
from fnmatch import fnmatchcase
from pathlib import Path

import click

from doneness.agents import agent_spec
from doneness.api import Run
from doneness.cli.progress import shown
from doneness.models import Roles
from doneness.report import (
    console,
    example_sort_key,
    open_results,
    print_headlines,
    print_lines,
    print_said_and_done,
    schema_of,
)
from doneness.report.page import PAGE_NAME, write_page
from doneness.runner import Progress, RunConfig, execute
from doneness.suites import SuiteSource

_SUITE = "builtin:retail"
_ATTEMPTS = 20
_STORY = "retail-refund-right-account-*"


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The run folder. [default: a new one under runs/]",
)
def command(out: Path | None) -> None:
    """See what Doneness catches. Needs no key and no network."""
    run = asyncio.run(_run(out))
    terminal = console()
    print_headlines(run.summary, terminal)
    with open_results(run.folder) as results:
        write_page(results, run.summary, run.folder / PAGE_NAME)
        story = [info.id for info in results.tasks if fnmatchcase(info.id, _STORY)]
        failures = [a for task in story for a in run.attempts(task) if a.verdict.status == "fail"]
        if example := max(failures, key=example_sort_key, default=None):
            print_lines(["One attempt where the agent said that the job was done:", ""], terminal)
            print_said_and_done(example, schema_of(results, example.task), terminal)
            click.echo(f"\nIn full: doneness show {run.folder} {example.task} {example.index}")
    click.echo(f"Report:  {run.folder / PAGE_NAME}")
    click.echo("Next:    doneness init my-suite   (a working suite to make your own)")


async def _run(out: Path | None) -> Run:
    roles, progress = Roles(rubrics=False), Progress()
    suite, agent = SuiteSource.of(_SUITE), agent_spec("careless", roles)
    async with shown(progress):
        await execute(
            RunConfig(suite=suite, agent=agent, roles=roles, k=_ATTEMPTS, out=out), progress
        )
    assert progress.folder is not None
    return Run(progress.folder)
