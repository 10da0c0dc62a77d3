"""`doneness record`."""

import asyncio
from pathlib import Path

import click

from doneness.core.errors import InputError


@click.command("record")
@click.argument("suite", type=click.Path(exists=True, path_type=Path))
@click.argument("logs", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="LOG...")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where the task files go. [default: the suite's tasks folder]",
)
@click.option("--task", metavar="ID", help="Start as this task does, instead of from the seed.")
def command(suite: Path, logs: tuple[Path, ...], out: Path | None, task: str | None) -> None:
    """Make tasks of logged conversations, by replaying their calls.

    A LOG is JSON or JSON Lines, with messages in Chat Completions form. No file is overwritten.
    """
    from doneness.authoring import record_logs

    async def record() -> int:
        left_out = 0
        folder = out or (suite if suite.is_dir() else suite.parent) / "tasks"
        async for path, result in record_logs(suite, logs, folder, task):
            if isinstance(result, InputError):
                left_out += 1
                click.echo(f"Left out: {result}", err=True)
            else:
                click.echo("\n  ".join([f"Wrote {path}", *result]))
        return left_out

    if left_out := asyncio.run(record()):
        raise InputError(f"conversations left out: {left_out}")
