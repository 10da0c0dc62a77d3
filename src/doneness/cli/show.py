"""`doneness show`."""

from pathlib import Path

import click

from doneness.core.errors import InputError


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("task")
@click.argument("attempt", type=int, required=False)
@click.option("--full", is_flag=True, help="Cut nothing; add instructions and reasoning.")
def command(run: Path, task: str, attempt: int | None, full: bool) -> None:
    """Show one attempt: what the agent said beside what the records show.

    Attempts count from 0. Without ATTEMPT, list them all and show the first that failed.
    """
    from doneness import report

    with report.open_results(run) as results:
        attempts = report.attempts_at(results, task)
        if attempt is None:
            ranks = {"fail": 0, "error": 1, "pass": 2}
            chosen = min(attempts, key=lambda one: ranks[one.verdict.status])
        elif found := [one for one in attempts if one.index == attempt]:
            chosen = found[0]
        else:
            indices = ", ".join(str(one.index) for one in attempts)
            raise InputError(f"{attempts[0].task} has no attempt {attempt}; it has {indices}")

        out = report.console()
        if results.provenance:
            out.print(
                report.text(f"Agent: {report.agent_label(results.provenance.agent)}\n", "dim")
            )
        if attempt is None and len(attempts) > 1:
            report.print_attempts(attempts, out)
            out.print()
        schema = report.schema_of(results, chosen.task)
        if full and (start := results.initial_state(chosen.task, records=False)):
            for instruction in start.all_instructions:
                out.print(report.text(f"Instructions: {instruction}\n", "dim"), soft_wrap=True)
        if chosen.transcript:
            report.print_conversation(chosen, schema, out, full=full)
            out.print()
        report.print_said_and_done(chosen, schema, out, full=full)
        earlier = results.earlier_verdicts(chosen.task, chosen.index)
        report.print_lines((f"Until {when}: {old.status}" for when, old in earlier), out, "dim")
