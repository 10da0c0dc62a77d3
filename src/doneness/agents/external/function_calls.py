"""A call that the episode schedules, and that the agent's own thread carries out."""

import asyncio
from concurrent.futures import Future
from fnmatch import fnmatchcase
from itertools import product
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from doneness.agents.external.turn import AgentTools, EpisodeOver
from doneness.core.direct import BoundArguments, DirectAccess
from doneness.core.errors import HarnessError, Refusal
from doneness.core.messages import Json, ToolResult
from doneness.core.target import CallTo, Consent, IdentityCheck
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
        self.inner: list[str] = []
        """The recorded functions that this one has called."""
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
        self._refuse_unseen_calls()
        hide = self._direct.without_credentials
        if self.error is not None:
            text = hide(f"Error: {type(self.error).__name__}: {self.error}")
            self._result = ToolResult(text, "execution_error")
        else:
            value = hide(_plain(self.value))
            self._result = ToolResult("" if value is None else reply_text(value))
        return self._result

    def _refuse_unseen_calls(self) -> None:
        """A rule on an inner function holds only if the outer one has that rule too."""
        if not self.inner or (target := self._tools.episode.task.target) is None:
            return
        firsts = [
            r.first.call if isinstance(r.first, IdentityCheck) else r.first for r in target.order
        ]
        needed = [[call.tool] for call in (*firsts, *target.calls) if isinstance(call, CallTo)]
        conditions = ["consent" if isinstance(first, Consent) else first for first in firsts]
        rules = list(zip(conditions, target.order, strict=True))
        ruled = [[rule.then.tool for own, rule in rules if own == one] for one in conditions]
        for globs, inner in product([*needed, *ruled], self.inner):
            outer_fits, inner_fits = (
                any(fnmatchcase(n, g) for g in globs) for n in (self._name, inner)
            )
            if inner_fits and not outer_fits:
                raise HarnessError(
                    f"{inner} ran inside {self._name}, which alone is a call, so the task's rule "
                    f"on it cannot apply. Take doneness.recorded off {self._name}"
                )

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
