"""A world's services, as all its attempts share them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from doneness.core.errors import InputError
from doneness.system import Credentials, reserved_port
from doneness.worlds.services.application import Application
from doneness.worlds.services.config import ServiceConfig, TaskServices
from doneness.worlds.services.operations import Operation
from doneness.worlds.services.routes import PARAMETER, segments_of

if TYPE_CHECKING:
    from doneness.worlds.services.session import ServiceSession


class Services:
    """Reads the OpenAPI files, and starts nothing."""

    def __init__(self, configs: Mapping[str, ServiceConfig], folder: Path, place: str) -> None:
        self.configs, self.place = configs, place
        self.applications = {
            name: Application(name, config, folder, place)
            for name, config in configs.items()
            if config.command
        }
        self._secret = [name for config in configs.values() for name in config.secret]
        self.operations = {name: self._read(config, folder) for name, config in configs.items()}
        """By service, the more exact routes first."""
        named = [one.name for operations in self.operations.values() for one in operations]
        for name in (name for name in set(named) if named.count(name) > 1):
            cause = f"two operations are named {name!r}; name one of them anew under operations"
            raise InputError(cause, place)

    def _read(self, config: ServiceConfig, folder: Path) -> list[Operation]:
        own = [Operation.of(name, entry) for name, entry in config.operations.items()]
        routes: dict[object, Operation] = {}
        for one in own:
            if (other := routes.setdefault(_shape(one), one)) is not one:
                raise InputError(f"{other.name} and {one.name} are the same request", self.place)
        if config.openapi is not None:
            from doneness.worlds.services.openapi import OpenApiFile

            file = OpenApiFile(folder / config.openapi)
            self._secret += file.credentials
            own += [one for one in file.operations if _shape(one) not in routes]
        return sorted(own, key=lambda one: one.route.exactness)

    def operation_fitting(self, glob: str) -> str | None:
        """The name of an operation whose requests this `METHOD /path` glob is meant for."""
        method, _, path = glob.partition(" ")
        for one in (one for operations in self.operations.values() for one in operations):
            if fnmatchcase(one.route.method, method) and (
                fnmatchcase(segments_of(one.route.path), segments_of(path))
                or one.route.match(one.route.method, segments_of(path), "") is not None
            ):
                return one.name
        return None

    def other_updates(self, glob: str) -> Iterator[str]:
        """The name of the PUT on the path of each PATCH that fits, and of the PATCH for a PUT."""
        for operations in self.operations.values():
            updates = [one for one in operations if one.route.method in ("PUT", "PATCH")]
            paths = {_shape(one)[1:] for one in updates if fnmatchcase(one.name, glob)}
            others = (one for one in updates if not fnmatchcase(one.name, glob))
            yield from (one.name for one in others if _shape(one)[1:] in paths)

    def credentials(self, compared: Sequence[str]) -> Credentials:
        public = [name for config in self.configs.values() for name in config.not_secret]
        return Credentials(self._secret, [*public, *compared])

    def session(self, task: TaskServices, stack: AsyncExitStack) -> "ServiceSession":
        """One attempt's services, with their ports but not yet started."""
        from doneness.worlds.services.session import ServiceSession

        ports = {name: stack.enter_context(reserved_port()) for name in self.configs}
        return ServiceSession(self, ports, task.stubs, self.credentials(task.compared))

    async def close(self) -> None:
        for application in self.applications.values():
            await application.close()


def _shape(operation: Operation) -> tuple[object, ...]:
    route = operation.route
    return route.method, PARAMETER.sub("{}", segments_of(route.path)), route.query
