"""The guard as an MCP server, offering exactly the upstream server's tools."""

import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Self

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.core.records import Row
from doneness.guard.approvals import HumanApprover
from doneness.guard.journal import Journal
from doneness.guard.pipeline import Guard
from doneness.guard.policy import Policy
from doneness.guard.state import Backend
from doneness.guard.upstream import Upstream, as_result
from doneness.mcp import McpClient, ToolReply, answer
from doneness.system import expand
from doneness.worlds import ReadOnlyDatabase, parameters_in


@dataclass(frozen=True, slots=True)
class Proxy:
    guard: Guard
    upstream: Upstream
    first: McpClient
    """The connection whose tools the policy was checked against."""

    @classmethod
    @asynccontextmanager
    async def open(cls, policy: Policy) -> AsyncIterator[Self]:
        async with AsyncExitStack() as stack:
            database, approver = await _database(policy), HumanApprover(policy)
            journal = Journal(policy.journal)
            stack.callback(journal.close)
            upstream = Upstream(policy)
            stack.push_async_callback(upstream.close)
            client = await upstream.client()
            policy.check(client.tools)

            async def query(text: str, arguments: Mapping[str, Json]) -> Sequence[Row]:
                assert database is not None
                return await database.query(text, arguments)

            yield cls(
                Guard(policy, journal, Backend(query, upstream.call), approver), upstream, client
            )

    async def handle(self, request: Json) -> Json:
        """Answer a JSON-RPC message or batch. Return None if it needs no reply."""
        if isinstance(request, list) and request:
            replies = [await self._handle_one(one) for one in request]
            return [reply for reply in replies if reply is not None] or None
        return await self._handle_one(request)

    async def _handle_one(self, request: Json) -> Json:
        exchange = _Exchange(self)
        reply = await answer(request if isinstance(request, dict) else None, exchange)
        if reply is not None and "result" in reply:
            reply["result"] |= exchange.untouched or {}
            if request["method"] == "tools/list":
                reply["result"]["tools"] = list(map(self._listed, self.first.listing))
        return reply

    def _listed(self, tool: Mapping[str, Json]) -> Json:
        """Where the guard may report success in its own words, no output schema can hold."""
        policy = self.guard.policy.file.tools.get(tool["name"])
        dropped = "outputSchema" if policy and policy.promises else None
        return {key: value for key, value in tool.items() if key != dropped}


class _Exchange:
    def __init__(self, proxy: Proxy) -> None:
        self._proxy = proxy
        self.instructions = proxy.first.instructions or ""
        self.tools: Sequence[ToolSpec] = proxy.first.tools
        self.untouched: Json = None
        """The server's own result, images and all, where the guard has nothing to add."""

    async def call(self, name: str, arguments: Json) -> ToolReply:
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            return ToolReply(f"Error: there is no tool named {name!r}.", is_error=True)
        if not isinstance(arguments := {} if arguments is None else arguments, dict):
            return ToolReply("Error: the arguments must be one JSON object.", is_error=True)
        raw: Json = None

        async def send() -> ToolResult:
            nonlocal raw
            try:
                raw = await self._proxy.upstream.call_raw(name, arguments)
            except HarnessError as error:
                print(error, file=sys.stderr)  # The server's log is not for the agent.
                raise HarnessError("no reply came from the server") from None
            return as_result(raw)

        result = await self._proxy.guard.call(tool, arguments, send)
        if raw is not None and result.text == as_result(raw).text:
            self.untouched = raw
        return ToolReply(result.text, result.error is not None)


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
