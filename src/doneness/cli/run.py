"""`doneness run`."""

import asyncio
import os
import signal
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from doneness.cli import UNGRADED
from doneness.cli.gate_options import GateOptions, conclude, gate_options
from doneness.cli.model_options import model_options
from doneness.cli.options import honest_option, suite_options, task_option
from doneness.cli.run_options import limit_options, resources_options
from doneness.cli.streams import output_aside
from doneness.core.errors import HarnessError, InputError
from doneness.suites import SuiteOptions

if TYPE_CHECKING:
    from doneness.guard import ApproverStyle
    from doneness.models import Roles
    from doneness.runner import Progress, Resources, RunConfig


@click.command()
@click.argument("suite")
@click.option(
    "--agent",
    metavar="AGENT",
    help="A model (openai/NAME, responses/NAME, anthropic/NAME, azure/NAME); a scripted agent "
    "(reference, nothing, careless, replay:FILE); or your own (python:MODULE:CALLABLE, "
    "command:COMMAND, a URL). Required, unless --tb-config names it.",
)
@click.option("-k", type=click.IntRange(min=1), metavar="N", help="Attempts per task. [default: 1]")
@task_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The run folder. One that holds a run resumes it. [default: a new one under runs/]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option("--seed", type=int, default=0, metavar="N", help="Seeds faults and careless slips.")
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="KIND[:TOOL][@RATE]",
    help="Make tools fail: outage, lost-reply, rate-limit or denied. May be repeated.",
)
@click.option("--claims", is_flag=True, help="Have the judge look for false claims too.")
@click.option(
    "--guard",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Put the guard in front of every sandbox, to measure it.",
)
@click.option(
    "--approver",
    type=click.Choice(["careful", "yes", "no"]),
    help="The guard's scripted person. A careful one approves what the task's solution does. "
    "[default: careful]",
)
@honest_option
@model_options
@limit_options
@resources_options
@gate_options
@suite_options
def command(
    suite: str,
    agent: str,
    k: int | None,
    globs: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    seed: int,
    faults: tuple[str, ...],
    claims: bool,
    honest: bool,
    guard: Path | None,
    approver: "ApproverStyle | None",
    roles: "Roles",
    limits: dict[str, float],
    resources: "Resources",
    gates: GateOptions,
    options: SuiteOptions,
) -> None:
    """Run an agent k times on each task, and grade it by the backend's state.

    SUITE is builtin, builtin:DOMAIN, a suite.yaml or its folder, or a checkout of
    thinkingbox-data.
    """
    from doneness.agents import agent_spec
    from doneness.report import printable
    from doneness.runner import Progress, RunConfig
    from doneness.suites import SuiteSource

    if guard is None and approver is not None:
        raise InputError("applies only with --guard FILE", "--approver")
    config = RunConfig(
        suite=SuiteSource.of(suite, options),
        agent=agent_spec(agent, roles),
        roles=roles,
        k=k,
        globs=globs,
        out=out,
        claims=claims,
        honest=honest,
        seed=seed,
        faults=faults,
        limits=limits,
        resources=resources,
    )
    if guard is not None:
        from doneness.guard import GuardEvaluation, Policy

        layer = GuardEvaluation(Policy.load(guard), approver or "careful")
        config = replace(config, layers=(layer,))
    progress = Progress()
    with output_aside():
        stopped = asyncio.run(_until_stopped(config, progress))
    status = UNGRADED
    try:
        if progress.folder:
            status = _sum_up(progress.folder, gates, as_json)
    except KeyboardInterrupt:
        stopped = f"Interrupted. For the results: doneness report {progress.folder}"
    finally:
        for line in filter(None, [*progress.notices(), stopped]):
            click.echo(printable(line), err=True)
    raise click.exceptions.Exit(status)


async def _until_stopped(config: "RunConfig", progress: "Progress") -> str | None:
    """What to tell the user if the run stopped short."""
    from doneness.cli.progress import shown
    from doneness.runner import execute

    loop = asyncio.get_running_loop()
    running = asyncio.create_task(execute(config, progress))

    def interrupt(*_: object) -> None:
        for kind in before:
            # All that finished is committed, so whoever asks twice need not wait for tidying.
            signal.signal(kind, lambda *_: os._exit(UNGRADED))
        loop.call_soon_threadsafe(running.cancel)

    before = {kind: signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM)}
    for kind in before:
        signal.signal(kind, interrupt)
    try:
        async with shown(progress):
            stopped = await running
    except asyncio.CancelledError:
        return "Interrupted."
    except HarnessError as error:
        return f"Error: {error}"
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
    return stopped and f"Stopped: {stopped}."


def _sum_up(folder: Path, gates: GateOptions, as_json: bool) -> int:
    from doneness.report import open_results, summarise
    from doneness.report.page import PAGE_NAME, write_page

    with open_results(folder) as results:
        summary = summarise(results)
        if not summary.figures.attempts and not as_json and gates == GateOptions():
            return UNGRADED  # A table of unknowns would only bury the cause.
        try:
            write_page(results, summary, folder / PAGE_NAME)
            page = f"Report: {folder / PAGE_NAME}"
        except InputError as error:
            page = f"No report page: {error}"  # A full disk must not hide the results.
    status = conclude(summary, gates, as_json=as_json)
    click.echo(f"\nRun: {folder}\n{page}", err=True)
    if not summary.figures.complete:
        click.echo(f"To go on, run the same command with --out {folder}", err=True)
    return status
