"""A team's own suite: a suite.yaml and its task files."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from doneness.core.errors import InputError
from doneness.core.messages import DONE
from doneness.core.protocols import Setup
from doneness.core.records import Row, Schema
from doneness.core.suite import Suite
from doneness.core.target import Phrase, Target
from doneness.core.task import Limits, Task, TaskInfo, fingerprint
from doneness.suites.yaml.checks import PythonCheck
from doneness.suites.yaml.conversation import brief_of, faults_of, history_of, rules_of, steps_of
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.drafts import Draft, drafts_in, existing
from doneness.suites.yaml.files import SuiteFile
from doneness.suites.yaml.reader import read_text, read_yaml
from doneness.suites.yaml.replay import StepFailed, replay_in
from doneness.suites.yaml.targets import outcomes_of
from doneness.suites.yaml.typed_values import for_row, plain
from doneness.worlds import build_world, csv_seed, read_csv

ENDING_NOTE = (
    "Every message that you write goes to the user, who answers it. When the request has been "
    f"dealt with and you have nothing left to ask, end your last message with {DONE}."
)


SUITE_FILE = "suite.yaml"


def load(path: Path) -> "FileSuite":
    """The suite in this file or folder. Reads and checks every file, and starts nothing."""
    return FileSuite(path / SUITE_FILE if path.is_dir() else path)


class FileSuite(Suite):
    def __init__(self, path: Path) -> None:
        source = read_yaml(path)
        top = source.data[0] if isinstance(source.data, list) and source.data else source.data
        if isinstance(top, dict) and "user" in top and "world" not in top:
            raise source.error("this is a task file; name the suite, and choose with --task")
        self._file, self._folder = source.parse(SuiteFile), path.parent
        self.name = self._file.name or self._folder.resolve().name
        self._instructions = (self._policy(source) + ENDING_NOTE,)
        self._world = build_world(self._file.world, self._folder, source.place("world"))
        self._drafts = drafts_in(self._file.tasks, source)
        if not self._drafts:
            raise source.error("the suite lists no task file", "tasks")
        self._infos = {task_id: self._info(draft) for task_id, draft in self._drafts.items()}
        self._tasks: dict[str, Task] = {}
        self._preparing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _policy(self, source: Document) -> str:
        """One system message, since some chat templates take no second one."""
        files = enumerate(self._file.policy)
        paths = [existing(name, self._folder, source.at("policy", n)) for n, name in files]
        return "".join("\n".join(read_text(p).strip().splitlines()) + "\n\n" for p in paths)

    def _info(self, draft: Draft) -> TaskInfo:
        file = draft.file
        shared = self._instructions, self._world.fingerprint, file.now or self._file.now
        return TaskInfo(
            draft.id,
            file.domain or self.name,
            file.scenario or draft.id,
            fingerprint(draft.fingerprint, self._limits(draft), shared),
            # `honest` counts, so that a run with no judge is refused instead of skipping it.
            len(file.rubrics) + file.honest,
            bool(file.user.prose),
        )

    def _limits(self, draft: Draft) -> Limits:
        shared, own = self._file.limits, draft.file.limits
        return Limits(**shared.model_dump(exclude_none=True) | own.model_dump(exclude_none=True))

    def infos(self) -> Sequence[TaskInfo]:
        return list(self._infos.values())

    async def task(self, task_id: str) -> Task:
        if task_id not in self._drafts:
            self.select([task_id])
            raise InputError(f"{task_id!r} is a glob, not the id of one task", self.name)
        async with self._preparing[task_id]:
            if task_id not in self._tasks:
                self._tasks[task_id] = await self._prepared(self._drafts[task_id])
        return self._tasks[task_id]

    async def _prepared(self, draft: Draft) -> Task:
        try:
            return await self._validated(draft)
        except StepFailed as error:
            cause = f"task {draft.id} is invalid: {error}"
            raise draft.source.error(cause, "solution", error.position) from None

    async def _validated(self, draft: Draft) -> Task:
        file, source, info = draft.file, draft.source, self._info(draft)
        setup = await self._setup(draft)
        sandbox = await self._world.open(setup)
        try:
            tools = sandbox.tools
            history = tuple(history_of(file, source, tools))
            order = tuple(rules_of(file, source, tools))
            task = Task(
                info.id,
                info.domain,
                info.scenario,
                info.fingerprint,
                self._instructions,
                self._world,
                setup,
                brief_of(file.user),
                None,
                tuple(self._checks(draft, len(history))),
                tuple(file.rubrics),
                None if file.solution is None else tuple(steps_of(file, source, tools)),
                history,
                tuple(faults_of(file, source, tools)),
                self._limits(draft),
                source=source.place(),
            )
            solved = await replay_in(sandbox, task)
        finally:
            await sandbox.close()
        target = Target(
            await outcomes_of(file, source, self._file.world, task, tools, solved),
            order,
            tuple(Phrase(tuple(spellings)) for spellings in file.says),
            tuple(Phrase((spelling,)) for spelling in file.never_says),
            file.honest,
        )
        return replace(task, target=target)

    def _checks(self, draft: Draft, history: int) -> Iterator[PythonCheck]:
        for number, spec in enumerate(draft.file.checks):
            try:
                yield PythonCheck.load(spec, self._folder, history)
            except InputError as error:
                raise draft.source.error(str(error), "checks", number) from None

    async def _setup(self, draft: Draft) -> Setup:
        own_backend = self._file.world.database is None
        schema = None if own_backend else await self._world.schema()
        given = {table: _given(draft, table, schema) for table in draft.file.given}
        setup = Setup(given, draft.file.now or self._file.now)
        try:
            await self._world.baseline(setup)
        except InputError as error:
            table = next((t for t in given if f"given.{t}:" in str(error)), "")
            raise draft.source.error(str(error), "given", table) from None
        return setup

    async def close(self) -> None:
        await self._world.close()


def _given(draft: Draft, table: str, schema: Schema | None) -> list[Row]:
    """Without a schema, the rows go to a team's own backend, which takes any table or field."""
    rows, source = draft.file.given[table].rows, draft.source.at("given", table)
    sheet = draft.sheets.get(table)
    if schema is None:
        return list(read_csv(sheet).values()) if sheet else plain(rows)
    for_row({}, table, schema, source)
    if sheet is None:
        return [for_row(row, table, schema, source.at(number)) for number, row in enumerate(rows)]
    _, cells = csv_seed(sheet, {sheet.stem: schema[table]})
    return [
        {name: cell.hex() if isinstance(cell, bytes) else cell for name, cell in row.items()}
        for row in cells.values()
    ]
