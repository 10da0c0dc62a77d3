"""Workers on a Ray cluster."""

import asyncio
import logging
import os
import signal
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from doneness.core.errors import FatalError, InputError
from doneness.runner.commands import Command, Event, Link, WorkerLost
from doneness.runner.config import RunConfig
from doneness.runner.local import LocalLink
from doneness.runner.suite_archive import SuiteArchive, pack_folder
from doneness.system import Workspace, make_room_for

_SECONDS_TO_BE_PLACED = 300
_SECONDS_TO_TIDY_UP = 25


@dataclass(frozen=True, slots=True)
class Cluster:
    nodes: int
    cores: int
    new_link: Callable[[], Link]


@asynccontextmanager
async def cluster_at(address: str, config: RunConfig, concurrency: int) -> AsyncIterator[Cluster]:
    # Ray reads these on import. It must neither report usage nor ship the whole uv project.
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
    except ImportError:
        raise InputError("needs the ray extra: pip install 'doneness[ray]'", "--ray") from None

    files = pack_folder(config.suite.folder) if config.suite.folder else None
    ours = not ray.is_initialized()
    if ours:
        on_terminate = signal.getsignal(signal.SIGTERM)
        try:
            ray.init(address, logging_level=logging.ERROR, configure_logging=True)
        except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            raise InputError(f"cannot join the cluster at {address}: {error}", "--ray") from None
        if signal.getsignal(signal.SIGTERM) is not on_terminate:
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's own handler exits on the spot.
    try:
        # Keys travel as an object in memory. Ray would log and display a `runtime_env`.
        keys = {
            name: os.environ[name]
            for name in config.roles.key_variables(config.agent.model)
            if name in os.environ
        }
        setup = ray.put(_WorkerSetup(config, files, keys, concurrency, version("doneness")))
        actor = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(_Actor)
        known = ray.nodes()  # type: ignore[no-untyped-call]
        cores = [node["Resources"].get("CPU", 0) for node in known if node["Alive"]]
        nodes = sum(count >= 1 for count in cores)
        yield Cluster(max(nodes, 1), max(int(sum(cores)), 1), lambda: _RayLink(actor, setup))
    finally:
        if ours:
            ray.shutdown()


@dataclass(frozen=True, slots=True, repr=False)
class _WorkerSetup:
    config: RunConfig
    files: SuiteArchive | None
    keys: Mapping[str, str]
    concurrency: int
    release: str


class _Actor:
    """A worker's side. Ray runs its methods side by side in one event loop."""

    async def start(self, setup: _WorkerSetup) -> None:
        if (own := version("doneness")) != setup.release:
            raise FatalError(f"a node has Doneness {own}, and this machine {setup.release}")
        os.environ.update(setup.keys)
        make_room_for(setup.concurrency)
        self._workspace = Workspace()  # Unlike a plain temporary folder, it goes if we are killed.
        config = setup.config
        if setup.files is not None:
            folder, current = setup.files.unpack(self._workspace.new_folder())
            config = replace(config, suite=config.suite.moved_to(folder))
            os.chdir(current)
        self._link = LocalLink(config)
        await self._link.start()

    async def send(self, commands: Sequence[Command]) -> None:
        self._link.send(commands)

    async def receive(self) -> Sequence[Event]:
        return await self._link.receive()

    async def close(self) -> None:
        await self._link.close()
        self._workspace.close()


class _RayLink:
    def __init__(self, actor_class: Any, setup: Any) -> None:
        self._actor = actor_class.remote()
        self._setup = setup
        self._started = False

    async def start(self) -> None:
        try:
            async with asyncio.timeout(_SECONDS_TO_BE_PLACED):
                await _answer(self._actor.start.remote(self._setup))
        except TimeoutError:
            raise WorkerLost("the cluster has no free CPU") from None
        self._started = True

    def send(self, commands: Sequence[Command]) -> None:
        self._actor.send.remote(commands)

    async def receive(self) -> Sequence[Event]:
        event: Sequence[Event] = await _answer(self._actor.receive.remote())
        return event

    async def close(self) -> None:
        import ray

        if self._started:
            self._started = False
            with suppress(WorkerLost, TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_TIDY_UP):
                    await _answer(self._actor.close.remote())
        ray.kill(self._actor)


async def _answer(reference: Any) -> Any:
    from ray.exceptions import RayError

    try:
        return await reference
    except RayError as error:
        raise WorkerLost(str(error).strip().splitlines()[-1]) from None
