"""The original's conversation rules, with models on both sides."""

import json

import pytest

from tests.support.model_server import ModelServer, Raw, Reply, calls
from tests.tau2.kit import CABLE, PORT, reasons, simulate

OPEN = ("set_port", {"port_id": "P1", "enabled": True})
LOOK, RESTART = calls(("look_at_lamp", {})), calls(("restart_router", {}))
LIST = calls(("list_bags", {}))


def requests_of(server, model):
    return [request for request in server.requests if request.model == model]


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
async def test_each_side_sees_only_its_own_calls(provider, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    restart = Reply("Muttering.", RESTART.calls, reasoning="Signed.")
    script = {
        "user": ["No internet.", restart, LOOK, "It works.", "Thanks. [bye]"],
        "agent": [Reply("Aside.", (OPEN,)), "Restart it. <DONE>", "Good."],
    }
    with ModelServer(script) as server:
        attempt = await simulate(PORT, server, provider)
    assert (attempt.verdict.status, attempt.ending, server.rejected) == ("pass", "goodbye", [])
    agent, user = (requests_of(server, model)[-1] for model in ("agent", "user"))
    assert [said for said in agent.said if said[1] != "(start)"] == [
        ("system", "Serve the caller. Rules: Open the port, then ask for a restart.\n"),
        *[("assistant", "Good morning."), ("user", "No internet.")],
        *[("assistant", "Aside."), ("call", "set_port"), ("tool", "null")],
        *[("assistant", "Restart it. <DONE>"), ("user", "It works.")],
    ]
    assert user.said == [
        ("system", "Play a caller with hands.\nYou are: someone who has no internet"),
        *[("user", "Good morning."), ("assistant", "No internet."), ("user", "Restart it. <DONE>")],
        *[("assistant", "Muttering."), ("call", "restart_router"), ("tool", "null")],
        *[("call", "look_at_lamp"), ("tool", '"steady green"')],
        *[("assistant", "It works."), ("user", "Good.")],
    ]
    assert "router" not in json.dumps(agent.body) and "set_port" not in json.dumps(user.body)


async def test_both_sides_may_use_one_call_id_and_arguments_are_written_anew():
    def call(name, text):
        entry = {"id": "c", "type": "function", "function": {"name": name, "arguments": text}}
        return Raw({"choices": [{"message": {"role": "assistant", "tool_calls": [entry]}}]})

    script = {
        "user": ["Help.", call("restart_router", "{ }"), "[bye]"],
        "agent": [call("set_port", '{"port_id":"P1","enabled":true}'), "Restart it."],
    }
    with ModelServer(script) as server:
        attempt = await simulate(PORT, server)
    assert (attempt.verdict.status, server.rejected) == ("pass", [])
    agent, user = (requests_of(server, model)[-1] for model in ("agent", "user"))
    assert [role for role, _ in user.said].count("tool") == 1
    sent = agent.body["messages"][-2]["tool_calls"][0]["function"]["arguments"]
    assert sent == json.dumps(OPEN[1])


async def test_a_task_limits_the_tools_that_its_user_is_offered():
    with ModelServer({"user": ["[lost]"]}) as server:
        attempt = await simulate(CABLE, server)
    (request,) = server.requests
    assert [tool["function"]["name"] for tool in request.body["tools"]] == ["look_at_lamp"]
    assert (attempt.ending, attempt.verdict.status) == ("goodbye", "fail")


@pytest.mark.parametrize(("lookups", "ending"), [(5, "goodbye"), (6, "max_steps")])
async def test_the_limit_on_steps(lookups, ending):
    with ModelServer({"user": ["Hi.", "[bye]"], "agent": [*[LIST] * lookups, "No."]}) as server:
        attempt = await simulate("laundry:3", server)
    assert (attempt.ending, attempt.verdict.status == "pass") == (ending, ending == "goodbye")


async def test_the_users_calls_are_steps_too():
    with ModelServer({"user": lambda _: LOOK}) as server:
        attempt = await simulate(PORT, server)
    assert (attempt.ending, server.count) == ("max_steps", 7)
    assert len(attempt.transcript[-1].actions) == 14


async def test_errors_of_both_sides_add_up():
    wrong = calls(("nonsense", {}))
    with ModelServer({"user": [wrong, "Hi."], "agent": [wrong, wrong]}) as server:
        attempt = await simulate("laundry:3", server)
    assert (attempt.ending, attempt.verdict.status) == ("too_many_errors", "fail")


@pytest.mark.parametrize("side", ["agent", "user"])
@pytest.mark.parametrize("bad", [" ", calls(("list_bags", "{"))], ids=["empty", "unreadable"])
async def test_what_the_original_leaves_out_is_ungraded(side, bad):
    script = {"user": ["Hi."], "agent": ["Yes?"]}
    script[side] = ["Hi.", bad] if side == "user" else [bad]
    with ModelServer(script) as server:
        attempt = await simulate("laundry:3", server)
    assert attempt.verdict.status == "error" and f"{side} sent" in reasons(attempt)[0]


def verdicts(*met):
    results = [{"expectedOutcome": "x", "reasoning": "y", "metExpectation": each} for each in met]
    return json.dumps({"results": results})


@pytest.mark.parametrize(
    ("reply", "status"),
    [(verdicts(True), "pass"), (verdicts(False), "fail")]
    + [(reply, "error") for reply in (verdicts(), verdicts("no"), "Yes.")],
)
async def test_the_judge_gets_the_checkouts_prompt(reply, status):
    script = {"user": ["When?", "[bye]"], "agent": ["At nine."], "judge": [reply]}
    with ModelServer(script) as server:
        attempt = await simulate("laundry:4", server)
    assert attempt.verdict.status == status
    conversation = "assistant=Good morning. / user=When? / assistant=At nine. / user=[bye]"
    assert server.requests[-1].said == [
        ("system", "Weigh each statement."),
        ("user", f"{conversation} // ['The hours are given.']"),
    ]
