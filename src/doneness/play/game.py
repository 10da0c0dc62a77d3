"""One episode with a person as the agent. Until it ends, it shows only what an agent sees."""

import asyncio
import io
import json
import math
import random
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from rich.console import Console

from doneness.agents import open_participants
from doneness.core.attempt import Attempt
from doneness.core.errors import FatalError, InputError
from doneness.core.messages import Message
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo
from doneness.episode import Episode
from doneness.play.choices import Choices, Shown
from doneness.play.signatures import signature
from doneness.play.steps import VERBS, calls_in
from doneness.report import print_said_and_done, printable
from doneness.runner import OpenEndedRun, provenance_of
from doneness.state import describe, significant
from doneness.suites import SuiteSource, load_suite

HELP = "\n".join(VERBS.values())
_SECONDS_TO_WAIT_FOR_RUN = 20
_UNGRADED = 3


def play_order(infos: Sequence[TaskInfo], seed: int) -> list[TaskInfo]:
    """Shuffle the tasks so that every scenario comes once before any comes twice."""
    shuffled = random.Random(seed).sample(list(infos), len(infos))
    by_scenario: dict[tuple[str, str], list[TaskInfo]] = defaultdict(list)
    for info in shuffled:
        by_scenario[info.domain, info.scenario].append(info)
    return [info for row in zip_longest(*by_scenario.values()) for info in row if info]


@asynccontextmanager
async def open_game(choices: Choices) -> AsyncIterator["Game"]:
    async with (
        load_suite(choices.suite, choices.options) as suite,
        open_participants(choices.roles) as participants,
    ):
        task = await _chosen(suite, choices)
        if choices.out:
            (await _open_run(choices.out, choices, suite)).close()  # Refuse before the game.
        untimed = replace(task, limits=replace(task.limits, seconds=math.inf))
        episode = await Episode.start(untimed, participants)
        try:
            yield Game(episode, task, suite, choices)
        finally:
            await episode.close()


async def _chosen(suite: Suite, choices: Choices) -> Task:
    infos = suite.select(choices.globs)
    if not infos:
        raise InputError("the suite has no task", choices.suite)
    # Over all of them, since naming the one that was picked would give it away.
    choices.roles.check(infos, live_agent=True)
    if choices.seed is None and choices.position is None:
        return await suite.task(random.choice(infos).id)
    position = choices.position or 1
    if position > len(infos):
        raise InputError(f"there are only {len(infos)} tasks", "--position")
    return await suite.task(play_order(infos, choices.seed or 0)[position - 1].id)


async def _open_run(folder: Path, choices: Choices, suite: Suite) -> OpenEndedRun:
    """Players who share a run each hold it for a moment, so a refusal is worth waiting out."""
    source = SuiteSource.of(choices.suite, choices.options)
    origin = provenance_of(source, suite, choices.roles, choices.name)
    deadline = asyncio.get_running_loop().time() + _SECONDS_TO_WAIT_FOR_RUN
    while True:
        try:
            return OpenEndedRun(folder, origin, suite)
        except InputError as error:
            busy = "another process" in str(error)
            if not busy or asyncio.get_running_loop().time() > deadline:
                raise
        await asyncio.sleep(random.uniform(0.02, 0.2))


class Game:
    def __init__(self, episode: Episode, task: Task, suite: Suite, choices: Choices) -> None:
        self._episode, self._task, self._suite, self._choices = episode, task, suite, choices

    def opening(self, how_to_go_on: str) -> Shown:
        # What follows the policy, such as the date, differs from task to task.
        own = self._episode.instructions[1:]
        parts = [*own] if self._choices.brief else [self._policy(), self._tools()]
        parts += [f"== Commands ==\n{how_to_go_on}", self._conversation()]
        return Shown(printable("\n\n".join(parts)))

    async def act(self, words: Sequence[str]) -> Shown:
        try:
            if words[0] == "quit":
                return Shown("Given up. Nothing was graded or stored.", over=True)
            said = await self._act(words[0], words[1:])
        except InputError as error:
            return Shown(error=printable(f"{error}"), status=2)
        if not self._episode.done:
            return Shown(printable(said))
        ending = await self._ending()
        text = "\n\n".join(filter(None, [printable(said), ending.text]))
        return replace(ending, text=text)

    async def _act(self, verb: str, rest: Sequence[str]) -> str:
        if verb not in VERBS:
            raise InputError(unknown("command", verb, VERBS))
        if verb == "call":
            return await self._step(Message("assistant", calls=calls_in(rest, self._episode.tools)))
        if verb == "say":
            if not (text := " ".join(rest).strip()):
                raise InputError("write say TEXT")
            return await self._step(Message("assistant", text))
        if verb == "tools" and rest:
            return "\n".join(map(self._schema, rest))
        if rest:
            raise InputError(f"{verb} takes no words after it")
        if verb == "finish":
            self._episode.end("stopped")
            return ""
        views = {"show": self._conversation, "policy": self._policy, "tools": self._tools}
        return views[verb]() if verb in views else HELP

    async def _step(self, message: Message) -> str:
        before = len(self._episode.transcript)
        try:
            await self._episode.step(message)
        except FatalError:
            return ""  # The episode has ended with this as its cause.
        return "\n".join(self._lines(before + 1))

    def _policy(self) -> str:
        return "== Instructions ==\n" + "\n\n".join(self._episode.instructions).strip()

    def _tools(self) -> str:
        return "== Tools (? marks an optional argument) ==\n" + "\n".join(
            map(signature, self._episode.tools)
        )

    def _schema(self, name: str) -> str:
        tools = {tool.name: tool for tool in self._episode.tools}
        if name not in tools:
            raise InputError(unknown("tool", name, tools))
        schema = json.dumps(tools[name].input_schema, ensure_ascii=False)
        return f"{signature(tools[name])}\n{schema}"

    def _conversation(self) -> str:
        return "\n".join(["== Conversation ==", *self._lines(0)])

    def _lines(self, start: int) -> Iterator[str]:
        transcript = self._episode.transcript
        names = {call.id: call.name for message in transcript for call in message.calls}
        for message in transcript[start:]:
            if message.role == "tool":
                yield f"{names.get(message.call_id or '', 'tool')} -> {message.text}"
            elif message.text:
                yield f"{'user' if message.role == 'user' else 'you'}: {message.text}"
            for call in message.calls:
                yield f"call {call.name} {json.dumps(dict(call.arguments), ensure_ascii=False)}"

    async def _ending(self) -> Shown:
        attempt = await self._episode.finish()
        remarks, errors = [], []
        for keep in (self._store, self._record):
            try:
                attempt, remark = await keep(attempt)
                remarks.append(remark)
            except (InputError, FatalError) as error:
                errors.append(str(error))
        if self._choices.blind:
            text = "The game is over." if errors else "The game is over, and the attempt is stored."
            return Shown(text, printable("\n".join(errors)), 2 if errors else 0, over=True)
        # A recording is a new task, so the verdict of the one that it started from means nothing.
        recorded = self._choices.record and not errors and attempt.verdict.status != "error"
        result = self._changes(attempt) if recorded else self._verdict(attempt)
        text = "\n".join(filter(None, [result, *map(printable, remarks)]))
        status = 2 if errors else _UNGRADED if attempt.verdict.status == "error" else 0
        return Shown(text, printable("\n".join(errors)), status, over=True)

    def _changes(self, attempt: Attempt) -> str:
        schema = self._episode.baseline.schema
        lines = [describe(change, schema) for change in significant(schema, attempt.changes)]
        return printable("\n".join(["== What the records show ==", *(lines or ["No change."])]))

    def _verdict(self, attempt: Attempt) -> str:
        page = io.StringIO()
        width, colour = self._choices.columns or 110, self._choices.columns is not None
        console = Console(file=page, width=width, force_terminal=colour, highlight=False)
        print_said_and_done(attempt, self._episode.baseline.schema, console)
        verdict = attempt.verdict
        if verdict.status == "pass" and self._task.rubrics and not verdict.rubrics_met:
            console.print("The task's rubrics were skipped, because they need a judge.")
        return page.getvalue().rstrip()

    async def _store(self, attempt: Attempt) -> tuple[Attempt, str]:
        if (out := self._choices.out) is None:
            return attempt, ""
        with closing(await _open_run(out, self._choices, self._suite)) as run:
            attempt = run.add(self._task, attempt, self._episode.initial_state)
        return attempt, f"Stored: doneness show {out} {attempt.task} {attempt.index}"

    async def _record(self, attempt: Attempt) -> tuple[Attempt, str]:
        path, recorder = self._choices.record, self._choices.recorder
        if path is None or recorder is None:
            return attempt, ""
        notes = await recorder(path, self._task, attempt)
        return attempt, "\n".join([f"Recorded as a task: {path}", *notes])
