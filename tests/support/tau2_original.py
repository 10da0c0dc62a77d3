"""Runs tau2-bench's own harness and Doneness on the same tasks, against one loopback model.

TAU2_CHECKOUT names a checkout, and TAU2_PYTHON a Python in which the original is installed.
"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

from doneness.core.task import Say, UserCall
from doneness.suites import load_suite
from tests.support.model_server import Reply, calls

CHECKOUT = os.environ.get("TAU2_CHECKOUT")
PYTHON = os.environ.get("TAU2_PYTHON")
JUDGE = "gpt-4.1-2025-04-14"
"""The original has no setting for its judge."""


def solved_tasks(domain, count, *, judged=False):
    """Tasks whose users are briefed differently, so that a model can tell them apart."""

    async def chosen():
        suite, found = load_suite(CHECKOUT), {}
        for info in suite.select([f"{domain}:*"]):
            if len(found) < count and bool(info.rubrics) == judged:
                task = await suite.task(info.id)
                if len(task.solution) > 2:
                    found.setdefault(task.rules.user_prompt, task)
        return list(found.values())

    return asyncio.run(chosen())


def script_for(tasks, first=()):
    """The agent plays `first`, then the solution, and asks the user to make the user's calls."""
    numbers = {task.rules.user_prompt: number for number, task in enumerate(tasks)}

    def played(step):
        if isinstance(step, Say):
            return step.text
        if isinstance(step, UserCall):
            return f"Please run {json.dumps([step.tool, step.arguments])}"
        return calls((step.tool, step.arguments))

    def agent(request):
        task = tasks[int(request.said[2][1].removeprefix("Case "))]
        return [*first, *map(played, task.solution)][request.turn - 1]

    def user(request):
        role, text = request.said[-1]
        if request.turn == 0:
            return f"Case {numbers[request.said[0][1]]}"
        if role == "tool":
            return "I did that."
        if text.startswith("Please run "):
            return Reply("One moment.", (tuple(json.loads(text.removeprefix("Please run "))),))
        return "Thanks. ###STOP###"

    def judge(request):
        count = len(re.findall(r"""['"][,\]]""", request.said[-1][1].rpartition("\n[")[2]))
        result = {"expectedOutcome": "", "reasoning": "", "metExpectation": True}
        return json.dumps({"results": [result] * max(count, 1)})

    return {"agent": agent, "user": user, JUDGE: judge}


def environment(url):
    return {
        "OPENAI_API_KEY": "dummy",
        "OPENAI_BASE_URL": url,
        "OPENAI_API_BASE": url,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


def theirs(tasks, out: Path, k=1):
    """The results go to `out/results.json`."""
    domain = tasks[0].domain
    return [
        *(PYTHON, "-m", "tau2.cli", "run", "--domain", domain, "--num-trials", str(k)),
        *("--agent-llm", "openai/agent", "--user-llm", "openai/user", "--save-to", str(out)),
        *(["--retrieval-config", "bm25"] if domain == "banking_knowledge" else []),
        *("--task-ids", *(task.id.partition(":")[2] for task in tasks)),
    ]


def ours(tasks, out: Path, k=1):
    return [
        *(sys.executable, "-m", "doneness", "run", CHECKOUT, "-k", str(k), "--out", str(out)),
        *("--agent", "openai/agent", "--user", "openai/user", "--judge", f"openai/{JUDGE}"),
        *(f"--{role}-option=temperature=0" for role in ("agent", "user", "judge")),
        *(f"--task={task.id}" for task in tasks),
        *("--processes", "1", "--concurrency", "3", "--json"),
    ]
