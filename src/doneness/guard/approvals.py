"""Human approval of held calls, from a terminal or a hook, and notices of flagged ones."""

import asyncio
import inspect
import math
import sys
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

from doneness.core.messages import Json
from doneness.guard.journal import GuardedCall, Journal
from doneness.guard.policy import Policy
from doneness.guard.view import as_text
from doneness.system import in_thread, user_code

_POLL_SECONDS = 0.1
_FLAG_SECONDS = 10
_PROGRESS_SECONDS = 2.0


class Approver(Protocol):
    async def ask(self, call: GuardedCall, journal: Journal) -> None:
        """Return once the journal has an answer for the call, or has let it expire."""

    async def tell(self, call: GuardedCall) -> None: ...


@dataclass(frozen=True, slots=True)
class Notice:
    """The argument of the `approver` and `on_flag` hooks."""

    id: int
    tool: str
    arguments: Json
    why: str
    records: Json
    text: str
    """All of the above for a person to read, with nothing in it that steers a terminal."""

    @classmethod
    def of(cls, call: GuardedCall) -> Self:
        return cls(call.id, call.tool, call.arguments, call.why, call.records, as_text(call))


@dataclass(frozen=True, slots=True)
class Patience:
    """How long a held call keeps the agent waiting, and how the agent hears of it meanwhile."""

    until: float = math.inf
    report: Callable[[str], None] = lambda message: None

    @classmethod
    def of(cls, seconds: float, report: Callable[[str], None]) -> Self:
        return cls(time.monotonic() + seconds, report)

    async def wait(self, answer: Awaitable[None], progress: str) -> None:
        asking = asyncio.ensure_future(answer)
        try:
            while True:
                self.report(progress)
                left = self.until - time.monotonic()
                if (await asyncio.wait([asking], timeout=min(left, _PROGRESS_SECONDS)))[0]:
                    return asking.result()
                if left <= _PROGRESS_SECONDS:
                    return None
        finally:
            asking.cancel()


class HumanApprover:
    """Asks at a terminal and through the hook. The first answer decides."""

    def __init__(self, policy: Policy) -> None:
        self._asking: dict[int, asyncio.Task[None]] = {}
        self._approver = _hook(policy, "approver", policy.file.approver)
        self._on_flag = _hook(policy, "on_flag", policy.file.on_flag)

    async def ask(self, call: GuardedCall, journal: Journal) -> None:
        # A case is put to the person once, and stays there while the agent comes and goes.
        if call.id not in self._asking:
            print(as_text(call), file=sys.stderr)
            self._asking[call.id] = asyncio.create_task(self._until_answered(call, journal))
        await asyncio.shield(self._asking[call.id])

    def close(self) -> None:
        for task in self._asking.values():
            task.cancel()

    async def _until_answered(self, call: GuardedCall, journal: Journal) -> None:
        hook = asyncio.create_task(self._ask_hook(call, journal))
        try:
            while (now := journal.case(call.id)) is not None and now.state == "held":
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            hook.cancel()
            del self._asking[call.id]

    async def _ask_hook(self, call: GuardedCall, journal: Journal) -> None:
        if self._approver is None:
            return
        try:
            answer = await _called(self._approver, call)
        except (Exception, SystemExit) as error:
            print(f"The approver hook failed on case {call.id}: {error!r}", file=sys.stderr)
            journal.move(call.id, ["held"], "refused", "the approver could not be reached")
            return
        # Only True approves: "no" is truthy. None leaves the case to a terminal.
        if answer is True:
            journal.move(call.id, ["held"], "approved", "approved through the hook")
        elif answer is not None:
            journal.move(call.id, ["held"], "rejected", "a person rejected it")

    async def tell(self, call: GuardedCall) -> None:
        print(as_text(call), file=sys.stderr)
        try:
            if self._on_flag is not None:
                await asyncio.wait_for(_called(self._on_flag, call), _FLAG_SECONDS)
        except (Exception, SystemExit) as error:
            print(f"The on_flag hook failed on case {call.id}: {error!r}", file=sys.stderr)


def _hook(policy: Policy, key: str, spec: str | None) -> Callable[[Notice], Any] | None:
    if spec is None:
        return None
    function: object = user_code.load(spec, policy.folder)
    if not callable(function):
        raise policy.document.error(f"{key} names a function, as in hooks.py:{key}", key)
    return function


async def _called(hook: Callable[[Notice], Any], call: GuardedCall) -> Any:
    result = await in_thread(lambda: hook(Notice.of(call)))
    return await result if inspect.isawaitable(result) else result
