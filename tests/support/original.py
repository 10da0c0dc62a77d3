"""ThinkingBox itself beside Doneness, both against a loopback model that plays the solutions.

THINKINGBOX_DATA names a checkout of thinkingbox-data, and THINKINGBOX_TB the `tb` command of an
installation that also holds that checkout's servers.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from doneness.suites import thinkingbox
from tests.support.model_server import calls
from tests.support.typesense_server import TypesenseServer

CHECKOUT = os.environ.get("THINKINGBOX_DATA")
TB = os.environ.get("THINKINGBOX_TB")
_TYPESENSE_PORT = 8108
"""Their servers know no other."""


def solved_tasks(per_domain):
    """Tasks without rubrics, spread evenly over each domain, with the domains taking turns."""

    async def load():
        async with thinkingbox.load(Path(CHECKOUT)) as suite:
            by_domain = {}
            for info in suite.infos():
                if not info.rubrics:
                    by_domain.setdefault(info.domain, []).append(info.id)
            spread = [ids[:: len(ids) // per_domain][:per_domain] for ids in by_domain.values()]
            return [await suite.task(id) for ids in zip(*spread, strict=True) for id in ids]

    return asyncio.run(load())


def script_for(tasks, last="That is done. <DONE>"):
    """One call of the solution in each reply, and then `last`."""
    solutions = {task.user.opens: task.solution for task in tasks}
    assert len(solutions) == len(tasks), "two tasks open with the same words"

    def reply(request):
        steps = solutions[next(text for role, text in request.said if role == "user")]
        turn = request.turn
        return calls((steps[turn].tool, steps[turn].arguments)) if turn < len(steps) else last

    return reply


class Pair:
    """The commands that run the same tasks with the same configuration file."""

    def __init__(self, folder, tasks, model_url, proxy_port=0):
        self.folder = Path(folder)
        model = {
            "type": "aoai",
            "deployment": "gpt-4o-mini",
            "endpoint_url": f"{model_url}/chat/completions",
            # Without a key, the original would go looking for Azure's credentials.
            "credential": {"type": "api-key", "api_key": "dummy-key"},
            "timeout": 1800,
        }
        config = {
            "mcp_proxy": {"endpoint_url": f"http://127.0.0.1:{proxy_port}", "timeout": 1800},
            "orchestrator": {"type": "thinkingbox", "agent_model": model},
            "judge_model": model,
            "user_model": model,
        }
        self.folder.mkdir(parents=True)
        self._config, self._list = self.folder / "config.yaml", self.folder / "tasks.yaml"
        self._config.write_text(json.dumps(config))
        self._list.write_text(json.dumps([task.id for task in tasks]))
        self.results = self.folder / "results.jsonl"

    def theirs(self, k, at_once):
        dataset = ["-d", f"{CHECKOUT}/dataset", "-a", "think", "--test-list", self._list]
        how = ["-r", k, "-b", at_once, "--timeout", 3600, "-o", self.results]
        return list(map(str, [TB, "infer", "-c", self._config, *dataset, *how]))

    def ours(self, k, at_once, *more):
        """Exits with 0 only if every attempt passes."""
        given = ["--tb-config", self._config, "--test-list", self._list, "--min-rate", 1]
        how = ["-k", k, "--concurrency", at_once, "--out", self.folder / "run", *more]
        return list(map(str, [sys.executable, "-m", "doneness", "run", CHECKOUT, *given, *how]))

    def their_passes(self):
        rows = map(json.loads, self.results.read_text().splitlines())
        return sum(bool(row["test_result"] and row["test_result"]["result"]) for row in rows)


@contextmanager
def started(command, **how):
    """The process, which is ended afterwards along with all that it started."""
    env = {**os.environ, "FASTMCP_CHECK_FOR_UPDATES": "off"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=env, **quiet, **how) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for child in psutil.Process(process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
                process.kill()


@contextmanager
def their_daemons():
    """The session proxy's process and port. A stand-in answers for Typesense."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        TB,
        "mcp-start",
        "--port",
        str(port),
        "--servers",
        f"{CHECKOUT}/servers/servers.yaml",
    ]
    with TypesenseServer(_TYPESENSE_PORT), started(command) as proxy:
        while proxy.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        assert proxy.poll() is None, "tb mcp-start did not start"
        yield proxy, port
