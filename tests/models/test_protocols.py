"""Whole episodes on each protocol."""

import anthropic
import openai
import pytest

from doneness.core.messages import Message, ToolCall
from doneness.core.task import Limits
from tests.support.model_history import CHECKS, Invalid
from tests.support.model_scene import CANCEL, DONE, PROVIDERS, attempt
from tests.support.model_server import ModelServer, Raw, Reply, calls

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
json_text_providers = pytest.mark.parametrize("provider", ["openai", "responses"])


def tool_messages(result):
    return [m for m in result.transcript if m.role == "tool"]


@each_provider
async def test_an_episode_with_parallel_calls_and_signed_reasoning(provider):
    look = calls(("list_orders", {}), ("say_nothing", {}), text="One moment.", reasoning="Look.")
    cancel = calls(("cancel_order", {"order_id": 7}), reasoning="Now cancel.")
    with ModelServer(["What is your order number?", look, cancel, DONE]) as server:
        result = await attempt(server, provider)
    assert (result.verdict.status, result.ending, server.rejected) == ("pass", "done", [])
    assert [m.reasoning for m in result.transcript if m.reasoning] == ["Look.", "Now cancel."]
    assert all(m.native is None for m in result.transcript)
    assert server.requests[-1].said == [
        ("system", "Serve the shop."),
        ("user", "Please cancel my order."),
        ("assistant", "What is your order number?"),
        ("user", "My order number is 7."),
        ("assistant", "One moment."),
        ("call", "list_orders"),
        ("call", "say_nothing"),
        ("tool", '[[7, "open"], [8, "open"]]'),
        ("tool", ""),
        ("call", "cancel_order"),
        ("tool", "cancelled"),
    ]


@each_provider
async def test_saying_done_is_not_enough(provider):
    with ModelServer([DONE]) as server:
        result = await attempt(server, provider)
    assert (result.verdict.status, result.verdict.reasons[0].cause) == ("fail", "missing")


async def test_a_thought_signature_goes_back_unchanged():
    with ModelServer([calls(("cancel_order", {"order_id": 7}), reasoning="Hm."), DONE]) as server:
        await attempt(server)
    body = server.requests[1].body
    (call,) = body["messages"][2]["tool_calls"]
    assert call.pop("extra_content") == {"google": {"thought_signature": "signed-1"}}
    with pytest.raises(Invalid, match="thought_signature"):
        CHECKS["chat"](body, {call["id"]: "signed-1"})


@json_text_providers
@pytest.mark.parametrize("broken", ['{"order_id": "7', "[1,2]", '{"order_id": NaN}', "null"])
async def test_empty_arguments_run_and_broken_ones_get_a_tool_error(provider, broken):
    with ModelServer([calls(("list_orders", ""), ("cancel_order", broken)), DONE]) as server:
        result = await attempt(server, provider)
    assert [m.error for m in tool_messages(result)] == [None, "invalid_args"]
    assert (result.verdict.status, result.changes, server.rejected) == ("fail", (), [])


@each_provider
async def test_the_agent_recovers_from_a_list_as_arguments_and_an_unknown_tool(provider):
    with ModelServer([calls(("cancel_order", [1, 2]), ("nope", {})), CANCEL, DONE]) as server:
        result = await attempt(server, provider)
    assert [m.error for m in tool_messages(result)] == ["invalid_args", "tool_not_found", None]
    assert result.verdict.status == "pass"


async def test_a_call_that_was_cut_off_is_not_run():
    with ModelServer([calls(("cancel_order", {"order_id": 8}), cut_off=True), DONE]) as server:
        result = await attempt(server, "anthropic")
    assert (tool_messages(result)[0].error, result.changes) == ("invalid_args", ())


@each_provider
async def test_an_empty_message_keeps_the_history_valid(provider):
    script = {"agent": [Reply(reasoning="Only this."), CANCEL, DONE], "user": ["Hello?"]}
    with ModelServer(script) as server:
        result = await attempt(server, provider, roles={"user": f"{provider}/user"})
    assert (result.verdict.status, server.rejected) == ("pass", [])


@each_provider
async def test_a_history_from_elsewhere_is_spelled_for_the_protocol(provider):
    history = (
        Message("assistant", "Welcome.", (ToolCall("functions.list:0", "list_orders"),)),
        Message("tool", "[]", call_id="functions.list:0"),
    )
    with ModelServer([CANCEL, DONE]) as server:
        result = await attempt(server, provider, task={"history": history})
    assert (result.verdict.status, server.rejected) == ("pass", [])


async def test_missing_and_repeated_call_ids_and_inline_thoughts():
    def reply(name, arguments, **call):
        call["function"] = {"name": name, "arguments": arguments}
        message = {"content": "<think>Hm.</think>Wait.", "tool_calls": [call, call]}
        return Raw({"choices": [{"message": message}]})

    script = [reply("list_orders", None), reply("cancel_order", {"order_id": 7}, id="0"), DONE]
    with ModelServer(script) as server:
        result = await attempt(server)
    assert (result.verdict.status, server.rejected) == ("pass", [])
    assert len({m.call_id for m in tool_messages(result)}) == 4
    assert (result.transcript[1].text, result.transcript[1].reasoning) == ("Wait.", "Hm.")


@each_provider
async def test_a_model_that_calls_tools_for_ever_is_stopped_and_graded(provider):
    with ModelServer(lambda request: calls(("list_orders", {}))) as server:
        result = await attempt(server, provider)
    assert (result.ending, result.verdict.status) == ("call_limit", "fail")
    assert len(tool_messages(result)) == Limits().calls


async def test_a_reply_that_comes_after_the_time_limit_does_not_act():
    with ModelServer([CANCEL], latency=0.3) as server:
        result = await attempt(server, task={"limits": Limits(seconds=0.2)})
    assert (result.ending, result.verdict.status, result.changes) == ("time_limit", "fail", ())


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        ("openai", {"max_tokens": 50, "reasoning_effort": "low", "parallel_tool_calls": False}),
        ("azure", {"max_completion_tokens": 50, "reasoning_effort": "low"}),
        ("responses", {"max_output_tokens": 50, "reasoning": {"effort": "low"}, "store": False}),
        (
            "anthropic",
            {
                "max_tokens": 50,
                "output_config": {"effort": "low"},
                "tool_choice": {"type": "auto", "disable_parallel_tool_use": True},
            },
        ),
    ],
)
async def test_options_get_the_spelling_that_the_sdk_documents(provider, expected):
    with ModelServer([DONE]) as server:
        await attempt(
            server, provider, max_tokens=50, reasoning_effort="low", parallel_tool_calls=False
        )
    body = server.requests[0].body
    assert expected.items() <= body.items()
    documented = {
        "responses": openai.types.responses.response_create_params.ResponseCreateParamsBase,
        "anthropic": anthropic.types.message_create_params.MessageCreateParamsBase,
    }.get(provider, openai.types.chat.completion_create_params.CompletionCreateParamsBase)
    assert body.keys() <= documented.__annotations__.keys()


@pytest.mark.parametrize("cache", [True, False])
async def test_anthropic_is_asked_to_cache_the_instructions_and_the_latest_turn(cache):
    with ModelServer([calls(("list_orders", {}))] * 5 + [DONE]) as server:
        await attempt(server, "anthropic", cache=cache)
    last = server.requests[-1]
    blocks = last.body["system"] + [b for turn in last.body["messages"] for b in turn["content"]]
    marked = [n for n, block in enumerate(blocks) if "cache_control" in block]
    assert marked == ([0, len(blocks) - 1] if cache else [])
    assert last.headers["anthropic-version"]


def test_the_servers_replies_are_what_the_sdks_expect():
    step = calls(("list_orders", {}), text="Hi.", reasoning="Hm.")
    hello = [{"role": "user", "content": [{"type": "text", "text": "Hello."}]}]
    strict = {"api_key": "none", "_strict_response_validation": True}
    with (
        ModelServer(lambda request: step) as server,
        openai.OpenAI(base_url=server.url, **strict) as gpt,
        anthropic.Anthropic(base_url=server.url.removesuffix("/v1"), **strict) as claude,
    ):
        chat = gpt.chat.completions.create(model="m", messages=hello)
        response = gpt.responses.create(model="m", input=hello)
        message = claude.messages.create(model="m", messages=hello, max_tokens=9)
    assert chat.choices[0].message.content == response.output_text == message.content[1].text
