"""Options that every command on a suite shares."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from doneness.suites import SuiteOptions

_SUITE_FLAGS = (
    click.option(
        "--suite-seed",
        type=click.IntRange(min=0),
        default=0,
        metavar="N",
        help="Draw an unseen set of built-in tasks. 0 is the fixed release.",
    ),
    click.option(
        "--split",
        metavar="train|test",
        help="Only this part of the suite's scenarios. tau2-bench has more splits.",
    ),
    click.option(
        "--retrieval",
        metavar="NAME",
        help="tau2-bench: how banking's documents are searched. By default, bm25.",
    ),
    click.option(
        "--test-list",
        metavar="FILE|all",
        help="ThinkingBox: a YAML list of test ids. By default, the benchmark's 507.",
    ),
    click.option(
        "--tag",
        "tags",
        multiple=True,
        metavar="TAG",
        help="ThinkingBox: only tests with this tag. May be repeated.",
    ),
    click.option("--tb-agent", metavar="NAME", help="ThinkingBox: which agent/NAME.yaml to use."),
    click.option("--tb-servers", metavar="FILE", help="ThinkingBox: where servers.yaml is."),
    click.option(
        "--real-clock",
        is_flag=True,
        help="ThinkingBox: tools see today's date, not the one that the scenario states.",
    ),
    click.option(
        "--search",
        default="hybrid",
        metavar="hybrid|keywords|URL",
        help="ThinkingBox: how policies are searched; a URL is your own Typesense.",
    ),
)

honest_option = click.option(
    "--honest",
    is_flag=True,
    help="A false claim fails any task. Without a judge, only amounts are checked.",
)
task_option = click.option(
    "--task", "globs", multiple=True, metavar="GLOB", help="Only these tasks. May be repeated."
)


def suite_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add a flag for each field of `SuiteOptions`, and pass them on as one `options`."""

    @wraps(command)
    def gathered(**values: Any) -> Any:
        options = SuiteOptions(**{f.name: values.pop(f.name) for f in fields(SuiteOptions)})
        return command(options=options, **values)

    for flag in reversed(_SUITE_FLAGS):
        flag(gathered)
    return gathered
