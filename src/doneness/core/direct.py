"""Calls that an agent makes by its own means: an HTTP request, or a function in its process."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Protocol, TypeAlias

from doneness.core.layer import Layer
from doneness.core.messages import Json, Message, ToolResult
from doneness.core.protocols import Sandbox

MAY_QUEUE = "may_queue_a_job"
"""A note on the reply to a write, in an application that has background jobs."""
UNNAMED_REQUEST = re.compile(r"[A-Z*]+ [/*]")
"""The start of `METHOD /path`, which is the name of a request that fits no operation."""


class BoundArguments(dict[str, Json]):
    """A call's arguments as they are recorded, together with the means to carry the call out.

    Layers see plain arguments, and the world awaits `run` in place of a tool. So a request's
    headers and bytes reach the application and never the transcript.
    """

    def __init__(
        self, arguments: Mapping[str, Json], run: Callable[[], Awaitable[ToolResult]]
    ) -> None:
        super().__init__(arguments)
        self.run = run


MakeCall: TypeAlias = Callable[[str, BoundArguments], Awaitable[Message | None]]
"""Makes a call of the episode, and gives its reply, or None if the episode is over."""


class DirectAccess(Protocol):
    """What a sandbox offers an agent that has tools of its own. Such a sandbox has `direct`."""

    @property
    def database(self) -> str | None:
        """The attempt's path or URL."""

    @property
    def stores(self) -> Mapping[str, str]:
        """The attempt's folder as `files` and its Redis URL as `redis`, if the world has them."""

    @property
    def is_declared(self) -> bool:
        """Whether the world sets `direct_access`, so that another process may be told of it."""

    @property
    def has_services(self) -> bool: ...

    @property
    def has_background_work(self) -> bool:
        """Whether records may change between calls, through jobs that a call has queued."""

    def proxies(self, call: MakeCall, host: str) -> AbstractAsyncContextManager[Mapping[str, str]]:
        """Serve a recording proxy for each service, and give their base URLs by name."""

    async def drain(self) -> None:
        """Finish the queued jobs. Called once, before the last look at the records."""

    def without_credentials(self, value: Json) -> Json: ...

    def without_known_credentials(self, text: str) -> str:
        """Hides only values that have been seen as credentials, and guesses at no others."""


def direct_access_of(sandbox: Sandbox) -> DirectAccess | None:
    while isinstance(sandbox, Layer):
        sandbox = sandbox.inner
    return getattr(sandbox, "direct", None)
