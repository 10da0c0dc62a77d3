"""The parts of a task file that concern HTTP services."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import parse_qsl

from doneness.core.direct import UNNAMED_REQUEST
from doneness.core.messages import ToolSpec
from doneness.core.names import unknown
from doneness.core.target import ANY, Created, Expected, OneOf, Order, Outcome
from doneness.state import parts_of
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.files import TaskFile
from doneness.suites.yaml.matchers import CallPattern, call_to
from doneness.system import HIDDEN
from doneness.worlds import SuiteWorld, WorldConfig, form_value
from doneness.worlds.services import TaskServices


def _patterns(file: TaskFile) -> Iterator[tuple[tuple[str, int], CallPattern]]:
    for number, rule in enumerate(file.order):
        yield ("order", number), rule.then
        if rule.first != "consent":
            yield ("order", number), rule.first
    yield from ((("calls", number), pattern) for number, pattern in enumerate(file.calls))
    for number, fault in enumerate(file.faults):
        yield ("faults", number), {fault.tool: {}}


def unnamed_requests(file: TaskFile, source: Document, world: SuiteWorld) -> Iterator[ToolSpec]:
    """A stand-in tool for each `METHOD /path` that the task's rules and faults name."""
    for keys, pattern in _patterns(file):
        glob = call_to(pattern).tool
        if world.services is None or not UNNAMED_REQUEST.match(glob):
            continue
        if name := world.services.operation_fitting(glob):
            raise source.error(f"such a request is recorded as {name}; write that name", *keys)
        if set(glob) & set("{?"):
            raise source.error("write * for a part of the path that varies, and no query", *keys)
        yield ToolSpec(glob, "", {})


def with_both_updates(rules: Sequence[Order], world: SuiteWorld) -> Iterator[Order]:
    """A rule on a PATCH also holds for a PUT on the same path, and the other way round."""
    for rule in rules:
        yield rule
        for other in world.services.other_updates(rule.then.tool) if world.services else ():
            yield replace(rule, then=replace(rule.then, tool=other))


def task_services(file: TaskFile, source: Document, world: WorldConfig) -> TaskServices:
    stubs = [name for name, service in world.services.items() if service.stub is not None]
    for name, routes in file.stubs.items():
        if name not in stubs:
            raise source.error(unknown("stub", name, stubs), "stubs", name)
        for number, route in enumerate(routes):
            if route.effect and route.effect not in world.stub_effects:
                cause = unknown("effect of the world's stubs", route.effect, world.stub_effects)
                raise source.error(cause, "stubs", name, number, "effect")
    return TaskServices(file.stubs, _compared(file))


def refuse_impossible_effects(
    file: TaskFile, source: Document, world: SuiteWorld, tables: Collection[str]
) -> None:
    """No attempt could give a stub's row that has no path, or that shows a hidden field."""
    if world.services is None:
        return
    credentials = world.services.credentials(_compared(file))
    sections = ({**section.created, **section.effects} for section in file.expect or ())
    for table, row in ((t, row) for s in sections for t in s if t in tables for row in s[t]):
        if "path" not in row and file.solution is None:
            raise source.error(f"a row of {table} needs a path, which may be !any", "expect")
        query = (
            parse_qsl(path.partition("?")[2]) if isinstance(path := row.get("path"), str) else []
        )
        fields = [(*pair, False) for pair in _fields(row)] + [(*pair, True) for pair in query]
        for name, value, in_url in fields:
            is_masked = value == ANY or (isinstance(value, str) and value.startswith(HIDDEN))
            if not is_masked and credentials.is_named(name, value, in_url=in_url):
                cause = f"{name} is taken for a credential, and {table} stores it as {HIDDEN}"
                advice = "write !any, or list it under the service's not_secret"
                raise source.error(f"{cause}; {advice}", "expect")


def with_form_values(outcome: Outcome, tables: Collection[str]) -> Outcome:
    """A stub reads a form's `74057` as a number, which a task may well write in quotes."""

    def widened(row: Created) -> Created:
        if row.table not in tables or not isinstance(body := row.values.get("body"), Mapping):
            return row
        read = {name: form_value(value) for name, value in body.items()}
        both = {n: v if read[n] == v else OneOf((v, read[n])) for n, v in body.items()}
        return replace(row, values={**row.values, "body": both})

    return replace(outcome, created=tuple(map(widened, outcome.created)))


def _compared(file: TaskFile) -> list[str]:
    arguments = [call_to(pattern).arguments for _, pattern in _patterns(file)]
    from_user = [name for rule in file.order for name in rule.from_user]
    return [*(name for name, _ in _fields(arguments)), *from_user]


def _fields(expected: Expected) -> Iterator[tuple[str, Expected]]:
    """At any depth."""
    for part in parts_of(expected):
        yield from part.items() if isinstance(part, Mapping) else ()
