"""The guard as an MCP server, offering exactly the upstream server's tools."""

import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Self

from doneness.core.errors import HarnessError
from doneness.core.messages import READ_RESOURCE, Json, ToolResult, ToolSpec, nesting_problem
from doneness.core.records import Row
from doneness.guard.approvals import HumanApprover, Patience
from doneness.guard.journal import Journal
from doneness.guard.pipeline import Guard
from doneness.guard.policy import Policy
from doneness.guard.relay import Relay, Relays, relayed
from doneness.guard.state import Backend
from doneness.guard.upstream import Upstream
from doneness.mcp import (
    INTERNAL_ERROR,
    LISTS,
    MISSING_CAPABILITY,
    McpService,
    RpcError,
    RpcRequest,
    ToolReply,
    listing_of,
    object_at,
    text_of,
)
from doneness.system import expand
from doneness.worlds import ReadOnlyDatabase, parameters_in

# Just under the default timeouts of the OpenAI Agents SDK, and of the TypeScript SDK.
_REPLY_SECONDS, _REPLY_SECONDS_WITH_PROGRESS = 4.0, 50.0
_URL_ELICITATION_REQUIRED = -32042
_PASSED_ON = {
    **dict.fromkeys(LISTS, ("cursor",)),
    READ_RESOURCE: ("uri",),
    "prompts/get": ("name", "arguments"),
    "completion/complete": ("ref", "argument", "context"),
    "logging/setLevel": ("level",),
}
"""What `offer` lets through, with the parameters of each."""


@dataclass(frozen=True, slots=True)
class Proxy(McpService):
    guard: Guard
    upstream: Upstream
    relays: Relays

    @classmethod
    @asynccontextmanager
    async def open(cls, policy: Policy) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            database, approver = await _database(policy), HumanApprover(policy)
            journal = Journal(policy.journal)
            stack.callback(journal.close)
            stack.callback(approver.close)
            upstream, relays = Upstream(policy), Relays(policy.file)
            stack.push_async_callback(upstream.close)
            stack.push_async_callback(relays.close)
            await upstream.start()

            async def query(text: str, arguments: Mapping[str, Json]) -> Sequence[Row]:
                assert database is not None
                return await database.query(text, arguments)

            backend, secrets = Backend(query, upstream.call), upstream.latest.secrets
            yield cls(Guard(policy, journal, backend, approver, secrets), upstream, relays)

    @property
    def instructions(self) -> str:
        return self.upstream.latest.instructions or ""

    @property
    def capabilities(self) -> Mapping[str, Json]:
        theirs, offered = self.upstream.latest.capabilities, self.guard.policy.file.offer
        ours: dict[str, Json] = {"tools": {"listChanged": True}}
        for kind in filter(theirs.__contains__, offered):
            ours[kind] = {"listChanged": True} if object_at(theirs, kind).get("listChanged") else {}
        if "completions" in theirs and ours.keys() & {"prompts", "resources"}:
            ours["completions"] = {}
        return ours

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return [self.guard.policy.as_offered(tool) for tool in self.upstream.latest.tools]

    @contextmanager
    def watching(self, changed: Callable[[str | None], None]) -> Iterator[None]:
        def if_offered(kind: str | None) -> None:
            if kind is None or kind in self.capabilities:
                changed(kind)

        self.upstream.watchers.append(if_offered)
        try:
            yield
        finally:
            self.upstream.watchers.remove(if_offered)

    def end_streams(self) -> None:
        for changed in self.upstream.watchers:
            changed(None)

    async def greet(self, request: RpcRequest) -> None:
        self.upstream.offer(relayed(request.capabilities))
        await self.upstream.refresh_tools(always=False)

    async def respond(self, request: RpcRequest) -> dict[str, Json]:
        if request.stateless:
            self.upstream.offer(relayed(request.capabilities))
        if request.method == "tools/list":
            await self.upstream.refresh_tools(always=True)
            return {"tools": [listing_of(tool) for tool in self.tools]}
        if request.method == "tools/call":
            return await self.relays.result(request, self._guarded)
        if request.method in _PASSED_ON and _kind_of(request) in self.capabilities:
            if request.method == "logging/setLevel" and self.upstream.latest.stateless:
                return {}
            return await self.relays.result(request, self._passed_on)
        return request.nothing_to_list()

    async def _passed_on(self, relay: Relay) -> dict[str, Json]:
        try:
            return await self._send(relay, *_PASSED_ON[relay.request.method])
        except HarnessError as error:
            raise RpcError(INTERNAL_ERROR, str(error)) from None

    async def _send(self, relay: Relay, *names: str) -> dict[str, Json]:
        method, params = relay.request.method, relay.params(*names)
        if method == "tools/call":
            params["arguments"] = object_at(params, "arguments")
        try:
            async with self.upstream.using(params.get("name", method)) as (client, relay.limit):
                return await client.request(method, params, relay)
        except HarnessError as error:
            print(error, file=sys.stderr)  # The server's log is not for the agent.
            raise HarnessError("no reply came from the server") from None
        finally:
            relay.limit = None

    async def _guarded(self, relay: Relay) -> dict[str, Json]:
        request = relay.request
        name, arguments = request.text("name"), request.params.get("arguments")
        seconds = self.guard.policy.file.reply_seconds
        if seconds is None:
            progress = "progressToken" in request.meta
            seconds = _REPLY_SECONDS_WITH_PROGRESS if progress else _REPLY_SECONDS
        patience = Patience.of(seconds, relay.report)
        await self.upstream.refresh_tools(always=all(tool.name != name for tool in self.tools))
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            return _error(f"there is no tool named {name!r}")
        if not isinstance(arguments := {} if arguments is None else arguments, dict):
            return _error("the arguments must be one JSON object")
        if problem := nesting_problem(arguments):
            return _error(problem)
        if not self.upstream.suits_policy(tool):
            return _error("the guard did not send this call: its rules no longer suit the tool")
        refusal: RpcError | None = None

        async def send() -> ToolResult:
            nonlocal refusal
            try:
                raw = await self._send(relay, "name", "arguments")
            except RpcError as error:
                refusal, raw = error, _error(str(error), end="")
            return ToolResult(
                text_of(raw), "execution_error" if raw.get("isError") else None, raw=raw
            )

        result = await self.guard.call(tool, arguments, send, patience)
        # These two tell the client itself what to do next.
        if (
            result.raw
            and refusal
            and refusal.code in (MISSING_CAPABILITY, _URL_ELICITATION_REQUIRED)
        ):
            raise refusal
        return ToolReply(result.text, result.error is not None, result.raw).as_result()


def _error(cause: str, end: str = ".") -> dict[str, Json]:
    return ToolReply(f"Error: {cause}{end}", is_error=True).as_result()


def _kind_of(request: RpcRequest) -> str:
    if request.method == "completion/complete":
        about_prompt = object_at(request.params, "ref").get("type") == "ref/prompt"
        return "prompts" if about_prompt else "resources"
    return request.method.partition("/")[0]


async def _database(policy: Policy) -> ReadOnlyDatabase | None:
    """Each query is tried once, so that a broken one stops the guard instead of every call."""
    config, place = policy.file.database, policy.document.place("database")
    database = None
    if config is not None:
        where = expand(config.sqlite or config.postgres or "", {}, place)
        database = ReadOnlyDatabase(policy.folder / where if config.sqlite else where, place)
    for _, keys, read in policy.reads():
        if read.query is None:
            continue
        if database is None:
            raise policy.document.error("a query needs a `database` to run on", *keys)
        try:
            await database.query(read.query, dict.fromkeys(parameters_in(read.query)))
        except HarnessError as error:
            raise policy.document.error(str(error), *keys) from None
    return database
