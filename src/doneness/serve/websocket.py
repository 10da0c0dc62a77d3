"""OpenEnv's WebSocket: one connection holds one episode at a time, and frees it on leaving."""

import asyncio
import json
from contextlib import suppress

from pydantic import ValidationError
from starlette.types import Receive, Send

from doneness.core.errors import HarnessError
from doneness.core.messages import Json
from doneness.episode.endpoint import answer, read_json
from doneness.serve.draws import BadReset
from doneness.serve.lobby import Full, Lobby, Seat
from doneness.serve.observations import act, failed_reset, opening, state_of
from doneness.serve.rollout import log
from doneness.serve.schemas import ACTION, Reset, complaint
from doneness.serve.toolbox import SeatTools

_TYPES = ("reset", "step", "state", "mcp", "close")


def _error(code: str, message: str) -> Json:
    return {"type": "error", "data": {"message": message, "code": code}}


class Connection:
    def __init__(self, lobby: Lobby, address: str) -> None:
        self._lobby, self._address = lobby, address
        self._seat: Seat | None = None

    async def serve(self, receive: Receive, send: Send) -> None:
        await receive()
        try:
            with suppress(OSError):  # The client left before its answer.
                await send({"type": "websocket.accept"})
                while (event := await self._next(receive))["type"] == "websocket.receive":
                    reply = await self._reply(event.get("text") or event.get("bytes") or "")
                    if reply is None:
                        break
                    await send({"type": "websocket.send", "text": json.dumps(reply)})
                if event["type"] != "websocket.disconnect":
                    await send({"type": "websocket.close", "code": 1000})
        finally:
            await self._leave()

    async def _next(self, receive: Receive) -> Json:
        while True:
            try:
                async with asyncio.timeout(self._lobby.bounds.idle_seconds):
                    return await receive()
            except TimeoutError:
                # The episode may be going on over MCP, while its owner waits here.
                if self._seat is None or self._seat.key not in self._lobby.seats:
                    return {"type": "idle"}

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
            return _error("VALIDATION_ERROR", complaint(error))
        except Full as error:
            return _error("CAPACITY_REACHED", str(error))
        except Exception:
            log.exception("A %s message could not be answered", kind)
            return _error("EXECUTION_ERROR", "The server failed. Its log says why.")

    async def _carry_out(self, kind: str, data: Json) -> Json:
        if kind == "close":
            return None
        if kind == "state":
            return {"type": "state", "data": state_of(self._seat)}
        if kind == "reset":
            return {"type": "observation", "data": await self._reset(Reset.model_validate(data))}
        if self._seat is None:
            return _error("SESSION_ERROR", "There is no episode. Send a reset first.")
        if kind == "mcp":
            return {"type": "mcp", "data": await answer(data, SeatTools(self._seat))}
        return {"type": "observation", "data": await act(self._seat, ACTION.validate_python(data))}

    async def _reset(self, reset: Reset) -> Json:
        await self._leave()
        try:
            self._seat = await self._lobby.open(reset)
        except (BadReset, HarnessError) as error:
            return failed_reset(str(error))
        return opening(self._seat, self._address, self._lobby.environment.suite.restriction)

    async def _leave(self) -> None:
        seat, self._seat = self._seat, None
        if seat:
            await self._lobby.leave(seat)
