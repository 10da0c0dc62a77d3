"""Who is to blame when a request goes wrong, and what is tried again."""

import asyncio
import socket
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from doneness.core.errors import FatalError
from doneness.core.messages import Message
from doneness.core.task import Limits
from doneness.core.usage import Meter
from doneness.models import Model, ModelSettings
from doneness.models.failures import failure_of
from doneness.models.throttle import Throttle
from tests.support.model_scene import CANCEL, DONE, PROVIDERS, attempt
from tests.support.model_server import CUT, DROP, HANG, ModelServer, Raw, Reply, Status, calls

each_provider = pytest.mark.parametrize("provider", PROVIDERS)
PASSING = {
    "500": Status(500),
    "529": Status(529, "Overloaded"),
    "shared cache full": Status(500, "Context size has been exceeded."),
    "cut": CUT,
    "dropped": DROP,
    "half of the JSON": Raw(b'{"choices": [{"mess'),
    "a proxy's page": Raw(b"<html>Bad gateway</html>"),
    "empty object": Raw({}),
    "wrong shape": Raw({"choices": [1], "output": [1], "content": [1]}),
    "error with status 200": Raw({"error": {"code": 502, "message": "Upstream failed"}}),
}


@each_provider
@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_retried_and_no_tool_runs_twice(provider, fault):
    with ModelServer([CANCEL, PASSING[fault], DONE]) as server:
        result = await attempt(server, provider)
    assert result.verdict.status == "pass"
    assert (result.usage["agent"].requests, result.usage["agent"].retries) == (2, 1)
    assert server.requests[1].body == server.requests[2].body
    assert sum(m.role == "tool" for m in result.transcript) == 1


@each_provider
@pytest.mark.parametrize("fault", ["500", "cut", "dropped"])
async def test_a_lasting_fault_leaves_the_attempt_ungraded(provider, fault):
    with ModelServer(lambda request: PASSING[fault]) as server:
        result = await attempt(server, provider, retries=2)
    assert (result.verdict.status, server.count) == ("error", 3)
    assert f"{provider}/agent" in result.verdict.reasons[0].message


async def test_a_hang_is_retried_and_is_not_the_agents_time():
    with ModelServer([HANG, HANG, CANCEL, DONE]) as server:
        result = await attempt(server, task={"limits": Limits(seconds=2.5)}, timeout=1.5)
    assert (result.verdict.status, result.ending) == ("pass", "done")
    assert result.seconds > 3


@pytest.mark.parametrize("headers", [{"retry-after": "0.4"}, {"retry-after-ms": "400"}])
@pytest.mark.parametrize("code", [429, 503])
async def test_retry_after_is_honoured(code, headers):
    times = []

    def script(request):
        times.append(time.monotonic())
        return Status(code, headers=headers) if len(times) == 1 else DONE

    with ModelServer(script) as server:
        await attempt(server)
    assert times[1] - times[0] >= 0.4


def test_retry_after_as_a_date_or_as_nonsense():
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=200), usegmt=True)
    assert 100 < failure_of(429, "", {"retry-after": date}).retry_after <= 200
    for nonsense in ("soon", "nan", ""):
        assert failure_of(429, "", {"retry-after": nonsense}).retry_after is None


@each_provider
@pytest.mark.parametrize(
    "fault",
    [
        Status(400, "This model's maximum context length is 8192.", "context_length_exceeded"),
        Status(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        Status(400, "request (9000 tokens) exceeds the available context size (8192 tokens)"),
        Status(400, "prompt too long; exceeded max context length by 4 tokens"),
        Status(400, "Please reduce the length of the messages or completion."),
    ],
)
async def test_an_overflow_is_graded_late_in_an_episode_and_stops_the_run_at_once(provider, fault):
    with ModelServer([calls(("list_orders", {})), fault, fault]) as server:
        result = await attempt(server, provider)
        assert (result.verdict.status, result.ending) == ("fail", "context_overflow")
        with pytest.raises(FatalError, match=r"first request.*larger context window"):
            await attempt(server, provider)
    assert server.count == 3


async def test_the_users_overflowing_context_is_not_the_agents():
    script = {"agent": ["Which order?"], "user": [Status(400, "prompt is too long")]}
    with ModelServer(script) as server:
        result = await attempt(server, roles={"user": "openai/user"})
    assert result.verdict.status == "error"


async def test_a_filtered_request_costs_one_attempt_and_not_the_run():
    with ModelServer([Status(400, "Filtered.", "content_filter")]) as server:
        result = await attempt(server, "azure")
    assert (result.verdict.status, server.count) == ("error", 1)


@pytest.mark.parametrize(
    ("provider", "variable"),
    list(
        zip(
            PROVIDERS,
            ["OPENAI_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "AZURE_OPENAI_API_KEY"],
            strict=True,
        )
    ),
)
async def test_a_wrong_key_is_fatal_and_is_not_shown(provider, variable, monkeypatch):
    with ModelServer([DONE], key="right-key") as server:
        monkeypatch.setenv(variable, "sk-wrong-key")
        with pytest.raises(FatalError, match=f"Incorrect API key.*{variable}") as caught:
            await attempt(server, provider)
        assert server.count == 1
        assert "wrong-key" not in str(caught.value)
        monkeypatch.setenv(variable, "right-key\n")
        assert (await attempt(server, provider)).ending == "done"


@each_provider
async def test_an_unknown_model_is_fatal(provider):
    with ModelServer({"other": []}) as server, pytest.raises(FatalError, match="does not exist"):
        await attempt(server, provider)
    assert server.count == 1


@pytest.mark.parametrize(
    ("fault", "tries"),
    [
        (Status(429, "No more.", "insufficient_quota"), 1),
        (Status(429, "No more.", "credit_balance_exhausted"), 1),
        (Status(429, "No more.", "enforced_spend_limit_reached"), 1),
        (Status(400, "No more. Your credit balance is too low."), 1),
        (Status(402, "No more."), 1),
        (Status(429, "No more.", headers={"retry-after": "86400"}), 1),
        (Status(429, "No more."), 6),
    ],
)
async def test_a_spent_quota_is_fatal(fault, tries):
    with ModelServer(lambda request: fault) as server, pytest.raises(FatalError, match="No more"):
        await attempt(server)
    assert server.count == tries


async def test_an_option_that_the_provider_refuses_is_fatal():
    refusal = Status(400, "temperature: range is 0..1")
    with ModelServer([refusal]) as server, pytest.raises(FatalError, match="temperature"):
        await attempt(server, "anthropic", temperature=3)


async def test_a_server_that_was_never_there_is_fatal():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(FatalError, match=f"{url}.*ConnectError"):
            await attempt(SimpleNamespace(url=url), retries=1)


async def ask_many(model, number, meter):
    hello = [Message("user", "Hello.")]
    asks = (model.complete([], hello, role="agent", meter=meter) for _ in range(number))
    return [message.text for message in await asyncio.gather(*asks)]


async def test_concurrency_backs_off_under_rate_limits_and_recovers():
    capacity, refused = 5, []

    def script(request):
        refused.append(request.in_flight > capacity)
        return Status(429) if refused[-1] else Reply("ok", latency=0.1)

    with ModelServer(script, record=False) as server:
        model = Model(ModelSettings("openai/m", server.url, backoff=0.02))
        assert await ask_many(model, 100, Meter()) == ["ok"] * 100
        # Past the first burst, most requests wait their turn instead of being refused.
        assert sum(refused[:100]) > 10
        assert sum(refused[-50:]) < 20
        capacity, server.peak, server.latency = 1000, 0, 0.3
        await ask_many(model, 150, Meter())
        await model.close()
    assert server.peak > 25


async def test_a_hung_request_holds_up_no_other():
    with ModelServer([HANG, *["ok"] * 20]) as server:
        model = Model(ModelSettings("openai/m", server.url))
        hung = asyncio.create_task(ask_many(model, 1, Meter()))
        while not server.count:
            await asyncio.sleep(0.01)
        assert await ask_many(model, 20, Meter()) == ["ok"] * 20
        assert hung.cancel()
        await asyncio.wait([hung])
        await model.close()


async def test_a_cancelled_wait_at_the_gate_loses_no_place():
    gate = Throttle()
    await gate.enter()
    gate.throttled()
    gone, staying = (asyncio.create_task(gate.enter()) for _ in range(2))
    await asyncio.sleep(0)
    assert not staying.done()
    gone.cancel()
    gate.leave()
    await asyncio.wait_for(staying, 30)


@each_provider
@pytest.mark.parametrize("name", ["functions.cancel_order", "cancel order?", "x" * 300])
async def test_a_made_up_tool_name_is_the_agents_slip_and_the_history_stays_valid(provider, name):
    with ModelServer([calls((name, {"order_id": 7})), DONE]) as server:
        result = await attempt(server, provider)
    assert (result.verdict.status, result.changes, server.rejected) == ("fail", (), [])
    call, reply = result.transcript[1].calls[0], result.transcript[2]
    assert (call.name, reply.error) == (name, "tool_not_found")


def test_the_models_own_words_in_an_error_do_not_stop_the_run():
    body = '{"error": {"code": "tool_use_failed", "failed_generation": "set_spend_limit(5"}}'
    assert failure_of(400, body, {}).kind == "malformed"
