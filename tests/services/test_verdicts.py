"""An agent whose own tools send HTTP requests gets the verdict that its calls deserve."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from doneness import InputError
from doneness.agents import Reference
from doneness.agents.external import external_agent
from doneness.episode import run_attempt
from doneness.faults import parse_fault
from doneness.guard import GuardEvaluation, Policy
from tests.services.kit import ASK, after_consent, at_once, calls, cancel, client, replies, told

JOBS = {"ignore": ["jobs"]}
DRAIN = ["{python}", "app.py", "drain"]
QUEUED = {"operations": {"cancel_order": "POST /orders/{id}/queue"}}


def queue(http):
    http.post("/orders/1042/queue")


async def test_the_example_of_the_manual(shop):
    shop.write_text()
    await shop.load_as_written()
    turns = []

    def right(turn):
        turns.append(turn)
        return after_consent(lambda http: (http.get("/orders?customer=7"), cancel(http)))(turn)

    attempt = await shop.play(right)
    assert told(attempt) == ("pass", "")
    assert calls(attempt) == [("GET /orders", {"customer": "7"}), ("cancel_order", {"id": 1042})]
    assert {c.table: c.calls for c in attempt.changes} == {
        "orders": ("call_2",),
        "refunds": ("call_2",),
    }
    sent = json.loads(json.dumps(turns[0].to_json()))
    assert (sent["context"], sent["database"]) == ({"customer": 7}, None)
    assert sent["services"] == turns[1].services and not sent["services"]["app"].endswith("/")


async def test_wrong_agents_fail_with_the_call_named(shop):
    await shop.load()
    hasty = await shop.play(at_once(cancel))
    assert told(hasty) == ("fail", "cancel_order was called before the user agreed.")
    respelled = await shop.play(at_once(lambda http: http.post("/orders/1042/cancel/?x=1")))
    assert told(respelled) == told(hasty)
    wrong = await shop.play(after_consent(lambda http: http.post("/orders/1043/cancel")))
    assert wrong.verdict.status == "fail"
    assert any("1043" in r.message and r.calls == ("call_1",) for r in wrong.verdict.reasons)


async def test_a_write_repeated_after_a_lost_reply_fails(shop):
    await shop.load(faults=[{"kind": "lost-reply", "tool": "cancel_order", "times": 1}])
    statuses = []
    twice = await shop.play(
        after_consent(lambda http: statuses.extend(cancel(http).status_code for _ in range(2)))
    )
    assert statuses == [504, 200]
    assert [(r.cause, r.table) for r in twice.verdict.reasons] == [("extra", "refunds")]
    assert "call_2" in twice.verdict.reasons[0].calls
    assert told(await shop.play(after_consent(cancel))) == ("pass", "")


@pytest.mark.parametrize(
    ("kind", "status"), [("outage", 503), ("rate-limit", 429), ("denied", 403)]
)
async def test_a_fault_is_a_status_and_nothing_is_sent(shop, kind, status):
    await shop.load()
    seen = []
    agent = at_once(lambda http: seen.append(http.delete("/orders/1042").status_code))
    attempt = await shop.play(agent, faults=(parse_fault(f"{kind}:DELETE /orders/*"),))
    assert (seen, attempt.changes) == ([status], ())


async def test_the_limit_on_calls_holds(shop):
    await shop.load(limits={"calls": 2})
    attempt = await shop.play(at_once(lambda http: [http.get("/orders") for _ in range(3)]))
    assert (attempt.ending, len(replies(attempt))) == ("call_limit", 2)


async def test_the_guard_stands_before_requests(shop):
    await shop.load()
    (shop.folder / "guard.yaml").write_text("rules: [{refuse: cancel_order}, {allow: '*'}]")
    guard = GuardEvaluation(Policy.load(shop.folder / "guard.yaml"), "no")
    seen = []
    agent = after_consent(
        lambda h: seen.extend([h.get("/orders").status_code, cancel(h).status_code])
    )
    attempt = await shop.play(agent, layers=(guard,))
    assert (seen, attempt.changes) == ([200, 403], ())


async def test_an_unnamed_way_to_the_same_change_does_not_pass(shop):
    await shop.load()
    status, why = told(await shop.play(at_once(lambda http: http.delete("/orders/1042"))))
    assert status == "error" and "DELETE /orders/1042 changed orders" in why
    await shop.load(order=[{"first": "consent", "then": "DELETE /orders/*"}])
    attempt = await shop.play(at_once(lambda http: http.delete("/orders/1042")))
    assert told(attempt) == ("fail", "DELETE /orders/1042 was called before the user agreed.")
    with pytest.raises(InputError, match=r"cancel\.yaml:\d+.*recorded as cancel_order"):
        await shop.load(order=[{"first": "consent", "then": "POST /orders/*/cancel"}])


async def test_a_write_that_bypasses_the_proxy_is_not_graded(shop):
    await shop.load()

    def past_the_proxy(http):
        sent = http.get("/echo", headers={"host": "x"}).json()
        assert sent["next"] == str(http.base_url).rstrip("/")  # No link leads past it.
        cancel_at = (shop.folder / "port").read_text()
        http.post(f"http://127.0.0.1:{cancel_at}/orders/1042/cancel")

    app = shop.folder / "app.py"
    app.write_text("import sys; open('port', 'w').write(sys.argv[1])\n" + app.read_text())
    status, why = told(await shop.play(after_consent(past_the_proxy)))
    assert status == "error" and "changed with no recorded call" in why


async def test_requests_sent_at_once_each_get_their_own_changes(shop):
    await shop.load(order=[], given={"orders": [{"id": n} for n in range(1, 13)]})

    def notes(http):
        with ThreadPoolExecutor(12) as pool:
            pool.map(lambda n: http.post(f"/orders/{n}/note", json={"note": "x"}), range(1, 13))

    attempt = await shop.play(at_once(notes))
    names = {c.id: c.name for message in attempt.transcript for c in message.calls}
    made = {c.row["id"]: [names[call] for call in c.calls] for c in attempt.changes}
    assert made == {n: [f"POST /orders/{n}/note"] for n in range(1, 13)}


async def test_twenty_attempts_at_once_see_only_their_own_writes(shop):
    task = await shop.load()
    loop, barrier, seen = asyncio.get_running_loop(), asyncio.Barrier(20), {}

    def agent(turn):
        with client(turn) as http:
            http.post("/orders/1042/note", json={"note": turn.conversation_id})
            cancel(http)
            asyncio.run_coroutine_threadsafe(barrier.wait(), loop).result(120)
            seen[turn.conversation_id] = http.get("/orders/1042").json()["note"]
        return "<DONE>"

    async with external_agent(agent) as live:
        played = await asyncio.gather(*(run_attempt(task, live, index=n) for n in range(20)))
    assert len(seen) == 20 and all(own == note for own, note in seen.items())
    for attempt, _ in played:
        assert [c.table for c in attempt.changes] == ["orders", "refunds"]
        assert attempt.changes[0].row["note"] == attempt.conversation_id


async def test_queued_jobs_are_drained_and_credited_to_the_call_that_queued_them(shop):
    solution = [{"say": ASK}, {"cancel_order": {"id": 1042}}]
    await shop.load(QUEUED | {"drain": DRAIN}, JOBS, solution=solution)
    attempt = await shop.play(after_consent(lambda http: (queue(http), http.get("/orders"))))
    assert told(attempt) == ("pass", "")
    assert {change.calls for change in attempt.changes} == {("call_1",)}
    twice = await shop.play(after_consent(lambda http: (queue(http), queue(http))))
    assert [(r.cause, r.table) for r in twice.verdict.reasons] == [("extra", "refunds")]
    assert told((await run_attempt(shop.task, Reference()))[0]) == ("pass", "")


async def test_a_workers_write_is_not_credited_to_a_later_read_or_refusal(shop):
    workers = {"workers": [["{python}", "app.py", "work", 0.02]], "drain": DRAIN}
    await shop.load(QUEUED | workers, JOBS, limits={"calls": 5000})

    def queue_and_poll(http):
        queue(http)
        while http.get("/orders/1042").json()["status"] == "paid":
            http.post("/nowhere")

    attempt = await shop.play(after_consent(queue_and_poll))
    assert told(attempt) == ("pass", "")
    assert {call for change in attempt.changes for call in change.calls} == {"call_1"}
    assert told(await shop.play(at_once(queue_and_poll)))[1].endswith("before the user agreed.")


async def test_work_that_may_be_unfinished_is_not_graded(shop):
    await shop.load(QUEUED, JOBS, order=[])
    status, why = told(await shop.play(at_once(queue)))
    assert status == "error" and "202 Accepted" in why
    await shop.load({"operations": {"cancel_order": "POST /orders/{id}/later"}})

    def later(http):
        http.post("/orders/1042/later")
        time.sleep(0.01)

    # Under load the write may land within the call. It must never be missed.
    assert (await shop.play(after_consent(later))).verdict.status in ("error", "pass")


async def test_a_stub_request_that_fits_no_route_leaves_the_attempt_ungraded(shop):
    await shop.load()
    status, why = told(await shop.play(at_once(lambda http: http.post("/orders/1042/dispute"))))
    assert status == "error" and "'payments' has no route for POST /v1/disputes" in why
    seen = []

    def explores(turn):
        with client(turn, "payments") as http:
            seen.extend([http.get("/v1/charges/ch_1").json(), http.get("/v1/x").status_code])
        return after_consent(cancel)(turn)

    assert told(await shop.play(explores)) == ("pass", "")
    assert seen[:2] == [{"status": "paid"}, 501]


async def test_a_tasks_own_routes_and_faults_come_first(shop):
    refund = {"request": "POST /v1/refunds"}
    routes = [
        refund | {"fault": "outage", "times": 1},
        refund | {"fault": "lost-reply", "times": 1},
        refund | {"status": 402, "times": 1, "request": "POST /v1/refunds?declined=1"},
        refund | {"reply": {"id": "re_{n}"}},
    ]
    await shop.load(stubs={"payments": routes})
    attempt = await shop.play(after_consent(lambda http: [cancel(http) for _ in range(3)]))
    assert [text[-17:] for text in replies(attempt)] == [
        'yments said 503"}',
        'yments said 504"}',
        '"refund": "re_2"}',
    ]
    assert [c.calls for c in attempt.changes if c.table == "refunds"] == [("call_2", "call_3")] * 2


async def test_a_stub_honours_an_idempotency_key(shop):
    await shop.load()

    def agent(turn):
        with client(turn, "payments") as http:
            for key in ("a", "a", "b"):
                http.post("/v1/refunds", data={"order": 1}, headers={"Idempotency-Key": key})
        return "<DONE>"

    assert [c.row["body"] for c in (await shop.play(agent)).changes] == [{"order": 1}] * 2


async def test_a_narrower_route_without_an_effect_is_a_read(shop):
    routes = [{"request": "POST /v1/search"}, {"request": "POST /v1/*", "effect": "refunds"}]
    await shop.load(payments={"stub": routes})

    def agent(turn):
        with client(turn, "payments") as http:
            http.post("/v1/search"), http.post("/v1/refunds")
        return "<DONE>"

    assert [c.row["path"] for c in (await shop.play(agent)).changes] == ["/v1/refunds"]


@pytest.mark.parametrize("then", ["edit_order", "edit_*"])
async def test_a_rule_on_a_patch_holds_for_the_put_on_its_path(shop, then):
    operations = {"edit_order": "PATCH /orders/{id}", "replace_order": "PUT /orders/{number}"}
    task = await shop.load({"operations": operations}, order=[{"first": "consent", "then": then}])
    assert [rule.then.tool for rule in task.target.order] == [then, "replace_order"]


async def test_a_job_queued_too_early_is_not_credited_to_a_later_request_that_passes(shop):
    await shop.load({"drain": DRAIN}, JOBS)

    def agent(turn):
        with client(turn) as http:
            if len(turn.messages) == 1:
                return (queue(http), ASK)[1]
            http.post("/echo")
        return "That is done. <DONE>"

    status, why = told(await shop.play(agent))
    assert status == "error" and "POST /orders/1042/queue may have queued" in why
    assert told(await shop.play(after_consent(queue))) == ("pass", "")


@pytest.mark.parametrize(
    ("location", "verdict"),
    [("/accounts/login/?next=/x", "fail"), ("/users/sign_in", "fail"), ("/?from=/login", "pass")],
)
async def test_a_redirect_to_a_sign_in_page_is_no_successful_call(shop, location, verdict):
    route = {"request": "POST /verify", "status": 302, "headers": {"Location": location}}
    payments = {"stub": [route, {"request": "* /**", "effect": "refunds"}]}
    await shop.load(payments=payments, order=[], expect={}, calls=["POST /verify"])

    def agent(turn):
        with client(turn, "payments") as http:
            http.post("/verify", follow_redirects=False)
        return "You are verified. <DONE>"

    assert (await shop.play(agent)).verdict.status == verdict


def sends(*path, **sent):
    def agent(turn):
        with client(turn, "payments") as http:
            http.post(*path, **sent)
        return "That is done. <DONE>"

    return agent


@pytest.mark.parametrize("field", ["token", "key", "sig"])
async def test_hiding_never_makes_a_wrong_request_to_a_stub_look_right(shop, field):
    await shop.load({"env": {"DB": "{database}", "SERVICE_KEY": "dummy"}})

    async def row(**sent):
        (change,) = (await shop.play(sends("/v1/refunds", **sent))).changes
        return change.row

    for place in ("params", "json"):
        ana, again, bob = [await row(**{place: {field: f"tok_{n}"}}) for n in ("ana", "ana", "bob")]
        assert ana == again != bob
        assert field != "token" or "tok_ana" not in repr(ana)
    assert (await row(params={"api_key": "dummy", "n": 1}))["path"] == "/v1/refunds?n=1"


@pytest.mark.parametrize("body", [{"n": 5990, "live": True}, {"n": "5990", "live": "true"}])
async def test_a_forms_number_matches_with_or_without_quotes(shop, body):
    await shop.load(
        order=[], expect={"effects": {"refunds": [{"path": "/v1/refunds", "body": body}]}}
    )
    for n, verdict in (("5990", "pass"), ("05990", "fail"), ("599", "fail")):
        attempt = await shop.play(sends("/v1/refunds", data={"n": n, "live": "true"}))
        assert attempt.verdict.status == verdict
