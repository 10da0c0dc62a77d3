"""An HTTP application with its workers, started for each attempt."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import urlencode

from doneness.core.errors import HarnessError, InputError
from doneness.system import LOOPBACK, Credentials, Secrets, ServerProcess, can_preload, ended
from doneness.worlds.services.config import ServiceConfig
from doneness.worlds.services.messages import HttpRequest, HttpResponse
from doneness.worlds.services.routes import Route
from doneness.worlds.services.transport import send
from doneness.worlds.tools import AttemptResources, Launcher

_SECONDS_OF_REFUSAL = 5
"""An application that answers 404 or 500 for this long has started, and will not get better."""


class Application:
    """What the attempts share."""

    def __init__(self, name: str, config: ServiceConfig, folder: Path, place: str) -> None:
        def launcher(title: str, command: list[str], *, preload: bool) -> Launcher:
            return Launcher(title, command, config.env, folder, place, preload=preload)

        self.config, self.place, title = config, place, f"the service {name!r}"
        self.main = launcher(title, config.command, preload=config.preload)
        self.workers = [
            launcher(f"worker {n} of {title}", one, preload=config.preload and can_preload(one))
            for n, one in enumerate(config.workers, start=1)
        ]
        self.drain = None
        if isinstance(config.drain, list):
            self.drain = launcher(f"the drain of {title}", config.drain, preload=False)

    async def close(self) -> None:
        for launcher in (self.main, *self.workers):
            await launcher.close()


class RunningApplication:
    """One attempt's processes. Closing `stack` ends them."""

    def __init__(
        self,
        application: Application,
        port: int,
        resources: AttemptResources,
        stack: AsyncExitStack,
        credentials: Credentials,
    ) -> None:
        self._application, self._config, self._port = application, application.config, port
        self._resources, self._stack, self._credentials = resources, stack, credentials
        self._values = {**resources.placeholders, "port": str(port)}
        self._title = application.main.title
        command, env = application.main.filled(self._values)
        self._secrets = Secrets.among([*self._config.texts, *command], env)
        credentials.settings.update(env.values())
        for name, value in env.items():
            if credentials.is_named(name, value):
                credentials.learn(value)
        self._processes: dict[str, ServerProcess] = {}

    async def start(self) -> None:
        async with self._resources.starting:
            self._processes[self._title] = await self._started(self._application.main)
            await self._until_ready()
            for worker in self._application.workers:
                self._processes[worker.title] = await self._started(worker)

    async def _started(self, launcher: Launcher) -> ServerProcess:
        try:
            process = await launcher.start(
                self._values,
                self._resources.workspace,
                stdio=False,
                seconds=self._config.start_seconds,
                days_later=self._resources.days_later,
            )
        except HarnessError as error:
            raise HarnessError(self._hidden(str(error))) from None
        self._stack.push_async_callback(process.stop)
        return process

    async def _until_ready(self) -> None:
        seconds, began = self._config.start_seconds, time.monotonic()
        process, refused = self._processes[self._title], None
        state = f"nothing answers on {LOOPBACK}:{{port}}"
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    if reason := process.exit_reason():
                        raise self._error(f"{self._title} did not start: {reason}", process)
                    status = await self._probe()
                    if status and (status < 400 or status in (401, 403)):
                        return
                    if status:
                        state = f"GET {self._config.ready} is answered with HTTP {status}"
                        refused = None if status > 501 else refused or time.monotonic()
                    if refused and time.monotonic() - refused > _SECONDS_OF_REFUSAL:
                        raise self._error(f"{self._title} is not ready: {state}", process)
                    pause = 0.5 if status else (time.monotonic() - began) / 10
                    await asyncio.sleep(min(max(pause, 0.01), 0.25))
        raise self._error(f"{self._title} was not ready in {seconds:g} s: {state}", process)

    async def _probe(self) -> int | None:
        try:
            if self._config.ready is None:
                (await asyncio.open_connection(LOOPBACK, self._port))[1].close()
                return 200
            path, _, query = self._config.ready.partition("?")
            return (await send(self._port, HttpRequest("GET", path, query))).status
        except OSError:
            return None

    async def send(self, request: HttpRequest, *, by_agent: bool = False) -> HttpResponse:
        try:
            return await send(self._port, request)
        except OSError as error:
            process = self._processes[self._title]
            await asyncio.sleep(0.1)  # Time for a dying process to write why.
            self.check()
            cause = f"{self._title} did not answer {request.method} {request.path}: {error}"
            raise self._error(cause, process) from None

    def check(self) -> None:
        for title, process in self._processes.items():
            if reason := process.exit_reason():
                raise self._error(f"{title} has stopped: {reason}", process)

    async def drain(self, headers: Mapping[str, str]) -> None:
        if launcher := self._application.drain:
            process = await self._started(launcher)
            await ended(process, 0.01)
            if (reason := process.exit_reason()) != "it exited with status 0":
                raise self._error(f"{launcher.title} failed: {reason}", process)
        elif isinstance(self._config.drain, str):
            route = Route.parse(self._config.drain)
            if route.method == "*" or not route.path.isascii():
                raise InputError(f"drain: {route} cannot be sent", self._application.place)
            request = HttpRequest(
                route.method, route.path, urlencode(route.query), [*headers.items()]
            )
            if (status := (await self.send(request)).status) >= 300:
                cause = f"the drain of {self._title} failed: {route} got HTTP {status}"
                raise self._error(cause, self._processes[self._title])

    def _error(self, cause: str, process: ServerProcess) -> HarnessError:
        said = process.stderr_tail()
        return HarnessError(self._hidden(f"{cause}. Its output ends:\n{said}" if said else cause))

    def _hidden(self, text: str) -> str:
        return self._credentials.hide_in_markup(self._secrets.hide(text))
