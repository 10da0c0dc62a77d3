"""`doneness init`."""

import asyncio
from pathlib import Path

import click


@click.command("init")
@click.argument("folder", type=click.Path(path_type=Path), default=".", metavar="[DIR]")
@click.option(
    "--database",
    multiple=True,
    metavar="FILE|URL",
    help="Your SQLite file, .sql script, pg_dump file or PostgreSQL database. It is copied, never "
    "written. Repeat it for further scripts and CSV files.",
)
@click.option(
    "--server",
    metavar="COMMAND",
    help="The command that starts your MCP server on stdio. It may hold {database}.",
)
@click.option(
    "--env",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="A variable for the server. Without a value, it is set to the attempt's database.",
)
def command(
    folder: Path, database: tuple[str, ...], server: str | None, env: tuple[str, ...]
) -> None:
    """Write an example suite, or a first suite for your own database and server.

    No file is ever overwritten.
    """
    from doneness.authoring import write_example, write_starter
    from doneness.system import quote_word

    here = quote_word(str(folder))
    if not database and server is None and not env:
        files = write_example(folder)
        agent = quote_word(f"python:{(folder / 'agent.py').as_posix()}:respond")
        advice = [
            "The example's agent needs no key, and has a bug that one task finds:",
            f"  doneness run {here} --agent {agent}",
        ]
    elif not database or server is None:
        raise click.UsageError("a suite for your own backend needs both --database and --server")
    else:
        files, variables = asyncio.run(write_starter(folder, database, server, env))
        advice = [
            "Your server starts on a copy of the database.",
            *(f"Set {name} to the value you gave; it was not written down." for name in variables),
            f"Put your agent's instructions in {folder / 'policy.md'}, then try:",
            f"  doneness run {here} --agent reference",
        ]
    for path in files:
        click.echo(f"Wrote {path}")
    click.echo("\n".join(["", *advice]))
