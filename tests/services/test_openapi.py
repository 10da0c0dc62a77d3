"""An API description gives tools, and names an agent's own requests, with the same arguments."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import doneness
from doneness.cli import main
from doneness.worlds.services.openapi import OpenApiFile
from tests.services.fastapi_app import app
from tests.services.kit import calls, client

SERVER = f"{shlex.quote(sys.executable)} -m uvicorn fastapi_app:app --port {{port}}"
CASES = [
    (
        ("add_note", {"id": 7, "text": "Grüße & <b>", "notify": True}),
        ("/orders/7/notes?notify=True", {"json": {"text": "Grüße & <b>"}}),
        {"id": 7, "note": {"text": "Grüße & <b>", "urgent": False}, "notify": True},
    ),
    (
        ("search", {"ids": [3], "shop": "north"}),
        ("/orders/search?ids=3", {"headers": {"Shop": "north"}}),
        {"ids": [3], "shop": "north"},
    ),
    (
        ("rename", {"id": "a b?", "name": "12", "count": 12}),
        ("/orders/a%20b%3F", {"data": {"name": "12", "count": 12}}),
        {"id": "a b?", "name": "12", "count": 12},
    ),
    (("batch", {"body": [1, 2]}), ("/batch", {"json": [1, 2]}), {"ids": [1, 2]}),
]


def init(*more):
    words = ["init", "evals", "--database", "seed.sql", "--env", "DB", *more]
    return CliRunner().invoke(main, words, catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).with_name("fastapi_app.py"), ".")
    Path("seed.sql").write_text("CREATE TABLE seen (id INTEGER PRIMARY KEY, fields TEXT)")
    Path("openapi.json").write_text(json.dumps(app.openapi()))


def test_init_then_a_tool_call_and_an_own_request_mean_the_same(folder):
    assert init("--app", SERVER, "--openapi", "openapi.json").exit_code == 0
    suite = yaml.safe_load(Path("evals/suite.yaml").read_text())
    suite["world"]["services"]["app"]["preload"] = True
    Path("evals/suite.yaml").write_text(yaml.safe_dump(suite))

    def with_tools(turn):
        for call, _, _ in CASES:
            turn.call(*call)
        turn.call("upload", {"file": "a line"})
        return "<DONE>"

    def with_requests(turn):
        with client(turn) as http:
            for _, (path, options), _ in CASES:
                http.post(path, **options)
            http.post("/files", files={"file": ("a.txt", b"a line")})
        return "<DONE>"

    for agent in (with_tools, with_requests):
        (attempt,) = doneness.run("evals", agent, out=agent.__name__).attempts()
        assert calls(attempt)[:-1] == [call for call, _, _ in CASES]
        understood = [json.loads(change.row["fields"]) for change in attempt.changes]
        assert understood == [*(fields for _, _, fields in CASES), {"content": "a line"}]


def test_init_ignores_what_an_application_writes_as_it_starts_and_writes_no_key(folder):
    file = Path("fastapi_app.py")
    file.write_text(file.read_text() + "saved(started=True)\n")
    result = init("--app", SERVER, "--header", "X-Api-Key: key-0123456789")
    assert "it writes to seen" in result.stdout and "Set APP_X_API_KEY" in result.stdout
    world = yaml.safe_load(Path("evals/suite.yaml").read_text())["world"]
    assert world["ignore"] == ["seen"]
    assert world["services"]["app"]["headers"] == {"X-Api-Key": "${APP_X_API_KEY}"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--app", "python -m uvicorn fastapi_app:app"], "put {port} in the command"),
        (["--app", SERVER.replace(":app", ":missing")], 'Attribute "missing" not found'),
        (["--app", SERVER, "--openapi", "seed.sql"], "no OpenAPI or Swagger file"),
        (["--app", SERVER, "--header", "no colon"], "NAME: VALUE"),
    ],
)
def test_a_failed_init_names_the_cause_and_leaves_nothing(folder, words, cause):
    result = init(*words)
    assert result.exit_code != 0 and cause in result.stderr
    assert not Path("evals").exists()


def test_yaml_words_stay_text_and_a_repeated_id_names_neither_operation(tmp_path):
    (file := tmp_path / "api.yaml").write_text("""
servers: [{url: "https://example.com/{v}", variables: {v: {default: v2}}}]
paths:
  /lamps:
    parameters: [{in: query, name: on, schema: {enum: [no, yes, 2026-01-01, true]}}]
    get: {operationId: lamps}
    post: {operationId: lamps}
""")
    read, write = OpenApiFile(file).operations
    assert (read.name, write.name, str(write.route)) == (
        "get_v2_lamps",
        "post_v2_lamps",
        "POST /v2/lamps",
    )
    assert read.spec.input_schema["properties"] == {
        "on": {"enum": ["no", "yes", "2026-01-01", True]}
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("paths: {/a: {$ref: other.yaml}}", "other.yaml is in another file"),
        ("paths: {/a: {$ref: '#/nowhere'}}", "there is no #/nowhere"),
        ("paths: {/a: {get: {parameters: [7]}}}", "GET /a is not written as OpenAPI says"),
        ("paths:\n  - [", r"api\.yaml:\d"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, text, cause):
    (file := tmp_path / "api.yaml").write_text(text)
    with pytest.raises(doneness.InputError, match=cause):
        OpenApiFile(file)
