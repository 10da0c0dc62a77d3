"""A small process that outlives its parent just long enough to clean up after it.

It reads lines: `+N` and `-N` add and remove a process group, and `!JSON` names a last command
with its input. Its own input ends when the parent ends, even by `kill -9`. It then stops the groups
that are left and the processes that left them, runs that command and removes the folder it was
given. It runs as a script and imports only the standard library.
"""

import contextlib
import glob
import json
import os
import shutil
import signal
import subprocess
import sys
import time

GRACE_SECONDS = 2.0
MARKER = "DONENESS_WORKSPACE"
"""An environment variable that holds the folder, and that a server's descendants inherit."""


def signal_group(leader: int, *, force: bool) -> bool:
    """Signal a server and all that it started. False if none of them is left."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
        return False
    try:
        os.killpg(leader, signal.SIGKILL if force else signal.SIGTERM)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _is_alive(leader: int) -> bool:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, 0)
        return True
    return False


def _kill_detached(folder: str) -> None:
    """Kill descendants that began a session of their own. Only Linux has the files to find them."""
    entry = os.fsencode(f"{MARKER}={folder}")
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            if entry in file.read().split(b"\0"):
                os.kill(int(path.split("/")[2]), signal.SIGKILL)


def main(folder: str) -> None:
    # A job runner signals every process of a job, and this one has to be the last to go.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    groups: set[int] = set()
    last = None
    for line in sys.stdin:
        if line.startswith("!"):
            last = json.loads(line[1:])
        elif line.startswith("+"):
            groups.add(int(line[1:]))
        else:
            groups.discard(int(line[1:]))
    left = [leader for leader in groups if signal_group(leader, force=False)]
    deadline = time.monotonic() + GRACE_SECONDS
    while left and time.monotonic() < deadline:
        time.sleep(0.02)
        left = [leader for leader in left if _is_alive(leader)]
    for leader in left:
        signal_group(leader, force=True)
    _kill_detached(folder)
    if last is not None:
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            subprocess.run(last["command"], input=last["input"].encode(), timeout=300)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
