"""A wrong setting stops the run within a few requests, and a failure of the agent never does."""

import asyncio
from dataclasses import replace

import pytest

from doneness.agents.model import ModelAgent
from doneness.core.errors import AgentError, FatalError, HarnessError
from doneness.core.messages import Message
from doneness.core.usage import Meter
from doneness.episode import run_attempt
from doneness.models import Model, ModelSettings, probe
from tests.support.model_scene import CANCEL, DONE, TASK, ask, attempt
from tests.support.model_server import ModelServer, Status, by_turn, calls

USE_RESPONSES = Status(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
)
ONLY_RESPONSES = Status(404, "This model is only supported in v1/responses and not in v1/chat.")
OVERFLOW = Status(400, "This model's maximum context length is 8192 tokens.")


@pytest.fixture(autouse=True)
def patient_probe(monkeypatch):
    monkeypatch.setattr(probe, "_PATIENCE", 60)


async def sixteen(server, model="openai/m", *, same=False, role="agent"):
    """What became of sixteen requests at once."""
    client = Model(ModelSettings(model, server.url, backoff=0))
    histories = ([Message("user", "Hello." if same else f"Hello {n}.")] for n in range(16))
    asks = (client.complete([], each, role=role, meter=Meter()) for each in histories)
    outcomes = await asyncio.gather(*asks, return_exceptions=True)
    await client.close()
    return outcomes


@pytest.mark.parametrize(
    ("refusal", "same", "requests", "remedy"),
    [
        (Status(400, "No."), False, 3, "each --agent-option"),
        (Status(422, "No."), True, 6, "each --agent-option"),
        (OVERFLOW, False, 1, "lower --agent-option max_tokens"),
        (Status(401), False, 1, "OPENAI_API_KEY"),
        (USE_RESPONSES, False, 2, "Responses API"),
    ],
)
async def test_sixteen_at_once_stop_within_a_few_requests(refusal, same, requests, remedy):
    with ModelServer(lambda request: refusal) as server:
        outcomes = await sixteen(server, same=same)
    assert server.count == requests
    assert type(outcomes[-1]) is FatalError
    assert remedy in str(outcomes[-1])


async def test_a_judge_whose_every_request_overflows_stops_the_run_but_not_at_the_first():
    with ModelServer(lambda request: OVERFLOW) as server:
        outcomes = await sixteen(server, role="judge")
    assert [type(each) for each in outcomes[:3]] == [HarnessError, HarnessError, FatalError]
    assert "--judge-option max_tokens" in str(outcomes[2])


@pytest.mark.parametrize(
    ("script", "blamed"),
    [
        (["Hi.", *[Status(400, "No.")] * 15], HarnessError),
        ([Status(400, "Filtered.", "content_filter")] * 16, HarnessError),
        ([Status(400, "Unreadable.", "tool_use_failed")] * 16, AgentError),
    ],
)
async def test_refusals_that_prove_no_setting_wrong_do_not_stop_the_run(script, blamed):
    with ModelServer(script) as server:
        outcomes = await sixteen(server)
    assert {type(each) for each in outcomes[1:]} == {blamed}


async def test_late_overflows_are_all_graded_though_no_attempt_ever_finished():
    with ModelServer(by_turn(calls(("list_orders", {})), OVERFLOW)) as server:
        agent = ModelAgent(ModelSettings("openai/m", server.url))
        results = await asyncio.gather(*(run_attempt(TASK, agent) for _ in range(16)))
        await agent.close()
    assert {(r.verdict.status, r.ending) for r, _ in results} == {("fail", "context_overflow")}


async def test_a_tasks_own_history_does_not_make_the_overflow_the_agents():
    history = (Message("user", "Hello."), Message("assistant", "Welcome."))
    with ModelServer([OVERFLOW]) as server, pytest.raises(FatalError, match="first request"):
        await attempt(server, task={"history": history})


@pytest.mark.parametrize(
    "refusal",
    [
        Status(400, "System message must be at the beginning."),
        Status(500, "Jinja Exception: Conversation roles must alternate user/assistant/..."),
    ],
)
async def test_a_template_that_takes_one_system_message_gets_a_remedy_that_works(refusal):
    def script(request):
        return refusal if sum(role == "system" for role, _ in request.said) > 1 else DONE

    task = {"instructions": ("One.", "Two.")}
    with ModelServer(script) as server:
        with pytest.raises(FatalError, match="--agent-option join_system=true"):
            await attempt(server, task=task)
        assert (await attempt(server, task=task, join_system=True)).ending == "done"
    assert server.count == 2


async def test_a_refused_effort_names_the_option():
    refusal = Status(400, "This model does not support the effort parameter.")
    with ModelServer([refusal]) as server, pytest.raises(FatalError, match="n reasoning_effort"):
        await attempt(server, "anthropic", reasoning_effort="max")


@pytest.mark.parametrize("refusal", [USE_RESPONSES, ONLY_RESPONSES])
@pytest.mark.parametrize("patience", [60, 0])
async def test_a_model_that_needs_responses_gets_them(refusal, patience, monkeypatch):
    monkeypatch.setattr(probe, "_PATIENCE", patience)
    play = by_turn(replace(CANCEL, reasoning="Cancel."), DONE)
    options = {"reasoning_effort": "high", "max_completion_tokens": 900}
    with ModelServer(lambda r: refusal if r.protocol == "chat" else play(r)) as server:
        agent = ModelAgent(ModelSettings("openai/m", server.url, options))
        results = await asyncio.gather(*(run_attempt(TASK, agent) for _ in range(16)))
        await agent.close()
    assert ({r.verdict.status for r, _ in results}, server.rejected) == ({"pass"}, [])
    assert sum(r.protocol == "responses" for r in server.requests) == 32
    assert server.count == 33 or not patience
    last = server.requests[-1].body
    assert (last["reasoning"], last["max_output_tokens"]) == ({"effort": "high"}, 900)


async def test_a_gateway_without_responses_stops_with_the_remedy():
    with (
        ModelServer([USE_RESPONSES, Status(404, "Not found")]) as server,
        pytest.raises(FatalError, match=r"/v1/responses failed.*reasoning_effort=none"),
    ):
        await ask(server)


async def test_a_slow_first_reply_holds_the_others_up_only_briefly(monkeypatch):
    monkeypatch.setattr(probe, "_PATIENCE", 0.01)
    with ModelServer(lambda request: "Hi.", latency=0.5) as server:
        await sixteen(server)
    assert server.peak == 16
