"""Options that say which models take part, and how they are called."""

import json
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.models import Roles


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags for the models of the agent, user, reader and judge, as one `roles`."""
    return _with_flags(command, ("agent", "user", "reader", "judge"))


def participants_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The same, for a command whose agent is never a model of ours."""
    return _with_flags(command, ("user", "reader", "judge"))


def judge_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The same, for a command that only grades."""
    return _with_flags(command, ("judge",))


_USER_FLAGS = (
    click.option(
        "--user", metavar="MODEL|scripted", help="Who plays the user. [default: scripted]"
    ),
    click.option(
        "--reader",
        metavar="MODEL",
        help="Who reads the agent's messages for the user, in any language. [default: built in]",
    ),
    click.option(
        "--user-may-leave/--user-stays",
        default=None,
        help="Whether a model as user can end an episode. [default: yes, except on prose briefs]",
    ),
)
_FLAGS = (
    click.option("--judge", metavar="MODEL", help="Who answers rubrics. [default: user's model]"),
    click.option("--no-rubrics", is_flag=True, help="Skip the checks that need a judge."),
    click.option("--base-url", metavar="URL", help="The server of every model."),
    click.option("--tb-config", metavar="FILE", help="Take models from a ThinkingBox config file."),
    click.option("--api-key-env", metavar="NAME", help="The variable that holds its key."),
    click.option(
        "--request-timeout",
        type=click.FloatRange(min=0, min_open=True),
        metavar="SECONDS",
        help="For one try of one request to a model. [default: 300]",
    ),
    click.option(
        "--request-retries",
        type=click.IntRange(min=0),
        metavar="N",
        help="Further tries after a provider's fault. [default: 5]",
    ),
)
_SHARED = {"api_key_env": "api_key_env", "timeout": "request_timeout", "retries": "request_retries"}


def _with_flags(command: Callable[..., Any], parts: Sequence[str]) -> Callable[..., Any]:
    @wraps(command)
    def gathered(**values: Any) -> Any:
        shared = {name: values.pop(flag) for name, flag in _SHARED.items()}
        options = {part: _options(part, values.pop(f"{part}_option")) for part in parts}
        if config := values.pop("tb_config"):
            _fill_in(Path(config), values, options, shared)
        if "agent" in parts and values.get("agent", "") is None:
            raise click.UsageError("Missing option '--agent'.")
        roles = Roles.of(
            user=values.pop("user", None),
            reader=values.pop("reader", None),
            judge=values.pop("judge"),
            rubrics=not values.pop("no_rubrics"),
            base_url=values.pop("base_url"),
            base_urls={part: values.pop(f"{part}_base_url") for part in parts},
            options=options,
            shared={name: value for name, value in shared.items() if value is not None},
            user_may_leave=values.pop("user_may_leave", None),
        )
        return command(roles=roles, **values)

    flags = [*(_USER_FLAGS if "user" in parts else ()), *_FLAGS]
    for part in parts:
        flags += [
            click.option(f"--{part}-base-url", metavar="URL", help=f"The {part}'s own server."),
            click.option(
                f"--{part}-option",
                multiple=True,
                metavar="NAME=VALUE",
                help=f"For the {part}'s model, such as temperature=0. May be repeated.",
            ),
        ]
    for flag in reversed(flags):
        flag(gathered)
    return gathered


def _fill_in(
    path: Path, values: dict[str, Any], options: dict[str, dict[str, Json]], shared: dict[str, Json]
) -> None:
    """Flags win: the file supplies only the models, and the settings, that none of them gives."""
    from doneness.suites.thinkingbox import Config

    config = Config(path)
    flagged = {name for name, value in shared.items() if value is not None}
    flagged |= {"api_key"} if "api_key_env" in flagged else set()
    for part in options.keys() - {"reader"}:
        needed = values.get(part) is None and not (part == "judge" and values["no_rubrics"])
        if needed and (found := config.model(part)):
            values[part], url = found.model, f"{part}_base_url"
            values[url] = values[url] or values["base_url"] or found.base_url
            kept = {name: value for name, value in found.options.items() if name not in flagged}
            options[part] = kept | options[part]
    if config.user_may_leave and values.get("user_may_leave", False) is None:
        values["user_may_leave"] = True


def _options(part: str, pairs: Sequence[str]) -> dict[str, Json]:
    options = {}
    for pair in pairs:
        name, equals, text = (piece.strip() for piece in pair.partition("="))
        if not (name and equals):
            raise InputError("write NAME=VALUE, as in temperature=0", f"--{part}-option")
        try:
            options[name] = json.loads(text)
        except ValueError as error:
            if text.startswith(("{", "[")):
                raise InputError(f"{name} is not valid JSON: {error}", f"--{part}-option") from None
            options[name] = {"True": True, "False": False, "None": None}.get(text, text)
    return options
