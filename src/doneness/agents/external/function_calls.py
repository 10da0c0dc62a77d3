"""A call that the episode schedules, and that the agent's own thread carries out."""

import asyncio
from concurrent.futures import Future
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from doneness.agents.external.turn import AgentTools, EpisodeOver
from doneness.core.direct import BoundArguments, DirectAccess
from doneness.core.errors import HarnessError, Refusal
from doneness.core.messages import Json, ToolResult
from doneness.worlds import reply_text

_FAULTS = {
    "fault:lost-reply": TimeoutError,
    "fault:outage": ConnectionError,
    "fault:rate-limit": ConnectionError,
    "fault:denied": PermissionError,
}


class FunctionCall:
    value: Any = None
    error: BaseException | None = None

    def __init__(
        self, tools: AgentTools, direct: DirectAccess, name: str, arguments: dict[str, Any]
    ) -> None:
        self._tools, self._direct, self._name = tools, direct, name
        self._result: ToolResult | None = None
        self.may_run: Future[bool] = Future()
        """False if a fault, the guard or a limit has answered in the function's place."""
        self.finished: Future[None] = Future()
        self.finished.set_running_or_notify_cancel()
        plain = {key: _plain(value) for key, value in arguments.items()}

        async def call() -> Any:
            try:
                bound = BoundArguments(direct.without_credentials(plain), self._run)
                return await tools.make_call(name, bound)
            finally:
                if not self.may_run.done():
                    self.may_run.set_result(False)

        self.reply = tools.from_thread(call)

    async def _run(self) -> ToolResult:
        self.may_run.set_result(True)
        try:
            await asyncio.wrap_future(self.finished)
        except asyncio.CancelledError:
            if self._tools.calls_under_way > 1:
                raise HarnessError(
                    f"{self._name} did not return while another call was waiting for it. A "
                    "function that uses turn.services or turn.call is recorded through them: "
                    "take doneness.recorded off it"
                ) from None
            raise
        hide = self._direct.without_credentials
        if self.error is not None:
            text = hide(f"Error: {type(self.error).__name__}: {self.error}")
            self._result = ToolResult(text, "execution_error")
        else:
            value = hide(_plain(self.value))
            self._result = ToolResult("" if value is None else reply_text(value))
        return self._result

    def outcome(self) -> Any:
        """Return or raise what the function did, or what took its place."""
        if self.reply.cancelled() or (reply := self.reply.result()) is None:
            raise EpisodeOver
        if self._result and (reply.text, reply.error) == (self._result.text, self._result.error):
            if self.error is not None:
                raise self.error
            return self.value
        if reply.error is None:
            return reply.text
        kind = next((_FAULTS[note] for note in reply.notes if note in _FAULTS), Refusal)
        raise kind(reply.text.removeprefix("Error: "))


def _plain(value: Any) -> Json:
    """What is not JSON, such as a connection, is named by its type. An iterator is not used up."""
    if isinstance(value, dict) or (type(value).__name__ == "Row" and hasattr(value, "keys")):
        return {str(key): _plain(item) for key, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    named = f"<{type(value).__name__}>"
    if hasattr(value, "__next__"):
        return named
    try:
        return to_jsonable_python(value, bytes_mode="hex")
    except (PydanticSerializationError, ValueError):
        return named
