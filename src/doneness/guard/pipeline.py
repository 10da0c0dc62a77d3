"""The guard's steps for one call: rules, duplicate check, approval, sending, verification."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.guard.approvals import Approver
from doneness.guard.arguments import Undecided, alike_in, same_call, with_defaults
from doneness.guard.journal import UNDER_WAY, UNSENT, GuardedCall, Journal, State
from doneness.guard.policy import Policy, ToolPolicy
from doneness.guard.rules import ruling_on
from doneness.guard.state import Backend, Snapshot, broken

_POLL_SECONDS = 0.2
_TOOK_EFFECT = "the records show that the call took effect"


@dataclass(frozen=True, slots=True)
class Guard:
    policy: Policy
    journal: Journal
    backend: Backend
    approver: Approver
    one_write_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Another call between a write and the look at its result would be taken for that result."""

    async def call(
        self,
        tool: ToolSpec,
        arguments: Mapping[str, Json],
        send: Callable[[], Awaitable[ToolResult]],
    ) -> ToolResult:
        """Guard one call. `send` runs at most once, and raises `HarnessError` on no reply."""
        pipeline = _Pipeline(self, tool, arguments, send)
        result = await pipeline.result()
        return replace(result, notes=(*result.notes, *(f"guard:{n}" for n in pipeline.notes)))


class _Stop(Exception):
    """The call does not go out."""

    def __init__(self, state: State, why: str) -> None:
        super().__init__(why)
        self.state = state


class _Pipeline:
    def __init__(
        self,
        guard: Guard,
        tool: ToolSpec,
        arguments: Mapping[str, Json],
        send: Callable[[], Awaitable[ToolResult]],
    ) -> None:
        self._guard, self._journal, self._file = guard, guard.journal, guard.policy.file
        self._tool, self._arguments, self._send = tool, arguments, send
        self._values = with_defaults(arguments, tool)
        self._policy = self._file.tools.get(tool.name, ToolPolicy())
        self._id = 0
        self._compared: list[tuple[GuardedCall, Snapshot]] = []
        """Earlier calls that this one may repeat, each with its records as they were found."""
        self._abandoned = False
        self.notes: list[str] = []

    async def result(self) -> ToolResult:
        try:
            shown = await self._cleared()
            if not self._policy.promises:
                return await self._sent([], shown)
            async with self._guard.one_write_at_a_time:
                return await self._sent(await self._read_promised(), shown)
        except (_Stop, Undecided, HarnessError) as error:
            return self._stopped(error)
        except asyncio.CancelledError:
            # Whoever stopped waiting takes the call for undone, so it must not go out later.
            self._record(UNSENT, "expired", "the agent stopped waiting")
            raise

    def _stopped(self, error: Exception) -> ToolResult:
        state = error.state if isinstance(error, _Stop) else "refused"
        why = str(error) if isinstance(error, _Stop) else f"the guard cannot decide: {error}"
        self._record(UNSENT, state, why)
        self.notes.append(state)
        if state == "skipped":
            return ToolResult(f"Not sent again: {why}.", may_have_written=False)
        text = f"Error: the guard did not send this call: {why.rstrip('.')}."
        return ToolResult(text, "execution_error", may_have_written=False)

    def _record(self, origins: Sequence[State], state: State, why: str, **kept: Json) -> None:
        """For outcomes: a journal that fails now leaves the case under way, which is safe."""
        with suppress(HarnessError):
            self._journal.move(self._id, origins, state, why, **kept)

    async def _cleared(self) -> Json:
        """Returns the records that a person saw, if one was asked."""
        is_same = partial(same_call, self._arguments, tool=self._tool, names=self._policy.same)
        self._id, earlier = self._journal.open_case(
            self._tool.name,
            self._arguments,
            is_same if self._policy.irreversible else None,
            self._file.repeat_hours,
        )
        ruling = ruling_on(self._guard.policy, self._tool, self._arguments)
        if ruling.action == "refuse":
            raise _Stop("refused", ruling.why)
        for case in earlier:
            if case.state in UNDER_WAY:
                raise _Stop("refused", f"the same call is still under way as case {case.id}")
        whys = [ruling.why] if ruling.action == "hold" else []
        for case in reversed(earlier):
            if doubt := await self._as_repeat_of(case):
                whys.append(doubt)
                break
        return await self._approved("; ".join(whys)) if whys else None

    async def _as_repeat_of(self, earlier: GuardedCall) -> str | None:
        """Why a person must look, or None if the earlier call is known to have done nothing."""
        if earlier.state == "done":
            return f"the same call was already carried out as case {earlier.id}"
        if promises := self._policy.promises:
            # By its own arguments: a call that only looks alike may concern other records.
            values, before = with_defaults(earlier.arguments, self._tool), earlier.before
            now = await self._read_promised(earlier)
            self._compared.append((earlier, now))
            conclusive = bool(broken(promises, values, before, before))
            undone = earlier.state == "cleared" or (earlier.state == "failed" and conclusive)
            if undone and now == before:
                return None
            if conclusive and not broken(promises, values, before, now):
                self._journal.move(earlier.id, ("unknown", "failed"), "recovered", _TOOK_EFFECT)
                used = [name for promise in promises for name in promise.arguments_used()]
                if alike_in(used, values, self._values) and same_call(
                    values, self._values, self._tool, None
                ):
                    why = f"the records show that case {earlier.id} already did this"
                    raise _Stop("skipped", why)
                return f"it may repeat case {earlier.id}, which took effect"
        return f"it repeats case {earlier.id}, which may have been carried out"

    async def _approved(self, why: str) -> Json:
        records = await self._read_shown()
        self._journal.move(self._id, ["checking"], "held", why, records=records)
        self.notes.append("held")
        await self._guard.approver.ask(self._current(), self._journal)
        self._journal.move(self._id, ["held"], "expired", f"{why}, and nobody approved it in time")
        case = self._current()
        if case.state != "approved":
            raise _Stop(case.state, case.why)
        self.notes.append("approved")
        return records

    def _current(self) -> GuardedCall:
        if (case := self._journal.case(self._id)) is None:
            raise Undecided("its journal has lost the case")
        return case

    async def _read_promised(self, of: GuardedCall | None = None) -> Snapshot:
        values = self._values if of is None else with_defaults(of.arguments, self._tool)
        return await self._guard.backend.read(self._policy.promises, values)

    async def _read_shown(self) -> Json:
        reads = self._policy.show or self._policy.promises
        shown: dict[str, list[Json]] = {}
        found = await self._guard.backend.read(reads, self._values)
        for read, rows in zip(reads, found, strict=True):
            shown.setdefault(read.name, []).extend(rows)
        return shown

    async def _sent(self, before: Snapshot, shown: Json) -> ToolResult:
        # Also finds promises that cannot be checked. Those that hold already can prove nothing.
        conclusive = bool(broken(self._policy.promises, self._values, before, before))
        if shown is not None and await self._read_shown() != shown:
            raise _Stop("refused", "the records changed after the person saw them")
        for earlier, found in self._compared:
            if await self._read_promised(earlier) != found:
                raise _Stop("refused", f"case {earlier.id} may have taken effect in the meantime")
        origin: State = "checking" if shown is None else "approved"
        why = "a rule allows it" if shown is None else "a person approved it"
        if not self._journal.move(self._id, [origin], "sent", why, before=before):
            raise Undecided("its case was closed meanwhile")
        sending = asyncio.create_task(self._outcome(before, conclusive))
        try:
            return await asyncio.shield(sending)
        except asyncio.CancelledError:
            self._abandoned = True
            while not sending.done():  # The next write must wait for this one's check.
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([sending])
            raise

    async def _outcome(self, before: Snapshot, conclusive: bool) -> ToolResult:
        answered = True
        try:
            reply = await self._send()
        except HarnessError as error:
            answered, reply = False, ToolResult(f"Error: {error}", "execution_error")
        if not self._policy.promises:
            if reply.error and self._policy.irreversible:
                return await self._in_doubt("unknown", reply, "nothing shows what the call did")
            self._record(["sent"], "failed" if reply.error else "done", "the server's word")
            return reply
        try:
            after, problems = await self._settled(before)
        except Undecided as error:
            return await self._in_doubt("unknown", reply, f"the guard cannot check: {error}")
        if not problems and (not reply.error or conclusive):
            delivered = not (reply.error or self._abandoned)
            self._record(["sent"], "done" if delivered else "recovered", _TOOK_EFFECT)
            if not reply.error:
                return reply
            self.notes.append("recovered")
            text = f"Done: {_TOOK_EFFECT}, so do not repeat it. Its reply was: {reply.text}"
            return replace(reply, text=text, error=None, may_have_written=True)
        if reply.error and after == before:
            if not answered:
                return await self._in_doubt("unknown", reply, "the call may still take effect")
            self._record(["sent"], "failed", "an error, and the records are as they were")
            return reply
        problem = problems[0] if problems else "they changed, though the tool reported an error"
        return await self._in_doubt("flagged", reply, f"the records disagree: {problem}")

    async def _settled(self, before: Snapshot) -> tuple[Snapshot, list[str]]:
        deadline = time.monotonic() + self._file.settle_seconds
        while True:
            after = await self._read_promised()
            problems = broken(self._policy.promises, self._values, before, after)
            if not problems or time.monotonic() >= deadline:
                return after, problems
            await asyncio.sleep(_POLL_SECONDS)

    async def _in_doubt(self, state: State, reply: ToolResult, why: str) -> ToolResult:
        self._record(["sent"], state, f"{why} (the tool replied: {reply.text[:500]})")
        self.notes.append(state)
        with suppress(HarnessError, Undecided):
            await self._guard.approver.tell(self._current())
        text = (
            f"Error: do not report this as done, because {why}. It is flagged for a person as "
            f"case {self._id}. The tool replied: {reply.text}"
        )
        return replace(reply, text=text, error="execution_error", may_have_written=True)
