"""The built-in suites: a fixed task list for each seed, and unlimited generated tasks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Literal, TypeAlias, get_args

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo, fingerprint
from doneness.domains.kit import Case, Dice, Domain, Scenario
from doneness.domains.kit.hard import HardDomain

Split: TypeAlias = Literal["train", "test", "all"]

SPLITS: tuple[Split, ...] = get_args(Split)
NAMES = ("retail", "travel", "insurance", "bank", "it")
_RELEASE = 2
"""Goes up whenever the same ids are graded differently, so that old scores do not compare."""
_FAULTS = "faults"
_HARD = "hard"
HARD_NAMES = ("retail", "travel", "bank", "it")
_HARD_RELEASE = 1
_ID = re.compile(r"([a-z]+)-([a-z0-9-]+)-(?:([0-9]{2})|d(0|n?[1-9][0-9]{0,99}))")


def load(domain: str | None = None, suite_seed: int = 0) -> "BuiltinSuite":
    """Load one domain, `faults`, `hard`, or for None the whole benchmark."""
    if domain is not None and domain not in (known := (*NAMES, _FAULTS, _HARD)):
        raise InputError(unknown("built-in suite", domain, known), f"builtin:{domain}")
    return HardSuite(suite_seed) if domain == _HARD else BuiltinSuite(domain, suite_seed)


def domain_named(name: str) -> Domain:
    domain: Domain = import_module(f"doneness.domains.{name}").DOMAIN
    return domain


@lru_cache(maxsize=16)
def hard_domain(name: str, seed: str) -> HardDomain:
    domain: HardDomain = import_module(f"doneness.domains.{name}.hard").DOMAIN
    return replace(domain, seed=seed)


class BuiltinSuite(Suite):
    """A built-in suite. Listed ids end in a number, generated ones in `d` and their seed.

    Each is made from a generator seeded with its id, so a draw never repeats a listed task.
    """

    _kept_draws = 256

    def __init__(self, domain: str | None, suite_seed: int) -> None:
        self.name = f"builtin:{domain}" if domain else "builtin"
        self._faults = domain == _FAULTS
        self._domains: Sequence[str] = (domain,) if domain and not self._faults else NAMES
        self._seed = suite_seed
        self._listed: dict[str, Task] = {}
        self._drawn = lru_cache(maxsize=self._kept_draws)(self._build)

    def provenance(self) -> Mapping[str, Json]:
        return {"release": _RELEASE}

    def infos(self) -> Sequence[TaskInfo]:
        return self._infos

    def select(self, globs: Sequence[str] = ()) -> Sequence[TaskInfo]:
        """Builds only the chosen tasks."""
        return [self._info(task_id) for task_id in self._matching(self._ids, globs)]

    async def task(self, task_id: str) -> Task:
        return self._task(task_id)

    def draw(self, seed: int, split: Split = "all") -> Task:
        """Generate the task for any integer seed. `train` and `test` share no scenario."""
        if split not in SPLITS:
            raise InputError(unknown("split", str(split), SPLITS), self.name)
        choices = [
            (domain, scenario)
            for domain in map(self._domain, self._domains)
            for scenario in self._scenarios(domain)
            if split == "all" or (scenario.name in domain.held_out) == (split == "test")
        ]
        if not choices:
            raise InputError(f"no scenario is in the {split} split", self.name)
        domain, scenario = Dice(f"draw/{seed}").pick(choices)
        return self._task(f"{domain.name}-{scenario.name}-d{str(seed).replace('-', 'n')}")

    def case(self, task_id: str) -> Case:
        """Run the task's scenario, and return the builder that it filled in."""
        domain, scenario, number = self._parse(task_id)
        variants = scenario.variants
        if number is None:
            return domain.case(scenario, Dice(f"variant/{task_id}").pick(variants), task_id)
        variant = variants[(number - 1) % len(variants)]
        return domain.case(scenario, variant, f"{task_id}/{self._seed}")

    def is_held_out(self, info: TaskInfo) -> bool:
        """Whether the task belongs to the `test` split."""
        return info.scenario in self._domain(info.domain).held_out

    def _domain(self, name: str) -> Domain:
        return domain_named(name)

    @cached_property
    def _ids(self) -> Sequence[str]:
        return [
            f"{domain.name}-{scenario.name}-{number:02}"
            for domain in map(self._domain, self._domains)
            for scenario in self._scenarios(domain)
            for number in range(1, scenario.tasks + 1)
        ]

    @cached_property
    def _infos(self) -> Sequence[TaskInfo]:
        return self.select()

    def _info(self, task_id: str) -> TaskInfo:
        task = self._task(task_id)
        return TaskInfo(task.id, task.domain, task.scenario, task.fingerprint, len(task.rubrics))

    def _scenarios(self, domain: Domain) -> list[Scenario]:
        return [scenario for scenario in domain.scenarios if scenario.faulty == self._faults]

    def _task(self, task_id: str) -> Task:
        if task_id not in self._listed:
            if self._parse(task_id)[2] is None:
                return self._drawn(task_id)
            self._listed[task_id] = self._build(task_id)
        return self._listed[task_id]

    def _build(self, task_id: str) -> Task:
        domain, scenario, _ = self._parse(task_id)
        return domain.task(task_id, scenario, self.case(task_id))

    def _parse(self, task_id: str) -> tuple[Domain, Scenario, int | None]:
        if (parts := _ID.fullmatch(task_id)) and parts[1] in self._domains:
            domain, number = self._domain(parts[1]), int(parts[3]) if parts[3] else None
            for scenario in self._scenarios(domain):
                if scenario.name == parts[2] and (number is None or 1 <= number <= scenario.tasks):
                    return domain, scenario, number
        raise InputError(unknown("task", task_id, self._ids), self.name)


class HardSuite(BuiltinSuite):
    """`builtin:hard`. Listed tasks share the suite seed's rules, and each draw has its own."""

    _kept_draws = 16  # Each holds a knowledge base and its index, of about 7 MB.

    def __init__(self, suite_seed: int) -> None:
        super().__init__(_HARD, suite_seed)
        self._domains = HARD_NAMES

    def provenance(self) -> Mapping[str, Json]:
        return {"release": _HARD_RELEASE}

    def _domain(self, name: str) -> Domain:
        return hard_domain(name, str(self._seed))

    def _info(self, task_id: str) -> TaskInfo:
        """Builds no task: all of them would take half a minute.

        So the fingerprint is of what makes the task. A test pins the contents to the release.
        """
        domain, scenario, number = self._parse(task_id)
        made_from = fingerprint(_HARD, _HARD_RELEASE, task_id, self._seed if number else None)
        return TaskInfo(task_id, domain.name, scenario.name, made_from, 0)

    def _build(self, task_id: str) -> Task:
        return replace(super()._build(task_id), fingerprint=self._info(task_id).fingerprint)

    def _parse(self, task_id: str) -> tuple[Domain, Scenario, int | None]:
        domain, scenario, number = super()._parse(task_id)
        return domain if number else hard_domain(domain.name, task_id), scenario, number
