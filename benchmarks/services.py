"""What the recording proxy adds to a request, and what preloading saves, on django-helpdesk.

The agent and the application are other processes, so this process's CPU is the proxy's: both HTTP
connections, the call, and the reading of the database before and after it. An attempt's CPU is that
of every process, as the difference between a long run and a short one.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.kit.measure import DONENESS, measure
from benchmarks.kit.table import Targets, print_table
from doneness import load_suite
from doneness.agents.external import external_agent
from doneness.episode import run_attempt

REQUESTS, ROUNDS = 200, 5
FEW, MANY = 2, 12
SUITE = """
tasks: task.yaml
limits: {calls: 1000}
world:
  database: {sqlite: helpdesk.db}
  ignore: [helpdesk_ticket.modified]
  services:
    app:
      command: ["{python}", project/manage.py, runserver, "{port}", --noreload]
      env: {DATABASE_URL: "sqlite:///{database}"}
      headers: {Authorization: Token example-token-0123456789}
      preload: %s
      operations:
        read_ticket: GET /api/tickets/{id}/
        change_ticket: PATCH /api/tickets/{id}/
"""
TASK = """
user: {opens: Please close ticket 2.}
order: [{first: read_ticket, then: change_ticket}]
expect: {changed: {helpdesk_ticket: [{where: {id: 2}, set: {status: 4}}]}}
solution: [{read_ticket: {id: 2}}, {change_ticket: {id: 2, status: 4}}]
"""
AGENT = """
import os, sys, requests
url = os.environ["DONENESS_SERVICE_APP"] + "/api/tickets/2/"
http = requests.Session()
http.headers["Authorization"] = "Token example-token-0123456789"
http.get(url).raise_for_status()
for number in range(int(sys.argv[2])):
    body = {"status": 1 + number % 2} if sys.argv[1] == "PATCH" else None
    http.request(sys.argv[1], url, json=body).raise_for_status()
http.patch(url, json={"status": 4}).raise_for_status()
print("Closed. <DONE>")
"""


def prepare(folder: Path) -> None:
    shutil.copytree(Path(__file__).parents[1] / "examples/helpdesk/project", folder / "project")
    files = {"cold.yaml": SUITE % "false", "preloaded.yaml": SUITE % "true", "task.yaml": TASK}
    for name, text in {**files, "agent.py": AGENT}.items():
        (folder / name).write_text(text)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    env = os.environ | {"DATABASE_URL": "sqlite:///helpdesk.db"}
    for words in (["migrate"], ["loaddata", "project/tickets.yaml"], ["check"]):
        command = [sys.executable, "project/manage.py", *words]
        subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)


async def per_request(folder: Path) -> dict[str, float]:
    async def cpu(method: str, count: int) -> float:
        line = f"command:{sys.executable} {folder / 'agent.py'} {method} {count}"
        async with external_agent(line) as agent:
            began = time.process_time()
            attempt, _ = await run_attempt(task, agent)
            assert attempt.verdict.status == "pass", attempt.verdict
            return time.process_time() - began

    async with load_suite(str(folder / "preloaded.yaml")) as suite:
        task = await suite.task("task")
        await cpu("GET", 0)
        return {
            method: median(
                [await cpu(method, REQUESTS) - await cpu(method, 0) for _ in range(ROUNDS)]
            )
            / REQUESTS
            for method in ("GET", "PATCH")
        }


def per_attempt(suite: Path) -> float:
    def cpu(k: int) -> float:
        with tempfile.TemporaryDirectory() as out:
            flags = ["--agent", "reference", "-k", k, "--min-rate", 1, "--concurrency", 2]
            return measure([*DONENESS, "run", suite, *flags, "--out", out]).cpu

    cpu(1)
    return median((cpu(MANY) - cpu(FEW)) / (MANY - FEW) for _ in range(ROUNDS))


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name))
        requests = asyncio.run(per_request(folder))
        cold, preloaded = (per_attempt(folder / f"{kind}.yaml") for kind in ("cold", "preloaded"))
    rows = {f"Added to a proxied {method}": seconds for method, seconds in requests.items()}
    rows |= {"An attempt, started cold": cold, "An attempt, preloaded": preloaded}
    print_table(["", "CPU"], [(what, f"{cpu * 1000:,.2f} ms") for what, cpu in rows.items()])
    targets = Targets()
    for method, seconds in requests.items():
        targets.at_most(f"the CPU added to a {method}, in ms,", seconds * 1000, 2)
    targets.at_most("a preloaded attempt's CPU over a cold one's", preloaded / cold, 0.2)
    return targets.status


if __name__ == "__main__":
    raise SystemExit(main())
