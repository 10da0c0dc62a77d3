"""`export --format chat` holds what the model was sent, and what it answered."""

import json
from pathlib import Path

import pytest

import doneness
from tests.report.runs import cli
from tests.support.model_server import ModelServer, Raw

LOANS = Path(__file__).parents[2] / "examples" / "training" / "loans"
CALL = {"id": "c1", "type": "function", "function": {"name": "renew", "arguments": '{"loan": 1}'}}
LOGPROBS = {"content": [{"token": "a", "logprob": -0.5}]}


def exported(run, *options):
    result = cli("export", run, "--format", "chat", *options)
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def reply(message, **fields):
    return Raw({"choices": [{"finish_reason": "stop", "message": message, **fields}]})


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A pass and a failure, and the last request of the pass."""
    thought = {"content": "", "reasoning_content": "Loan 1.", "tool_calls": [CALL]}
    script = [
        "What is the loan number?",
        reply(thought, token_ids=[5, 6], logprobs=LOGPROBS),
        "Renewed. <DONE>",
        "No\u2028way. <DONE>",
    ]
    out = tmp_path_factory.mktemp("run")
    with ModelServer(script) as model:
        settings = {"k": 2, "concurrency": 1, "base_url": model.url, "out": out}
        doneness.run(LOANS, "openai/m", tasks="renew-1", **settings)
    return out, model.requests[-2].body


def test_a_line_is_the_last_request_and_its_answer(played):
    run, request = played
    (line,) = exported(run, "--only", "pass")
    assert line["tools"] == request["tools"]
    said = [(message["role"], message["content"] or "") for message in request["messages"]]
    assert [(message["role"], message["content"]) for message in line["messages"]] == [
        *said,
        ("assistant", "Renewed. <DONE>"),
    ]
    assert line["messages"][4]["tool_calls"] == [CALL]
    assert line["messages"][5]["tool_call_id"] == "c1"


def test_reasoning_and_tokens_survive(played):
    (line,) = exported(played[0], "--only", "pass")
    assert line["tokens"] == [{"message": 4, "token_ids": [5, 6], "logprobs": LOGPROBS}]
    assert line["messages"][4]["reasoning_content"] == "Loan 1."


def test_only_chooses_by_verdict(played):
    assert [line["verdict"] for line in exported(played[0])] == ["pass", "fail"]
    (failed,) = exported(played[0], "--only", "fail")
    assert failed["messages"][-1]["content"] == "No\u2028way. <DONE>"


async def test_a_rollout_keeps_reasoning_and_tokens_and_its_export_is_the_same(tmp_path):
    step = {"reasoning_content": "Hm.", "tool_calls": [CALL], "token_ids": [5], "logprobs": [-0.5]}
    async with doneness.Environment(LOANS, out=tmp_path) as env:
        rollout = await env.reset("renew-1")
        await rollout.step(step)
        await rollout.finish()
    assert rollout.tokens == [{"message": 2, "token_ids": [5], "logprobs": [-0.5]}]
    assert rollout.messages[2]["reasoning_content"] == "Hm."
    (line,) = exported(tmp_path)
    assert (line["messages"], line["tokens"]) == (rollout.messages, rollout.tokens)
