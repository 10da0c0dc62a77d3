"""CPU time and peak memory of a process and all its descendants."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

DONENESS = (sys.executable, "-m", "doneness")
MB = 1e6


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu: float
    """User and system seconds."""
    memory: float
    """Peak bytes, as proportional set size: a page that n processes share counts 1/n in each."""
    stdout: str


class Watch:
    """Samples a running process tree. `cpu` counts from entry; read both figures after exit."""

    def __init__(self, pid: int, every: float = 0.2) -> None:
        self.cpu = self.memory = 0.0
        self._root = psutil.Process(pid)
        self._every = every
        self._known = {self._root}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_sampling, daemon=True)
        self._cpu_before = 0.0

    def __enter__(self) -> Self:
        self._sample()
        self._cpu_before = self.cpu
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._sample()
        self.cpu -= self._cpu_before

    def _keep_sampling(self) -> None:
        while not self._stop.wait(self._every):
            self._sample()

    def _sample(self) -> None:
        with suppress(psutil.Error):
            self._known.update(self._root.children(recursive=True))
        cpu = memory = 0.0
        # Oldest first: a child reaped midway is then missed once, and never counted twice.
        for process in sorted(self._known, key=lambda process: process.pid):
            try:
                # A parent's `children_*` take in those that it has waited for.
                cpu += sum(process.cpu_times()[:4])
                held = process.memory_full_info()
                memory += getattr(held, "pss", held.uss)
            except psutil.ZombieProcess:
                continue
            except psutil.Error:
                self._known.discard(process)
        self.cpu, self.memory = max(self.cpu, cpu), max(self.memory, memory)


def measure(
    argv: Sequence[object],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | str | None = None,
    ok: Collection[int] = (0,),
    every: float = 0.2,
) -> Measured:
    """Run a command to its end. `env` adds to ours, and `every` is the seconds between samples."""
    command = [str(part) for part in argv]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.monotonic()
        environment = {**os.environ, **(env or {})}
        process = subprocess.Popen(command, stdout=out, stderr=err, env=environment, cwd=cwd)
        try:
            with Watch(process.pid, every) as watch:
                _, status, used = os.wait4(process.pid, 0)
                seconds = time.monotonic() - began
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            process.kill()
        out.seek(0)
        err.seek(0)
        if process.returncode not in ok:
            said = err.read()[-3000:] + out.read()[-2000:]
            raise SystemExit(f"{' '.join(command)[:300]} ended with {process.returncode}:\n{said}")
        # The kernel's count is exact, but leaves out descendants that nobody waited for.
        cpu = max(used.ru_utime + used.ru_stime, watch.cpu)
        return Measured(seconds, cpu, watch.memory, out.read())
