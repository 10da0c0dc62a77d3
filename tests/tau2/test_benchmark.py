"""The real benchmark. Opt in with TAU2_CHECKOUT, and with TAU2_PYTHON for the original."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from doneness.report import open_results
from tests.support import tau2_original as original
from tests.support.model_server import ModelServer, Reply
from tests.tau2.kit import doneness

pytestmark = pytest.mark.skipif(not original.CHECKOUT, reason="TAU2_CHECKOUT names no checkout")
needs_original = pytest.mark.skipif(not original.PYTHON, reason="TAU2_PYTHON names no Python")
TRAJECTORIES = Path(__file__).parents[3] / "shared/tau2/trajectories.jsonl"
DETOURS = (
    Reply("Let me look.", (("no_such_tool", '{"a":"é"}'), ("transfer_to_human_agents", {"x": 1}))),
    'Please run ["no_such_tool", {}]',
)


@pytest.mark.skipif(not TRAJECTORIES.exists(), reason="there are no recorded verdicts")
def test_recorded_verdicts_and_their_parts(tmp_path):
    options = ("--agent", f"replay:{TRAJECTORIES}", "--no-rubrics", "--out", tmp_path / "run")
    doneness("run", original.CHECKOUT, *options)
    lines = [json.loads(line) for line in TRAJECTORIES.read_text().splitlines()]
    with open_results(tmp_path / "run") as run:
        attempts = {info.id: list(run.attempts(info.id)) for info in run.tasks}
    for line in lines:
        verdict = attempts[line["task"]].pop(0).verdict
        failed = {reason.message.partition(":")[0] for reason in verdict.reasons}
        assert verdict.status == line["verdict"], line
        assert failed == {part for part, reward in line["parts"].items() if not reward}, line
        if line["kind"] in ("extra_write", "solution"):
            assert verdict.flags == ("collateral_write",) * (line["kind"] == "extra_write"), line


def comparable(body):
    """Without the differences that docs/tau2.md lists, and the time that a search took."""
    for message in body["messages"]:
        for call in message.get("tool_calls") or ():
            call.pop("name", None)
        if message["role"] == "tool":
            message["content"] = re.sub(r"\[Timing: .*\]", "", message["content"])
    body["messages"] = [{k: v for k, v in m.items() if v is not None} for m in body["messages"]]
    return {name: value for name, value in body.items() if name not in ("seed", "tool_choice")}


@needs_original
@pytest.mark.parametrize("domain", ["airline", "retail", "telecom", "banking_knowledge"])
def test_requests_equal_the_originals(domain, tmp_path):
    tasks = original.solved_tasks(domain, 1, judged=domain == "retail")
    search = [Reply(calls=(("KB_search", {"query": "card fees"}),))]
    script, bodies = original.script_for(tasks, [*DETOURS, *search]), []
    for command in (original.theirs, original.ours):
        with ModelServer(script) as server:
            environment = os.environ | original.environment(server.url)
            arguments = command(tasks, tmp_path / command.__name__)
            subprocess.run(
                arguments, env=environment, cwd=tmp_path, check=True, capture_output=True
            )
        bodies.append([comparable(request.body) for request in server.requests])
    theirs, ours = bodies
    assert {body["model"] for body in ours} >= {"agent", "user"}
    assert (original.JUDGE in {body["model"] for body in ours}) == (domain == "retail")
    assert ours == theirs


@needs_original
def test_the_original_reads_an_export_and_grades_it_alike(tmp_path):
    tasks = ("--task", "telecom:*airplane_mode_on|*PERSONA:Hard*", "-k", 2)
    doneness("run", original.CHECKOUT, "--agent", "careless", *tasks, "--out", tmp_path / "run")
    exported = doneness("export", tmp_path / "run", "--format", "tau2").stdout
    (tmp_path / "ours.json").write_text(exported)
    command = [original.PYTHON, "-m", "tau2.cli", "evaluate-trajs", "ours.json", "-o", "again"]
    with ModelServer([]) as server:
        environment = os.environ | original.environment(server.url)
        subprocess.run(command, env=environment, cwd=tmp_path, check=True, capture_output=True)
    (regraded,) = (tmp_path / "again").glob("*.json")
    ours, theirs = (
        {each["id"]: each["reward_info"]["reward"] for each in json.loads(text)["simulations"]}
        for text in (exported, regraded.read_text())
    )
    assert ours == theirs and set(ours.values()) == {0, 1}
