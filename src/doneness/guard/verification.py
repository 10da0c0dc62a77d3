"""Send a call, and decide from the records what it did."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolResult
from doneness.guard.arguments import Undecided
from doneness.guard.journal import State
from doneness.guard.policy import ToolPolicy
from doneness.guard.state import Snapshot, broken

TOOK_EFFECT = "the records show that the call took effect"
_POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class CallOutcome:
    state: State
    why: str
    reply: ToolResult
    """The server's, or an error in its place."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    policy: ToolPolicy
    arguments: Mapping[str, Json]
    read: Callable[[], Awaitable[Snapshot]]
    before: Snapshot
    conclusive: bool
    """Some promise did not hold before the call, so keeping them shows that it took effect."""
    settle_seconds: float

    async def of(self, send: Callable[[], Awaitable[ToolResult]]) -> CallOutcome:
        answered = True
        try:
            reply = await send()
        except HarnessError as error:
            answered, reply = False, ToolResult(f"Error: {error}", "execution_error")
        if not self.policy.promises:
            if reply.error and self.policy.irreversible:
                return CallOutcome("unknown", "nothing shows what the call did", reply)
            return CallOutcome("failed" if reply.error else "done", "the server's word", reply)
        try:
            after, problems = await self._settled()
        except Undecided as error:
            return CallOutcome("unknown", f"the guard cannot check: {error}", reply)
        if not problems and (not reply.error or self.conclusive):
            return CallOutcome("recovered" if reply.error else "done", TOOK_EFFECT, reply)
        if reply.error and after == self.before:
            if not answered:
                return CallOutcome("unknown", "the call may still take effect", reply)
            return CallOutcome("failed", "an error, and the records are as they were", reply)
        problem = problems[0] if problems else "they changed, though the tool reported an error"
        return CallOutcome("flagged", f"the records disagree: {problem}", reply)

    async def _settled(self) -> tuple[Snapshot, list[str]]:
        deadline = time.monotonic() + self.settle_seconds
        while True:
            after = await self.read()
            problems = broken(self.policy.promises, self.arguments, self.before, after)
            if not problems or time.monotonic() >= deadline:
                return after, problems
            await asyncio.sleep(_POLL_SECONDS)
