"""The hard tier of a domain: its tables and tools, with a knowledge base for its policy."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from types import ModuleType
from typing import Self

from doneness.core.errors import HarnessError
from doneness.core.task import Call, Limits, Task, fingerprint
from doneness.domains.kit.case import Case
from doneness.domains.kit.domain import Domain, Scenario, defined_in, package_text
from doneness.domains.kit.hard.case import HardCase, Redraw
from doneness.domains.kit.hard.knowledge_base import MOST_READ, KnowledgeBase
from doneness.domains.kit.hard.rules import PolicyRules
from doneness.worlds import FunctionTool

_LIMITS = Limits(turns=30, calls=600, seconds=7200)
_CANDIDATES = 40
_MOST_DRAWS = 1000


@dataclass(frozen=True)
class HardDomain(Domain):
    """Its `desk.md`, TOML files and added `schema.sql` are in the domain's `hard` package."""

    withheld: Sequence[str] = ()
    """Tools of the modules that this tier does not offer."""
    seed: str = "0"
    """Draws the knowledge base."""
    spare_seeds: int = 5
    """How many other knowledge bases a task may try."""

    @classmethod
    def of(
        cls,
        base: Domain,
        *,
        tools: ModuleType,
        withheld: Sequence[str],
        scenarios: Sequence[ModuleType],
    ) -> Self:
        modules = (*base.tool_modules, tools)
        return cls(
            base.name, base.requesters, (), (), (), base.effects, modules, scenarios, withheld
        )

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        return KnowledgeBase(_rules(self.name), f"{self.name}/{self.seed}")

    @cached_property
    def policy(self) -> str:
        desk = package_text(self.name, "hard/desk.md")
        conversation = package_text("kit", "conduct.md").partition("\n## Tickets")[0]
        return "\n".join([desk, package_text("kit", "hard/knowledge.md"), conversation])

    def case(self, scenario: Scenario, variant: str, seed: str) -> HardCase:
        """The first candidate in which every trap changes the outcome, or else the nearest.

        Where the drawn figures allow no fair task, the task gets another knowledge base.
        """
        candidates = []
        for case in islice(self._candidates(scenario, variant, seed), _CANDIDATES):
            candidates.append(case)
            if all(case.traps.values()):
                break
        if not candidates and self.spare_seeds:
            return self._redrawn.case(scenario, variant, seed)
        if not candidates:
            raise HarnessError(f"no fair task of {scenario.name} was found for the seed {seed}")
        case = max(candidates, key=lambda one: (one.traps[variant], sum(one.traps.values())))
        case.keeps_others_private()
        needed = list(case.needed)
        batches = (needed[n : n + MOST_READ] for n in range(0, len(needed), MOST_READ))
        case.do.steps[:0] = [Call("read_documents", {"ids": ids}) for ids in batches]
        return case

    def task(self, task_id: str, scenario: Scenario, case: Case) -> Task:
        assert isinstance(case, HardCase)
        if case.knowledge.seed != self.knowledge.seed:
            return self._redrawn.task(task_id, scenario, case)
        task = super().task(task_id, scenario, case)
        assert task.target is not None
        return replace(
            task,
            fingerprint=fingerprint(task.fingerprint, self._knowledge_fingerprint),
            target=replace(task.target, citations=tuple(case.citations)),
            limits=_LIMITS,
        )

    def _candidates(self, scenario: Scenario, variant: str, seed: str) -> Iterator[HardCase]:
        for draw in range(_MOST_DRAWS):
            case = HardCase(f"{seed}/{draw}", self.knowledge)
            with suppress(Redraw):
                scenario.write(case, variant)
                yield case

    @cached_property
    def _redrawn(self) -> Self:
        return replace(self, seed=f"{self.seed}/again", spare_seeds=self.spare_seeds - 1)

    @cached_property
    def _knowledge_fingerprint(self) -> str:
        return fingerprint([(d.id, d.title, d.text) for d in self.knowledge.documents.values()])

    def _tools(self) -> list[FunctionTool]:
        tools = defined_in(self.tool_modules, FunctionTool)
        return self.knowledge.tools() + [t for t in tools if t.spec.name not in self.withheld]

    def _tables(self) -> str:
        return super()._tables() + package_text(self.name, "hard/schema.sql")


@cache
def _rules(name: str) -> PolicyRules:
    rules, notices = (
        tomllib.loads(package_text(name, f"hard/{file}.toml")) for file in ("rules", "notices")
    )
    return PolicyRules.model_validate(rules | {"notices": notices})
