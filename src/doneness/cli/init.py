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
    help="Your SQLite file, .sql script or dump, or PostgreSQL or MySQL database. It is copied, "
    "never written. Repeat it for further scripts and CSV files.",
)
@click.option(
    "--server",
    metavar="COMMAND",
    help="The command that starts your MCP server on stdio. It may hold {database}.",
)
@click.option(
    "--app",
    metavar="COMMAND",
    help="In place of --server, the command that starts your web application on {port}.",
)
@click.option("--openapi", metavar="FILE", help="The application's OpenAPI or Swagger file.")
@click.option(
    "--header",
    multiple=True,
    metavar="'NAME: VALUE'",
    help="Sent to the application when a solution or a model calls it, as in "
    "'Authorization: Bearer ${API_TOKEN}'.",
)
@click.option(
    "--env",
    multiple=True,
    metavar="NAME[=VALUE]",
    help="A variable for the server. Without a value, it is set to the attempt's database.",
)
def command(
    folder: Path,
    database: tuple[str, ...],
    server: str | None,
    app: str | None,
    openapi: str | None,
    header: tuple[str, ...],
    env: tuple[str, ...],
) -> None:
    """Write an example suite, or a first suite for your own MCP server or web application.

    No file is ever overwritten.
    """
    from doneness.authoring import Program, write_example, write_starter
    from doneness.system import quote_word

    here = quote_word(str(folder))
    line = server if app is None else app
    if server is not None and app is not None:
        raise click.UsageError("give --server or --app; add the other to suite.yaml afterwards")
    if app is None and (openapi or header):
        raise click.UsageError("--openapi and --header go with --app")
    if not database and line is None and not env:
        files = write_example(folder)
        agent = quote_word(f"python:{(folder / 'agent.py').as_posix()}:respond")
        advice = [
            "The example's agent needs no key, and has a bug that one task finds:",
            f"  doneness run {here} --agent {agent}",
        ]
    elif not database or line is None:
        needed = "--server (or --app)" if app is None else "--app"
        raise click.UsageError(f"a suite for your own backend needs both --database and {needed}")
    else:
        program = Program(line, env, is_web=app is not None, openapi=openapi, headers=header)
        files, notes = asyncio.run(write_starter(folder, database, program))
        advice = [
            f"Your {program.noun} starts on a copy of the database.",
            *notes,
            f"Put your agent's instructions in {folder / 'policy.md'}, then try:",
            f"  doneness run {here} --agent reference",
        ]
    for path in files:
        click.echo(f"Wrote {path}")
    click.echo("\n".join(["", *advice]))
