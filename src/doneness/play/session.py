"""The client of a session: a game that persists between shell commands.

A process in the background holds the episode, so a step never replays the earlier ones. The
session's folder holds its address and, once the game is over, how it ended: nothing else.
"""

import json
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from doneness.core.errors import HarnessError, InputError
from doneness.play.choices import Choices, Shown

ADDRESS = "address.json"
ENDING = "ending.txt"


def start_session(folder: Path, choices: Choices) -> Shown:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder ({error.strerror})", str(folder)) from None
    if _exchange(folder, [["help"]]) is not None:
        raise InputError("a game is going on in this session; finish or quit it", str(folder))
    (folder / ENDING).unlink(missing_ok=True)
    host = subprocess.Popen(
        [sys.executable, "-P", "-m", "doneness.play.host"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert host.stdin is not None and host.stdout is not None
    with host.stdin, host.stdout:
        host.stdin.write(pickle.dumps((folder, choices)))
        host.stdin.flush()
        opening = host.stdout.readline()
    if not opening:
        raise HarnessError(f"the game's process ended with status {host.wait()}")
    host.returncode = 0  # It is meant to outlive us.
    return Shown(**json.loads(opening))


def send_steps(folder: Path, steps: Sequence[Sequence[str]]) -> Shown:
    if (shown := _exchange(folder, steps)) is not None:
        return shown
    if (folder / ENDING).is_file():
        ending = (folder / ENDING).read_text(encoding="utf-8")
        if list(map(list, steps)) in ([["show"]], [["finish"]]):
            return Shown(ending, over=True)
        return Shown(ending, "the game is over, so nothing was sent", 2, over=True)
    advice = f"start one with: doneness play SUITE --session {folder}"
    raise InputError(f"no game is going on here; {advice}", str(folder))


def _exchange(folder: Path, steps: Sequence[Sequence[str]]) -> Shown | None:
    """None where no game listens."""
    try:
        address = json.loads((folder / ADDRESS).read_bytes())
        connection = socket.create_connection(("127.0.0.1", address["port"]), timeout=10)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    with connection, connection.makefile("rb") as answers:
        try:
            # After a crash, the port may be another program's. It must get no step of ours.
            if answers.readline(200).strip() != address["greeting"].encode():
                return None
        except OSError:
            return None
        try:
            connection.settimeout(None)
            connection.sendall(json.dumps({"key": address["key"], "steps": steps}).encode() + b"\n")
            return Shown(**json.loads(answers.readline()))
        except (OSError, ValueError):
            raise HarnessError("the game's process ended in the middle of this step") from None


def write_privately(file: Path, text: str) -> None:
    file.unlink(missing_ok=True)
    descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "w", encoding="utf-8") as opened:
        opened.write(text)
