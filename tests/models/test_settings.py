"""Flags, addresses, keys and prices."""

import pickle

import click
import pytest

from doneness.cli.model_options import model_options
from doneness.core.errors import InputError
from doneness.core.task import TaskInfo
from doneness.models import ModelSettings, Roles
from doneness.models.address import address_of
from tests.support.model_scene import CANCEL, DONE, PROVIDERS, attempt
from tests.support.model_server import ModelServer, Raw, Reply


def roles_of(line):
    command = click.command()(model_options(lambda roles: roles))
    return command.main(line.split(), standalone_mode=False)


def test_neither_user_nor_judge_defaults_to_the_agent():
    assert roles_of("--user scripted").models("openai/a") == {"agent": ModelSettings("openai/a")}


def test_each_role_has_its_own_address_and_options():
    roles = roles_of(
        "--user openai/u --base-url http://all/v1 --user-base-url http://user/v1"
        " --request-timeout 9 --user-option temperature=1 --user-option api_key_env=MINE"
        " --agent-option reasoning_effort=high --agent-option timeout=20 --judge-option seed=3"
    )
    found = pickle.loads(pickle.dumps(roles)).models("anthropic/a")
    assert {r: (s.model, s.base_url, s.options, s.timeout) for r, s in found.items()} == {
        "agent": ("anthropic/a", "http://all/v1", {"reasoning_effort": "high"}, 20),
        "user": ("openai/u", "http://user/v1", {"temperature": 1}, 9),
        "judge": ("openai/u", "http://user/v1", {"seed": 3}, 9),
    }
    assert found["judge"].api_key_env == "MINE"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--user gpt-5", "openai/NAME"),
        ("--judge openai/", "openai/NAME"),
        ("--judge openai/j --base-url localhost:8000", "base URL"),
        ("--user-option temperature=0", "add --user MODEL"),
        ("--agent-option temperature", "NAME=VALUE"),
        ("--agent-option thinking={type:1}", "not valid JSON"),
        ("--user openai/u --user-option temperature=0,5", "must be a number"),
        ("--user openai/u --user-option stream=true", "not an option"),
        ("--user openai/u --user-option prices=3", "per million"),
    ],
)
def test_bad_flags_name_the_cause(line, cause):
    with pytest.raises(InputError, match=cause):
        roles_of(line)


def test_tasks_that_need_a_model_are_refused_with_the_flag_to_add():
    infos = [TaskInfo("t", "d", "s", "f", rubrics=1, needs_user_model=True)]
    with pytest.raises(InputError, match="--user MODEL"):
        roles_of("--no-rubrics").check(infos, live_agent=True)
    with pytest.raises(InputError, match="--judge MODEL or --no-rubrics"):
        roles_of("").check(infos, live_agent=False)
    roles_of("--no-rubrics").check(infos, live_agent=False)
    roles_of("--user openai/u").check(infos, live_agent=True)


@pytest.mark.parametrize(
    ("model", "base_url", "cause"),
    [
        ("openai/m", None, "OPENAI_API_KEY"),
        ("anthropic/m", None, "ANTHROPIC_API_KEY"),
        ("azure/m", None, "AZURE_OPENAI_ENDPOINT"),
        ("azure/m", "https://x.openai.azure.com", "AZURE_OPENAI_API_KEY"),
    ],
)
def test_a_missing_key_is_found_before_any_request(model, base_url, cause):
    with pytest.raises(InputError, match=cause):
        Roles.of(base_url=base_url).key_variables(model)


def test_a_providers_key_is_not_meant_for_other_hosts(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    assert address_of(ModelSettings("openai/m", "https://other.example/v1")).headers == {}
    assert address_of(ModelSettings("openai/m")).headers == {"authorization": "Bearer sk-secret"}
    assert Roles().key_variables("openai/m") == ["OPENAI_API_KEY"]


def test_no_key_is_in_what_gets_stored_or_printed():
    options = {"api_key": "secret-1", "headers": {"x": "secret-2"}, "extra": {"token": "secret-3"}}
    settings = ModelSettings("openai/m", "https://me:secret-4@h/v1?key=secret-5")
    settings = settings.with_options(options)
    assert "secret" not in f"{settings!r} {settings.provenance()} {address_of(settings)!r}"


@pytest.mark.parametrize(
    ("version", "path"),
    [
        (None, "/openai/v1/chat/completions"),
        ("2024-10-21", "/openai/deployments/agent/chat/completions?api-version=2024-10-21"),
    ],
)
async def test_azure_takes_its_endpoint_and_key_from_the_environment(version, path, monkeypatch):
    with ModelServer([DONE]) as server:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("v1"))
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
        monkeypatch.setenv("OPENAI_API_KEY", "other-key")
        server.url = None
        await attempt(server, "azure", api_version=version)
    (request,) = server.requests
    assert (request.path, request.headers["api-key"]) == (path, "azure-key")
    assert "authorization" not in request.headers


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_an_unpriced_model_keeps_its_tokens(provider):
    with ModelServer([Reply(DONE, tokens=(1000, 200, 400))]) as server:
        used = (await attempt(server, provider, name="home-made")).usage["agent"]
    assert (used.input_tokens, used.output_tokens, used.cached_tokens) == (1000, 200, 400)
    assert used.cost is None


@pytest.mark.parametrize(
    ("provider", "name", "options", "microdollars"),
    [
        ("openai", "gpt-4o", {}, 600 * 2.5 + 400 * 1.25 + 200 * 10),
        ("responses", "gpt-4o", {}, 600 * 2.5 + 400 * 1.25 + 200 * 10),
        ("anthropic", "claude-haiku-4-5", {}, 600 * 1 + 400 * 0.1 + 200 * 5),
        ("openai", "mine", {"prices": {"input": 2, "output": 3, "cached": 1}}, 1200 + 400 + 600),
    ],
)
async def test_cost(provider, name, options, microdollars):
    with ModelServer([Reply(DONE, tokens=(1000, 200, 400))]) as server:
        used = (await attempt(server, provider, name=name, **options)).usage["agent"]
    assert used.cost == pytest.approx(microdollars / 1e6)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 0, "completion_tokens": 0}])
async def test_a_reply_without_counts_has_an_unknown_cost(usage):
    with ModelServer(
        [Raw({"choices": [{"message": {"content": DONE}}], "usage": usage})]
    ) as server:
        used = (await attempt(server, name="gpt-4o")).usage["agent"]
    assert (used.requests, used.cost) == (1, None)


async def test_usage_is_kept_by_role():
    script = {"agent": ["Which order?", CANCEL, DONE], "u": ["It is 7."], "j": ["Yes"]}
    with ModelServer(script) as server:
        roles = {"user": "anthropic/u", "judge": "responses/j"}
        result = await attempt(server, roles=roles, task={"rubrics": ("Is it polite?",)})
    tokens = {role: used.input_tokens for role, used in result.usage.items()}
    assert (result.verdict.status, tokens) == ("pass", {"agent": 300, "user": 100, "judge": 100})
