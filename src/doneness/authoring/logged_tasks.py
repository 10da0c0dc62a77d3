"""Makes a task of a logged conversation, by replaying its calls on the world's seed."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from doneness.agents import leaves
from doneness.authoring.chat_logs import LoggedConversation, read_log
from doneness.authoring.new_files import check_free
from doneness.authoring.recorded_steps import followed, known_arguments, without_unused_names
from doneness.authoring.recording import write_task
from doneness.core.brief import Brief, Line
from doneness.core.errors import InputError
from doneness.core.messages import DONE, Message, ToolCall, is_error
from doneness.core.protocols import Sandbox
from doneness.core.records import Change
from doneness.core.task import Call, Got, Say, Step, Task, filled
from doneness.state import as_document, significant, table_of
from doneness.suites.yaml import load


@dataclass(slots=True)
class _Turn:
    """A message of the user, and all that the agent did before the next one."""

    user: str
    messages: list[Message] = field(default_factory=list)
    """The agent's side, with the replies that the seed gives."""
    calls: list[Call] = field(default_factory=list)
    wrote: bool = False

    @property
    def answer(self) -> list[Step]:
        last = self.messages[-1:]
        return [Say(message.text) for message in last if message.role == "assistant"]


async def record_logs(
    suite_path: Path, logs: Sequence[Path], folder: Path, start: str | None = None
) -> AsyncIterator[tuple[Path, list[str] | InputError]]:
    """Write a task file for each conversation, and yield its notes or why it was left out.

    Each starts from the seed, or with the `given` and `now` of the task named `start`.
    """
    planned: dict[Path, LoggedConversation] = {}
    for log in logs:
        stem, found = "-".join(re.findall(r"\w[\w.-]*", log.stem)) or "log", read_log(log)
        for number, conversation in enumerate(found, start=1):
            path = folder / (f"{stem}-{number}.yaml" if found[1:] else f"{stem}.yaml")
            if planned.setdefault(path, conversation) is not conversation:
                raise InputError(f"another log would also be written to {path}", str(log))
    check_free(*planned)
    async with load(suite_path) as suite:
        if taken := {info.id for info in suite.infos()} & {path.stem for path in planned}:
            raise InputError(f"the suite has a task {min(taken)!r} already; rename the log")
        base = await (suite.task(start) if start else suite.blank_task())
        for path, conversation in planned.items():
            try:
                yield path, await _record(path, base, conversation)
            except InputError as error:
                yield path, error


async def _record(path: Path, base: Task, logged: LoggedConversation) -> list[str]:
    sandbox = await base.world.open(base.setup)
    try:
        replay = _Replay(sandbox, logged)
        turns = await replay.turns()
    finally:
        await sandbox.close()
    asked = [n for n, turn in enumerate(turns) if turn.user]
    if not asked:
        raise InputError("the conversation has no message of a user", logged.place)
    if turns[0].wrote and not turns[0].user:
        raise InputError("the agent changed records before the user spoke", logged.place)
    graded = [n for n in asked if turns[n].wrote]
    graded = graded or [n for n in asked if turns[n].calls][-1:] or asked[:1]
    script, steps = [], [*turns[graded[0]].calls, *turns[graded[0]].answer]
    for done, following in pairwise(graded):
        between = turns[done + 1 : following + 1]
        script.append(Line("closing", "\n".join(turn.user for turn in between)))
        if isinstance(steps[-1], Say):
            steps.pop()  # It may ask something that the scripted user cannot answer.
        steps += [Say("That is done. Is there anything else I can help you with?")]
        steps += [*(call for turn in between for call in turn.calls), *between[-1].answer]
    if not steps:
        raise InputError("the agent neither did nor said anything", logged.place)
    notes = replay.notes
    if script:
        notes.append("The user's later messages are joined in `script`. Check that they read well.")
    task = replace(
        base,
        history=tuple(_history(turns[: graded[0]])),
        user=Brief(turns[graded[0]].user, script=tuple(script)),
        faults=(),
    )
    return await write_task(path, task, without_unused_names(steps), replay.changes, notes)


def _history(turns: Sequence[_Turn]) -> Iterator[Message]:
    for turn in turns:
        yield from [Message("user", turn.user)] if turn.user else []
        yield from turn.messages


class _Replay:
    def __init__(self, sandbox: Sandbox, logged: LoggedConversation) -> None:
        self._sandbox, self._logged = sandbox, logged
        self._schemas = {tool.name: tool.input_schema for tool in sandbox.tools}
        self._logged_replies = {m.call_id: m.text for m in logged.messages if m.call_id}
        self._replies: dict[str, str] = {}
        self._new_ids: dict[tuple[str, str], Got] = {}
        self.changes: Sequence[Change] = []
        self.notes: list[str] = []

    async def turns(self) -> list[_Turn]:
        turns, answered = [_Turn("")], True
        for message in self._logged.messages:
            if message.role == "user" and message.text:
                turns += [_Turn("")] if answered else []
                turns[-1].user, answered = f"{turns[-1].user}\n{message.text}".strip(), False
            elif message.role == "assistant":
                answered = True
                if text := message.text.replace(DONE, "").strip():
                    turns[-1].messages.append(Message("assistant", text))
                for call in message.calls:
                    await self._call(call, turns[-1])
        return turns

    async def _call(self, call: ToolCall, turn: _Turn) -> None:
        logged = self._logged_replies.get(call.id)
        if call.problem or (logged is not None and is_error(logged)):
            return  # It did nothing then, and might do something now.
        if call.name not in self._schemas:
            self._note(f"The world has no tool {call.name}, so its calls are left out.")
            return
        name = f"step_{len(self._replies) + 1}"
        step = Call(
            call.name,
            followed(known_arguments(call, self._schemas[call.name]), self._new_ids),
            name,
        )
        arguments = filled(step.arguments, self._replies)
        result = await self._sandbox.call(call.name, arguments)
        before = self.changes
        self.changes = significant(self._sandbox.baseline.schema, await self._sandbox.changes())
        if result.error is not None or is_error(result.text):
            if logged and result.text.strip().endswith(logged) and self.changes == before:
                return  # The log has the same refusal, with no sign of an error.
            raise InputError(
                f"{call.name} did not fail in the log, but fails on the seed: {result.text[:300]}\n"
                "Put the rows that it needs in the seed, or start from a --task that gives them",
                self._logged.place,
            )
        self._replies[name] = result.text
        turn.calls.append(step)
        turn.messages.append(Message("assistant", calls=(replace(call, arguments=arguments),)))
        turn.messages.append(Message("tool", result.text, call_id=call.id))
        turn.wrote |= self.changes != before
        if logged is not None:
            made = [c for c in self.changes if c.before is None and c not in before]
            self._compare(step, logged, made)

    def _compare(self, step: Call, logged: str, made: Sequence[Change]) -> None:
        """Follow the ids of new rows from the log to the replay, and note other differences."""
        then = dict(leaves(as_document(logged)))
        now = dict(leaves(as_document(self._replies[step.name or ""].strip())))
        schema, ids = self._sandbox.baseline.schema, set()
        for change in made:
            if len(key := table_of(schema, change.table).key) != 1:
                continue
            paths = [path for path in then if str(now.get(path)) == str(change.row.get(key[0]))]
            paths.sort(key=lambda path: not (path and str(path[-1]).endswith(key[0])))
            for path in paths[:1]:
                self._new_ids[change.table, str(then[path])] = Got(step.name or "", path)
                ids.add(path)
        for path in (path for path in then | now if path not in ids):
            if then.get(path) != now.get(path):
                where = f" at {'.'.join(map(str, path))}" if path else ""
                cause = f"On the seed, the reply of {step.tool} differs from the log's{where}."
                self._note(f"{cause} Check that the job is still the right one.")
                return

    def _note(self, note: str) -> None:
        self.notes += [note] if note not in self.notes else []
