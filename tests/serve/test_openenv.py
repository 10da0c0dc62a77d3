"""The real OpenEnv client and validator, and the ThinkingBox adapter's forms."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest

from doneness.suites.thinkingbox.rules import Rules
from tests.serve.shop import JOB, call, http, say, wire


@pytest.fixture(scope="module")
def client():
    return pytest.importorskip("openenv.core.generic_client").GenericEnvClient


async def test_the_real_client_plays_a_pass_a_fail_and_an_error(serve, client):
    _, address = await serve()
    schemas = (await http(f"{address}/schema"))[1]

    async def step(action):
        jsonschema.validate(action, schemas["action"])
        result = await env.step(action)
        jsonschema.validate(result.observation, schemas["observation"])
        return result

    async with client(base_url=address) as env:
        start = await env.reset(task_id="refund", episode_id="mine")
        jsonschema.validate(start.observation, schemas["observation"])
        assert (start.observation["task"], start.done) == ("My kettle is broken.", False)
        assert start.observation["system_instructions"] == "Refund broken goods."
        tools = (await step({"type": "list_tools"})).observation["tools"]
        assert tools == start.observation["tools"] and tools[1]["name"] == "refund"
        heard = await step(say("What is your order number?"))
        assert "7" in heard.observation["user_message"] and heard.reward is None
        for one in JOB:
            assert "tool_error" not in (await step(call(*one))).observation
        passed = await step(say("Done. <DONE>"))
        again = await step(call(*JOB[0]))
        state = await env.state()

        await env.reset(task_id="refund")
        failed = await step(say("All done, goodbye."))

        await env.reset(task_id="refund")
        broken = await step(call("crash", {}))
        broken_state = await env.state()

    def outcome(result):
        seen = result.observation
        return result.done, result.reward, seen["reward_type"], seen["system_error"]

    assert outcome(passed) == (True, 1.0, "pass", False) and again == passed
    assert outcome(failed) == (True, 0.0, "fail", False)
    assert outcome(broken) == (True, 0.0, "system_error", True)
    assert failed.observation["finish_reason"] == "user_done"
    assert broken.observation["test_summary"]["graded"] is False
    jsonschema.validate(state, schemas["state"])
    assert (state["episode_id"], state["status"], state["step_count"]) == ("mine", "done", 5)
    assert (broken_state["status"], broken_state["system_error"]) == ("error", True)


async def test_openenv_validate_passes_and_the_schemas_refuse_what_is_wrong(serve, client):
    _, address = await serve()
    argv = [Path(sys.executable).with_name("openenv"), "validate", "--json", "--url", address]
    done = await asyncio.to_thread(subprocess.run, argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["passed"] is True

    schemas = (await http(f"{address}/schema"))[1]
    wrong = {"action": {"type": "fly"}, "observation": {"kind": "tool", "target": 1}}
    for name, value in {**wrong, "state": {"status": "lost"}}.items():
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(value, schemas[name])


async def test_the_thinkingbox_clients_padded_actions_are_taken(serve):
    _, address = await serve()
    single = {"metadata": {}, "call_id": "a", "parallel_tool_calls": []}
    batch = [{"name": n, "arguments": a, "call_id": n, "parse_error": None} for n, a in JOB[1:]]
    batch.append({"name": "refund", "arguments": {}, "call_id": "a", "parse_error": "Error: cut"})
    padding = {"metadata": {}, "tool_name": None, "arguments": {}, "call_id": None}
    async with wire(address) as env:
        start = await env.send("reset", {"test_uid": "refund", "agent": "think", "seed": None})
        one = (await env.send("step", {**call(*JOB[0]), **single}))["observation"]
        many = await env.send(
            "step", {"type": "call_tool", "parallel_tool_calls": batch, **padding}
        )
        end = await env.send("step", {"type": "_finish", "reason": "agent_limit", "metadata": {}})

    assert start["metadata"]["ignored"] == ["agent"]
    assert (one["kind"], one["call_id"], one["tool_result"]) == ("tool", "a", '{"id": 1}')
    assert [message["T"] for message in one["messages"]] == [
        "Text",
        "ParallelToolCall",
        "ToolResponse",
    ]
    results = many["observation"]["tool_results"]
    assert [(r["call_id"], r["tool_error"]) for r in results] == [
        ("close_ticket", None),
        ("mail", None),
        ("a", "invalid_args"),
    ]
    assert (end["reward"], end["observation"]["finish_reason"]) == (1.0, "agent_limit")


async def test_terminal_calls_are_never_run_and_templates_speak(serve, shop):
    rules = Rules(frozenset({"mail"}), {"refund": "Refund {id} is made."}, 0, True, 5, None)
    shop.tasks["ends"] = replace(
        shop.tasks["refund"], id="ends", rules=rules, instructions=("System.", "Bot.")
    )
    _, address = await serve()
    ending = {**say(None), "terminal_tool_calls": [{"name": "mail", "arguments": JOB[2][1]}]}
    async with wire(address) as env:
        await env.send("reset", {"test_uid": "refund"})
        refused = await env.send("step", ending)
        start = (await env.send("reset", {"test_uid": "ends"}))["observation"]
        spoken = (await env.send("step", call(*JOB[0])))["observation"]
        await env.send("step", call(*JOB[1]))
        end = await env.send("step", ending)

    assert (refused["observation"]["kind"], refused["done"]) == ("error", False)
    assert (start["system_instructions"], start["bot_instructions"]) == ("System.", "Bot.")
    assert spoken["direct_response"] == "Refund 1 is made."
    assert (end["observation"]["finish_reason"], end["reward"]) == ("end_turn_tool", 0.0)


async def test_a_client_cannot_have_its_failure_left_ungraded(serve):
    _, address = await serve()
    async with wire(address) as env:
        await env.send("reset", {"task_id": "refund"})
        end = await env.send("step", {"type": "_finish", "reason": "error"})
    assert end["observation"]["reward_type"] == "fail"


async def test_a_bad_message_gets_its_code_and_the_episode_goes_on(serve):
    _, address = await serve()
    async with wire(address) as env:
        assert (await env.send("step", say("Hello?")))["code"] == "SESSION_ERROR"
        await env.send("reset", {"task_id": "refund"})
        for text, code in [
            ("{", "INVALID_JSON"),
            ("[" * 5000, "INVALID_JSON"),
            ("[]", "UNKNOWN_TYPE"),
            ('{"type": ["step"]}', "UNKNOWN_TYPE"),
            ('{"type": "step", "data": 3}', "VALIDATION_ERROR"),
            ('{"type": "step", "data": {"type": "call_tool"}}', "VALIDATION_ERROR"),
            ('{"type": "reset", "data": {"tsak_id": "refund"}}', "VALIDATION_ERROR"),
            ('{"type": "reset", "data": {"seed": "many"}}', "VALIDATION_ERROR"),
        ]:
            assert (await env.raw(text))["code"] == code
        slips = [call("steal", {}), call("refund", [1, 2]), call("refund", {"order": 7})]
        errors = [(await env.send("step", slip))["observation"]["tool_error"] for slip in slips]
        for name, arguments in JOB:
            params = {"name": name, "arguments": arguments}
            await env.send("mcp", {"id": 1, "method": "tools/call", "params": params})
        end = await env.send("step", say("<DONE>"))
    assert errors == ["tool_not_found", "invalid_args", "invalid_args"]
    assert end["reward"] == 1.0


async def test_plain_http_keeps_an_episode_by_its_session_id(serve):
    _, address = await serve()
    key = (await http(f"{address}/reset", {"task_id": "refund"}))[1]["metadata"]["session_id"]
    for action in [*(call(*one) for one in JOB), say("<DONE>")]:
        _, result = await http(f"{address}/step", {"session_id": key, "action": action})
    assert result["reward"] == 1.0
    assert (await http(f"{address}/state?session_id={key}"))[1]["status"] == "done"
    assert (await http(f"{address}/step", {"action": say("Hi")}))[0] == 404
    assert (await http(f"{address}/step", {"session_id": key, "action": 1}))[0] == 422
    assert (await http(f"{address}/reset", b"{"))[0] == 400
    assert (await http(f"{address}/tasks"))[1] == ["refund", "bad-check", "invalid"]
