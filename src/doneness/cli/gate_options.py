"""How `run` and `report` end: the summary, files for CI, gates, and the exit status."""

import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from doneness.cli import UNGRADED

if TYPE_CHECKING:
    from doneness.report import BaselineRun, GateResult, Gates, Summary

GATE_MISSED = 1
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


class _Rate(click.ParamType):  # type: ignore[type-arg]
    name = "rate"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        try:
            rate = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            rate = -1.0
        if not 0 <= rate <= 1:
            self.fail(f"{text!r} is no rate; write it as 0.9 or 90%", param, ctx)
        return rate


RATE = _Rate()


@dataclass(frozen=True, slots=True)
class GateOptions:
    min_rate: float | None = None
    min_task_rate: float | None = None
    min_always: float | None = None
    junit: Path | None = None
    markdown: Path | None = None

    def gates(self, baseline: "BaselineRun | None" = None) -> "Gates":
        from doneness.report import Gates

        return Gates(self.min_rate, self.min_task_rate, self.min_always, baseline)


_OPTIONS = (
    click.option("--min-rate", type=RATE, help="Gate: the lowest pass rate per attempt."),
    click.option("--min-task-rate", type=RATE, help="Gate: the lowest pass rate of any one task."),
    click.option("--min-always", type=RATE, help="Gate: the share of tasks to pass every time."),
    click.option("--junit", type=OUTPUT_FILE, help="Write JUnit XML here."),
    click.option("--markdown", type=OUTPUT_FILE, help="Write a Markdown summary here."),
)


def gate_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `gates`."""

    @functools.wraps(command)
    def gathered(*args: Any, **given: Any) -> Any:
        gates = GateOptions(**{name: given.pop(name) for name in GateOptions.__slots__})
        return command(*args, gates=gates, **given)

    for option in reversed(_OPTIONS):
        option(gathered)
    return gathered


def conclude(
    summary: "Summary", options: GateOptions, *, as_json: bool, gates: "Gates | None" = None
) -> int:
    """Print the summary and the gates, write the files asked for, and give the exit status."""
    from doneness.report import junit, markdown, written

    gates = gates or options.gates()
    results = gates.check(summary.scores)
    if as_json:
        listed = [asdict(result) for result in results]
        click.echo(json.dumps(summary.to_json() | {"gates": listed}, indent=2))
    else:
        from doneness.report import print_summary

        print_summary(summary)
    print_gates(results, as_json=as_json)
    for path, render in ((options.junit, junit), (options.markdown, markdown)):
        if path:
            with written(path) as out:
                out.write(render(summary, gates))
    decided = bool(results and summary.stopped_early)
    return exit_status(results, complete=summary.figures.complete or decided)


def print_gates(results: "Sequence[GateResult]", *, as_json: bool) -> None:
    from doneness.report import printable

    if results:
        click.echo("\n" + printable("\n".join(map(str, results))), err=as_json)


def exit_status(results: "Sequence[GateResult]", *, complete: bool) -> int:
    states = {result.state for result in results}
    if "missed" in states:
        return GATE_MISSED
    return 0 if complete and "undecided" not in states else UNGRADED
