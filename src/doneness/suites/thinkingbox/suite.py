"""A ThinkingBox dataset as a suite."""

import asyncio
import hashlib
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from doneness.core.brief import Brief
from doneness.core.errors import HarnessError, InputError
from doneness.core.messages import Json, ToolCall
from doneness.core.names import unknown
from doneness.core.protocols import Setup
from doneness.core.suite import Suite
from doneness.core.task import Limits, Task, TaskInfo, fingerprint
from doneness.store import COMMIT
from doneness.suites.options import SuiteOptions
from doneness.suites.thinkingbox.check import TestCheck
from doneness.suites.thinkingbox.dataset import BENCHMARK_LIST, Dataset, Test
from doneness.suites.thinkingbox.dates import stated_now
from doneness.suites.thinkingbox.differences import DIFFERENCES
from doneness.suites.thinkingbox.edits import Origin
from doneness.suites.thinkingbox.prepare import Pool, read_part, solution_in
from doneness.suites.thinkingbox.rules import Rules
from doneness.suites.thinkingbox.search import Search
from doneness.suites.thinkingbox.servers import Servers, require_extra
from doneness.suites.thinkingbox.session import ServerGroup
from doneness.suites.thinkingbox.tools import ToolCatalog, toolbox
from doneness.suites.thinkingbox.world import TaskWorld, baseline_of, replay

RESTRICTION = (
    "ThinkingBox's tasks are for evaluation only: "
    "their makers ask that no model or prompt is trained on them."
)
_SUPPORT_FILE = re.compile(r'\$\{?THINKINGBOX_DATA\}?/([^"\\]+)')
_SECONDS_TO_PREPARE = 600


def load(path: Path, options: SuiteOptions | None = None, *, direct: bool = True) -> Suite:
    """`direct=False` speaks MCP even to the servers whose tools can be called as functions."""
    return DatasetSuite(path, options or SuiteOptions(), direct=direct)


def _commit(checkout: Path) -> str | None:
    """None without Git, or where the folder is not a repository of its own."""
    command = ["git", "--git-dir", str(checkout / ".git"), "rev-parse", "--verify", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


class DatasetSuite(Suite):
    def __init__(self, path: Path, options: SuiteOptions, *, direct: bool) -> None:
        require_extra()
        self._options = options
        self._dataset = dataset = Dataset(path, options)
        self._search = Search(options.search)
        self._tests = {test.id: test for test in dataset.tests()}
        self._scenarios = {t.case.scenario: dataset.scenario(t) for t in self._tests.values()}
        used = dict.fromkeys(name for s in self._scenarios.values() for name in s.world_state)
        self._servers = Servers(dataset, options.tb_servers, used=list(used), direct=direct)
        self._pool = Pool()
        self._toolboxes: dict[tuple[str, ...], ToolCatalog] = {}
        self._tasks: dict[str, Task] = {}
        self._preparing: dict[str, asyncio.Lock] = {}
        benchmark = dataset.checkout / BENCHMARK_LIST
        self.name = "thinkingbox-bench" if dataset.test_list == benchmark else dataset.checkout.name
        self.restriction = RESTRICTION if benchmark.is_file() else None

    def infos(self) -> Sequence[TaskInfo]:
        return list(self._infos.values())

    @cached_property
    def _infos(self) -> Mapping[str, TaskInfo]:
        agent = self._dataset.agent.model_dump_json()
        shared = {name: fingerprint(agent, self._digest(name)) for name in self._scenarios}
        return {
            test.id: TaskInfo(
                test.id,
                self._dataset.domain(test),
                # Their scenario is a whole domain. Each test is a situation of its own.
                test.id,
                fingerprint(
                    shared[test.case.scenario],
                    test.case.model_dump_json(exclude={"line", "code_lines", "problem"}),
                    self._dataset.history(test),
                ),
                test.case.rubrics,
                bool(test.case.user_context),
            )
            for test in self._tests.values()
        }

    def _digest(self, name: str) -> list[str]:
        """Of a scenario, its servers' code, and the data files that it names."""
        scenario = self._scenarios[name]
        text = scenario.model_dump_json()
        files = [self._dataset.checkout / path for path in _SUPPORT_FILE.findall(text)]
        contents = [text.encode(), *(file.read_bytes() for file in files if file.is_file())]
        digests = [hashlib.sha256(content).hexdigest() for content in contents]
        return digests + [self._servers.digest(server) for server in scenario.world_state]

    def provenance(self) -> Mapping[str, Json]:
        return {
            "format": "thinkingbox",
            COMMIT: _commit(self._dataset.checkout),
            "agent_file": self._dataset.agent_name,
            "clock": "the machine's" if self._options.real_clock else "the scenario's, if stated",
            "search": self._search.description() if self._has_documents else None,
            "differences": list(DIFFERENCES),
        }

    @property
    def _has_documents(self) -> bool:
        in_scenarios = (c for s in self._scenarios.values() for c in s.world_state.values())
        return any(isinstance(c, dict) and c.get("sources") for c in in_scenarios) or any(
            '"sources": [' in test.case.init for test in self._tests.values()
        )

    async def task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            if task_id not in self._tests:
                raise InputError(unknown("task", task_id, self._tests), self.name)
            async with self._preparing.setdefault(task_id, asyncio.Lock()):
                if task_id not in self._tasks:
                    self._tasks[task_id] = await self._prepared(self._tests[task_id])
        return self._tasks[task_id]

    async def _prepared(self, test: Test) -> Task:
        case, agent, scenario = test.case, self._dataset.agent, self._dataset.scenario(test)
        if case.problem:
            raise InputError(f"{test.id}: {case.problem}", test.place)
        configs, history = self._dataset.configs(test), self._dataset.history(test)
        for server in configs:
            self._servers.check(server, test.place)
        briefing = "\n".join(filter(None, [scenario.bot_instructions, case.bot_instructions]))
        instructions = (agent.system_instructions, *filter(None, [briefing]))
        stated = stated_now(case.bot_instructions or "") or stated_now(briefing)
        setup = Setup(now=None if self._options.real_clock else stated, config=configs)
        try:
            async with asyncio.timeout(_SECONDS_TO_PREPARE):
                world = await self._world(test, setup, tuple(c for m in history for c in m.calls))
        except (HarnessError, TimeoutError) as error:
            cause = str(error) or "its servers do not answer"
            raise InputError(f"{test.id} cannot be set up: {cause}", test.place) from None
        ends = frozenset(tool.name for tool in scenario.tools if tool.is_end_turn)
        ends |= {tool.name for tool in agent.builtin_tools}
        solutions = [steps for c in configs.values() if (steps := solution_in(c)) is not None]
        info = self._infos[test.id]
        return Task(
            id=test.id,
            domain=info.domain,
            scenario=info.scenario,
            fingerprint=info.fingerprint,
            instructions=instructions,
            world=world,
            setup=setup,
            user=Brief(case.query, prose=case.user_context or ""),
            target=None,
            checks=(TestCheck(test, world.parts, instructions, len(history), ends),),
            solution=tuple(step for steps in solutions for step in steps) if solutions else None,
            history=history,
            limits=Limits(turns=case.max_user_sim_turns + 1),
            rules=Rules(
                ends,
                {
                    tool.name: tool.direct_response
                    for tool in scenario.tools
                    if tool.direct_response
                },
                len(history),
                bool(case.user_context),
                case.max_user_sim_turns,
                case.max_agent_sim_turns,
            ),
            source=test.place,
        )

    async def _world(self, test: Test, setup: Setup, earlier: tuple[ToolCall, ...]) -> TaskWorld:
        surroundings: Json = {"now": setup.now, "days_later": 0, "search": {}}
        session = await ServerGroup.start(self._servers, setup.config, surroundings)
        try:
            tools = self._toolbox(test, session)
            parts = {
                server: await read_part(session, server, config, self._pool, bool(setup.now))
                for server, config in setup.config.items()
            }
            if earlier:
                await session.close()
                session = await ServerGroup.start(self._servers, setup.config, surroundings)
                await replay(session, tools, earlier)
                for server, part in parts.items():
                    origin = Origin(await session.effects(server))
                    parts[server] = replace(part, origin=origin, shortcut=None)
        finally:
            await session.close()
        if len(parts) > 1:
            parts = {server: replace(part, prefix=f"{server}/") for server, part in parts.items()}
        return TaskWorld(self._servers, self._search, tools, parts, baseline_of(parts), earlier)

    def _toolbox(self, test: Test, session: ServerGroup) -> ToolCatalog:
        key = (test.case.scenario, *session.links)
        if key not in self._toolboxes:
            self._toolboxes[key] = toolbox(
                self._dataset.agent.builtin_tools,
                self._dataset.scenario(test).tools,
                {server: link.listing for server, link in session.links.items()},
                test.place,
            )
        return self._toolboxes[key]

    async def close(self) -> None:
        self._preparing.clear()  # A lock belongs to one event loop.
        await self._search.close()
        await self._servers.close()
