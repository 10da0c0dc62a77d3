"""Suites defined in Python: the content of suite and task files, given as dicts and functions."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.suites.yaml.cases import TEMPLATE_TAGS, DeferredTag
from doneness.suites.yaml.definitions import by_id, definitions_of
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.files import SuiteFile
from doneness.suites.yaml.matchers import TASK_TAGS, listed
from doneness.suites.yaml.scalars import resolved
from doneness.suites.yaml.suite import DeclaredSuite
from doneness.worlds import build_world


def define_suite(
    name: str,
    *,
    world: Mapping[str, Any],
    tasks: Sequence[Mapping[str, Any]],
    policy: str = "",
    now: str | date | None = None,
    limits: Mapping[str, float] | None = None,
    folder: str | Path = ".",
) -> Suite:
    """A suite whose `world` and `tasks` have the keys of the YAML files. It starts nothing.

    `tools` and `checks` may hold functions, `world["sql"]` is a script that makes a SQLite
    database, and `policy` is the text itself. Paths are relative to `folder`.
    """
    place, folder = f"suite {name}", Path(folder).absolute()
    settings, functions = _without_functions(world, "tools", f"{place}, world")
    sql = settings.pop("sql", None)
    if not isinstance(sql, str | None) or not isinstance(policy, str):
        raise InputError("sql and policy are text; a seed file goes under world.database", place)
    top = {"name": name, "world": settings, "now": now, "limits": limits or {}}
    file = Document(folder, _as_data(top, place), label=place).parse(SuiteFile)
    definitions = []
    for number, task in enumerate(tasks, start=1):
        fields, checks = _without_functions(task, "checks", f"{place}, task {number}")
        if not fields.get("id"):
            raise InputError("each task needs an id", f"{place}, task {number}")
        at = f"{place}, task {fields['id']}"
        source = Document(folder, _as_data(fields, at), label=at)
        definitions += definitions_of(source, folder, checks=checks)
    if not definitions:
        raise InputError("the suite has no task", place)
    built = build_world(file.world, folder, f"{place}, world", functions=functions, sql=sql)
    policies = [policy] if policy.strip() else []
    return DeclaredSuite(
        file, folder, policies=policies, world=built, tasks=by_id(definitions), has_sql=bool(sql)
    )


def tag(name: str, value: Any = None) -> Any:
    """What a YAML tag gives in a task file: `tag("at_least", 5)` is `!at_least 5`."""
    if f"!{name}" not in TASK_TAGS:
        raise InputError(unknown("tag", name, [known[1:] for known in TASK_TAGS]))
    try:
        return TEMPLATE_TAGS[f"!{name}"](_as_data(value, f"the tag {name}"))
    except ValueError as error:
        raise InputError(f"the tag {name} {error}") from None


def _without_functions(section: Any, key: str, place: str) -> tuple[dict[str, Any], list[Any]]:
    """The section less the functions under `key`, which no file model holds, and the functions."""
    if not isinstance(section, Mapping):
        raise InputError(f"this must be a dict, but is a {type(section).__name__}", place)
    given = section.get(key) or []
    items = listed(list(given) if isinstance(given, tuple) else given)
    rest = [item for item in items if not inspect.isroutine(item)]
    return {**section, key: rest}, [item for item in items if inspect.isroutine(item)]


def _as_data(value: Any, place: str) -> Any:
    """A copy in the types that YAML gives. Any other would make the fingerprint unstable."""
    match value:
        case Mapping():
            return {str(key): _as_data(item, f"{place}, {key}") for key, item in value.items()}
        case list() | tuple():
            return [_as_data(item, place) for item in value]
        case date():
            return value.isoformat()
        case PurePath():
            return str(value)
        case Decimal():
            return resolved(str(value))
    if isinstance(value, str | int | float | DeferredTag | None) or (
        is_dataclass(value) and type(value).__module__.startswith("doneness.core.")
    ):
        return value
    raise InputError(f"a {type(value).__name__} cannot stand here; give a plain value", place)
