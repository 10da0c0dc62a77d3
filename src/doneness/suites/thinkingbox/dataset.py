"""A dataset's folders: its agent, scenarios, and the choice of its tests."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, field_validator

from doneness.core.errors import InputError
from doneness.core.messages import Json, Message
from doneness.suites.options import SuiteOptions
from doneness.suites.thinkingbox.cases import CaseDefinition, read_cases
from doneness.suites.thinkingbox.files import Yaml
from doneness.suites.thinkingbox.messages import from_theirs

BENCHMARK_LIST = Path("releases/thinkingbox_bench_v1/testlist_thinkingbox_bench_v1.yaml")


class Builtin(BaseModel):
    name: str
    description: str
    input_schema: dict[str, Json]
    is_end_turn: bool = False


class AgentFile(BaseModel):
    system_instructions: str
    builtin_tools: list[Builtin]


class ToolEntry(BaseModel):
    name: str
    override_description: str | None = None
    override_arg_description: dict[str, str] | None = None
    direct_response: str | None = None
    is_end_turn: bool = False


class ScenarioFile(BaseModel):
    world_state: dict[str, Json]
    tools: list[ToolEntry]
    bot_instructions: str | None = None
    tags: list[str] | None = None

    @field_validator("tools", mode="before")
    @classmethod
    def _names_alone(cls, tools: Json) -> Json:
        if not isinstance(tools, list):
            return tools
        return [{"name": tool} if isinstance(tool, str) else tool for tool in tools]


@dataclass(frozen=True, slots=True)
class Test:
    path: Path
    case: CaseDefinition

    @property
    def id(self) -> str:
        return f"{self.path.name}:{self.case.name}"

    @property
    def place(self) -> str:
        return f"{self.path}:{self.case.line}"

    @property
    def skipped(self) -> bool:
        return "skip" in (tag.lower() for tag in self.case.tags or ())


def merge(base: Json, over: Json) -> Json:
    """A test's `init` laid over its scenario's `world_state`."""
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: merge(base.get(key), value) for key, value in over.items()}
    if isinstance(base, list) and isinstance(over, list):
        return base + over
    return over


class Dataset:
    def __init__(self, path: Path, options: SuiteOptions) -> None:
        path = path.absolute()
        self.root = path if (path / "test_case").is_dir() else path / "dataset"
        self.checkout = self.root.parent if self.root.name == "dataset" else self.root
        self._options = options
        self._scenarios: dict[str, ScenarioFile] = {}
        if not (self.root / "test_case").is_dir():
            raise InputError("a ThinkingBox dataset needs a test_case folder", str(path))

    def _named(self, folder: str, name: str, place: str) -> Yaml:
        path = self.root / folder / f"{name}.yaml"
        if not path.is_file():
            known = ", ".join(sorted(p.stem for p in path.parent.glob("*.yaml"))) or "none"
            raise InputError(f"there is no {folder} named {name!r}; found: {known}", place)
        return Yaml.read(path)

    @cached_property
    def agent_name(self) -> str:
        names = [path.stem for path in (self.root / "agent").glob("*.yaml")]
        return self._options.tb_agent or (names[0] if len(names) == 1 else "think")

    @cached_property
    def agent(self) -> AgentFile:
        source = self._named("agent", self.agent_name, str(self.root / "agent"))
        agent = source.parse(AgentFile)
        for index, tool in enumerate(agent.builtin_tools):
            if not tool.is_end_turn:
                cause = f"builtin tools that do not end the turn are not supported: {tool.name}"
                raise InputError(cause, source.place("builtin_tools", index))
        return agent

    def scenario(self, test: Test) -> ScenarioFile:
        name = test.case.scenario
        if name not in self._scenarios:
            self._scenarios[name] = self._named("scenario", name, test.place).parse(ScenarioFile)
        return self._scenarios[name]

    def configs(self, test: Test) -> dict[str, Json]:
        """What each server is started with, in the order of starting."""
        merged: dict[str, Json] = merge(self.scenario(test).world_state, json.loads(test.case.init))
        return merged

    def tags(self, test: Test) -> list[str]:
        """In lower case. Categories come only from the test, and its domain wins."""
        own = [tag.lower() for tag in test.case.tags or ()]
        replaced = ("category:", "domain:") if _domain(own) else ("category:",)
        inherited = [tag.lower() for tag in self.scenario(test).tags or ()]
        return [tag for tag in inherited if not tag.startswith(replaced)] + own

    def domain(self, test: Test) -> str:
        return _domain(self.tags(test)) or test.case.scenario

    def history(self, test: Test) -> tuple[Message, ...]:
        history = test.case.history
        place = test.place
        if isinstance(history, str):
            source = Yaml.read(test.path.with_suffix(".meta.yaml"))
            history = _slice(source.mapping().get("$history"), history, place)
            place = source.place("$history")
        try:
            messages = from_theirs(history or [])
        except ValueError as error:
            raise InputError(f"history: {error}", place) from None
        if any(message.get("role") == "system" for message in history or []):
            raise InputError("system messages in a history are not supported", place)
        return messages

    @cached_property
    def test_list(self) -> Path | None:
        chosen = self._options.test_list
        if chosen:
            return None if chosen == "all" else Path(chosen)
        default = self.checkout / BENCHMARK_LIST
        return default if default.is_file() and not self._options.tags else None

    def tests(self) -> list[Test]:
        tests = list(self._listed(self.test_list) if self.test_list else self._everything())
        wanted = {tag.lower() for tag in self._options.tags}
        tests = [test for test in tests if wanted <= set(self.tags(test))]
        if not tests:
            tagged = f" tagged {' and '.join(sorted(wanted))}" if wanted else ""
            raise InputError(f"there is no test{tagged}", str(self.test_list or self.root))
        seen: dict[str, Test] = {}
        for test in tests:
            if (other := seen.setdefault(test.id, test)) is not test:
                raise InputError(f"the id {test.id} is also used at {other.place}", test.place)
        return tests

    def _everything(self) -> Iterator[Test]:
        for path in sorted((self.root / "test_case").rglob("*")):
            # A name with a leading dot is an editor's or a file manager's leftover.
            left_out = path.name.endswith(".meta.yaml") or path.name.startswith(".")
            if path.suffix in (".py", ".yaml") and path.name != "conftest.yaml" and not left_out:
                tests = (Test(path, case) for case in read_cases(path))
                yield from (test for test in tests if not test.skipped)

    def _listed(self, path: Path) -> Iterator[Test]:
        source = Yaml.read(path)
        ids = source.value()
        if not isinstance(ids, list):
            raise InputError("expected a list of ids, such as file.py:test_name", source.place())
        files: dict[str, dict[str, Test]] = {}
        for index, uid in enumerate(ids):
            file, _, name = str(uid).partition(":")
            if not isinstance(uid, str) or not name:
                raise InputError(f"expected file.py:test_name, not {uid!r}", source.place(index))
            if file not in files:
                found = self._find(file)
                if found is None:
                    raise InputError(f"there is no test file {file!r}", source.place(index))
                files[file] = {case.name: Test(found, case) for case in read_cases(found)}
            test = files[file].get(name)
            if test is None:
                near = get_close_matches(name, list(files[file]), 1)
                hint = f"; did you mean {near[0]}?" if near else ""
                raise InputError(f"{file} has no test {name!r}{hint}", source.place(index))
            if test.skipped:
                raise InputError(f"{uid} is tagged skip", source.place(index))
            if uid in ids[:index]:
                raise InputError(f"{uid} is listed twice", source.place(index))
            yield test

    def _find(self, file: str) -> Path | None:
        """`a_b_c.py` is sought in `test_case`, then in its folders `a_b` and `a`."""
        words = Path(file).stem.split("_")
        folders = ["", *("_".join(words[:n]) for n in range(len(words) - 1, 0, -1))]
        paths = (self.root / "test_case" / folder / file for folder in folders)
        return next((path for path in paths if path.is_file()), None)


def _domain(tags: Sequence[str]) -> str | None:
    domains = [tag.removeprefix("domain:") for tag in tags if tag.startswith("domain:")]
    return domains[-1] if domains else None


def _slice(groups: Json, reference: str, place: str) -> list[Json]:
    parts = reference.rsplit(":", 2)
    if len(parts) != 3:
        raise InputError(f"history must be key:start:end, not {reference!r}", place)
    key, start, end = parts
    messages = groups.get(key) if isinstance(groups, dict) else None
    if not isinstance(messages, list):
        raise InputError(f"the .meta.yaml file has no list at $history.{key}", place)
    ids = [m.get("message_id") if isinstance(m, dict) else None for m in messages]

    def position(name: str) -> int:
        if name not in ids:
            raise InputError(f"history {key!r} has no message_id {name!r}", place)
        return ids.index(name)

    first = int(start) if start.isdecimal() else position(start)
    last = position(end) if end else len(messages)
    if first > last or (end and first == last):
        raise InputError(f"history {reference!r} does not start before it ends", place)
    return messages[first:last]
