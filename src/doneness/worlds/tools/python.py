"""Python functions as a tool source."""

import inspect
import json
import sqlite3
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import PydanticUserError

from doneness.core.errors import HarnessError, InputError, Refusal
from doneness.core.messages import Json, ToolResult
from doneness.system import Secrets, finished, in_thread, load, place_of, source_of
from doneness.worlds.config import WorldConfig
from doneness.worlds.tools.functions import BadArguments, FunctionTool, reply_text
from doneness.worlds.tools.protocol import AttemptResources, ToolSession
from doneness.worlds.tools.recording import RECORDED, database_in_use, stores_among, stores_in_use

_REFUSED_BY_DATABASE = {"IntegrityError", "DataError"}
"""What every Python database driver calls a value that breaks a constraint or fits no column."""
_PARSERS = {"pydantic", "pydantic_core", "simplejson", "ujson", "msgspec"}


class PythonTools:
    """The functions that `config.tools` names, imported on first use, and `functions`."""

    def __init__(
        self, config: WorldConfig, functions: Sequence[Callable[..., Any]], folder: Path, place: str
    ) -> None:
        self._specs, self._folder = config.tools, folder
        self._hidden = {"db", "sandbox", config.backend_parameter}
        self._given = [_tool(function, self._hidden, place) for function in functions]

    @cached_property
    def tools(self) -> list[FunctionTool]:
        loaded = [tool for spec in self._specs for tool in _load(spec, self._hidden, self._folder)]
        return loaded + self._given

    async def open(self, resources: AttemptResources, stack: AsyncExitStack) -> ToolSession:
        return _PythonSession(self.tools, resources)

    async def close(self) -> None:
        pass


class _PythonSession(ToolSession):
    is_server = False

    def __init__(self, tools: Sequence[FunctionTool], resources: AttemptResources) -> None:
        self.tools = [tool.spec for tool in tools]
        self._by_name = {tool.spec.name: tool for tool in tools}
        self._resources = resources
        self._secrets = Secrets.among(resources.placeholders.values())

    async def call(self, name: str, arguments: Mapping[str, Json]) -> ToolResult:
        try:
            result = await _call(self._by_name[name], arguments, self._resources)
        except HarnessError as error:
            raise type(error)(self._secrets.hide(str(error))) from None
        return replace(result, text=self._secrets.hide_in_reply(result.text))


def _load(spec: str, hidden: set[str], folder: Path) -> list[FunctionTool]:
    found, place = load(spec, folder), str(source_of(spec, folder))
    if inspect.ismodule(found) and hasattr(found, RECORDED):
        found = list(getattr(found, RECORDED).values())
    elif inspect.ismodule(found):
        found = [
            value
            for name, value in vars(found).items()
            if inspect.isfunction(value) and value.__module__ == found.__name__ and name[0] != "_"
        ]
    functions = found if isinstance(found, list | tuple) else [found]
    if not functions or not all(map(inspect.isroutine, functions)):
        raise InputError(f"{spec} must name a function, a list of them, or a file of them", place)
    return [_tool(function, hidden, place) for function in functions]


def _tool(function: Callable[..., Any], hidden: set[str], place: str) -> FunctionTool:
    if not inspect.isroutine(function) or not function.__name__.isidentifier():
        raise InputError(f"a tool must be a function with a name, not {function!r}", place)
    try:
        for given in inspect.signature(function).parameters.values():
            if given.kind not in (given.POSITIONAL_OR_KEYWORD, given.KEYWORD_ONLY):
                raise TypeError(f"{given} cannot be passed by name")
        return FunctionTool.of(function, supplied=hidden)
    except (PydanticUserError, NameError, TypeError) as error:
        cause = str(error).splitlines()[0].partition(". Set `")[0]
        raise InputError(
            f"{function.__name__} cannot be a tool: {cause}. The agent passes JSON values, and "
            "the connection is the parameter named db",
            place,
        ) from None


async def _call(
    tool: FunctionTool, arguments: Mapping[str, Json], resources: AttemptResources
) -> ToolResult:
    """Run the tool. A refusal reaches the agent; any other exception is a bug in the tool."""
    wanted = inspect.signature(tool.function).parameters

    def run() -> str:
        database_in_use.set(resources.placeholders.get("database"))
        stores_in_use.set(stores_among(resources.placeholders))
        with resources.records.transaction() as handles:
            supplied = {"db": None, **handles, "sandbox": dict(resources.placeholders)}
            given = tool.parse(arguments) | {k: v for k, v in supplied.items() if k in wanted}
            result = finished(tool.function(**given))
            return "" if result is None else reply_text(_plain(result))

    try:
        return ToolResult(await in_thread(run))
    except BadArguments as error:
        return ToolResult(str(error), "invalid_args", may_have_written=False)
    except HarnessError:
        raise
    except Exception as error:
        if type(error).__name__ == "PydanticSerializationError":
            raise HarnessError(f"the tool {tool.spec.name} returned no JSON: {error}") from None
        if _is_refusal(error, arguments):
            return ToolResult(f"Error: {error}", "execution_error")
        place = place_of(error, Path(inspect.getfile(inspect.unwrap(tool.function))))
        raise HarnessError(f"the tool {tool.spec.name} crashed at {place}: {error!r}") from error


def _is_refusal(error: Exception, arguments: Mapping[str, Json]) -> bool:
    """`ValueError` and a team's own subclasses are. Those of Python and pydantic mean a bug."""
    kinds = type(error).__mro__
    if isinstance(error, Refusal | OverflowError) or _REFUSED_BY_DATABASE & {
        k.__name__ for k in kinds
    }:
        return True
    if isinstance(error, UnicodeEncodeError):  # Half a surrogate pair may be the agent's own.
        sent = json.dumps(arguments, ensure_ascii=False, default=str)
        return "surrogates" in error.reason and error.object[error.start] in sent
    special = (kind for kind in kinds if issubclass(kind, ValueError) and kind is not ValueError)
    return isinstance(error, ValueError) and not any(map(_is_from_library, special))


def _is_from_library(kind: type) -> bool:
    # A team's module may be named like one of Python's, so its file decides.
    module = sys.modules.get(kind.__module__)
    package, file = kind.__module__.partition(".")[0], getattr(module, "__file__", None)
    if package in sys.stdlib_module_names:
        return file is None or Path(file).is_relative_to(sys.base_prefix)
    return package in _PARSERS


def _plain(value: Any) -> Any:
    if isinstance(value, sqlite3.Row):
        value = dict(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.hex() if isinstance(value, bytes) else value
