"""The client's side of JSON-RPC: requests and their responses, and what the server sends back."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

from doneness.core.messages import Json
from doneness.mcp.transports import ClientTransport, Receive, TransportError
from doneness.mcp.wire import (
    PARSE_ERROR,
    UNKNOWN_METHOD,
    RpcError,
    id_of,
    object_at,
    result_of,
    rpc_error,
    rpc_message,
)


class Caller(Protocol):
    """Whoever a request is made for, where that is another MCP client."""

    @property
    def connection(self) -> object:
        """The same for all the requests of one client."""

    @property
    def capabilities(self) -> Mapping[str, Json]: ...

    def notify(self, method: str, params: Mapping[str, Json]) -> None: ...

    async def ask(self, questions: Mapping[str, Json]) -> dict[str, Json]:
        """The result of each of the server's requests, by its key, or `RpcError`."""


@dataclass(frozen=True, slots=True)
class _Pending:
    response: asyncio.Future[Json]
    caller: Caller | None


class RpcSession:
    def __init__(
        self,
        transport: Callable[[Receive], ClientTransport],
        on_notice: Callable[[str, Json], None],
        hidden: Callable[[Json], Json],
    ) -> None:
        """`hidden` hides secrets in the server's own requests and notifications."""
        self.headers: dict[str, str] = {}
        """Sent with every message over HTTP."""
        self.lost = asyncio.Event()
        self.why_lost = ""
        self.transport = transport(self._receive)
        self._on_notice, self._hidden = on_notice, hidden
        self._ids = itertools.count(1)
        self._pending: dict[Json, _Pending] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def request(
        self,
        method: str,
        params: Mapping[str, Json],
        headers: Mapping[str, str],
        caller: Caller | None = None,
    ) -> dict[str, Json]:
        number = next(self._ids)
        if "progressToken" in (meta := object_at(params, "_meta")):
            # Two callers may have chosen the same token.
            params = {**params, "_meta": {**meta, "progressToken": number}}
        response = asyncio.get_running_loop().create_future()
        self._pending[number] = _Pending(response, caller)
        try:
            message = rpc_message(id=number, method=method, params=params or None)
            await self.transport.send(message, {**self.headers, **headers})
            return result_of(await response)
        finally:
            del self._pending[number]

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)

    def disconnect(self, why: str) -> None:
        self.why_lost = self.why_lost or why
        self.lost.set()

    async def close(self) -> None:
        self.disconnect("the connection is closed")
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.transport.close(self.headers)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.disconnect(str(error))

    def _receive(self, message: dict[str, Json], stream: Json) -> None:
        method, params = message.get("method"), self._hidden(object_at(message, "params"))
        if method is None:
            error = object_at(message, "error")
            pending = self._pending.get(id_of(message))
            if error.get("code") == PARSE_ERROR or (error and id_of(message) is None):
                self.disconnect(f"it could not read a message: {error.get('message')}")
            elif pending and not pending.response.done():
                pending.response.set_result(message)
        elif "id" in message:
            self.in_background(self._answer({**message, "params": params}, self._caller(stream)))
        elif method == "notifications/progress":
            pending = self._pending.get(id_of({"id": params.get("progressToken")}))
            if pending and pending.caller:
                pending.caller.notify(method, params)
        elif method == "notifications/message":
            if caller := self._caller(stream):
                caller.notify(method, params)
        else:
            self._on_notice(method, params)

    def _caller(self, stream: Json) -> Caller | None:
        """Whom a message is for. Stdio does not say, so with two clients waiting, nobody."""
        if stream in self._pending:
            return self._pending[stream].caller
        callers = [pending.caller for pending in self._pending.values() if pending.caller]
        return callers[-1] if len({id(caller.connection) for caller in callers}) == 1 else None

    async def _answer(self, request: dict[str, Json], caller: Caller | None) -> None:
        method = request["method"]
        try:
            if method == "ping":
                reply = rpc_message(id=request["id"], result={})
            elif caller is None:
                raise RpcError(UNKNOWN_METHOD, f"No client is there to answer {method}.")
            else:
                question = {"method": method, "params": object_at(request, "params")}
                answers = await caller.ask({"question": question})
                reply = rpc_message(id=request["id"], result=answers["question"])
        except RpcError as error:
            reply = rpc_error(request, error.code, str(error))
        with suppress(TransportError):  # The request that is waiting will say so.
            await self.transport.send(reply, self.headers)
