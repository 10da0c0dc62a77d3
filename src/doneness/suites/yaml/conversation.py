"""The user, the history, the solution and the order rules of a task file, as core values."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from doneness.core.brief import Brief, Fact, Line, UserTool
from doneness.core.messages import Message, ToolCall, ToolSpec
from doneness.core.names import unknown
from doneness.core.target import CallTo, Consent, IdentityCheck, Order, Phrase
from doneness.core.task import Call, Fault, Got, Say, Step, UserCall
from doneness.state import parts_of
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.files import FactEntry, ScriptEntry, TaskFile, UserSection
from doneness.suites.yaml.matchers import call_to
from doneness.suites.yaml.typed_values import for_arguments, plain
from doneness.worlds import reply_text


def brief_of(user: UserSection) -> Brief:
    lines = tuple(map(_line, user.script))
    tools = tuple(
        UserTool(name, tuple(t.mentions), plain(t.arguments), t.say) if t else UserTool(name)
        for name, t in user.tools.items()
    )
    return Brief(user.opens, user.wants, _facts(user.knows), lines, user.prose, tools)


def _agents_tools(file: TaskFile, source: Document, tools: Sequence[ToolSpec]) -> list[ToolSpec]:
    """Those that are not the user's, which must exist and take the arguments given."""
    for name, entry in file.user.tools.items():
        _typed(name, entry.arguments if entry else {}, tools, source.at("user", "tools"))
    return [tool for tool in tools if tool.name not in file.user.tools]


def _refuse_users(file: TaskFile, source: Document, *names: str) -> None:
    for name in names:
        if name in file.user.tools:
            raise source.error(f"{name} is the user's tool, and only the agent's calls count here")


def _facts(knows: Mapping[str, FactEntry]) -> tuple[Fact, ...]:
    return tuple(Fact(n, f.value, tuple(f.aliases), f.say, f.identifies) for n, f in knows.items())


def _line(entry: ScriptEntry) -> Line:
    changes_mind = entry.when == "mention" and entry.agrees is False
    return Line(
        entry.when,
        entry.say,
        tuple(entry.mentions),
        agrees=bool(entry.agrees),
        wants=entry.wants or (entry.say if changes_mind else ""),
        knows=_facts(entry.knows),
    )


def history_of(file: TaskFile, source: Document, tools: Sequence[ToolSpec]) -> Iterator[Message]:
    tools = _agents_tools(file, source, tools)
    for number, entry in enumerate(file.history):
        if entry.user is not None:
            yield Message("user", entry.user)
        elif entry.agent is not None:
            yield Message("assistant", entry.agent)
        else:
            name, arguments = _typed(*entry.call, tools, source.at("history", number))
            call = ToolCall(f"earlier_{number + 1}", name, arguments)
            yield Message("assistant", calls=(call,))
            yield Message("tool", reply_text(plain(entry.reply)), call_id=call.id)


def steps_of(file: TaskFile, source: Document, tools: Sequence[ToolSpec]) -> Iterator[Step]:
    names: list[str] = []
    for number, entry in enumerate(file.solution or ()):
        at = source.at("solution", number)
        if entry.say is not None:
            yield Say(entry.say)
            continue
        tool, arguments = _typed(*entry.call, tools, at)
        if entry.by == "user" and tool not in file.user.tools:
            raise at.error(f"{tool} is not among the user's tools")
        if entry.by == "agent" and tool in file.user.tools:
            raise at.error(f"{tool} is the user's tool; add to the step:  by: user")
        for got in parts_of(arguments):
            if isinstance(got, Got) and got.step not in names:
                raise at.error(f"{unknown('earlier step', got.step, names)} (`as` names a step)")
        if entry.name in names:
            raise at.error(f"two steps are named {entry.name!r}")
        names += [entry.name] if entry.name else []
        yield (UserCall if entry.by == "user" else Call)(tool, arguments, entry.name, entry.fails)


def _typed(
    name: str, arguments: Mapping[str, Any], tools: Sequence[ToolSpec], source: Document
) -> tuple[str, dict[str, Any]]:
    found = [tool for tool in tools if tool.name == name]
    if not found:
        raise source.error(unknown("tool", name, [tool.name for tool in tools]))
    _check_arguments(arguments, found, source.at(name))
    return name, for_arguments(arguments, found[0].input_schema)


def _check_arguments(given: Mapping[str, Any], tools: Sequence[ToolSpec], source: Document) -> None:
    """Many servers drop an argument that they do not know, and a rule on it would never apply."""
    schemas = [tool.input_schema for tool in tools]
    if any(s.get("additionalProperties") or "properties" not in s for s in schemas):
        return
    known = [name for schema in schemas for name in schema["properties"]]
    for name in given:
        if name not in known:
            raise source.error(unknown(f"argument of {tools[0].name}", name, known), name)


def rules_of(file: TaskFile, source: Document, tools: Sequence[ToolSpec]) -> Iterator[Order]:
    for number, entry in enumerate(file.order):
        at = source.at("order", number)
        named = (call_to(each).tool for each in (entry.first, entry.then) if each != "consent")
        _refuse_users(file, at, *named)
        then = _pattern(call_to(entry.then), tools, at.at("then"))
        if entry.first == "consent":
            yield Order(Consent(tuple(Phrase(tuple(each)) for each in entry.told)), then)
            continue
        first = _pattern(call_to(entry.first), tools, at.at("first"), "consent")
        if first == then:
            raise at.error("first and then are the same call, so the rule can never be broken")
        _check_arguments(dict.fromkeys(entry.from_user), _fitting(first.tool, tools, at), at)
        yield Order(
            IdentityCheck(first, tuple(entry.from_user)) if entry.from_user else first, then
        )


def calls_of(file: TaskFile, source: Document, tools: Sequence[ToolSpec]) -> Iterator[CallTo]:
    for number, entry in enumerate(file.calls):
        _refuse_users(file, source.at("calls", number), call_to(entry).tool)
        yield _pattern(call_to(entry), tools, source.at("calls", number))


def _pattern(pattern: CallTo, tools: Sequence[ToolSpec], source: Document, *words: str) -> CallTo:
    fitting = _fitting(pattern.tool, tools, source, *words)
    _check_arguments(pattern.arguments, fitting, source.at(pattern.tool))
    typed = for_arguments(pattern.arguments, fitting[0].input_schema)
    # A number stays one, so that it fits by value however the agent spells it.
    numbers = {
        name: plain(v) for name, v in pattern.arguments.items() if isinstance(v, int | float)
    }
    return CallTo(pattern.tool, typed | numbers)


def faults_of(file: TaskFile, source: Document, tools: Sequence[ToolSpec]) -> Iterator[Fault]:
    for number, entry in enumerate(file.faults):
        _refuse_users(file, source.at("faults", number), entry.tool)
        _fitting(entry.tool, tools, source.at("faults", number))
        yield Fault(entry.kind, entry.tool, entry.rate, entry.times)


def _fitting(glob: str, tools: Sequence[ToolSpec], source: Document, *words: str) -> list[ToolSpec]:
    found = [tool for tool in tools if fnmatchcase(tool.name, glob)]
    if not found:
        raise source.error(unknown("tool", glob, [*words, *(tool.name for tool in tools)]))
    return found
