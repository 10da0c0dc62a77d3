"""The streamable HTTP transport of a server: one JSON body, or events where there is more."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from doneness.core.messages import Json
from doneness.mcp import server, wire

MESSAGE_BYTES = 2**20
_KEEP_ALIVE_SECONDS = 15
_EVENT_STREAM = "text/event-stream"
_BAD_REQUEST = (
    wire.PARSE_ERROR,
    wire.INVALID_REQUEST,
    wire.HEADER_MISMATCH,
    wire.MISSING_CAPABILITY,
    wire.UNSUPPORTED_VERSION,
)
_STATELESS_STATUS = {wire.UNKNOWN_METHOD: 404, wire.INVALID_PARAMS: 400}


def json_response(body: Json, status: int = 200, **headers: str) -> Response:
    return Response(json.dumps(body), status, headers, "application/json")


class BadBody(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status

    def as_rpc_error(self) -> Response:
        code = wire.INVALID_REQUEST if self.status == 405 else wire.PARSE_ERROR
        return json_response(wire.rpc_error(None, code, str(self)), self.status, allow="POST")


async def json_body(request: Request, most_bytes: int) -> Json:
    """Read a request's JSON body. An empty body is an empty object."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most_bytes:
                raise BadBody(413, f"A message may hold at most {most_bytes:,} bytes.")
        return wire.read_json(bytes(body) or b"{}")
    except (ValueError, ClientDisconnect) as error:
        raise BadBody(400, f"This is not JSON: {error}") from None


async def posted(request: Request, most_bytes: int = MESSAGE_BYTES) -> Json:
    if request.method != "POST":
        raise BadBody(405, "Use POST.")
    return await json_body(request, most_bytes)


async def mcp_response(
    request: Request, service: server.McpService, most_bytes: int = MESSAGE_BYTES
) -> Response:
    """For a server that keeps no sessions, and so offers no stream on GET."""
    try:
        return response_to(await posted(request, most_bytes), request, service)
    except BadBody as error:
        return error.as_rpc_error()


def response_to(
    message: Json,
    request: Request,
    service: server.McpService,
    connection: server.ClientState | None = None,
) -> Response:
    headers = request.headers

    async def work(send: server.Send | None) -> Json:
        return await server.answer(
            message, service, connection=connection, send=send, headers=headers
        )

    statuses = _STATELESS_STATUS if server.is_stateless(message, headers) else {}
    return Exchange(work, streams=_EVENT_STREAM in headers.get("accept", ""), statuses=statuses)


class Exchange(Response):
    """Runs `work` for as long as the client is connected, and sends its messages and its reply.

    If the first thing to send is the reply, it is a JSON body. Sending None opens the stream.
    """

    def __init__(
        self,
        work: Callable[[server.Send | None], Awaitable[Json]],
        *,
        streams: bool = True,
        statuses: Mapping[int, int] | None = None,
    ) -> None:
        super().__init__()
        self.raw_headers = []
        self._work, self._streams = work, streams
        self._statuses = {**dict.fromkeys(_BAD_REQUEST, 400), **(statuses or {})}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        outbox: asyncio.Queue[Json] = asyncio.Queue()
        job = asyncio.ensure_future(self._work(outbox.put_nowait if self._streams else None))
        job.add_done_callback(outbox.put_nowait)
        gone = asyncio.create_task(_disconnected(receive))
        gone.add_done_callback(lambda _: job.cancel())
        try:
            if (first := await outbox.get()) is not job:
                await self._stream(first, outbox, job, send)
                return
            reply = None if job.cancelled() else job.result()
            status = self._statuses.get(wire.object_at(reply, "error").get("code", 0), 200)
            response = Response(status_code=202) if reply is None else json_response(reply, status)
            response.raw_headers += self.raw_headers
            await response(scope, receive, send)
        finally:
            gone.cancel()
            job.cancel()

    async def _stream(
        self, message: Json, outbox: asyncio.Queue[Json], job: asyncio.Future[Json], send: Send
    ) -> None:
        self.headers.update(
            {"content-type": _EVENT_STREAM, "cache-control": "no-cache", "x-accel-buffering": "no"}
        )
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        while message is not job:
            await send({"type": "http.response.body", "body": _event(message), "more_body": True})
            try:
                message = await asyncio.wait_for(outbox.get(), _KEEP_ALIVE_SECONDS)
            except TimeoutError:
                message = None
        reply = None if job.cancelled() else job.result()
        replies = reply if isinstance(reply, list) else [reply]
        await send({"type": "http.response.body", "body": b"".join(map(_event, replies))})


def _event(message: Json) -> bytes:
    if message is None:
        return b":\n\n"
    return f"event: message\ndata: {json.dumps(message)}\n\n".encode()


async def _disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
