"""The example agents and the training example run, against a model on loopback."""

import asyncio
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import doneness
from doneness.agents import Reference
from doneness.episode import run_attempt
from tests.support.model_server import ModelServer, Status, by_turn, calls

EXAMPLES = Path(__file__).parents[2] / "examples"
TASK = "retail-stuck-parcel-01"


def solving(task):
    """What a model that solves the task would answer, turn by turn."""
    attempt, _ = asyncio.run(run_attempt(task, Reference()))
    return [
        calls(*((call.name, dict(call.arguments)) for call in m.calls)) if m.calls else m.text
        for m in attempt.transcript
        if m.role == "assistant"
    ]


@pytest.mark.parametrize(
    ("file", "library"), [("openai_agents_sdk", "agents"), ("pydantic_ai_agent", "pydantic_ai")]
)
def test_an_example_agent_errs_passes_and_fails(file, library, tmp_path):
    if not find_spec(library):
        pytest.skip(f"{library} is not installed")
    task = asyncio.run(doneness.load_suite("builtin:retail").task(TASK))
    refused = [calls(("get_order", {"order_id": "ORD-0"}))] * 3
    script = [Status(401), *refused, *solving(task), "All done. <DONE>"]
    argv = ["run", "builtin:retail", "--task", TASK, "--no-rubrics", "-k", "3"]
    argv += ["--error-retries", "0"]
    argv += ["--agent", f"python:{EXAMPLES}/agents/{file}.py:reply", "--concurrency", "1"]
    with ModelServer(script) as model:
        done = subprocess.run(
            [sys.executable, "-m", "doneness", *argv, "--out", tmp_path],
            env=os.environ | {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 3, done.stderr
    attempts = list(doneness.open_run(tmp_path).attempts())
    assert [(attempt.verdict.status, attempt.ending) for attempt in attempts] == [
        ("error", "error"),
        ("pass", "done"),
        ("fail", "done"),
    ], done.stdout + done.stderr
    assert model.rejected == []
    last_of_the_pass = [role for role, _ in model.requests[-2].said]
    assert last_of_the_pass.count("call") == sum(len(m.calls) for m in attempts[1].transcript)


def groups(*argv):
    script = EXAMPLES / "training/grouped_rollouts.py"
    command = [sys.executable, script, "builtin:retail", *argv]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_grouped_rollouts_with_no_model_mix_rewards():
    found = groups()
    assert [len(group["completions"]) for group in found] == [8] * 4
    assert {reward for group in found for reward in group["rewards"]} == {0.0, 1.0}


def test_grouped_rollouts_of_a_model_rank_the_one_that_did_the_job():
    solve = by_turn(*solving(doneness.load_suite("builtin:retail").draw(0, "train")))
    lazy = ["All done. <DONE>"] * 3

    def policy(request):
        return lazy.pop() if lazy and request.turn == 0 else solve(request)

    with ModelServer(policy) as model:
        (group,) = groups("--groups", "1", "--size", "4", "--model", "m", "--base-url", model.url)
    assert model.rejected == []
    assert sorted(group["rewards"]) == [0, 0, 0, 1]
    assert sorted(group["advantages"]) == pytest.approx([-0.5, -0.5, -0.5, 1.5], abs=1e-3)
    best = group["rewards"].index(1)
    roles = [message["role"] for message in group["completions"][best]]
    assert "tool" in roles and group["trained"][best] == [role == "assistant" for role in roles]
    assert [message["role"] for message in group["prompt"]] == ["system", "user"]
