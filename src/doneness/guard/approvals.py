"""Waiting for a person's answer, from a terminal or a hook, and telling them of flags."""

import asyncio
import inspect
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

from doneness.core.messages import Json
from doneness.guard.journal import GuardedCall, Journal
from doneness.guard.policy import Policy
from doneness.guard.view import as_text
from doneness.system import in_thread, user_code

_POLL_SECONDS = 0.1
_FLAG_SECONDS = 10


class Approver(Protocol):
    async def ask(self, case: GuardedCall, journal: Journal) -> None:
        """Return once the case is answered in the journal, or the time for that is up."""

    async def tell(self, case: GuardedCall) -> None: ...


@dataclass(frozen=True, slots=True)
class Notice:
    """What a hook is given."""

    id: int
    tool: str
    arguments: Json
    why: str
    records: Json
    text: str
    """All of the above for a person to read, with nothing in it that steers a terminal."""

    @classmethod
    def of(cls, case: GuardedCall) -> Self:
        return cls(case.id, case.tool, case.arguments, case.why, case.records, as_text(case))


class HumanApprover:
    """Whoever answers first, at a terminal or through the hook, decides."""

    def __init__(self, policy: Policy) -> None:
        self._seconds = policy.file.wait_seconds
        self._approver = _hook(policy, "approver", policy.file.approver)
        self._on_flag = _hook(policy, "on_flag", policy.file.on_flag)

    async def ask(self, case: GuardedCall, journal: Journal) -> None:
        print(as_text(case), file=sys.stderr)
        deadline = time.monotonic() + self._seconds
        asking = asyncio.create_task(self._ask_hook(case, journal))
        try:
            while time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
                now = journal.case(case.id)
                if now is None or now.state != "held":
                    return
        finally:
            asking.cancel()

    async def _ask_hook(self, case: GuardedCall, journal: Journal) -> None:
        if self._approver is None:
            return
        try:
            answer = await _called(self._approver, case)
        except (Exception, SystemExit) as error:
            print(f"The approver hook failed on case {case.id}: {error!r}", file=sys.stderr)
            journal.move(case.id, ["held"], "refused", "the approver could not be reached")
            return
        # Only True approves: "no" is truthy. None leaves the case to a terminal.
        if answer is True:
            journal.move(case.id, ["held"], "approved", "approved through the hook")
        elif answer is not None:
            journal.move(case.id, ["held"], "rejected", "a person rejected it")

    async def tell(self, case: GuardedCall) -> None:
        print(as_text(case), file=sys.stderr)
        try:
            if self._on_flag is not None:
                await asyncio.wait_for(_called(self._on_flag, case), _FLAG_SECONDS)
        except (Exception, SystemExit) as error:
            print(f"The on_flag hook failed on case {case.id}: {error!r}", file=sys.stderr)


def _hook(policy: Policy, key: str, spec: str | None) -> Callable[[Notice], Any] | None:
    if spec is None:
        return None
    function: object = user_code.load(spec, policy.folder)
    if not callable(function):
        raise policy.document.error(f"{key} names a function, as in hooks.py:{key}", key)
    return function


async def _called(hook: Callable[[Notice], Any], case: GuardedCall) -> Any:
    result = await in_thread(lambda: hook(Notice.of(case)))
    return await result if inspect.isawaitable(result) else result
