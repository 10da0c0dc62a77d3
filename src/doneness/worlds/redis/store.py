"""Redis as a store: each attempt gets a server of its own, and each key is a row."""

import asyncio
import contextlib
import secrets
import shutil
import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

import redis

from doneness.core.errors import FatalError, HarnessError, InputError
from doneness.core.records import Baseline, Change, Records, Row
from doneness.state import diff, key_of
from doneness.system import (
    HIDDEN,
    LOOPBACK,
    SpawnedServer,
    Workspace,
    read_text,
    reserved_port,
    server_environment,
    to_completion,
)
from doneness.worlds.redis.keys import KEYS, READ_KEYS, commands_for, rows_in
from doneness.worlds.stores import RedisConfig, SingleTableStore, StoreCopy

_PATIENCE_SECONDS = 60


class RedisStore(SingleTableStore):
    def __init__(
        self, config: RedisConfig, seeds: Sequence[Path], workspace: Workspace, place: str
    ) -> None:
        super().__init__(config.table)
        program = shutil.which(config.program)
        if program is None:
            cause = f"there is no program {config.program}; install Redis, or set `program`"
            raise InputError(f"world.redis: {cause}", place)
        self._config, self._program, self._workspace = config, Path(program).absolute(), workspace
        self._snapshots = [path for path in seeds if path.suffix == ".rdb"]
        self._lines = {
            f"{path}:{number}": line
            for path in seeds[len(self._snapshots) :]
            for number, line in enumerate(map(str.strip, read_text(path).split("\n")), start=1)
            if line and not line.startswith("#")
        }

    async def copy(self, given: Records, stack: AsyncExitStack) -> StoreCopy:
        copy = _RedisCopy(self._config, stack.enter_context(reserved_port()))
        await self._start(copy, stack)
        await to_completion(lambda: copy.fill(self._lines, given.get(self._config.table, ())))
        self._starts_as_before(given, copy)  # False only if a snapshot's key has expired since.
        return copy

    async def _start(self, copy: "_RedisCopy", stack: AsyncExitStack) -> None:
        folder = self._workspace.new_folder()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        for snapshot in self._snapshots:
            await to_completion(partial(shutil.copyfile, snapshot, folder / "dump.rdb"))
        # In a file, because anyone can read a command line.
        settings = f'bind {LOOPBACK}\nport {copy.port}\nsave ""\nrequirepass {copy.password}\n'
        (folder / "redis.conf").write_text(f"{settings}loglevel warning\n")
        command, env = [str(self._program), "redis.conf"], server_environment({})
        server = await SpawnedServer.start(command, env, folder, self._workspace, stdio=False)
        stack.push_async_callback(server.stop)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while server.exit_reason() is None and time.monotonic() < deadline:
            if await to_completion(copy.is_ready):
                return
            await asyncio.sleep(0.005)
        log = server.stderr_tail().replace(copy.password, HIDDEN)
        source = "".join(f" from {snapshot}" for snapshot in self._snapshots)
        raise FatalError(f"{self._config.program} did not start{source}: {log}")


class _RedisCopy(StoreCopy):
    def __init__(self, config: RedisConfig, port: int) -> None:
        self._config, self.port, self.password = config, port, secrets.token_hex(12)
        self.placeholders = {
            "redis": f"redis://:{self.password}@{LOOPBACK}:{port}",
            "redis_port": str(port),
            "redis_password": self.password,
        }
        self._last: dict[Hashable, tuple[Row, int]] = {}
        """Each key as it was last seen, with its deadline."""
        self._first_deadlines: dict[Hashable, int] = {}

    def is_ready(self) -> bool:
        with contextlib.suppress(HarnessError), self._connected() as connection:
            _ask(connection, "PING")
            return True
        return False

    def fill(self, lines: Mapping[str, str], rows: Sequence[Row]) -> None:
        table = self._config.table
        with self._connected() as connection:
            for place, line in lines.items():
                with _refusing(place):
                    # An inline command, which the server splits and unquotes as redis-cli would.
                    connection.send_packed_command([f"{line}\r\n".encode()])
                    connection.read_response()
            with _refusing(f"given.{table}"):
                for row in rows:
                    for command in commands_for(row):
                        _ask(connection, *command)
        self.baseline = Baseline({table: KEYS}, self._read())
        self._first_deadlines = {key: deadline for key, (_, deadline) in self._last.items()}

    async def changes(self) -> Sequence[Change]:
        return diff(self.baseline.schema, self.baseline.records, await to_completion(self._read))

    def _read(self) -> Records:
        """A key that has expired stays as it was last seen: the time taken must not decide."""
        with self._connected() as connection:
            reply = _ask(connection, "EVAL", READ_KEYS, 0)
        now = time.time() * 1000
        self._last = {key: seen for key, seen in self._last.items() if 0 <= seen[1] <= now}
        for row, deadline in rows_in(reply, self._config.exclude):
            key = key_of(KEYS, row)
            first = self._first_deadlines.get(key, -1)
            if deadline != first and min(deadline, first) >= 0:
                row = {**row, "expiry_moved": "sooner" if deadline < first else "later"}
            self._last[key] = row, deadline
        rows = (row for row, _ in self._last.values())
        return {self._config.table: sorted(rows, key=lambda row: (row["db"], row["key"]))}

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        """A new connection each time, since an agent's tool may close the server's clients."""
        connection = redis.Connection(  # type: ignore[no-untyped-call]
            LOOPBACK,
            self.port,
            password=self.password,
            protocol=2,
            socket_timeout=_PATIENCE_SECONDS,
        )
        try:
            yield connection
        except redis.RedisError as error:
            raise HarnessError(f"the attempt's Redis failed: {error}") from None
        finally:
            connection.disconnect()  # type: ignore[no-untyped-call]


def _ask(connection: Any, *command: Any) -> Any:
    connection.send_command(*command)
    return connection.read_response()


@contextlib.contextmanager
def _refusing(place: str) -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, ValueError) as error:
        raise InputError(str(error), place) from None
