"""`doneness export`."""

import io
import sys
from pathlib import Path

import click


@click.command()
@click.argument("run", type=click.Path(path_type=Path))
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "thinkingbox"]),
    default="jsonl",
    show_default=True,
    help="`jsonl` holds everything; `csv` is for a spreadsheet; `thinkingbox` for `tb agg`.",
)
def command(run: Path, form: str) -> None:
    """Write one line per attempt to standard output."""
    from doneness.report import open_results, write_csv, write_json_lines, write_thinkingbox

    writers = {
        "jsonl": write_json_lines,
        "csv": write_csv,
        "thinkingbox": write_thinkingbox,
    }
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with open_results(run) as results:
        writers[form](results, sys.stdout)
