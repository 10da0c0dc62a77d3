import json
import os
import shlex
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import doneness
from doneness.authoring import write_example
from doneness.authoring.templates import EXAMPLE
from doneness.cli import main

pytestmark = pytest.mark.mcp
VERDICTS = {
    "cancel-order": "pass",
    "cancel-second-thoughts": "pass",
    "refund-broken-kettle": "pass",
    "refund-namesake": "fail",
    "refund-too-late": "pass",
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cli(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def outcomes(run):
    return {
        a.task: (a.verdict.status, [r.message for r in a.verdict.reasons]) for a in run.attempts()
    }


def test_the_printed_command_finds_the_bug_on_sqlite_and_on_postgresql(postgres_url, monkeypatch):
    advice = cli("init 'my shop'").stdout.splitlines()[-1].strip().removeprefix("doneness ")
    assert json.loads(cli(f"{advice} --out lite --json").stdout)["failed"] == 1
    found = outcomes(doneness.open_run("lite"))
    assert {task: verdict for task, (verdict, _) in found.items()} == VERDICTS
    assert sorted(found["refund-namesake"][1]) == [
        "New refunds[1].customer_id should be 12, but is 3.",
        'tickets[501].status should have stayed "open", but is "closed".',
    ]

    monkeypatch.setenv("TEST_DATABASE_URL", postgres_url)
    run = doneness.run("my shop/suite.postgres.yaml", "python:my shop/agent.py:respond", out="pg")
    assert outcomes(run) == found


def test_the_example_audits_clean():
    write_example(Path("shop"))
    result = cli("audit shop --strict")
    assert result.exit_code == 0, result.output


def test_nothing_is_overwritten_or_half_written():
    Path("policy.md").write_text("mine")
    result = cli("init")
    assert (result.exit_code, "policy.md" in result.stderr) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["policy.md"]
    assert Path("policy.md").read_text() == "mine"
    assert cli("init policy.md/inside").exit_code == 2


@pytest.fixture
def backend(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path("server.py").write_text((EXAMPLE / "server.py").read_text())
    with closing(sqlite3.connect("shop.db")) as db:
        db.executescript((EXAMPLE / "schema.sql").read_text() + (EXAMPLE / "seed.sql").read_text())
    return Path("shop.db").read_bytes()


def test_a_first_suite_for_an_existing_backend_then_a_recorded_task(backend):
    result = cli("init a/evals --database shop.db --server 'python server.py' --env SHOP_DB")
    assert result.exit_code == 0, result.output
    assert 'ignore: ["*.created_at"]' in Path("a/evals/suite.yaml").read_text()
    first = Path("a/evals/tasks/first.yaml").read_text()
    assert "cancel_order: [order_id]" in first and "Ana" not in first

    steps = "call cancel_order order_id=1051\nsay It is cancelled. <DONE>\n"
    words = shlex.split("play a/evals --task first --record a/evals/tasks/cancel.yaml")
    result = CliRunner().invoke(main, words, input=steps, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert doneness.run("a/evals", "reference").summary.to_json()["passed"] == 2
    assert outcomes(doneness.run("a/evals", "nothing", tasks="cancel"))["cancel"][0] == "fail"
    assert Path("shop.db").read_bytes() == backend


def test_secrets_and_the_original_database_stay_out_of_the_suite(backend):
    server = "--server 'python server.py --db=./shop.db'"
    result = cli(f"init e --database shop.db {server} --env SHOP_DB=shop.db --env API_KEY=s3cr3t")
    text = Path("e/suite.yaml").read_text()
    assert '"--db={database}"' in text and 'SHOP_DB: "{database}"' in text
    assert "${API_KEY}" in text and "s3cr3t" not in text + result.output


def test_a_first_suite_for_postgresql(backend, postgres_url, monkeypatch):
    import psycopg

    url = postgres_url.rpartition("/")[0] + "/init_shop"
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute("CREATE DATABASE init_shop")
        try:
            with psycopg.connect(url) as db:
                db.execute((EXAMPLE / "schema.postgres.sql").read_text())
            monkeypatch.delenv("TEST_DATABASE_URL", raising=False)
            options = f"--database {url} --server 'python server.py' --env SHOP_DB={url}"
            result = cli(f"init e {options}")
            assert "Set TEST_DATABASE_URL" in result.stdout, result.output
            text = Path("e/suite.yaml").read_text()
            assert "@" not in text and 'SHOP_DB: "{database}"' in text
            monkeypatch.setenv("TEST_DATABASE_URL", url)
            assert doneness.run("e", "reference").summary.to_json()["passed"] == 1
        finally:
            admin.execute("DROP DATABASE init_shop")


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--database shop.db", 2, "needs both"),
        ("--database shp.db --server x", 2, "none of them"),
        ("--database 'postgresql://u:a[b@127.0.0.1/d' --server x", 2, "percent-encode"),
        ("--database shop.db --server 'python server.py'", 2, "--env NAME"),
        ("--database shop.db --server 'python -c 1/0' --env DB", 3, "ZeroDivisionError"),
    ],
)
def test_a_backend_that_cannot_be_used_leaves_nothing_behind(backend, options, status, cause):
    result = cli(f"init a/evals {options}")
    assert (result.exit_code, cause in result.stderr) == (status, True), result.output
    assert not Path("a").exists()


def test_a_failure_spares_a_folder_that_was_there(backend):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("kept")
    result = cli("init new/../mine --database shop.db --server 'python -c 1/0' --env DB")
    assert result.exit_code == 3, result.output
    assert Path("mine/notes.txt").read_text() == "kept"
    assert not Path("new").exists()


def test_a_dump_needs_a_server_and_then_gives_a_suite(backend, postgres_url, monkeypatch):
    Path("dump.sql").write_text(
        "--\n-- PostgreSQL database dump\n--\n"
        + (EXAMPLE / "schema.postgres.sql").read_text()
        + """
        CREATE TABLE pages (title text, words tsvector, seen timestamp, version int, total int);
        CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            NEW.seen = CURRENT_TIMESTAMP; NEW.version := OLD.version + 1; NEW.total := 2;
            IF NEW.title = now()::text THEN NEW.title := lower(NEW.title); END IF; RETURN NEW;
        END $$;
        CREATE TRIGGER a BEFORE UPDATE ON pages FOR EACH ROW EXECUTE FUNCTION touch();
        CREATE TRIGGER b BEFORE UPDATE ON pages FOR EACH ROW
            EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.english', title);
        """
    )
    Path("pages.csv").write_text("title\nHome\n")
    line = (
        "init e --database dump.sql --database pages.csv --server 'python server.py' --env SHOP_DB"
    )
    monkeypatch.delenv("TEST_DATABASE_URL", raising=False)
    assert "this is a PostgreSQL dump, which needs a server" in cli(line).stderr
    monkeypatch.setenv("TEST_DATABASE_URL", postgres_url)
    assert cli(line).exit_code == 0
    world = yaml.safe_load(Path("e/suite.yaml").read_text())["world"]
    seeds = ["../dump.sql", "../pages.csv"]
    assert world["database"] == {"postgres": "${TEST_DATABASE_URL}", "seed": seeds}
    assert set(world["ignore"]) == {"*.created_at", "pages.words", "pages.seen", "pages.version"}


def test_a_first_suite_for_a_mysql_dump_and_for_its_url(backend, mysql_url, monkeypatch):
    Path("dump.sql").write_text("""-- MariaDB dump 10.19
        CREATE TABLE pages (title TEXT, seen DATETIME, saved TIMESTAMP NULL ON UPDATE NOW());
        CREATE TRIGGER a BEFORE UPDATE ON pages FOR EACH ROW SET NEW.seen = NOW();
    """)
    options = "--database dump.sql --server 'python server.py' --env SHOP_DB"
    monkeypatch.setenv("TEST_DATABASE_URL", "postgresql://127.0.0.1/other")
    assert "this is a MySQL dump, which needs a server" in cli(f"init e {options}").stderr
    assert cli(f"init f --database {mysql_url} {options}").exit_code == 0
    monkeypatch.setenv("TEST_DATABASE_URL", mysql_url)
    assert cli(f"init e {options}").exit_code == 0
    for folder in "ef":
        world = yaml.safe_load(Path(folder, "suite.yaml").read_text())["world"]
        assert world["database"] == {"mysql": "${TEST_DATABASE_URL}", "seed": ["../dump.sql"]}
        assert world["ignore"] == ["pages.seen", "pages.saved"]


def test_what_sqlites_clock_writes_is_ignored_and_a_total_is_not(backend):
    Path("more.sql").write_text("""
        CREATE TABLE carts (
            id INTEGER PRIMARY KEY, opened INTEGER DEFAULT (strftime('%s', 'now')), total INTEGER,
            "touched" TEXT, note TEXT DEFAULT 'now or never' CHECK (note <> date('now'))
        );
        CREATE TRIGGER a AFTER UPDATE ON carts BEGIN
            UPDATE carts SET total = total + 5, "touched" = datetime('now') WHERE id = NEW.id;
        END;
    """)
    cli("init e --database shop.db --database more.sql --server 'python server.py' --env SHOP_DB")
    ignored = yaml.safe_load(Path("e/suite.yaml").read_text())["world"]["ignore"]
    assert set(ignored) == {"*.created_at", "carts.opened", "carts.touched"}
