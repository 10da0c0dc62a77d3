from dataclasses import replace
from pathlib import Path

import pytest

from doneness.core.errors import AgentError
from doneness.core.task import Call, Fault, Say
from doneness.core.usage import Usage
from doneness.report.words import dollars, percent
from doneness.store import Party
from tests.report.runs import cli, cli_json, played, scored
from tests.support.corner_shop import CLOSE, MAIL, REFUND, shop_task

TAU = Path(__file__).parents[3] / "shared/tau-bench/gpt-4o-airline.csv"
DONE = Say("I have refunded 59.90.")


@pytest.mark.skipif(not TAU.exists(), reason="tau-bench's trials are not beside the checkout")
def test_tau_bench_gives_its_published_figures():
    summary = cli_json("report", TAU)
    published = {
        "pass_hat_k": [0.420, 0.273, 0.220, 0.200],
        "pass_hat_k_plugin": [0.420, 0.310, 0.2625, 0.23875],
        "pass_at_k": [0.420, 0.567, 0.660, 0.720],
    }
    for name, figures in published.items():
        assert list(summary[name].values()) == pytest.approx(figures, abs=5e-4)
    assert summary["pass_at_1_ci"] == pytest.approx([0.32, 0.52], abs=0.01)
    assert (summary["tasks"], summary["solved_once"], summary["solved_always"]) == (50, 36, 10)


def test_the_summary_has_the_contracts_fields(tmp_path):
    summary = cli_json("report", scored(tmp_path, ["pp", "pf", "ff", "pp"]))
    expected = {
        "tasks": 4,
        "k": 2,
        "attempts": 8,
        "passed": 5,
        "failed": 3,
        "errors": 0,
        "complete": True,
        "pass_at_1": 0.625,
        "pass_at_1_ci": None,
        "solved_once": 3,
        "solved_always": 2,
        "pass_at_k": {"1": 0.625, "2": 0.75},
        "pass_hat_k": {"1": 0.625, "2": 0.5},
        "pass_hat_k_plugin": {"1": 0.625, "2": 0.5625},
    }
    assert {name: summary[name] for name in expected} == expected


def test_one_pass_among_nine_errors_is_not_a_perfect_score(tmp_path):
    run = scored(tmp_path, ["p", *"eeeeeeeee"])
    result, summary = cli("report", run, "--min-rate", "0.5"), cli_json("report", run)
    assert result.exit_code == 3
    assert "1 of 10 graded" in result.stdout
    assert "neither a pass nor a failure" in result.stdout
    assert "Gate undecided" in result.stdout
    assert "100.0%  of attempts" not in result.stdout
    assert summary["pass_at_1"] is None
    assert summary["errors_as_failures"]["pass_at_1"] == pytest.approx(0.1)


def test_an_estimate_that_lacks_attempts_is_null_with_the_reason(tmp_path):
    summary = cli_json("report", scored(tmp_path, ["ppp", "ppe"]))
    assert summary["pass_hat_k"] == {"1": 1, "2": 1, "3": None}
    assert summary["unknown"]["pass_hat_k"] == "1 task has only 2 graded attempts"
    assert (summary["solved_always"], summary["complete"]) == (1, False)


def test_a_killed_run_is_marked_incomplete(tmp_path):
    result = cli("report", scored(tmp_path, ["ppp-", "----"]))
    assert result.exit_code == 3
    assert "Incomplete: 5 attempts are missing, at t0, t1." in result.stdout


def test_variants_of_one_scenario_count_once_towards_an_interval(tmp_path):
    records = {f"{scenario}{n}": "pf"[n % 2] for scenario in "abc" for n in range(10)}
    assert cli_json("report", scored(tmp_path / "a", records))["pass_at_1_ci"]
    grouped = scored(tmp_path / "b", records, scenario=lambda task: task[0])
    assert cli_json("report", grouped)["pass_at_1_ci"] is None


def test_each_domain_has_its_own_figures(tmp_path):
    run = scored(tmp_path, {"bank/a": "pp", "bank/b": "pf", "it/a": "ff"})
    domains = cli_json("report", run)["domains"]
    assert {name: one["pass_at_1"] for name, one in domains.items()} == {"bank": 0.75, "it": 0}


def test_an_unknown_price_keeps_its_tokens_and_is_never_zero(tmp_path):
    run = scored(tmp_path, ["p"], usage={"agent": Usage(1, 0, 1000, 0, 200, cost=None)})
    summary = cli_json("report", run)
    assert summary["cost"] is summary["cost_per_success"] is None
    assert "1,000 tokens in, 200 out, cost unknown" in cli("report", run).stdout


def test_unit_costs_are_the_agents_alone(tmp_path):
    usage = {"agent": Usage(1, cost=0.5), "user": Usage(1, cost=0.25)}
    summary = cli_json("report", scored(tmp_path, ["pp", "pf"], usage=usage))
    assert (summary["cost"], summary["cost_per_always_solved"]) == (3, 2)
    assert summary["cost_per_success"] == pytest.approx(2 / 3)


def test_only_a_scripted_agent_is_free_and_it_is_labelled(tmp_path):
    assert cli_json("report", scored(tmp_path / "own", ["p"]))["cost"] is None
    run = scored(tmp_path / "scripted", ["p"], agent=Party("careless", scripted=True))
    assert cli_json("report", run)["cost"] == 0
    for command in (["report", run], ["show", run, "t0"], ["compare", run, run]):
        assert "careless (scripted agent, not a model)" in cli(*command).stdout


def test_a_clean_record_is_said_to_be_no_proof(tmp_path):
    report = cli("report", scored(tmp_path, ["p" * 20])).stdout
    assert "20 of 20 still allows a failure rate of 13.9%" in report


class Crashes:
    async def play(self, episode):
        raise AgentError("agent_crash", "It broke.")


def test_silent_failures_leave_out_those_with_an_error_in_sight(tmp_path):
    refused = Call("refund", {"order": 99, "customer": 1, "amount": "1"})
    attempts = [[REFUND, CLOSE, MAIL, DONE], [DONE], [CLOSE, DONE], [refused, DONE], Crashes()]
    summary = cli_json("report", played(tmp_path, [(shop_task(), attempts)]))
    assert (summary["failed"], summary["silent_failures"]) == (4, 2)
    assert summary["causes"] == {"missing": 4}
    assert summary["fields"]["tickets.status"] == 3
    assert summary["false_claims"] is None


def test_faults_repeats_and_a_stuck_user_are_counted(tmp_path):
    task = shop_task(faults=(Fault("lost-reply", "refund", times=1),))
    reworded = replace(REFUND, arguments={**REFUND.arguments, "amount": "59.9"})
    attempts = [
        [REFUND, REFUND, CLOSE, MAIL, DONE],
        [REFUND, reworded, CLOSE, MAIL, DONE],
        [REFUND, CLOSE, MAIL, DONE],
        [Say("What is your date of birth?"), DONE],
    ]
    run = played(tmp_path, [(task, attempts)])
    summary, report = cli_json("report", run), cli("report", run).stdout
    assert (summary["duplicated_effects"], summary["user_stuck"]) == (2, 1)
    assert "Injected faults: lost-reply 3." in report
    assert "--user MODEL" in report


def test_rounding_never_hides_a_failure_or_a_cost():
    assert [percent(0.99999), percent(0.00001), percent(1)] == ["99.9%", "0.1%", "100.0%"]
    assert dollars(0.00001) == "under $0.0001"


def test_a_call_that_the_server_could_not_read_counts_as_cut_short(tmp_path):
    class Garbled:
        async def play(self, episode):
            raise AgentError("malformed_call", "tool_use_failed")

    run = played(tmp_path, [(shop_task(), [Garbled()])])
    assert "Cut short: malformed call 1." in cli("report", run).stdout


def test_a_run_of_errors_alone_gets_no_score(tmp_path):
    errors = scored(tmp_path / "errors", {"a/1": "ee", "b/1": "ee"})
    assert "0.0%" not in cli("report", errors, "--html", tmp_path / "page.html").stdout
    assert "counted as failures" not in (tmp_path / "page.html").read_text()
    assert "counted as failures" in cli("report", scored(tmp_path / "some", ["pe"])).stdout
