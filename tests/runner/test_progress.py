import os
import subprocess
import sys
from contextlib import suppress

import pytest

from doneness.cli.progress import Status
from doneness.core.usage import Usage
from doneness.runner import Progress
from tests.runner.shop import PRICES, clerk, on
from tests.support.model_server import ModelServer


def test_time_left_goes_by_this_sitting_alone():
    usage = Usage(requests=9, retries=2, cost=12.5)
    progress = Progress(planned=100, passed=45, failed=14, errors=1, usage=usage)
    progress.began, progress.finished_before = 100.0, 50
    line = Status(progress, lambda: 160.0).line()
    assert line == "60/100, 76.3% pass, 1 error, $12.50, 2 retries, 4 min left"


def test_an_unknown_cost_shows_as_tokens():
    progress = Progress(planned=2, usage=Usage(1, 0, 1000, 0, 200, cost=None))
    assert Status(progress).line() == "0/2, 0 errors, 1,200 tokens"


def test_a_terminal_gets_a_bar_on_standard_error(shop):
    screen, terminal = pytest.importorskip("pty").openpty()
    with ModelServer(clerk, latency=0.2) as server:
        flags = on(server, "--agent-option", PRICES, "--concurrency", "1", "--json")
        command = subprocess.Popen(
            [sys.executable, "-m", "doneness", "run", shop, *flags],
            stdout=subprocess.PIPE,
            stderr=terminal,
            env={**os.environ, "TERM": "xterm", "COLUMNS": "100"},
        )
        os.close(terminal)
        drawn = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                drawn += chunk
        os.close(screen)
        said, _ = command.communicate()
    assert said.startswith(b"{")
    assert all(part in drawn for part in (b"/4, ", b"% pass, 0 errors, $", b" left"))
