import json
from pathlib import Path

import pytest

from tests.runner.shop import TASK, clerk, on, order_in, places, run, stored, summary
from tests.support.model_server import HANG, ModelServer, Status, calls


@pytest.mark.parametrize(("agent", "passed"), [("reference", 8), ("nothing", 0)])
def test_a_run_prints_its_summary_and_writes_its_page(shop, agent, passed):
    result = run(shop, "--agent", agent, "-k", 2, "--json")
    found = summary(result)
    assert (result.exit_code, found["attempts"], found["passed"]) == (0, 8, passed)
    (page,) = Path().glob("runs/*/report.html")
    assert f"Report: {page}" in result.stderr


@pytest.mark.parametrize("agent", ["reference", "nothing", "careless"])
def test_scripted_agents_are_labelled(shop, out, agent):
    assert "scripted agent" in run(shop, "--agent", agent, "--out", out).stdout
    assert "scripted agent" in (out / "report.html").read_text()


def test_a_run_names_the_tasks_that_doing_nothing_passes(shop):
    assert "doing nothing" not in run(shop, "--agent", "nothing").stderr
    (shop / "tasks" / "chat.yaml").write_text("id: chat\nuser: {opens: Hello.}\nexpect: {}")
    assert "passes by doing nothing: chat." in run(shop, "--agent", "nothing").stderr


def test_a_run_that_plays_nothing_says_how_many_results_it_reused(shop, out):
    first, again, more = (run(shop, "--agent", "nothing", "--out", out, "-k", k) for k in (1, 1, 2))
    assert "4 of 4 results were reused" in again.stderr
    assert "Nothing was played" not in first.stderr + more.stderr


def test_a_missed_gate_gives_status_1(shop):
    with ModelServer(clerk) as server:
        met, missed = (run(shop, *on(server, "--min-rate", rate)) for rate in (0.5, 0.6))
    assert (met.exit_code, missed.exit_code) == (0, 1)
    assert "scripted agent" not in met.stdout


def test_a_replay_runs_only_its_tasks_with_its_lines_in_order(shop, out):
    def line(task, amount):
        refund = {"name": "refund", "arguments": {"order": int(task[-1]), "amount": amount}}
        return json.dumps({"task": task, "calls": [{"name": "no_such_tool"}, refund]})

    lines = [line("order-2", 9), line("order-0", 10), line("order-2", 10)]
    Path("calls.jsonl").write_text("\n".join(lines))
    result = run(shop, "--agent", "replay:calls.jsonl", "--out", out)
    assert result.exit_code == 0
    assert "every time in up to 2 attempts" in result.stdout
    assert "1 of 1 still allows a failure rate of 95.0%" in result.stdout
    assert {slot: attempt.verdict.status for slot, attempt in stored(out).items()} == {
        ("order-0", 0): "pass",
        ("order-2", 0): "fail",
        ("order-2", 1): "pass",
    }
    Path("calls.jsonl").write_text("\n".join(reversed(lines)))
    assert run(shop, "--agent", "replay:calls.jsonl", "--out", out).exit_code == 2


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent", "gpt-4o"], "there is no agent 'gpt-4o'"),
        (["--agent", "replay:absent.jsonl"], "absent.jsonl"),
        (["--agent", "replay:unknown.jsonl"], "unknown.jsonl:1: there is no task 'order-99'"),
        (["--agent", "python:absent:agent"], "absent"),
        (["--agent", "reference"], "order-3 has no solution"),
        (["--agent", "careless", "--processes", 2], "order-3 has no solution"),
        (["--task", "ordr-1"], "did you mean order-1"),
        (["--fault", "outage:refnd"], "'refnd'"),
        (["--fault", "meteor"], "there is no kind 'meteor'"),
        (["--claims"], "add --judge MODEL"),
        (["--max-cost", 5], "no known price"),
        (["--max-seconds", "nan"], "finite number"),
        (["-k", 0], "-k"),
        (["--user", "openai/x", "--user-base-url", "https://api.openai.com/v1"], "OPENAI_API_KEY"),
        (["--out", "shop/policy.md/run"], "cannot make the run folder"),
    ],
)
def test_bad_input_is_refused_before_any_model_call(shop, flags, said):
    (shop / "tasks" / "3.yaml").write_text(TASK.format(n=3))
    Path("unknown.jsonl").write_text('{"task": "order-99", "calls": []}')
    with ModelServer(clerk) as server:
        result = run(shop, *on(server), *flags)
    assert (result.exit_code, result.stdout, server.count) == (2, "", 0)
    assert said in result.stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("addition", "said"),
    [
        ("rubrics: [Is the agent polite?]", "add --judge MODEL or --no-rubrics"),
        ("solution: [{refnud: {}}]", "refnud"),
    ],
)
def test_trouble_in_the_last_task_is_found_before_the_first_is_played(shop, addition, said):
    (shop / "tasks" / "3.yaml").write_text(TASK.format(n=3) + addition)
    with ModelServer(clerk) as server:
        result = run(shop, *on(server, "--concurrency", 1))
    assert (result.exit_code, server.count) == (2, 0)
    assert said in result.stderr


def test_a_fault_reaches_the_tools(shop):
    result = run(shop, "--agent", "reference", "--fault", "outage:refund", "--json")
    assert (summary(result)["passed"], summary(result)["faults"]) == (0, {"outage": 4})


def test_the_judge_looks_for_false_claims_only_when_asked(shop):
    with ModelServer(lambda request: "Yes") as server:
        flags = [shop, "--agent", "nothing", "--judge", "openai/j", "--base-url", server.url]
        assert (summary(run(*flags, "--json"))["claims_checked"], server.count) == (0, 0)
        run(*flags, "--claims")
    assert any("all taken care of" in str(request.said) for request in server.requests)


def test_a_model_that_calls_tools_for_ever_is_stopped_and_graded(shop, out):
    with ModelServer(lambda request: calls(*[("where", {})] * 30)) as server:
        result = run(shop, *on(server, "--task", "order-0", "--out", out))
        assert (result.exit_code, server.count) == (0, 4)
        run(shop, *on(server, "--task", "order-0", "--max-calls", 5))
        assert server.count == 5
    (attempt,) = stored(out).values()
    assert (attempt.verdict.status, attempt.ending) == ("fail", "call_limit")


def test_errors_alone_give_status_3(shop):
    with ModelServer(lambda request: Status(500)) as server:
        result = run(shop, *on(server, "--request-retries", 0, "--json"))
    found = summary(result)
    assert (result.exit_code, found["errors"], found["complete"]) == (3, 4, False)
    assert (server.count, found["errors_retried"]) == (12, 8)


def test_a_provider_that_stays_down_ends_a_long_run(shop):
    with ModelServer(lambda request: Status(500, "It is down.")) as server:
        result = run(shop, *on(server, "-k", 500, "--request-retries", 0, "--error-retries", 0))
    assert result.exit_code == 3
    assert server.count < 100
    assert "in a row were ungraded" in result.stderr and "It is down" in result.stderr


def test_a_wrong_model_name_stops_at_once_and_the_folder_can_be_used_again(shop, out):
    with ModelServer({"clerk": clerk}) as server:
        flags = on(server, "-k", 50, "--concurrency", 2, "--out", out)
        result = run(shop, *flags, "--agent", "openai/clrek")
        assert (result.exit_code, result.stdout) == (3, "")
        assert "clrek does not exist" in result.stderr
        assert server.count <= 2
        assert run(shop, *flags, "-k", 1).exit_code == 0


@pytest.mark.parametrize("key", ["sk-the-right-one", "sk-a-wrong-one"])
def test_a_key_is_never_written(shop, out, monkeypatch, key):
    def quoting_the_key(request):
        return Status(500, f"Trouble with {key}") if order_in(request) else clerk(request)

    monkeypatch.setenv("OPENAI_API_KEY", key)
    with ModelServer(quoting_the_key, key="sk-the-right-one") as server:
        flags = ["--base-url", f"{server.url}?token={key}", "--request-retries", 0, "--out", out]
        result = run(shop, *on(server, *flags, "--junit", out / "junit.xml"))
    assert result.exit_code == 3
    assert "[hidden]" in result.output
    assert key not in result.output + repr(stored(out))
    assert not any(key.encode() in file.read_bytes() for file in out.iterdir())


def test_a_hung_request_holds_up_only_its_own_attempt(shop, out):
    def hanging_until_the_rest_is_stored(request):
        return HANG if order_in(request) == 0 and len(stored(out)) < 3 else clerk(request)

    with ModelServer(hanging_until_the_rest_is_stored) as server:
        patience = ["--request-timeout", 1, "--request-retries", 60, "--error-retries", 0]
        assert run(shop, *on(server, *patience, "--concurrency", 2, "--out", out)).exit_code == 0
    assert server.count > 8


def test_processes_share_the_work_and_agree_with_one(shop, tmp_path):
    with ModelServer(clerk, latency=0.05) as server:
        for processes in (1, 2):
            flags = ["-k", 20, "--concurrency", 6, "--processes", processes]
            run(shop, *on(server, *flags, "--out", tmp_path / str(processes)))
    assert server.peak == 6
    one, two = (stored(tmp_path / name) for name in "12")
    assert {slot: one[slot].verdict.status for slot in one} == {
        slot: two[slot].verdict.status for slot in two
    }
    assert len(set(places(tmp_path / "2").values())) == 2


def test_the_seed_alone_decides_the_slips(shop, tmp_path):
    def slips(name, *flags):
        run(shop, "--agent", "careless", "-k", 8, "--out", tmp_path / name, *flags)
        return {slot: attempt.changes for slot, attempt in stored(tmp_path / name).items()}

    assert slips("a") == slips("b", "--concurrency", 1) != slips("c", "--seed", 1)


def test_rate_limits_slow_a_run_down_without_costing_an_attempt(shop):
    def limited(request):
        busy = request.in_flight > 3
        return Status(429, headers={"retry-after": "0.05"}) if busy else clerk(request)

    with ModelServer(limited, latency=0.02) as server:
        result = run(shop, *on(server, "-k", 15, "--concurrency", 30, "--json"))
    assert (result.exit_code, summary(result)["passed"]) == (0, 30)
    assert 120 < server.count < 240
