"""An agent that is a Python callable, kept off the harness's own event loop.

Each turn starts in a thread, and coroutines share one loop of their own. So an agent that blocks
can neither stall its own MCP endpoint nor escape the time limit.
"""

import asyncio
import importlib
import inspect
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import copy_context
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

from doneness.agents.external.function_calls import FunctionCall
from doneness.agents.external.recording import start_call, turns_under_way
from doneness.agents.external.supervision import blaming_the_agent
from doneness.agents.external.turn import Respond, Turn, crash
from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.system import in_thread, start_thread, user_code
from doneness.worlds.tools import database_in_use, stores_in_use


@asynccontextmanager
async def python_agent(agent: str | Callable[..., Any]) -> AsyncIterator[Respond]:
    function = await in_thread(partial(_found, agent)) if isinstance(agent, str) else agent
    _check_signature(function, agent if isinstance(agent, str) else repr(agent))
    yield partial(_respond, function)


@cache
def _agents_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the life of a process, since an agent's module may hold clients bound to it."""
    loop = asyncio.new_event_loop()
    start_thread(loop.run_forever)
    return loop


async def _respond(function: Callable[..., Any], turn: Turn) -> str:
    def enter_turn() -> None:
        database_in_use.set(turn.database)
        stores_in_use.set(turn.stores)
        if direct := turn._agent_tools.episode.direct:
            start_call.set(partial(FunctionCall, turn._agent_tools, direct))

    def called() -> Any:
        enter_turn()
        with blaming_the_agent():
            return function(turn)

    async def awaited(pending: Awaitable[Any]) -> Any:
        enter_turn()
        with blaming_the_agent():
            return await pending

    is_async = inspect.iscoroutinefunction(function)
    turns_under_way.add(turn.conversation_id)
    try:
        reply = copy_context().run(called) if is_async else await in_thread(called)
        if inspect.isawaitable(reply):
            running = asyncio.run_coroutine_threadsafe(awaited(reply), _agents_loop(os.getpid()))
            reply = await asyncio.wrap_future(running)
    finally:
        turns_under_way.discard(turn.conversation_id)
    if not isinstance(reply, str):
        raise crash(f"The agent must return its reply as text, not {type(reply).__name__}.")
    return reply


def _found(spec: str) -> Any:
    where, _, name = spec.removeprefix("python:").rpartition(":")
    if not where or not name or (where.startswith(".") and not where.endswith(".py")):
        raise InputError("write python:MODULE:CALLABLE, or python:FILE.py:CALLABLE", spec)
    module = user_code.load(where, Path.cwd()) if where.endswith(".py") else _module(where, spec)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        known = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(unknown("callable", name, known), spec) from None


def _module(name: str, spec: str) -> Any:
    # A console script, unlike `python -m`, does not look in the current folder.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            cause = f"there is no module {name!r} in this folder or among the installed packages"
            raise InputError(cause, spec) from None
        file = user_code.source_of(f"{name}:", Path.cwd())
        place = user_code.place_of(error, file) if file.exists() else spec
        raise InputError(f"importing it raised {type(error).__name__}: {error}", place) from None


def _check_signature(function: Any, place: str) -> None:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        cause = "the agent must be a function that takes one argument, the turn"
        raise InputError(cause, place) from None
    except ValueError:
        return  # Compiled code may not say what it takes.
