"""`doneness audit`."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping

import click
from rich.console import Console
from rich.progress import Progress

from doneness.audit import Report, TaskReport, audit_task, tasks_by_field
from doneness.cli import UNGRADED
from doneness.cli.options import suite_options, task_option
from doneness.report import console, count, text
from doneness.suites import SuiteOptions, load_suite

_STYLES = {"broken": "bold red", "ungraded": "bold magenta", "weak": "bold yellow"}
_MOST_OF_A_KIND = 3
_MOST_FIELDS = 12


@click.command("audit")
@click.argument("suite")
@task_option
@suite_options
@click.option("--strict", is_flag=True, help="Exit with status 1 for a weak task too.")
@click.option(
    "--concurrency",
    type=click.IntRange(min=1),
    default=4,
    show_default=True,
    metavar="N",
    help="Tasks at once.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object with every finding.")
def command(
    suite: str,
    globs: tuple[str, ...],
    options: SuiteOptions,
    strict: bool,
    concurrency: int,
    as_json: bool,
) -> None:
    """Check that each task passes right work and fails wrong work. Needs no model."""
    report = asyncio.run(_audit(suite, options, globs, concurrency))
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    else:
        _print(report, console())
    if report.count("broken") or (strict and report.count("weak")):
        raise click.exceptions.Exit(1)
    if report.count("ungraded"):
        raise click.exceptions.Exit(UNGRADED)


async def _audit(spec: str, options: SuiteOptions, globs: tuple[str, ...], at_once: int) -> Report:
    async with load_suite(spec, options) as suite:
        infos = suite.select(globs)
        room = asyncio.Semaphore(at_once)
        errors = Console(stderr=True)
        with Progress(
            console=errors,
            transient=True,
            disable=not errors.is_terminal,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            row = bar.add_task("Auditing", total=len(infos))

            async def one(task_id: str) -> TaskReport:
                async with room:
                    report = await audit_task(suite, task_id)
                bar.advance(row)
                return report

            jobs = [asyncio.create_task(one(info.id)) for info in infos]
            try:
                return Report(suite.name, await asyncio.gather(*jobs))
            finally:
                for job in jobs:
                    job.cancel()
                await asyncio.gather(*jobs, return_exceptions=True)


def _print(report: Report, out: Console) -> None:
    for status, style in _STYLES.items():
        for task in report.tasks:
            if task.status == status:
                out.print(text(status, style), text(task.task, "bold"), text(task.source, "dim"))
                _print_findings(task, out)
    for title, fields in (
        ("Nothing checks", (task.unchecked for task in report.tasks)),
        ("The targets allow a choice in", (task.accepted for task in report.tasks)),
        ("No rule requires", (task.missing_rules for task in report.tasks)),
        ("Free text, which may hold any words", (task.free_text for task in report.tasks)),
    ):
        if tasks := tasks_by_field(fields):
            out.print(text(f"{title}:", "bold"), text(_listed(tasks)), soft_wrap=True)
    mutants = report.mutants
    statuses = ["sound", "weak", "broken", *["ungraded"] * bool(report.count("ungraded"))]
    tally: Counter[str] = Counter(task.status for task in report.tasks)
    lines = [
        f"{count(mutants.total(), 'mutant')}: {mutants['caught']:,} caught, "
        f"{mutants['survived']:,} survived, {mutants['accepted']:,} allowed by the target, "
        f"{mutants['no_effect']:,} left the same records"
        + (f", {mutants['ungraded']:,} broke a tool or check." if mutants["ungraded"] else "."),
        f"{count(sum(task.rewrites for task in report.tasks), 'rewrite')} of a solution "
        "(calls swapped, text or messages reworded) tried.",
    ]
    out.print(text("\n".join(lines)), soft_wrap=True)
    verdicts = ", ".join(f"{tally[status]:,} {status}" for status in statuses)
    out.print(text(f"{report.suite}, {count(len(report.tasks), 'task')}: {verdicts}.", "bold"))


def _print_findings(task: TaskReport, out: Console) -> None:
    """Of findings about the same thing, the first few."""
    seen: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for finding in task.findings:
        seen[finding.kind, finding.fields] += 1
        if seen[finding.kind, finding.fields] <= _MOST_OF_A_KIND:
            out.print(text(f"  {finding.kind}: {finding.message}"), soft_wrap=True)
    if hidden := sum(max(times - _MOST_OF_A_KIND, 0) for times in seen.values()):
        out.print(text(f"  and {hidden} more like these; --json lists all", "dim"))
    out.print()


def _listed(tasks: Mapping[str, int]) -> str:
    shown = [f"{name} ({count(number, 'task')})" for name, number in tasks.items()]
    more = [f"and {len(shown) - _MOST_FIELDS} more"] * (len(shown) > _MOST_FIELDS)
    return ", ".join(shown[:_MOST_FIELDS] + more)
