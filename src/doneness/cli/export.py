"""`doneness export`."""

import io
import sys
from pathlib import Path

import click

from doneness.core.errors import InputError


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "chat", "thinkingbox", "tau2"]),
    default="jsonl",
    show_default=True,
    help="`jsonl` holds everything; `csv` is for a spreadsheet; `chat` for fine-tuning; "
    "`thinkingbox` for `tb agg`; `tau2` is one result file of tau2-bench.",
)
@click.option(
    "--task", "globs", multiple=True, metavar="GLOB", help="With `tau2`: only these tasks."
)
@click.option(
    "--only", type=click.Choice(["pass", "fail"]), help="With `chat`: only these attempts."
)
def command(run: Path, form: str, globs: tuple[str, ...], only: str | None) -> None:
    """Write one line per attempt to standard output."""
    from doneness.report import (
        open_results,
        write_chat,
        write_csv,
        write_json_lines,
        write_tau2,
        write_thinkingbox,
    )

    if globs and form != "tau2":
        raise InputError("applies only to --format tau2", "--task")
    if only and form != "chat":
        raise InputError("applies only to --format chat", "--only")
    writers = {
        "jsonl": write_json_lines,
        "csv": write_csv,
        "thinkingbox": write_thinkingbox,
    }
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with open_results(run) as results:
        if form == "tau2":
            write_tau2(results, sys.stdout, globs)
        elif form == "chat":
            if not write_chat(results, sys.stdout, only):
                click.echo("The run has no such attempt, so nothing was written.", err=True)
        else:
            writers[form](results, sys.stdout)
