"""`doneness.recorded`, which makes an agent's own functions calls of the episode."""

import asyncio
import concurrent.futures
import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from doneness.core.errors import FatalError
from doneness.worlds.tools import RECORDED, database_in_use, stores_in_use

if TYPE_CHECKING:
    from doneness.agents.external.function_calls import FunctionCall

F = TypeVar("F", bound=Callable[..., Any])

start_call: ContextVar["Callable[[str, dict[str, Any]], FunctionCall | None] | None"] = ContextVar(
    "start_call", default=None
)
"""Set during an agent's turn. Inside a recorded function, it starts no further call."""

turns_under_way: set[str] = set()
"""The conversations in which a Python agent is at work."""


def current_database() -> str | None:
    """The path or URL of the present attempt's database. None outside a test."""
    _refuse_lost_context("doneness.current_database")
    return database_in_use.get(None)


def current_store(name: Literal["files", "redis"]) -> str | None:
    """The present attempt's folder, or the URL of its Redis. None outside a test."""
    _refuse_lost_context("doneness.current_store")
    stores = stores_in_use.get(None)
    if stores is not None and name not in stores:  # On None, the caller would use the real one.
        raise FatalError(f"doneness.current_store({name!r}) needs `{name}: {{}}` in the world")
    return None if stores is None else stores[name]


def _refuse_lost_context(name: str) -> None:
    """Taken for production code, it would go unrecorded and might use the real database."""
    if turns_under_way and database_in_use not in copy_context():
        raise FatalError(
            f"{name} was called from a thread that does not know its attempt. Start the work "
            "with asyncio.to_thread or contextvars.copy_context().run"
        )


def recorded(function: F) -> F:
    """In a test, record each call and put it under the limits, faults, rules and guard.

    The function still runs in its caller's thread. Outside a test, it is simply called.
    """
    signature = inspect.signature(function)

    def started(args: Any, kwargs: Any) -> "FunctionCall | None":
        _refuse_lost_context(function.__name__)
        if (start := start_call.get()) is None:
            return None
        arguments: dict[str, Any] = {}
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                arguments |= value
            elif name not in ("self", "cls"):
                arguments[name] = value
        return start(function.__name__, arguments)

    def plain(*args: Any, **kwargs: Any) -> Any:
        if (call := started(args, kwargs)) is None:
            return function(*args, **kwargs)
        with _ending(call):
            if call.may_run.result():
                call.value = function(*args, **kwargs)
        concurrent.futures.wait([call.reply])
        return call.outcome()

    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        if (call := started(args, kwargs)) is None:
            return await function(*args, **kwargs)
        with _ending(call):
            if await asyncio.shield(asyncio.wrap_future(call.may_run)):
                call.value = await function(*args, **kwargs)
        await asyncio.wait([asyncio.wrap_future(call.reply)])
        return call.outcome()

    wrapper = functools.wraps(function)(
        awaiting if inspect.iscoroutinefunction(function) else plain
    )
    if function.__qualname__ == function.__name__:
        inspect.unwrap(function).__globals__.setdefault(RECORDED, {})[function.__name__] = wrapper
    return cast(F, wrapper)


@contextmanager
def _ending(call: "FunctionCall") -> Iterator[None]:
    token = start_call.set(lambda name, _: call.inner.append(name))
    try:
        yield
    except BaseException as error:
        call.error = error
        if not isinstance(error, Exception):
            raise
    finally:
        start_call.reset(token)
        call.finished.set_result(None)
