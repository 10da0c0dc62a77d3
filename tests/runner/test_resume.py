from collections import Counter

import pytest

from tests.runner.shop import PRICES, clerk, on, order_in, run, stored, summary
from tests.support.model_server import ModelServer, Raw, Status


def test_running_again_redoes_errors_and_nothing_else(shop, out):
    broken = {2}

    def script(request):
        return Status(500) if order_in(request) in broken else clerk(request)

    with ModelServer(script) as server:
        flags = on(server, "-k", 2, "--request-retries", 0, "--error-retries", 0, "--out", out)
        assert run(shop, *flags).exit_code == 3
        before, asked = stored(out), server.count
        broken.clear()
        result = run(shop, *flags, "--json")
        assert {order_in(request) for request in server.requests[asked:]} == {2}
        assert run(shop, *flags).exit_code == 0
        assert server.count == asked + 4
    found, after = summary(result), stored(out)
    assert (result.exit_code, found["passed"], found["failed"]) == (0, 4, 4)
    assert (found["errors"], found["errors_retried"]) == (0, 2)
    assert all(after[slot] == before[slot] for slot in before if slot[0] != "order-2")


def test_a_larger_k_extends_and_no_k_keeps_it(shop, out):
    flags = [shop, "--agent", "careless", "--out", out]
    run(*flags, "-k", 2)
    before = stored(out)
    assert summary(run(*flags, "-k", 3, "--json"))["attempts"] == 12
    assert before.items() <= stored(out).items()
    assert summary(run(*flags, "--json"))["k"] == 3


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent", "openai/other"], "agent was 'openai/clerk' and is now 'openai/other'"),
        (["--agent-option", "temperature=1"], "temperature was unset and is now 1"),
        (["--user", "openai/u"], "user was 'scripted'"),
        (["--seed", 1], "seed was 0 and is now 1"),
        (["--fault", "outage"], "faults was [] and is now ['outage']"),
        (["--max-calls", 7], "limits.calls was unset and is now 7"),
        (["--task", "order-[012]"], "tasks left out: order-3"),
        (["-k", 1], "k was 2 and is now 1"),
    ],
)
def test_a_different_run_is_refused_by_name(shop, out, flags, said):
    with ModelServer(clerk) as server:
        same = on(server, "-k", 2, "--out", out)
        run(shop, *same)
        before = stored(out)
        result = run(shop, *same, *flags)
    assert (result.exit_code, server.count, stored(out)) == (2, 16, before)
    assert said in result.stderr


def test_an_edited_task_is_refused_but_a_moved_suite_and_other_resources_are_not(shop, out):
    flags = ["--agent", "reference", "--out", out]
    run(shop, *flags)
    moved = shop.rename(shop.with_name("moved"))
    assert run(moved, *flags, "-k", 2, "--concurrency", 1, "--tool-timeout", 500).exit_code == 0
    task = moved / "tasks" / "1.yaml"
    task.write_text(task.read_text().replace("10", "11"))
    assert "tasks changed: order-1" in run(moved, *flags).stderr


def test_a_spent_quota_stops_the_run_which_can_go_on_later(shop, out):
    quota = [10]

    def script(request):
        quota[0] -= 1
        spent = Status(429, "You exceeded your current quota.", "insufficient_quota")
        return spent if quota[0] < 0 else clerk(request)

    with ModelServer(script) as server:
        flags = on(server, "-k", 5, "--concurrency", 1, "--out", out, "--json")
        result = run(shop, *flags)
        assert (result.exit_code, summary(result)["attempts"], server.count) == (3, 5, 11)
        assert "quota" in result.stderr
        quota[0] = 30
        assert run(shop, *flags).exit_code == 0


@pytest.mark.parametrize(("flag", "each"), [("--max-cost", 2), ("--max-tokens", 220)])
@pytest.mark.parametrize("processes", [1, 2])
def test_a_budget_is_kept_spread_evenly_and_counted_across_sittings(
    shop, out, flag, each, processes
):
    with ModelServer(clerk) as server:
        flags = on(server, "--agent-option", PRICES, "-k", 5, "--processes", processes)
        flags += ["--out", out, "--json"]
        result = run(shop, *flags, flag, 10 * each + 1)
        found = summary(result)
        assert (result.exit_code, found["complete"], found["errors"]) == (3, False, 0)
        assert "the budget has no room" in result.stderr
        assert (server.count, round(found["cost"], 6)) == (20, 20)
        assert sorted(Counter(task for task, _ in stored(out)).values()) == [2, 2, 3, 3]
        assert (run(shop, *flags, flag, 10 * each + 1).exit_code, server.count) == (3, 20)
        assert (run(shop, *flags, flag, 20 * each + 1).exit_code, server.count) == (0, 40)


def test_tries_that_end_in_errors_are_paid_from_the_budget(shop):
    with ModelServer(lambda request: Status(500) if request.turn else clerk(request)) as server:
        flags = ["--agent-option", PRICES, "--request-retries", 0, "--max-cost", 6.5, "--json"]
        result = run(shop, *on(server, "-k", 9, *flags))
    assert result.exit_code == 3
    assert 0 < summary(result)["cost"] <= 6.5


@pytest.mark.parametrize("flag", ["--max-cost", "--max-tokens"])
def test_a_budget_that_cannot_be_kept_stops_the_run(shop, flag):
    uncounted = Raw({"choices": [{"message": {"role": "assistant", "content": "No. <DONE>"}}]})
    with ModelServer(lambda request: uncounted) as server:
        result = run(shop, *on(server, "--agent-option", PRICES, flag, 1000))
    assert (result.exit_code, server.count) == (3, 1)
    assert "the budget cannot be kept" in result.stderr


def test_another_address_in_the_environment_is_refused(shop, out, monkeypatch):
    with ModelServer(clerk) as first, ModelServer(clerk) as second:
        for server, status in ((first, 0), (second, 2)):
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            result = run(shop, "--agent", "openai/clerk", "--out", out)
            assert result.exit_code == status
    assert "base_url was" in result.stderr
