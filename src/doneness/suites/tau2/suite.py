"""A checkout of tau2-bench as a suite."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from doneness.core.errors import InputError, described
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo, fingerprint
from doneness.suites.extras import require_extra
from doneness.suites.options import SuiteOptions
from doneness.suites.tau2.checkout import UNSUPPORTED_DOMAINS, VERSION, Checkout
from doneness.suites.tau2.domain import DomainTasks
from doneness.suites.tau2.parts import NL_ASSERTION

_EXTRA = ("addict", "docstring_parser", "numpy", "rank_bm25", "toml")
_BASE = "base"
_RETRIEVALS = ("bm25", "bm25_grep", "grep_only", "full_kb", "no_knowledge")


def load(path: Path, options: SuiteOptions | None = None) -> Suite:
    return CheckoutSuite(path, options or SuiteOptions())


class CheckoutSuite(Suite):
    def __init__(self, path: Path, options: SuiteOptions) -> None:
        require_extra("tau2", _EXTRA, needed_by="Checkouts of tau2-bench")
        self.name = "tau2-bench"
        self.checkout = Checkout(path)
        self._split = options.split or _BASE
        self._retrieval = options.retrieval or _RETRIEVALS[0]
        if self._retrieval not in _RETRIEVALS:
            offered = ", ".join(_RETRIEVALS)
            cause = f"the retrieval {self._retrieval!r} is not supported; there are: {offered}"
            raise InputError(cause, "--retrieval")
        self._splits = {domain: self.checkout.splits(domain) for domain in self.checkout.domains}
        names = [_BASE, *(name for splits in self._splits.values() for name in splits)]
        if self._split not in names:
            raise InputError(unknown("split", self._split, names), "--split")
        self._domains: dict[str, DomainTasks] = {}
        self._tasks: dict[str, Task] = {}

    @cached_property
    def written(self) -> Mapping[str, tuple[Json, Path]]:
        """Each task of the split as the checkout has it, and its file. None if that is missing."""
        found: dict[str, tuple[Json, Path]] = {}
        for domain, splits in self._splits.items():
            if self._split not in splits and (splits or self._split != _BASE):
                continue
            file, ids = self.checkout.task_files(domain)[0], splits.get(self._split)
            # A copy without the large files can still run its other domains.
            tasks = dict.fromkeys(ids, (None, file)) if ids and not file.exists() else None
            chosen = set(ids or ())
            for own_id, task in (tasks or self.checkout.tasks(domain)).items():
                if ids is None or own_id in chosen:
                    found[f"{domain}:{own_id}"] = task
        return found

    @cached_property
    def _infos(self) -> Mapping[str, TaskInfo]:
        digests: dict[str, Json] = {}
        infos = {}
        for task_id, (task, _) in self.written.items():
            domain = task_id.partition(":")[0]
            if domain not in digests:
                digests[domain] = self.checkout.digest(domain), self.retrieval(domain)
            criteria = (task or {}).get("evaluation_criteria") or {}
            is_judged = NL_ASSERTION in (criteria.get("reward_basis") or ())
            infos[task_id] = TaskInfo(
                task_id,
                domain,
                scenario=task_id,
                fingerprint=fingerprint(digests[domain], task),
                rubrics=len(criteria.get("nl_assertions") or ()) * is_judged,
                needs_user_model=True,
            )
        return infos

    def infos(self) -> Sequence[TaskInfo]:
        return list(self._infos.values())

    def ids_in(self, split: str) -> set[str]:
        lists = self._splits.items()
        return {f"{domain}:{own}" for domain, splits in lists for own in splits.get(split, ())}

    def select(self, globs: Sequence[str] = ()) -> Sequence[TaskInfo]:
        for domain in (glob.partition(":")[0] for glob in globs):
            if domain in UNSUPPORTED_DOMAINS:
                raise InputError(f"the domain {domain} is not supported", self.name)
        return super().select(globs)

    def provenance(self) -> Mapping[str, Json]:
        return {"format": "tau2", "version": VERSION, "retrieval": self._retrieval}

    async def task(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            if task_id not in self._infos:
                raise InputError(unknown("task", task_id, self._infos), self.name)
            info, (written, file) = self._infos[task_id], self.written[task_id]
            if written is None:
                raise InputError("the checkout lacks this file", str(file))
            try:
                self._tasks[task_id] = self._domain(info.domain).task(info, written, str(file))
            except InputError:
                raise
            except FileNotFoundError as error:
                raise InputError("the checkout lacks this file", str(error.filename)) from None
            except Exception as error:
                cause = f"{task_id} cannot be set up: {described(error)}"
                raise InputError(cause, str(file)) from None
        return self._tasks[task_id]

    def retrieval(self, domain: str) -> str | None:
        return self._retrieval if (self.checkout.folder(domain) / "documents").is_dir() else None

    def policy(self, domain: str) -> str:
        return self._domain(domain).policy

    def _domain(self, name: str) -> DomainTasks:
        if name not in self._domains:
            self._domains[name] = DomainTasks(self.checkout, name, self.retrieval(name))
        return self._domains[name]
