"""The command line. Each command lives in its own module and is imported only when used."""

import importlib
from typing import Any

import click

from doneness.core.errors import HarnessError, InputError

COMMANDS = (
    "demo",
    "run",
    "report",
    "show",
    "export",
    "compare",
    "regrade",
    "list",
    "play",
    "audit",
    "init",
    "serve",
    "guard",
)
BAD_INPUT = 2
UNGRADED = 3


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"doneness.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, HarnessError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else UNGRADED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="doneness")
def main() -> None:
    """Test whether an AI agent really did the job, by reading the backend."""
