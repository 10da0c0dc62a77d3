"""`doneness regrade`."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from doneness.cli import UNGRADED
from doneness.cli.model_options import judge_options
from doneness.cli.streams import output_aside
from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.models import Roles

if TYPE_CHECKING:
    from doneness.report import Regraded, Scope
    from doneness.store import Provenance, RunWriter


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option("--suite", "spec", metavar="SUITE", help="Where the suite is, if it has moved.")
@judge_options
@click.option("--claims", is_flag=True, help="Have the judge look for false claims.")
@click.option("--concurrency", type=click.IntRange(min=1), default=16, help="Of the judge's calls.")
@click.option("--dry-run", is_flag=True, help="List what would change, and store nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON.")
def command(
    run: Path,
    spec: str | None,
    roles: Roles,
    claims: bool,
    concurrency: int,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Grade a run's stored attempts again, with corrected checks or another judge.

    The agent is not called. Earlier verdicts are kept, and `show` lists them.
    """
    from doneness.report import console, print_headlines, summarise, text
    from doneness.report.page import PAGE_NAME, write_page
    from doneness.store import RunWriter

    with RunWriter.open(run) as store, output_aside():
        scope, origin, verdicts = asyncio.run(_regraded(store, spec, roles, claims, concurrency))
        if not dry_run:
            store.regrade(((v.task, v.index, v.new, v.used) for v in verdicts), origin, scope.infos)
        summary = summarise(store)
        if not dry_run:
            write_page(store, summary, store.folder / PAGE_NAME)
            click.echo(f"Report: {store.folder / PAGE_NAME}", err=True)
    if as_json:
        after = {"stored": not dry_run, "summary": None if dry_run else summary.to_json()}
        click.echo(json.dumps(_json(scope, verdicts) | after, indent=2))
    else:
        out = console()
        out.print(text("\n".join(_lines(scope, verdicts)) + "\n"), soft_wrap=True)
        if dry_run:
            out.print("Nothing was stored.")
        else:
            print_headlines(summary, out)
    if scope.unfair or summary.figures.missing or any(v.new.status == "error" for v in verdicts):
        raise click.exceptions.Exit(UNGRADED)


async def _regraded(
    store: "RunWriter", spec: str | None, roles: Roles, claims: bool, concurrency: int
) -> "tuple[Scope, Provenance, list[Regraded]]":
    from doneness.agents import open_participants
    from doneness.report import regrade, scope_of, some
    from doneness.suites import SuiteOptions, SuiteSource

    was = store.provenance
    if roles.judge is None and was.settings.get("rubrics") is False:
        roles = replace(roles, rubrics=False)
    source = SuiteSource.of(spec or was.suite, SuiteOptions(**was.suite_options))
    origin = replace(_judged_by(was, roles, claims), suite=source.spec)
    async with source.load() as suite, open_participants(roles) as participants:
        scope = await scope_of(store, suite)
        if scope.unfair and (not scope.fair or origin.judge != was.judge):
            which = "none can be regraded" if not scope.fair else "the run would mix two judges"
            causes = some([f"\n  {task}: {why}" for task, why in scope.unfair.items()])
            raise InputError(f"these tasks must be run again, since {which}:{causes}")
        roles.check(scope.infos, live_agent=False)
        verdicts = await regrade(
            store, scope, participants.judge, claims=claims, concurrency=concurrency
        )
    return scope, origin, verdicts


def _judged_by(was: "Provenance", roles: Roles, claims: bool) -> "Provenance":
    from doneness.store import Party

    judge = roles.models().get("judge")
    if claims and judge is None:
        raise InputError("needs a judge; add --judge MODEL", "--claims")
    if was.judge and roles.rubrics and judge is None:
        # Else every attempt that the judge had failed would quietly pass.
        name = was.judge.name
        raise InputError(f"this run had a judge; add --judge {name}, another, or --no-rubrics")
    settings = dict(was.settings)
    if judge or was.judge or not roles.rubrics:
        asked = bool(judge) and (claims or settings.get("claims", False))
        settings |= {"rubrics": roles.rubrics, "claims": asked}
    party = Party(judge.model, judge.provenance()) if judge else None
    return replace(was, judge=party, settings=settings)


def _changed(verdicts: "Sequence[Regraded]") -> "list[Regraded]":
    return [one for one in verdicts if one.old.status != one.new.status]


def _lines(scope: "Scope", verdicts: "Sequence[Regraded]") -> Iterator[str]:
    from doneness.report import count, listing

    changed = _changed(verdicts)
    moves = Counter(f"{one.old.status} to {one.new.status}" for one in changed)
    outcome = f"{count(len(changed), 'verdict')} changed"
    outcome += f" ({listing(moves)})" if moves else ""
    yield f"Regraded {count(len(verdicts), 'attempt')}: {outcome}."
    for one in changed:
        why = "".join(f" {reason.message}" for reason in one.new.reasons[:1])
        yield f"  {one.task}, attempt {one.index}: {one.old.status} to {one.new.status}.{why}"
    if others := sum(one.old != one.new for one in verdicts) - len(changed):
        yield f"{count(others, 'verdict stands', 'verdicts stand')} with other reasons or remarks."
    if cut := sum(one.cut_short for one in verdicts):
        attempts = count(cut, "attempt")
        yield f"The harness had cut {attempts} short; such an attempt cannot pass. Resume the run."
    for task, why in scope.unfair.items():
        yield f"Not regraded: {task}, because {why}. Its earlier verdicts stand."


def _json(scope: "Scope", verdicts: "Sequence[Regraded]") -> dict[str, Json]:
    return {
        "regraded": len(verdicts),
        "changed": [
            {
                "task": one.task,
                "attempt": one.index,
                "was": one.old.status,
                "now": one.new.status,
                "reasons": [reason.message for reason in one.new.reasons],
            }
            for one in _changed(verdicts)
        ],
        "cut_short": [{"task": v.task, "attempt": v.index} for v in verdicts if v.cut_short],
        "not_regraded": scope.unfair,
    }
