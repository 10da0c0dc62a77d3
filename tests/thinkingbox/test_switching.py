"""Their configuration and result files, through the commands."""

import json

import pytest

from doneness.core.errors import InputError
from doneness.suites.thinkingbox.config import Config
from tests.support.model_server import ModelServer, by_turn, calls
from tests.thinkingbox.kit import LIBRARY, SHARED, doneness

KEY = "key-from-the-config"


def model(name, url, **more):
    credential = {"type": "api-key", "api_key": KEY}
    endpoint = f"{url}/chat/completions"
    return {
        "type": "aoai",
        "deployment": name,
        "endpoint_url": endpoint,
        "credential": credential,
    } | more


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("switching")
    agent = by_turn("Which book?", calls(("lend", {"book_id": "B2"})), "In three weeks. <DONE>")
    script = {"clerk": agent, "reader": by_turn("The second."), "referee": by_turn("Yes")}
    with ModelServer(script, key=KEY) as server:
        config = {
            "orchestrator": {"agent_model": model("clerk", server.url, seed=7)},
            "user_model": model("reader", server.url, temperature=0.3),
            "judge_model": model("referee", server.url, max_completion_tokens=128),
        }
        (folder / "tb.yaml").write_text(json.dumps(config))
        given = ["--tb-config", folder / "tb.yaml", "--agent-option", "temperature=0.5"]
        how = ["--tag", "domain:lending", "--search", "keywords", "--out", folder / "run", "--json"]
        doneness("run", LIBRARY, *given, *how)
        result = doneness("run", LIBRARY, *given, *how, "-k", 2)
    assert result.exit_code == 0, result.output
    return folder, json.loads(result.stdout), server.requests


def test_a_config_file_supplies_the_models_and_flags_win(run):
    _, summary, requests = run
    assert (summary["passed"], summary["failed"]) == (2, 4)
    last = {request.model: request.body for request in requests}
    wanted = {"temperature": 0.5, "seed": 7, "max_completion_tokens": 4096}
    assert last["clerk"].items() >= (wanted | {"parallel_tool_calls": False}).items()
    assert [message["role"] for message in last["clerk"]["messages"][:2]] == ["system", "system"]
    assert last["reader"]["temperature"] == 0.3
    assert last["referee"].get("max_completion_tokens") != 128


def test_its_key_is_never_written(run):
    assert not any(KEY.encode() in file.read_bytes() for file in (run[0] / "run").iterdir())


def test_an_export_reads_back_with_the_same_figures(run):
    folder, summary, _ = run
    exported = doneness("export", folder / "run", "--format", "thinkingbox").stdout
    row = json.loads(exported.splitlines()[0])
    assert (row["uid"], row["test_result"]["result"]) == ("lending.py:two_books", False)
    assert [message["T"] for message in row["messages"][-3:]] == [
        "ParallelToolCall",
        "ToolResponse",
        "Text",
    ]
    (folder / "results.jsonl").write_text(exported)
    again = json.loads(doneness("report", folder / "results.jsonl", "--json").stdout)
    for name in ("tasks", "k", "passed", "failed", "errors", "pass_at_1", "pass_hat_k"):
        assert again[name] == summary[name]


def test_a_run_is_graded_again_from_its_store(run):
    result = doneness("regrade", run[0] / "run", "--no-rubrics")
    assert result.exit_code == 0, result.output
    assert json.loads(doneness("report", run[0] / "run", "--json").stdout)["passed"] == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"uid": "a", "messages": [], "test_res', "not a whole result"),
        ('{"uid": "a", "messages": [], "test_result": {"result": "no"}}', "test_result.result"),
        ('{"uid": "a", "messages": [{"T": "Text"}]}', "message 1 lacks"),
    ],
)
def test_a_broken_result_is_named_by_its_line(tmp_path, line, cause):
    (tmp_path / "r.jsonl").write_text(f'{{"uid": "a", "messages": []}}\n{line}\n')
    result = doneness("report", tmp_path / "r.jsonl")
    assert result.exit_code == 2
    assert "r.jsonl:2" in result.stderr
    assert cause in result.stderr


@pytest.mark.skipif(not SHARED.exists(), reason="needs the shared results of `tb infer`")
def test_the_originals_results_give_the_originals_figures():
    summary = json.loads(doneness("report", SHARED / "results.jsonl", "--json").stdout)
    assert (summary["passed"], summary["failed"], summary["errors"]) == (18, 11, 1)
    theirs = summary["errors_as_failures"]
    figures = (theirs["pass_at_1"], theirs["pass_at_k"]["5"], theirs["pass_hat_k_plugin"]["5"])
    assert [round(figure, 2) for figure in figures] == [0.6, 1.0, 0.36]


def configured(tmp_path, **fields):
    (tmp_path / "tb.yaml").write_text(json.dumps({"agent_model": {"deployment": "m"} | fields}))
    return Config(tmp_path / "tb.yaml").model("agent")


def test_each_kind_of_model_in_a_config(tmp_path):
    azure = configured(tmp_path, account_name="team", disabled_params=["temperature"])
    assert (azure.model, azure.base_url) == ("azure/m", "https://team.openai.azure.com/openai")
    assert "temperature" not in azure.options
    thinking = {"is_reasoning": True, "reasoning_effort": "low", "endpoint_url": "http://localhost"}
    responses = configured(tmp_path, type="aoai_responses", **thinking)
    assert responses.model == "responses/m"
    assert (
        responses.options.items() >= {"system_role": "developer", "reasoning_effort": "low"}.items()
    )
    anthropic = configured(tmp_path, type="anthropic", endpoint_url="http://localhost", top_k=5)
    assert anthropic.options == {"max_tokens": 4096, "parallel_tool_calls": False, "top_k": 5}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"type": "custom"}, "'custom' is not supported"),
        ({"credential": "az-cli"}, "not az-cli"),
        ({"client_certificate": "me.pem"}, "client_certificate is not supported"),
        ({}, "endpoint_url is required"),
        ({"temperature": "warm"}, "temperature"),
    ],
)
def test_what_a_config_cannot_supply_is_refused(tmp_path, fields, cause):
    with pytest.raises(InputError, match=f"tb.yaml:1: .*{cause}"):
        configured(tmp_path, **fields)
