"""OpenEnv over WebSocket: one episode at a time per connection, freed on disconnect."""

import asyncio
import json
import math
import time
from contextlib import suppress

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.types import Receive, Send

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.mcp import answer, read_json
from doneness.serve.mcp_tools import SessionTools
from doneness.serve.observations import act, act_as_tool_client, failed_reset, opening, state_of
from doneness.serve.rollout import log
from doneness.serve.sampling import BadReset
from doneness.serve.schemas import ACTION, Reset, validation_message
from doneness.serve.sessions import ServerFull, Sessions
from doneness.serve.tool_clients import ClientEpisodes

_TYPES = ("reset", "step", "state", "mcp", "close")
_GONE = (OSError, RuntimeError)
"""What sending raises once either side has closed the connection."""
_CLOSE = {"type": "websocket.close", "code": 1000}
_MOST_WAITING = 8
_SECONDS_TO_FINISH = 1.0
"""What a step that is under way gets once its client has gone, so that a last one is stored."""
_Inbox = asyncio.Queue[str | bytes | None]


async def _listen(receive: Receive, inbox: _Inbox) -> None:
    while (event := await receive())["type"] == "websocket.receive":
        await inbox.put(event.get("text") or event.get("bytes") or "")
    with suppress(asyncio.QueueFull):
        inbox.put_nowait(None)


def _text_of(reply: Json) -> str:
    try:
        return to_json(reply, inf_nan_mode="null").decode()
    except ValueError:
        return json.dumps(reply)  # Slower, but it can escape half a surrogate pair.


def _error(code: str, message: str) -> Json:
    return {"type": "error", "data": {"message": message, "code": code}}


class Connection:
    """`tool_client` is given where an `MCPToolClient` has connected to its session."""

    def __init__(
        self, sessions: Sessions, address: str, tool_client: ClientEpisodes | None
    ) -> None:
        self._sessions, self._address = sessions, address
        self._client = tool_client or ClientEpisodes(sessions)
        self._tools_only = tool_client is not None
        self._waiting_since = time.monotonic()

    async def serve(self, receive: Receive, send: Send) -> None:
        await receive()
        inbox: _Inbox = asyncio.Queue(_MOST_WAITING)
        watching = asyncio.create_task(self._hang_up_when_idle(send))
        answering = asyncio.create_task(self._answer(inbox, send))
        # Apart from the answers, so that a hung call does not hide that the client has gone.
        listening = asyncio.create_task(_listen(receive, inbox))
        tasks = (watching, answering, listening)
        try:
            await asyncio.wait(tasks[1:], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([answering], timeout=_SECONDS_TO_FINISH)
            if answering.done():
                answering.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._client.leave()

    async def _answer(self, inbox: _Inbox, send: Send) -> None:
        with suppress(*_GONE):
            await send({"type": "websocket.accept"})
            while (data := await inbox.get()) is not None:
                self._waiting_since = math.inf
                reply = await self._reply(data)
                if reply is None:
                    await send(_CLOSE)
                    break
                self._waiting_since = time.monotonic()
                await send({"type": "websocket.send", "text": _text_of(reply)})

    async def _hang_up_when_idle(self, send: Send) -> None:
        """One watcher for the connection costs less than a timer for each message."""
        most = self._sessions.bounds.idle_seconds
        while True:
            await asyncio.sleep(most / 4)
            # The episode may be going on over MCP, while its owner waits here.
            session = self._client.session
            has_session = session is not None and session.key in self._sessions.sessions
            if not has_session and time.monotonic() - self._waiting_since > most:
                with suppress(*_GONE):
                    await send(_CLOSE)
                return

    async def _reply(self, data: str | bytes) -> Json:
        try:
            message = read_json(data)
        except ValueError as error:
            return _error("INVALID_JSON", f"This is not JSON: {error}")
        kind = message.get("type") if isinstance(message, dict) else None
        if kind not in _TYPES:
            return _error("UNKNOWN_TYPE", f"`type` must be one of {', '.join(_TYPES)}.")
        try:
            return await self._carry_out(kind, message.get("data") or {})
        except ValidationError as error:
            return _error("VALIDATION_ERROR", validation_message(error))
        except ServerFull as error:
            return _error("CAPACITY_REACHED", str(error))
        except Exception:
            log.exception("A %s message could not be answered", kind)
            return _error("EXECUTION_ERROR", "The server failed. Its log says why.")

    async def _carry_out(self, kind: str, data: Json) -> Json:
        if kind == "close":
            return None
        if kind == "state":
            return {"type": "state", "data": state_of(self._client.session)}
        if kind == "reset":
            return {"type": "observation", "data": await self._reset(Reset.model_validate(data))}
        lists = kind == "step" and isinstance(data, dict) and data.get("type") == "list_tools"
        try:
            session = await self._client.current() if lists else self._client.session
        except (BadReset, HarnessError) as error:
            return _error("SESSION_ERROR", str(error))
        if session is None:
            return _error("SESSION_ERROR", "There is no episode. Send a reset first.")
        if kind == "mcp":
            return {"type": "mcp", "data": await answer(data, SessionTools(session))}
        run = act_as_tool_client if self._tools_only else act
        return {"type": "observation", "data": await run(session, ACTION.validate_python(data))}

    async def _reset(self, reset: Reset) -> Json:
        try:
            session = await self._client.reset(reset)
        except (BadReset, HarnessError) as error:
            return failed_reset(str(error))
        result = opening(session, self._address, self._sessions.environment.suite.restriction)
        if self._tools_only:
            del result["observation"]["tools"]  # With them, the client drops every other field.
        return result
