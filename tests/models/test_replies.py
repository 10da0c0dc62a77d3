"""Replies that are long, cut off, refused, oversized, miscounted or indiscreet."""

import json

import pytest

from doneness.core.errors import FatalError, HarnessError
from doneness.core.messages import Message, ToolSpec
from doneness.models import CUT_OFF, PROMPT_CUT, transport
from doneness.models.failures import failure_of
from doneness.models.reasoning import split_reasoning
from tests.support.model_scene import CANCEL, DONE, PROVIDERS, ask, attempt
from tests.support.model_server import (
    Events,
    ModelServer,
    Raw,
    Reply,
    Status,
    anthropic_events,
    calls,
)

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
ARGUMENTS = {"name": "cancel_order", "arguments": '{"order_id": 7}'}
USE = {"type": "tool_use", "id": "t", "name": "cancel_order", "input": {"order_id": 7}}
LOOK = ("list_orders", {})


def claude(stop, *content):
    usage = {"input_tokens": 9, "output_tokens": 2}
    return {"content": list(content), "stop_reason": stop, "usage": usage}


def chat(finish="stop", usage=None, **message):
    return Raw({"choices": [{"finish_reason": finish, "message": message}], "usage": usage})


def response(*output, **fields):
    return Raw({"output": [*output, {"type": "function_call", **ARGUMENTS}], **fields})


@each_provider
async def test_a_reply_at_the_token_limit_is_noted(provider):
    with ModelServer([Reply(reasoning="First", cut_off=True), "Whole."]) as server:
        notes = [(await ask(server, f"{provider}/m"))[0].notes for _ in range(2)]
    assert notes == [(CUT_OFF,), ()]


async def test_arguments_that_the_limit_cut_short_are_not_called_bad_json():
    with ModelServer([calls(("a", {"x": 1}), ("b", '{"x":'), cut_off=True)]) as server:
        reply, _ = await ask(server)
    assert [call.problem for call in reply.calls] == [None, "the reply was cut off"]


async def test_a_response_that_is_called_completed_at_the_limit_was_cut_off():
    with ModelServer([Reply("Once upon", tokens=(22, n, 0)) for n in (6, 5)]) as server:
        notes = [(await ask(server, "responses/m", max_tokens=6))[0].notes for _ in range(2)]
    assert notes == [(CUT_OFF,), ()]


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", Raw(claude("refusal", USE))),
        ("anthropic", Events(anthropic_events(claude("refusal", USE)))),
        ("openai", chat("content_filter", tool_calls=[{"function": ARGUMENTS}])),
        ("openai", chat(refusal="I cannot.", tool_calls=[{"function": ARGUMENTS}])),
        ("openai", Raw({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})),
        ("responses", response({"type": "message", "content": [{"refusal": "I cannot."}]})),
        (
            "responses",
            response(status="incomplete", incomplete_details={"reason": "content_filter"}),
        ),
        ("responses", response(status="failed", error={"code": "bio_policy", "message": "No."})),
    ],
)
async def test_a_refusal_is_ungraded_and_none_of_its_calls_runs(provider, reply):
    with ModelServer([reply]) as server:
        result = await attempt(server, provider)
    assert (result.verdict.status, server.count) == ("error", 1)
    assert [m.role for m in result.transcript] == ["user"]


@pytest.mark.parametrize(
    "broken",
    [
        Raw(claude("schema_enforcement_failed", USE)),
        Events(anthropic_events(claude("tool_use", USE))[:-1]),
        Events([{"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}]),
        Events([{"type": "content_block_delta"}]),
    ],
)
async def test_a_reply_that_anthropic_broke_off_is_asked_for_again(broken):
    with ModelServer([broken, DONE]) as server:
        result = await attempt(server, "anthropic")
    assert (result.ending, result.changes, result.usage["agent"].retries) == ("done", (), 1)


async def test_anthropic_gets_room_to_think_and_a_stream_may_outlast_the_timeout():
    events = anthropic_events(claude("end_turn", {"type": "text", "text": "Grüße."}))
    events[1:1] = [{"type": "ping"}] * 22
    with ModelServer([Events(events, pause=0.05), "Short."]) as server:
        reply, used = await ask(server, "anthropic/m", timeout=1, retries=0)
        await ask(server, "anthropic/m", max_tokens=4096)
    assert (reply.text, used.input_tokens, used.output_tokens) == ("Grüße.", 9, 2)
    sent = [(r.body["max_tokens"], r.body.get("stream")) for r in server.requests]
    assert sent == [(64_000, True), (4096, None)]


@pytest.mark.parametrize(("pause", "longest"), [(5, 3600), (0.02, 0.3)])
async def test_a_stream_that_is_silent_or_never_ends_times_out(pause, longest, monkeypatch):
    monkeypatch.setattr(transport, "_LONGEST_STREAM", longest)
    with (
        ModelServer([Events([{"type": "ping"}] * 500, pause)]) as server,
        pytest.raises(HarnessError, match="no reply in"),
    ):
        await ask(server, "anthropic/m", timeout=0.2, retries=0)


@pytest.mark.parametrize(
    ("refusal", "limits"),
    [
        ("max_tokens: 64000 > 32000, which is the maximum allowed", [64_000, 32_000, 32_000]),
        ("input length and `max_tokens` exceed context limit: 1 + 2 > 2", [64_000, 8192, 64_000]),
    ],
)
async def test_our_default_limit_gives_way_but_the_users_does_not(refusal, limits):
    with ModelServer([Status(400, refusal), CANCEL, DONE, Status(400, refusal)]) as server:
        assert (await attempt(server, "anthropic")).verdict.status == "pass"
        with pytest.raises(FatalError, match="max_tokens"):
            await attempt(server, "anthropic", max_tokens=64_000)
    assert [r.body["max_tokens"] for r in server.requests] == [*limits, 64_000]


def test_geminis_wait_is_read_from_the_body():
    error = {"code": 429, "message": "You exceeded your quota.", "details": [{"retryDelay": "41s"}]}
    failure = failure_of(429, json.dumps([{"error": error}]), {})
    assert (failure.kind, failure.retry_after) == ("throttled", 41)
    assert str(failure) == "HTTP 429: You exceeded your quota."


@pytest.mark.parametrize("code", [200, 500])
async def test_the_size_of_a_reply_is_bounded(code, monkeypatch):
    monkeypatch.setattr(transport, "_LARGEST_REPLY", 2**20)
    with (
        ModelServer([Raw(b" " * 2**21, code)]) as server,
        pytest.raises(HarnessError, match="larger than 1 MiB"),
    ):
        await ask(server, retries=0)


@pytest.mark.parametrize(
    "bad",
    [
        *({"prompt_tokens": n} for n in (float("nan"), float("inf"), 10**400, -1, True, None)),
        *({"completion_tokens": n} for n in ("7", -5, None)),
        *({"cost": n} for n in (float("nan"), float("inf"), -1)),
        {"prompt_tokens_details": {"cached_tokens": 11}},
        {"prompt_tokens_details": {"cached_tokens": -1}},
    ],
)
async def test_bad_usage_figures_mean_an_unknown_cost(bad):
    good = {"prompt_tokens": 10, "completion_tokens": 5}
    prices = {"input": 1e6, "output": 1e6}
    with ModelServer([chat(usage=usage, content=DONE) for usage in (good, good | bad)]) as server:
        used = [(await ask(server, prices=prices))[1] for _ in range(2)]
    assert [(each.requests, each.cost) for each in used] == [(1, 15), (1, None)]


@each_provider
async def test_a_key_that_a_reply_echoes_is_not_kept(provider):
    key = "sk-canary-0123456789"
    escaped = '{"order_id": "\\u0073' + key[1:] + '"}'
    echo = calls((key, {key: key}), ("cancel_order", escaped), text=key, reasoning=key)
    with ModelServer([echo, DONE]) as server:
        result = await attempt(server, provider, api_key=key)
    assert (result.transcript[1].text, server.rejected) == ("[hidden]", [])
    assert "canary" not in repr(result)


async def test_a_word_used_as_a_key_and_an_ordinary_header_stay_in_a_reply():
    text = "Ask ollama, or customer-support-2."
    with ModelServer([text]) as server:
        reply, _ = await ask(server, api_key="ollama", headers={"x-team": "customer-support-2"})
    assert reply.text == text


@pytest.mark.parametrize(("reported", "cut"), [(2050, True), (3900, False), (100, False)])
@each_provider
async def test_fewer_prompt_tokens_than_words_show_a_cut_prompt(provider, reported, cut):
    tools = [ToolSpec("t", "Looks something up. " * 500, {})]
    with ModelServer([Reply("Hi.", tokens=(reported, 5, 0))]) as server:
        policy = ["Always be polite. " * 500]
        reply, _ = await ask(server, f"{provider}/m", instructions=policy, tools=tools)
    assert (PROMPT_CUT in reply.notes) == cut


async def test_a_prompt_that_stops_growing_was_cut():
    steps = [calls(LOOK, tokens=(count, 5, 0)) for count in (4000, 4090, 4060)]
    with ModelServer([*steps, DONE]) as server:
        result = await attempt(server)
    assert [m.notes for m in result.transcript if m.calls] == [(), (), (PROMPT_CUT,)]


async def test_a_prompt_may_shrink_with_dropped_reasoning_or_fewer_tools():
    script = [
        calls(LOOK, reasoning="At length.", tokens=(4000, 900, 0)),
        Reply("Which order?", tokens=(4950, 5, 0)),
        Reply(DONE, tokens=(4100, 5, 0)),
        *(Reply("Hi.", tokens=(count, 5, 0)) for count in (4000, 3000)),
    ]
    with ModelServer(script) as server:
        result = await attempt(server)
        first, _ = await ask(server, tools=[ToolSpec("t", "", {})])
        second, _ = await ask(server, messages=[first, Message("user", "And?")])
    assert result.ending == "done"
    assert not any(PROMPT_CUT in m.notes for m in (*result.transcript, second))


@pytest.mark.parametrize(
    "text",
    [
        "<think>Hm.</think>\nYes.",
        "Hm.</think>Yes.",
        "Yes. <thinking>Hm.</thinking>",
        "<think></think><thought>Hm.</thought>Yes.",
        "Yes.\n<think>Hm.",
        "[THINK]Hm.[/THINK]Yes.",
        "◁think▷Hm.◁/think▷Yes.",
        "Hm.</seed:think>Yes.",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Yes.<|END_RESPONSE|>",
        "<|channel>thought\nHm.<channel|>Yes.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.",
    ],
)
def test_reasoning_in_tags_is_not_said_aloud(text):
    assert split_reasoning(text) == ("Hm.", "Yes.")


def test_a_tag_that_is_only_mentioned_stays():
    assert split_reasoning("Type <think> to start. ") == ("", "Type <think> to start. ")


async def test_reasoning_from_fields_parts_and_tags_is_all_kept():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Two."}]}
    content = [thought, {"type": "text", "text": "[THINK]Three.[/THINK]Yes."}]
    with ModelServer([chat(content=content, reasoning_content="One.")]) as server:
        reply, _ = await ask(server)
    assert (reply.reasoning, reply.text) == ("One.\n\nTwo.\n\nThree.", "Yes.")


@each_provider
@pytest.mark.parametrize("blank", ["", " \n"])
async def test_no_empty_message_goes_back_whoever_wrote_it(provider, blank):
    with ModelServer([blank, "Hi."]) as server:
        own, _ = await ask(server, f"{provider}/m")
        again = Message("user", "Hello?")
        history = [again, own, again, Message("assistant", blank), again]
        await ask(server, f"{provider}/m", messages=history)
    assert all(text.strip() for _, text in server.requests[-1].said)
