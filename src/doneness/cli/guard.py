"""`doneness guard`."""

import asyncio
import getpass
import json
import os
import signal
import time
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from doneness.core.errors import InputError
from doneness.guard import IN_DOUBT, Journal, Policy, State, as_text

_CASE = click.IntRange(1, 2**63 - 1)
_TOKEN = "DONENESS_GUARD_TOKEN"
_POLL_SECONDS = 0.3


@click.command("guard")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"Serve streamable HTTP on loopback instead of stdio. ${_TOKEN} sets a bearer token.",
)
@click.option("--review", is_flag=True, help="Stay open, and ask about each case as it comes.")
@click.option("--pending", is_flag=True, help="Show the cases that need a person.")
@click.option("--approve", type=_CASE, metavar="CASE", help="Let a held call go out, once.")
@click.option("--reject", type=_CASE, metavar="CASE", help="Turn a held call down.")
@click.option("--clear", type=_CASE, metavar="CASE", help="Close a flag that you have dealt with.")
@click.option("--log", is_flag=True, help="Print every decision, as JSON lines.")
def command(file: Path, port: int | None, **asked: int | None) -> None:
    """Stand between an agent and a real MCP server, by the rules in FILE.

    With no option this is the proxy, on stdio. The other options are for the person who answers.
    """
    chosen = [name for name, value in asked.items() if value]
    if len(chosen) + (port is not None) > 1:
        raise click.UsageError("give at most one option")
    policy = Policy.load(file)
    if not chosen:
        _serve(policy, port)
        return
    with closing(Journal(policy.journal)) as journal:
        match chosen[0]:
            case "review":
                _review(journal)
            case "pending":
                calls = map(as_text, journal.needing_a_person())
                click.echo("\n\n".join(calls) or "No case needs a person.")
            case "log":
                for event in journal.events():
                    at = datetime.fromtimestamp(event["at"], UTC).isoformat()
                    click.echo(json.dumps(event | {"at": at}))
            case verb:
                click.echo(_answer(journal, asked[verb] or 0, verb))


def _serve(policy: Policy, port: int | None) -> None:
    from doneness.guard import Proxy, over_http, over_stdio, own_streams

    async def serve() -> None:
        job = asyncio.current_task()
        assert job is not None
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(job.cancel))
        if port is not None:
            async with Proxy.open(policy) as proxy:
                await over_http(proxy, port, os.environ.get(_TOKEN) or None)
            return
        with own_streams() as streams:
            async with Proxy.open(policy) as proxy:
                await over_stdio(proxy, *streams)

    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(serve())


def _answer(journal: Journal, number: int, verb: str) -> str:
    moves: dict[str, tuple[tuple[State, ...], State, str]] = {
        "approve": (("held",), "approved", f"approved by {getpass.getuser()}"),
        "reject": (("held",), "rejected", "a person rejected it"),
        "clear": (IN_DOUBT, "cleared", f"cleared by {getpass.getuser()}"),
    }
    origins, state, why = moves[verb]
    if journal.move(number, origins, state, why):
        return f"Case {number} is {state}."
    call = journal.case(number)
    if call is None:
        raise InputError(f"there is no case {number}")
    raise InputError(f"case {number} is {call.state}, not {' or '.join(origins)}")


def _review(journal: Journal) -> None:
    click.echo("Waiting for cases. Ctrl-C leaves; a call that nobody answers is refused.")
    seen: set[tuple[int, State]] = set()
    with suppress(KeyboardInterrupt, click.Abort):
        while True:
            fresh = [c for c in journal.needing_a_person() if (c.id, c.state) not in seen]
            # A held call is on a clock, and a flag is not.
            call = min(fresh, key=lambda call: call.state != "held", default=None)
            if call is None:
                time.sleep(_POLL_SECONDS)
                continue
            seen.add((call.id, call.state))
            click.echo(f"\n{as_text(call)}")
            verb = "approve" if call.state == "held" else "clear"
            # The number, because a stray "y" typed ahead must not approve a case nobody has seen.
            question = f"Type {call.id} to {verb} it, or n"
            while (typed := click.prompt(question).strip().lower()) not in (
                str(call.id),
                "n",
                "no",
            ):
                pass
            try:
                if typed == str(call.id):
                    click.echo(_answer(journal, call.id, verb))
                elif verb == "approve":
                    click.echo(_answer(journal, call.id, "reject"))
            except InputError as error:
                click.echo(f"Too late: {error}.")
