"""A team's own agent reports what it used, and each attempt is one trace."""

import json
import re

import pytest
from anthropic.types import Usage as AnthropicUsage
from click.testing import CliRunner
from openai.types import CompletionUsage

import doneness
from doneness.cli import main
from doneness.core.errors import FatalError
from tests.agents.test_external import attempt_of, command, web_agent

ONE_TASK = {"tasks": "retail-stuck-parcel-01", "rubrics": False}
ASK = "What is your order number?"


def reporting(*turns):
    """An agent with one turn for each report. None is a turn without one."""

    def agent(turn):
        number = len(turn.messages) // 2
        if turns[number] is not None:
            turn.report_usage(**turns[number])
        return "Goodbye. <DONE>" if number == len(turns) - 1 else ASK

    return agent


def counts(attempt):
    used = attempt.usage["agent"]
    return used.requests, used.input_tokens, used.cached_tokens, used.output_tokens, used.cost


async def test_reports_add_up_and_a_turn_without_one_makes_the_cost_unknown():
    report = {"input_tokens": 100, "output_tokens": 10, "cost": 0.25}
    assert counts(await attempt_of(reporting(report, report))) == (2, 200, 0, 20, 0.5)
    assert counts(await attempt_of(reporting(report, {"cost": 0})))[-1] == 0.25
    for turns in ((report, None), (None, report)):
        assert counts(await attempt_of(reporting(*turns))) == (1, 100, 0, 10, None)
    assert "agent" not in (await attempt_of(reporting(None))).usage


@pytest.mark.parametrize(
    "usage",
    [
        CompletionUsage(
            prompt_tokens=1000,
            completion_tokens=50,
            total_tokens=1050,
            prompt_tokens_details={"cached_tokens": 800},
        ),
        AnthropicUsage(input_tokens=200, cache_read_input_tokens=800, output_tokens=50),
        {"input_tokens": 1000, "output_tokens": 50, "input_token_details": {"cache_read": 800}},
    ],
    ids=["openai", "anthropic", "langchain"],
)
async def test_what_a_provider_returned_is_read_and_priced(usage):
    def agent(turn):
        turn.report_usage(usage, model="gpt-4o-mini")
        return "<DONE>"

    price = pytest.approx((200 * 0.15 + 800 * 0.075 + 50 * 0.6) / 1e6)
    assert counts(await attempt_of(agent)) == (1, 1000, 800, 50, price)


async def test_a_model_without_a_known_price_costs_an_unknown_amount():
    report = {"input_tokens": 5, "output_tokens": 1, "model": "our-own"}
    assert counts(await attempt_of(reporting(report))) == (1, 5, 0, 1, None)


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        ({"tokens": 5}, "needs input_tokens and output_tokens, or cost"),
        ({"cost": -1}, "cost .input should be greater"),
        ({"input_tokens": "many", "output_tokens": 1}, "input_tokens .input should be a valid"),
    ],
)
async def test_a_bad_report_stops_the_run_with_its_cause(report, cause):
    with pytest.raises(FatalError, match=cause):
        await attempt_of(reporting(report))


async def test_a_command_and_an_endpoint_report_too_and_get_the_trace(tmp_path):
    source = """
import json, os, sys
turn = json.load(sys.stdin)
open(os.environ["DONENESS_USAGE_FILE"], "w").write('{"cost": 1}\\n{"cost": 0.5}\\n')
print(turn["traceparent"], os.environ["TRACEPARENT"], "<DONE>")
"""

    def respond(turn, headers):
        reply = f"{turn['traceparent']} {headers['traceparent']} <DONE>"
        return 200, "application/json", json.dumps({"reply": reply, "usage": {"cost": 1.5}})

    with web_agent(respond) as url:
        for agent in (command(tmp_path, source), url):
            attempt = await attempt_of(agent)
            first, second, _ = attempt.transcript[-1].text.split()
            assert re.fullmatch(f"00-{attempt.conversation_id}-[0-9a-f]{{16}}-01", first)
            assert (second, len(attempt.conversation_id), counts(attempt)[-1]) == (first, 32, 1.5)


def test_the_export_leads_from_each_attempt_to_its_trace(tmp_path):
    def agent(turn):
        return f"{turn.conversation_id} {turn.traceparent} <DONE>"

    doneness.run("builtin:retail", agent, k=2, out=tmp_path, **ONE_TASK)
    exported = CliRunner().invoke(main, ["export", str(tmp_path)]).stdout.splitlines()
    lines = [json.loads(line) for line in exported]
    told = [line["transcript"][-1]["text"].split()[:2] for line in lines]
    assert told == [[line["conversation_id"], line["traceparent"]] for line in lines]
    assert told[0] != told[1]


def test_a_budget_counts_what_the_agent_reports(tmp_path):
    agent = reporting({"cost": 1.0})
    run = doneness.run("builtin:retail", agent, k=9, max_cost=3.5, out=tmp_path, **ONE_TASK)
    assert (len(list(run.attempts())), run.summary.spending.cost) == (3, 3.0)
    assert "no room for another attempt" in run.stopped
    shown = CliRunner().invoke(main, ["report", str(tmp_path)]).stdout
    assert "$3.00" in shown and "0 tokens" not in shown


@pytest.mark.parametrize("budget", [{"max_cost": 5}, {"max_tokens": 5000}])
def test_a_budget_is_not_kept_blind(tmp_path, budget):
    run = doneness.run("builtin:retail", reporting(None), k=9, out=tmp_path, **budget, **ONE_TASK)
    assert (len(list(run.attempts())), run.summary.spending.cost) == (1, None)
    assert "did not report its usage" in run.stopped


def test_one_attempt_without_a_report_makes_the_runs_cost_unknown(tmp_path):
    reports = [None, {"cost": 1.0}]

    def agent(turn):
        return reporting(reports.pop())(turn)

    run = doneness.run("builtin:retail", agent, k=2, out=tmp_path, **ONE_TASK)
    assert run.summary.spending.cost is None
