"""`doneness demo`."""

import asyncio
from fnmatch import fnmatchcase
from pathlib import Path

import click

from doneness.api import Request, Run, launch
from doneness.cli.progress import shown
from doneness.models import Roles
from doneness.report import (
    console,
    open_results,
    print_headlines,
    print_lines,
    print_said_and_done,
    schema_of,
    telling,
)
from doneness.report.page import PAGE_NAME, write_page
from doneness.runner import Progress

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
        if example := max(failures, key=telling, default=None):
            print_lines(["One attempt where the agent said that the job was done:", ""], terminal)
            print_said_and_done(example, schema_of(results, example.task), terminal)
            click.echo(f"\nIn full: doneness show {run.folder} {example.task} {example.index}")
    click.echo(f"Report:  {run.folder / PAGE_NAME}")
    click.echo("Next:    doneness init my-suite   (a working suite to make your own)")


async def _run(out: Path | None) -> Run:
    request = Request(_SUITE, "careless", _ATTEMPTS, out=out, roles=Roles(rubrics=False))
    progress = Progress()
    async with shown(progress):
        return await launch(request, progress)
