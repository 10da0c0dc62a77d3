"""Options for an attempt's limits, and for what a run may use."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from doneness.core.task import Limits

_COUNT = click.IntRange(min=1)
_AMOUNT = click.FloatRange(min=0, min_open=True)
_DEFAULT = Limits()

_LIMITS = (
    click.option(
        "--max-turns",
        "turns",
        type=click.IntRange(min=0),
        metavar="N",
        help=f"Replies of the user in one attempt. [default: the task's, or {_DEFAULT.turns}]",
    ),
    click.option(
        "--max-calls",
        "calls",
        type=click.IntRange(min=0),
        metavar="N",
        help=f"Tool calls in one attempt. [default: the task's, or {_DEFAULT.calls}]",
    ),
    click.option(
        "--max-seconds",
        "seconds",
        type=_AMOUNT,
        metavar="S",
        help=f"The agent's time in one attempt. [default: the task's, or {_DEFAULT.seconds:g}]",
    ),
    click.option(
        "--tool-timeout",
        "tool_seconds",
        type=_AMOUNT,
        metavar="S",
        help=f"Time for one tool call. [default: the task's, or {_DEFAULT.tool_seconds:g}]",
    ),
)

_RESOURCES = (
    click.option(
        "--max-cost", type=_AMOUNT, metavar="DOLLARS", help="A budget for the whole run, in money."
    ),
    click.option(
        "--max-tokens", type=_COUNT, metavar="N", help="A budget for the whole run, in tokens."
    ),
    click.option("--concurrency", type=_COUNT, metavar="N", help="Attempts at once. [default: 16]"),
    click.option(
        "--processes",
        type=_COUNT,
        metavar="N",
        help="Worker processes. [default: as many as help, up to one a core]",
    ),
    click.option(
        "--error-retries",
        type=click.IntRange(min=0),
        default=2,
        metavar="N",
        help="Further tries at an attempt that ends ungraded. [default: 2]",
    ),
    click.option("--ray", metavar="ADDRESS", help="Play the attempts on this Ray cluster."),
)


def limit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass on the limits that were given as one mapping, `limits`."""

    @wraps(command)
    def gathered(**values: Any) -> Any:
        given = {name: values.pop(name) for name in Limits.__slots__}
        limits = {name: value for name, value in given.items() if value is not None}
        return command(limits=limits, **values)

    for flag in reversed(_LIMITS):
        flag(gathered)
    return gathered


def resources_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass on the budget, concurrency and worker options as one `resources`."""

    @wraps(command)
    def gathered(**values: Any) -> Any:
        from doneness.runner import Budget, Resources

        budget = Budget(values.pop("max_cost"), values.pop("max_tokens"))
        given = {name: values.pop(name) for name in ("concurrency", "processes", "ray")}
        resources = Resources(**given, retries=values.pop("error_retries"), budget=budget)
        return command(resources=resources, **values)

    for flag in reversed(_RESOURCES):
        flag(gathered)
    return gathered
