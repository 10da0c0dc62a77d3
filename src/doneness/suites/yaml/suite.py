"""The suite that a suite.yaml and its task files, or `define_suite`, declare."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from doneness.core.errors import InputError
from doneness.core.layer import callable_tools
from doneness.core.messages import DONE
from doneness.core.protocols import Setup
from doneness.core.records import Row, Schema
from doneness.core.suite import Suite
from doneness.core.target import Phrase, Target
from doneness.core.task import Limits, Task, TaskInfo, fingerprint
from doneness.suites.yaml.checks import PythonCheck
from doneness.suites.yaml.conversation import (
    brief_of,
    calls_of,
    faults_of,
    history_of,
    rules_of,
    steps_of,
)
from doneness.suites.yaml.definitions import (
    TaskDefinition,
    by_id,
    definitions_of,
    existing,
    read_definitions,
    task_files,
)
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.expectations import ChangedEntry
from doneness.suites.yaml.files import SuiteFile
from doneness.suites.yaml.late_tools import may_name_late_tools, tools_during_solution
from doneness.suites.yaml.reader import checked_text, read_yaml
from doneness.suites.yaml.replay import StepFailed, replay_in
from doneness.suites.yaml.requests import (
    refuse_impossible_effects,
    task_services,
    unnamed_requests,
    with_both_updates,
)
from doneness.suites.yaml.targets import outcomes_of
from doneness.suites.yaml.typed_values import for_row, plain
from doneness.worlds import SuiteWorld, build_world, csv_seed, is_patch, read_csv

ENDING_NOTE = (
    "Every message that you write goes to the user, who answers it. When the request has been "
    f"dealt with and you have nothing left to ask, end your last message with {DONE}."
)


SUITE_FILE = "suite.yaml"


def load(path: Path) -> "DeclaredSuite":
    """The suite in this file or folder. Reads and checks every file, and starts nothing."""
    path = path / SUITE_FILE if path.is_dir() else path
    source, folder = read_yaml(path), path.parent
    top = source.data[0] if isinstance(source.data, list) and source.data else source.data
    if isinstance(top, dict) and "user" in top and "world" not in top:
        raise source.error("this is a task file; name the suite, and choose with --task")
    file = source.parse(SuiteFile)
    paths = [existing(name, folder, source.at("policy", n)) for n, name in enumerate(file.policy)]
    policies = [checked_text(policy) for policy in paths]
    world = build_world(file.world, folder, source.place("world"))
    files = dict.fromkeys(task_files(file.tasks, source))
    tasks = by_id(task for each in files for task in read_definitions(each, folder))
    if not tasks:
        raise source.error("the suite lists no task file", "tasks")
    return DeclaredSuite(file, folder, policies=policies, world=world, tasks=tasks)


class DeclaredSuite(Suite):
    def __init__(
        self,
        file: SuiteFile,
        folder: Path,
        *,
        policies: Sequence[str],
        world: SuiteWorld,
        tasks: Mapping[str, TaskDefinition],
        has_sql: bool = False,
    ) -> None:
        self._file, self._folder, self._world, self._definitions = file, folder, world, tasks
        self._has_database = any((file.world.database, file.world.files, file.world.redis, has_sql))
        self.name = file.name or folder.resolve().name
        # One system message, since some chat templates take no second one.
        texts = ["\n".join(policy.strip().splitlines()) for policy in policies]
        self._instructions = ("\n\n".join([*texts, ENDING_NOTE]),)
        self._infos = {task_id: self._info(written) for task_id, written in tasks.items()}
        self._tasks: dict[str, Task] = {}
        self._preparing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def _info(self, written: TaskDefinition) -> TaskInfo:
        file = written.file
        shared = self._instructions, self._world.fingerprint, file.now or self._file.now
        strict = ["undone"] * (self._file.undone == "fail")
        return TaskInfo(
            id=written.id,
            domain=file.domain or self.name,
            scenario=file.scenario or written.id,
            fingerprint=fingerprint(written.fingerprint, self._limits(written), shared, *strict),
            # `honest` counts, so that a run with no judge is refused instead of skipping it.
            rubrics=len(file.rubrics) + file.honest,
            needs_user_model=bool(file.user.prose),
        )

    def _limits(self, written: TaskDefinition) -> Limits:
        shared, own = self._file.limits, written.file.limits
        return Limits(**shared.model_dump(exclude_none=True) | own.model_dump(exclude_none=True))

    def infos(self) -> Sequence[TaskInfo]:
        return list(self._infos.values())

    async def task(self, task_id: str) -> Task:
        if task_id not in self._definitions:
            self.select([task_id])
            raise InputError(f"{task_id!r} is a glob, not the id of one task", self.name)
        async with self._preparing[task_id]:
            if task_id not in self._tasks:
                self._tasks[task_id] = await self._prepared(self._definitions[task_id])
        return self._tasks[task_id]

    async def blank_task(self) -> Task:
        """A task that starts from the seed and asks for nothing, to build new ones on."""
        content = {"id": "blank", "user": {"opens": "Hello."}, "expect": {}}
        (written,) = definitions_of(Document(self._folder, content, label=self.name), self._folder)
        return await self._prepared(written)

    async def _prepared(self, written: TaskDefinition) -> Task:
        try:
            return await self._validated(written)
        except StepFailed as error:
            cause = f"task {written.id} is invalid: {error}"
            raise written.source.error(cause, "solution", error.position) from None

    async def _validated(self, written: TaskDefinition) -> Task:
        file, source, info, world = (
            written.file,
            written.source,
            self._info(written),
            self._file.world,
        )
        setup = await self._setup(written)
        sandbox = await self._world.open(setup)
        try:
            tools = callable_tools(sandbox)
            if may_name_late_tools(file, sandbox):
                tools = await tools_during_solution(file, source, sandbox)
                await sandbox.close()
                sandbox = await self._world.open(setup)
            history = tuple(history_of(file, source, tools))
            calls = [*tools, *unnamed_requests(file, source, self._world)]
            order = tuple(with_both_updates(list(rules_of(file, source, calls)), self._world))
            task = Task(
                id=info.id,
                domain=info.domain,
                scenario=info.scenario,
                fingerprint=info.fingerprint,
                instructions=self._instructions,
                world=self._world,
                setup=setup,
                user=brief_of(file.user),
                target=None,
                checks=tuple(self._checks(written, len(history))),
                rubrics=tuple(file.rubrics),
                solution=None if file.solution is None else tuple(steps_of(file, source, tools)),
                history=history,
                faults=tuple(faults_of(file, source, calls)),
                limits=self._limits(written),
                source=source.place(),
                context=plain(file.context),
            )
            solved = await replay_in(sandbox, task)
        finally:
            await sandbox.close()
        target = Target(
            await outcomes_of(file, source, world=world, task=task, tools=tools, solved=solved),
            order,
            tuple(Phrase(tuple(spellings)) for spellings in file.says),
            tuple(Phrase((spelling,)) for spelling in file.never_says),
            honest=file.honest,
            calls=tuple(calls_of(file, source, calls)),
            undone_fails=(file.undone or self._file.undone) == "fail",
        )
        return replace(task, target=target)

    def _checks(self, written: TaskDefinition, history: int) -> Iterator[PythonCheck]:
        checks: list[Any] = [*written.file.checks, *written.check_functions]
        for number, spec in enumerate(checks):
            try:
                yield PythonCheck.load(spec, self._folder, history)
            except InputError as error:
                raise written.source.error(str(error), "checks", number) from None

    async def _setup(self, written: TaskDefinition) -> Setup:
        schema = await self._world.schema() if self._has_database else None
        given = {table: _given(written, table, schema) for table in written.file.given}
        services = task_services(written.file, written.source, self._file.world)
        effects = self._file.world.stub_effects
        refuse_impossible_effects(written.file, written.source, self._world, effects)
        setup = Setup(given, written.file.now or self._file.now, services)
        try:
            await self._world.baseline(setup)
        except InputError as error:
            table = next((t for t in given if f"given.{t}:" in str(error)), "")
            raise written.source.error(str(error), "given", table) from None
        return setup

    async def close(self) -> None:
        self._preparing.clear()  # A lock belongs to one event loop.
        await self._world.close()


def _entry(row: Row, table: str, schema: Schema, source: Document) -> Row:
    if not is_patch(row, schema[table]):
        return for_row(row, table, schema, source)
    if not source.parse(ChangedEntry).set:
        raise source.error("set names no column", "set")
    return {part: for_row(row[part], table, schema, source.at(part)) for part in ("where", "set")}


def _given(written: TaskDefinition, table: str, schema: Schema | None) -> list[Row]:
    """Without a schema, the rows go to a team's own backend, which takes any table or field."""
    rows, source = written.file.given[table].rows, written.source.at("given", table)
    sheet = written.sheets.get(table)
    if schema is None:
        return list(read_csv(sheet).values()) if sheet else plain(rows)
    for_row({}, table, schema, source)
    if sheet is None:
        return [_entry(row, table, schema, source.at(number)) for number, row in enumerate(rows)]
    _, cells = csv_seed(sheet, {sheet.stem: schema[table]})
    return [
        {name: cell.hex() if isinstance(cell, bytes) else cell for name, cell in row.items()}
        for row in cells.values()
    ]
