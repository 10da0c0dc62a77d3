"""A world's temporary folder and its processes, none of which outlive us."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from doneness.core.errors import HarnessError
from doneness.system import reaper
from doneness.system.locks import try_lock

_PREFIX = "doneness-world-"
_LOCK = "doneness.lock"
_READY = "doneness.ready"


class Workspace:
    def __init__(self) -> None:
        sweep()
        try:
            self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
            self._reaper = subprocess.Popen(
                [sys.executable, "-I", "-S", reaper.__file__, str(self.folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            (self.folder / _LOCK).touch()
            self._lock = try_lock(self.folder / _LOCK)
            # Only now may a sweep look at the lock: it would have found it free a moment ago.
            (self.folder / _READY).touch()
        except OSError as error:
            raise HarnessError(f"cannot make a temporary folder: {error}") from error

    @property
    def marker(self) -> dict[str, str]:
        """For the environment of a process that must end with us, as must all that it starts."""
        return {reaper.MARKER: str(self.folder)}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def watch(self, leader: int) -> None:
        """Have this process group stopped if we end first."""
        self._tell(f"+{leader}\n")

    def forget(self, leader: int) -> None:
        self._tell(f"-{leader}\n")

    def after_a_crash(self, command: Sequence[str], text: str) -> None:
        """Have this command run, with the text as its input, if we end without closing."""
        self._tell(f"!{json.dumps({'command': command, 'input': text})}\n")

    def close(self) -> None:
        self._tell("!null\n")
        assert self._reaper.stdin is not None
        self._reaper.stdin.close()
        if self._lock is not None:
            self._lock.close()
        try:
            self._reaper.wait(reaper.GRACE_SECONDS * 2)
        except subprocess.TimeoutExpired:
            # A forked child of ours still holds the other end of its input.
            self._reaper.kill()
            self._reaper.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _tell(self, line: str) -> None:
        assert self._reaper.stdin is not None
        with contextlib.suppress(OSError, ValueError):
            self._reaper.stdin.write(line.encode())


def sweep() -> None:
    """Remove this user's folders whose owner died together with its reaper, as in a power cut."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            if folder.is_symlink() or not (folder / _READY).exists():
                continue
            if sys.platform != "win32" and folder.stat().st_uid != os.getuid():
                continue
            if lock := try_lock(folder / _LOCK):
                lock.close()
                shutil.rmtree(folder, ignore_errors=True)
