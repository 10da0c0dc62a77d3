"""The command line. Each command lives in its own module and is imported only when used."""

import gc
import importlib
import os
import sys
from typing import Any

import click

from doneness.cli.streams import safe_streams, stop_escaping_output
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
    "record",
    "serve",
    "guard",
)
BAD_INPUT = 2
UNGRADED = 3
_OBJECTS_PER_COLLECTION = 20_000
"""With Python's 700, the garbage collector takes a tenth of start-up and of a long run."""


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        with safe_streams():
            return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"doneness.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Left to click, Ctrl-C and a closed pipe would give 1, which means a missed gate."""
        try:
            try:
                return super().invoke(ctx)
            finally:
                if not sys.stdout.closed:
                    sys.stdout.flush()
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            ctx.exit(UNGRADED)
        except OSError as error:
            if not isinstance(error, BrokenPipeError):
                click.echo(f"Error: {error}", err=True)
            _drop_unwritten_output()
            ctx.exit(UNGRADED)
        except (InputError, HarnessError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(BAD_INPUT if isinstance(error, InputError) else UNGRADED)


def _drop_unwritten_output() -> None:
    """Python would try to write it again as it exits, and fail with a status of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="doneness")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Test whether an AI agent really did the job, by reading the backend."""
    # Both escape their own text: `export` then writes a file in UTF-8, and `play` adds colours.
    name = ctx.invoked_subcommand
    if name == "play" or (name == "export" and not sys.stdout.isatty()):
        stop_escaping_output()
