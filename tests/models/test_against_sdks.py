"""Our requests, held against those that the providers' own SDKs send."""

import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import anthropic
import openai
import pytest

from doneness.core.errors import FatalError, InputError
from doneness.models import ModelSettings, Roles, address
from doneness.models.address import address_of
from tests.support.model_scene import ask
from tests.support.model_server import ModelServer, calls

HELLO = [{"role": "user", "content": [{"type": "text", "text": "Hello."}]}]
FROM_THE_ENVIRONMENT = SimpleNamespace(url=None)


def essentials(request):
    incidental = ("x-stainless", "user-agent", "content-length")
    headers = {k: v for k, v in request.headers.items() if not k.startswith(incidental)}
    return request.path, headers


def send(client, provider):
    with client:
        if provider.endswith("responses"):
            client.responses.create(model="m", input=HELLO)
        else:
            client.chat.completions.create(model="m", messages=HELLO)


@pytest.mark.parametrize("provider", ["openai", "responses"])
async def test_openai(provider, monkeypatch):
    monkeypatch.setitem(address._VENDORS, "127.0.0.1", "openai")
    with ModelServer(lambda request: "Hi.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
        monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-One: a:b\nX-Two: c")
        await ask(FROM_THE_ENVIRONMENT, f"{provider}/m")
        send(openai.OpenAI(), provider)
    ours, theirs = map(essentials, server.requests)
    assert ours == theirs
    assert {"OPENAI_ORG_ID", "OPENAI_CUSTOM_HEADERS"} < set(Roles().key_variables("openai/m"))


def test_the_account_is_named_to_openai_alone(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer other")
    assert address_of(ModelSettings("openai/m", "https://other.example/v1")).headers == {}
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Name: Zoë")
    with pytest.raises(InputError, match="OPENAI_CUSTOM_HEADERS"):
        address_of(ModelSettings("openai/m", "https://other.example/v1"))


@pytest.mark.parametrize("provider", ["azure", "azure-responses"])
async def test_azures_dated_api(provider, monkeypatch):
    with ModelServer(lambda request: "Hi.") as server:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("v1"))
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", "dummy")
        monkeypatch.setenv("OPENAI_API_VERSION", "2025-04-01-preview")
        await ask(FROM_THE_ENVIRONMENT, f"{provider}/m")
        send(openai.AzureOpenAI(), provider)
    (our_path, ours), (path, theirs) = map(essentials, server.requests)
    theirs.pop("authorization", None)
    assert (our_path, ours) == (path, theirs)


@pytest.mark.parametrize(
    ("model", "tail", "path"),
    [
        ("azure-responses/m", "", "/openai/v1/responses"),
        ("responses/m", "/", "/openai/v1/responses"),
        ("responses/m", "/openai/v1", "/openai/v1/responses"),
        ("responses/m", "/openai?api-version=1", "/openai/responses"),
        ("azure/m", "", "/openai/v1/responses"),
        ("azure/m", "/openai/deployments/d/chat/completions?api-version=1", "/openai/responses"),
    ],
)
def test_where_azure_has_responses(model, tail, path):
    host = "https://x.openai.azure.com"
    found = address_of(ModelSettings(model, host + tail, api_key="dummy"))
    assert (found.url if "responses" in model else found.responses_url) == host + path
    assert found.headers == {"api-key": "dummy"}


async def test_anthropic_and_its_stream(monkeypatch):
    step = calls(("find", {"name": "Zoë"}), text="One moment.", reasoning="Look it up.")
    with ModelServer(lambda request: step) as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url.removesuffix("/v1"))
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-One: a")
        reply, used = await ask(FROM_THE_ENVIRONMENT, "anthropic/m")
        with (
            anthropic.Anthropic() as client,
            client.messages.stream(model="m", messages=HELLO, max_tokens=64_000) as stream,
        ):
            final = stream.get_final_message()
        await ask(FROM_THE_ENVIRONMENT, "anthropic/m", temperature=0)
    (our_path, ours), (path, theirs), (_, sampling) = map(essentials, server.requests)
    # The API takes the key in either header, and more gateways know this one.
    assert f"Bearer {ours.pop('x-api-key')}" == theirs.pop("authorization")
    assert (our_path, ours, server.requests[0].body) == (path, theirs, server.requests[1].body)
    thinking, text, call = final.content
    assert (reply.reasoning, reply.text) == (thinking.thinking, text.text)
    assert reply.calls[0].arguments == call.input
    assert (used.input_tokens, used.output_tokens) == (100, final.usage.output_tokens)
    assert sampling["anthropic-version"] == "2023-06-01"


async def test_a_proxy_is_used_for_other_machines_only(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ModelServer(["Direct."]) as server, ModelServer(["Proxied."]) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
        assert (await ask(server))[0].text == "Direct."
        monkeypatch.setattr(address, "_is_loopback", lambda host: False)
        assert (await ask(server))[0].text == "Proxied."
        monkeypatch.setenv("HTTP_PROXY", "ftp://me:secret@127.0.0.1")
        with pytest.raises(FatalError, match="HTTP_PROXY") as caught:
            await ask(server)
    assert "secret" not in str(caught.value)


async def test_connections_are_kept_alive_while_a_model_thinks(monkeypatch):
    options, original = [], socket.socket.setsockopt

    def setsockopt(self, *option):
        options.append(option)
        original(self, *option)

    monkeypatch.setattr(socket.socket, "setsockopt", setsockopt)
    with ModelServer(["Hi."]) as server:
        await ask(server)
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options


def test_no_sdk_is_needed():
    program = """
import asyncio, sys
sys.modules["openai"] = sys.modules["anthropic"] = None
from doneness.core.messages import Message
from doneness.core.usage import Meter
from doneness.models import Model, ModelSettings
for name in ("openai/m", "anthropic/m"):
    model = Model(ModelSettings(name, sys.argv[1]))
    print(asyncio.run(model.complete([], [Message("user", "Hi")], role="user", meter=Meter())).text)
"""
    with ModelServer(["One.", "Two."]) as server:
        printed = subprocess.check_output([sys.executable, "-c", program, server.url], text=True)
    assert printed.split() == ["One.", "Two."]
