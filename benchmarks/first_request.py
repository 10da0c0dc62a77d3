"""The time from starting a one-attempt run to its first request, against an older release.

    python -m benchmarks.first_request [OLDER_COMMAND]

OLDER_COMMAND, or `DONENESS_OLDER`, is the `doneness` of an older checkout in its own environment.
Both sides play the example suite that it writes, in turns, after a run that compiles the bytecode.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.kit.measure import DONENESS
from benchmarks.kit.table import Targets, print_table

ROUNDS = 5
PROVIDERS = ("openai", "anthropic")
ENVIRONMENT = os.environ | {"OPENAI_API_KEY": "dummy", "ANTHROPIC_API_KEY": "dummy"}
REFUSAL = b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


def seconds_to_request(command: Sequence[str], suite: Sequence[str], provider: str) -> float:
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryDirectory() as out:
        server.settimeout(120)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/v1"
        flags = ["--agent", f"{provider}/m", "--base-url", url, "--no-rubrics", "--out", out]
        began = time.monotonic()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, "run", *suite, *flags], env=ENVIRONMENT, **quiet) as run:
            connection, _ = server.accept()
            with connection:
                connection.recv(2**20)
                seconds = time.monotonic() - began
                connection.sendall(REFUSAL)  # Which stops the run.
                run.wait()
    return seconds


def main(arguments: Sequence[str]) -> int:
    older = arguments[0] if arguments else os.environ.get("DONENESS_OLDER")
    commands = [DONENESS, (older,)] if older else [DONENESS]
    targets, rows, ratios = Targets(), [], {}
    with tempfile.TemporaryDirectory() as folder:
        shop = str(Path(folder) / "shop")
        subprocess.run([*commands[-1], "init", shop], check=True, capture_output=True)
        suites = {
            "example suite": [shop, "--task", "cancel-order"],
            "built-in task": ["builtin:retail", "--task", "retail-refund-right-account-01"],
        }
        for name, suite in suites.items():
            for provider in PROVIDERS:
                _, *rounds = (
                    [seconds_to_request(command, suite, provider) for command in commands]
                    for _ in range(ROUNDS + 1)
                )
                ours, *theirs = map(median, zip(*rounds, strict=True))
                rows.append([name, provider, *(f"{s:.2f} s" for s in (ours, *theirs))])
                ratios |= {f"{name}, {provider}": ours / seconds for seconds in theirs}
    print_table(["Suite", "Provider", "This checkout", "Older"][: 2 + len(commands)], rows)
    for name, ratio in ratios.items():
        targets.at_most(f"the time over the older one's ({name})", ratio, 0.5)
    if not older:
        print("Not compared: set DONENESS_OLDER to the command of an older checkout.")
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
