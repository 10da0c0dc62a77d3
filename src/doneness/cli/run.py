"""`doneness run`."""

import asyncio
import json
import os
import signal
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from doneness.cli import UNGRADED
from doneness.cli.gate_options import RATE, GateOptions, conclude, gate_options
from doneness.cli.model_options import model_options
from doneness.cli.options import honest_option, suite_options, task_option
from doneness.cli.run_options import limit_options, resources_options
from doneness.cli.streams import output_aside
from doneness.core.errors import HarnessError, InputError
from doneness.suites import SuiteOptions

if TYPE_CHECKING:
    from doneness.guard import ApproverStyle
    from doneness.models import Roles
    from doneness.report import Gates, Sample
    from doneness.runner import Progress, Resources, RunConfig, StopRule


@click.command()
@click.argument("suite")
@click.option(
    "--agent",
    metavar="AGENT",
    help="A model (openai/NAME, responses/NAME, anthropic/NAME, azure/NAME, azure-responses/NAME); "
    "a scripted agent (reference, nothing, careless, replay:FILE); or your own "
    "(python:MODULE:CALLABLE, command:COMMAND, a URL). Required, unless --tb-config names it.",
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
@click.option("--stop-early", is_flag=True, help="End the run as soon as its gates are decided.")
@click.option(
    "--baseline", metavar="RUN", help="Gate: an earlier run, paired with this one by task."
)
@click.option(
    "--max-drop", type=RATE, help="Gate: how far the pass rate may fall below the baseline's."
)
@click.option(
    "--estimate",
    type=click.IntRange(min=1),
    is_flag=False,
    flag_value=12,
    metavar="[N]",
    help="Play only N attempts, and estimate the whole run's tokens, cost and time. [N: 12]",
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
    stop_early: bool,
    baseline: str | None,
    max_drop: float | None,
    estimate: int | None,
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
    thinkingbox-data or tau2-bench.
    """
    from doneness.agents import agent_spec
    from doneness.report import BaselineRun, EarlyStop, Sample, printable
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
    gated = EarlyStop(gates.gates(BaselineRun.of(baseline, max_drop, out)), stop_early=stop_early)
    progress, sample = Progress(), Sample(estimate) if estimate else None
    with output_aside():
        stopped = asyncio.run(_until_stopped(config, progress, sample or gated))
    status = UNGRADED
    try:
        if progress.folder and sample:
            status = _estimate(sample, config, progress.folder, as_json)
        elif progress.folder:
            status = _sum_up(progress.folder, gates, gated.gates, as_json)
    except KeyboardInterrupt:
        stopped = f"Interrupted. For the results: doneness report {progress.folder}"
    finally:
        for line in filter(None, [*progress.notices(), stopped]):
            click.echo(printable(line), err=True)
    raise click.exceptions.Exit(status)


async def _until_stopped(config: "RunConfig", progress: "Progress", rule: "StopRule") -> str | None:
    """What to tell the user if the run stopped short."""
    from doneness.cli.progress import shown
    from doneness.runner import execute

    loop = asyncio.get_running_loop()
    running = asyncio.create_task(execute(config, progress, rule))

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


def _estimate(sample: "Sample", config: "RunConfig", folder: Path, as_json: bool) -> int:
    from doneness.runner import CONCURRENCY

    counted = config.agent.scripted or config.agent.model is not None
    found = sample.estimate(config.resources.concurrency or CONCURRENCY, agent_counted=counted)
    click.echo(json.dumps(asdict(found), indent=2) if as_json else str(found))
    advice = f"No gate was checked. To play the rest, leave out --estimate and give --out {folder}"
    click.echo(advice if found.sampled else f"For the cause: doneness report {folder}", err=True)
    return 0 if found.sampled else UNGRADED


def _sum_up(folder: Path, options: GateOptions, gates: "Gates", as_json: bool) -> int:
    from doneness.report import open_results, printable, summarise
    from doneness.report.page import PAGE_NAME, write_page

    with open_results(folder) as results:
        summary = summarise(results)
        if not summary.figures.attempts and not as_json and options == GateOptions():
            return UNGRADED  # A table of unknowns would only bury the cause.
        try:
            write_page(results, summary, folder / PAGE_NAME)
            page = f"Report: {folder / PAGE_NAME}"
        except InputError as error:
            page = f"No report page: {error}"  # A full disk must not hide the results.
    status = conclude(summary, options, as_json=as_json, gates=gates)
    for confounder in gates.baseline.confounders(summary.provenance) if gates.baseline else ():
        click.echo(printable(f"Warning: {confounder}"), err=True)
    click.echo(f"\nRun: {folder}\n{page}", err=True)
    if not summary.figures.complete:
        without = ", and without --stop-early" * bool(summary.stopped_early)
        click.echo(f"To go on, run the same command with --out {folder}{without}", err=True)
    return status
