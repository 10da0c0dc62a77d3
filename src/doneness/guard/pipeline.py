"""The guard's steps for one call: rules, duplicate check, approval, sending, verification."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakValueDictionary

from doneness.core.errors import HarnessError
from doneness.core.messages import Json, ToolResult, ToolSpec
from doneness.guard.approvals import Approver, Patience
from doneness.guard.arguments import (
    Undecided,
    about_another_matter,
    alike_in,
    same_call,
    with_defaults,
)
from doneness.guard.journal import IN_DOUBT, UNDER_WAY, UNSENT, GuardedCall, Journal, State
from doneness.guard.locks import RecordLocks
from doneness.guard.policy import Policy, Read, ToolPolicy
from doneness.guard.rules import Ruling, ruling_on
from doneness.guard.state import Backend, Snapshot, broken
from doneness.guard.verification import TOOK_EFFECT, Verification
from doneness.mcp import without_secrets
from doneness.system import HIDDEN, Secrets

_UNHEARD = f"{TOOK_EFFECT}, which the agent was not told"
_HELD: tuple[State, ...] = ("held", "approved")


@dataclass(frozen=True, slots=True)
class Guard:
    policy: Policy
    journal: Journal
    backend: Backend
    approver: Approver
    secrets: Secrets = field(default_factory=Secrets)
    locks: RecordLocks = field(default_factory=RecordLocks)
    waiting: "WeakValueDictionary[int, _Pipeline]" = field(default_factory=WeakValueDictionary)
    """The latest request for each held case. A client may have left an earlier one in silence."""

    async def call(
        self,
        tool: ToolSpec,
        arguments: Mapping[str, Json],
        send: Callable[[], Awaitable[ToolResult]],
        patience: Patience | None = None,
    ) -> ToolResult:
        """Guard one call. `send` runs at most once, and raises `HarnessError` on no reply."""
        pipeline = _Pipeline(self, tool, arguments, send, patience or Patience())
        result = await pipeline.result()
        return replace(result, notes=(*result.notes, *(f"guard:{n}" for n in pipeline.notes)))


class _Stop(Exception):
    """The call does not go out."""

    def __init__(self, state: State, why: str) -> None:
        super().__init__(why)
        self.state = state


class _Unanswered(Exception):
    """This request ends, and its case goes on. The message is for the agent."""


class _Pipeline:
    def __init__(
        self,
        guard: Guard,
        tool: ToolSpec,
        arguments: Mapping[str, Json],
        send: Callable[[], Awaitable[ToolResult]],
        patience: Patience,
    ) -> None:
        self._guard, self._journal, self._file = guard, guard.journal, guard.policy.file
        self._tool, self._arguments, self._send = tool, arguments, send
        self._patience = patience
        self._kept: Mapping[str, Json] = without_secrets(arguments, guard.secrets)
        """The arguments as the journal has them, and so as they compare with cases and rows."""
        self._values = with_defaults(self._kept, tool)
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
            async with self._guard.locks.holding(self._policy.promises, self._values):
                return await self._sent(await self._read_promised(), shown)
        except _Unanswered as waiting:
            return ToolResult(f"Error: {waiting}.", "execution_error", may_have_written=False)
        except (_Stop, Undecided, HarnessError) as error:
            return self._stopped(error)
        except asyncio.CancelledError:
            # A held case stays, but goes out only if the agent sends the call again.
            self._record(["checking"], "expired", "the agent stopped waiting")
            raise

    def _stopped(self, error: Exception) -> ToolResult:
        state = error.state if isinstance(error, _Stop) else "refused"
        why = str(error) if isinstance(error, _Stop) else f"the guard cannot decide: {error}"
        why = self._guard.secrets.hide_in_reply(why)
        self._record(UNSENT, state, why)
        if "held" in self.notes:
            with suppress(HarnessError):
                self._journal.answered(self._id)
        self.notes.append(state)
        if state == "skipped":
            return ToolResult(f"Not sent again: {why}.", may_have_written=False)
        text = f"Error: the guard did not send this call: {why.rstrip('.')}."
        return ToolResult(text, "execution_error", may_have_written=False)

    def _record(self, origins: Sequence[State], state: State, why: str) -> None:
        """For outcomes: a journal that fails now leaves the case under way, which is safe."""
        with suppress(HarnessError):
            why = self._guard.secrets.hide_in_reply(why)
            self._journal.move(self._id, origins, state, why)

    async def _cleared(self) -> Json:
        """Returns the records that a person saw, if one was asked."""
        if awaited := self._journal.awaited(self._tool.name, self._kept):
            case, compared = awaited
            self._id = case.id
            self.notes.append("held")
            self._ruling()  # The file may have been edited since.
            self._compared = [(self._case(number), found) for number, found in compared]
            return await self._approved()
        is_same = partial(same_call, self._kept, tool=self._tool, names=self._policy.same)
        self._id, earlier = self._journal.open_case(
            self._tool.name,
            self._kept,
            is_same if self._policy.irreversible else None,
            self._file.repeat_hours,
        )
        ruling = self._ruling()
        for case in earlier:
            if case.state in UNDER_WAY:
                hint = "" if case.state not in _HELD else "; send it exactly as it was first sent"
                raise _Stop("refused", f"the same call is still under way as case {case.id}{hint}")
        whys = [ruling.why] if ruling.action == "hold" else []
        for case in reversed(earlier):
            if doubt := await self._as_repeat_of(case):
                whys.append(doubt)
                break
        if not whys:
            return None
        self._journal.hold(
            self._id,
            "; ".join(whys),
            records=await self._read_shown(),
            compared=[(case.id, found) for case, found in self._compared],
            seconds=self._file.wait_seconds,
            grace=self._file.approval_seconds,
        )
        self.notes.append("held")
        return await self._approved()

    def _ruling(self) -> Ruling:
        ruling = ruling_on(self._guard.policy, self._tool, self._arguments)
        if ruling.action == "refuse":
            raise _Stop("refused", ruling.why)
        return ruling

    def _is_new_matter(self, earlier: GuardedCall) -> bool:
        """An agent rewords a call that it thinks has failed, not one that it was told is done."""
        told = earlier.state == "done" or (earlier.state, earlier.why) == ("recovered", TOOK_EFFECT)
        created = [promise for promise in self._policy.promises if promise.created is not None]
        names = [name for promise in created for name in promise.arguments_used()]
        if not told or self._policy.same is not None or created != self._policy.promises:
            return False
        return about_another_matter(self._kept, earlier.arguments, self._tool, names)

    async def _as_repeat_of(self, earlier: GuardedCall) -> str | None:
        """Why a person must look, or None if the earlier call is known to have done nothing."""
        if self._is_new_matter(earlier):
            return None
        if earlier.state == "done":
            return f"the same call was already carried out as case {earlier.id}"
        # Records cannot be looked up by arguments that were hidden.
        if (promises := self._policy.promises) and HIDDEN not in json.dumps(earlier.arguments):
            # By its own arguments: a call that only looks alike may concern other records.
            values, before = with_defaults(earlier.arguments, self._tool), earlier.before
            now = await self._read_promised(earlier)
            self._compared.append((earlier, now))
            conclusive = bool(broken(promises, values, before, before))
            undone = earlier.state == "cleared" or (earlier.state == "failed" and conclusive)
            if undone and now == before:
                return None
            if conclusive and not broken(promises, values, before, now):
                self._journal.move(earlier.id, ("unknown", "failed"), "recovered", _UNHEARD)
                used = [name for promise in promises for name in promise.arguments_used()]
                if alike_in(used, values, self._values) and same_call(
                    values, self._values, self._tool, None
                ):
                    why = f"the records show that case {earlier.id} already did this"
                    raise _Stop("skipped", why)
                return f"it may repeat case {earlier.id}, which took effect"
        return f"it repeats case {earlier.id}, which may have been carried out"

    async def _approved(self) -> Json:
        self._guard.waiting[self._id] = self
        if (case := self._case(self._id)).state == "held":
            progress = f"Held for a person as case {case.id}: {case.why}"
            await self._patience.wait(self._guard.approver.ask(case, self._journal), progress)
            case = self._case(self._id)
        if self._guard.waiting.get(self._id) is not self:
            raise _Unanswered(f"a later, identical call has taken over case {case.id}")
        if case.state == "held":
            raise _Unanswered(
                f"this call has not been carried out. It is held for a person as case {case.id}: "
                f"{case.why.rstrip('.')}. Send it again, with exactly the same arguments, to get "
                "the answer. If it is approved by then, it is carried out, once"
            )
        self._still_approved()
        self.notes.append("approved")
        return case.records

    def _still_approved(self) -> None:
        case = self._case(self._id)
        if case.state in ("rejected", "refused", "expired"):
            raise _Stop(case.state, case.why)
        if case.state != "approved":
            raise _Unanswered(f"an identical call has already gone out as case {case.id}")

    def _case(self, number: int) -> GuardedCall:
        if (case := self._journal.case(number)) is None:
            raise Undecided("its journal has lost the case")
        return case

    async def _read(self, reads: Sequence[Read], of: GuardedCall | None = None) -> Snapshot:
        values = with_defaults(self._arguments if of is None else of.arguments, self._tool)
        found = await self._guard.backend.read(reads, values)
        hidden: Snapshot = without_secrets(found, self._guard.secrets)
        return hidden

    async def _read_promised(self, of: GuardedCall | None = None) -> Snapshot:
        return await self._read(self._policy.promises, of)

    async def _read_shown(self) -> Json:
        reads = self._policy.show or self._policy.promises
        shown: dict[str, list[Json]] = {}
        found = await self._read(reads)
        for read, rows in zip(reads, found, strict=True):
            shown.setdefault(read.name, []).extend(rows)
        return shown

    async def _sent(self, before: Snapshot, shown: Json) -> ToolResult:
        # Also finds promises that cannot be checked. Those that hold already can prove nothing.
        conclusive = bool(broken(self._policy.promises, self._values, before, before))
        if shown is not None and await self._read_shown() != shown:
            self._still_approved()
            raise _Stop("refused", "the records changed after the person saw them")
        for earlier, found in self._compared:
            if await self._read_promised(earlier) != found:
                raise _Stop("refused", f"case {earlier.id} may have taken effect in the meantime")
        origin: State = "checking" if shown is None else "approved"
        why = "a rule allows it" if shown is None else "a person approved it"
        if not self._journal.move(self._id, [origin], "sent", why, before=before):
            if shown is not None:
                self._still_approved()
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
        outcome = await Verification(
            policy=self._policy,
            arguments=self._values,
            read=self._read_promised,
            before=before,
            conclusive=conclusive,
            settle_seconds=self._file.settle_seconds,
        ).of(self._send)
        state, reply = outcome.state, outcome.reply
        why = self._guard.secrets.hide_in_reply(outcome.why)
        if state in IN_DOUBT:
            self._record(["sent"], state, f"{why} (the tool replied: {reply.text[:500]})")
            self.notes.append(state)
            with suppress(HarnessError, Undecided):
                await self._guard.approver.tell(self._case(self._id))
            text = (
                f"Error: do not report this as done, because {why}. It is flagged for a person as "
                f"case {self._id}. The tool replied: {reply.text}"
            )
            return ToolResult(text, "execution_error", notes=reply.notes)
        if self._abandoned and outcome.why == TOOK_EFFECT:
            self._record(["sent"], "recovered", _UNHEARD)
        else:
            self._record(["sent"], state, why)
        if state != "recovered":
            return reply
        self.notes.append(state)
        text = f"Done: {why}, so do not repeat it. Its reply was: {reply.text}"
        return ToolResult(text, notes=reply.notes)
