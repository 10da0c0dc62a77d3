"""The train and test splits of the built-in suite, which share no scenario."""

from collections.abc import Mapping, Sequence
from importlib import import_module

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.core.names import unknown
from doneness.core.suite import Suite
from doneness.core.task import Task, TaskInfo

_SPLITS = ("train", "test")


def builtin_split(suite: Suite, split: str) -> Suite:
    if split not in _SPLITS:
        raise InputError(unknown("split", split, _SPLITS), "--split")
    infos = [info for info in suite.infos() if _is_held_out(info) == (split == "test")]
    if not infos:
        raise InputError(f"no scenario is in the {split} split", suite.name)
    return _Subset(suite, infos)


def _is_held_out(info: TaskInfo) -> bool:
    held_out = import_module(f"doneness.domains.{info.domain}").DOMAIN.held_out
    return info.scenario in held_out


class _Subset(Suite):
    def __init__(self, whole: Suite, infos: Sequence[TaskInfo]) -> None:
        self.name = whole.name
        self._whole, self._infos = whole, {info.id: info for info in infos}

    def infos(self) -> Sequence[TaskInfo]:
        return list(self._infos.values())

    async def task(self, task_id: str) -> Task:
        if task_id not in self._infos:
            raise InputError(unknown("task", task_id, self._infos), self.name)
        return await self._whole.task(task_id)

    def provenance(self) -> Mapping[str, Json]:
        return self._whole.provenance()

    async def close(self) -> None:
        await self._whole.close()
