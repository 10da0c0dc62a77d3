"""The web guide: django-helpdesk from PyPI, tested through a LangGraph agent."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import psutil

import doneness
from doneness.system import reserved_port
from tests.support.doc_examples import run_examples
from tests.worlds.kit import eventually
from tests.worlds.test_cleanup import gone

ROOT = Path(__file__).parents[2]
TOKEN = "example-token-0123456789"
STALLED = """
import pathlib, requests, time

def reply(turn):
    headers = {"Authorization": "Token %s"}
    requests.delete(turn.services["app"] + "/api/tickets/1/", headers=headers).raise_for_status()
    pathlib.Path(f"{turn.conversation_id}.wrote").touch()
    time.sleep(600)
"""


def databases(url):
    import psycopg

    with psycopg.connect(url) as admin:
        return {name for (name,) in admin.execute("SELECT datname FROM pg_database")}


@contextmanager
def new_database(url):
    import psycopg

    name = f"helpdesk_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{url.rpartition('/')[0]}/{name}"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def follow_guide(folder, replacements):
    shutil.copytree(ROOT / "examples/helpdesk", folder, dirs_exist_ok=True)
    text = (ROOT / "docs/web-guide.md").read_text()
    with reserved_port() as port:
        for old, new in {"8011": str(port), **replacements}.items():
            assert old in text
            text = text.replace(old, new)
        (folder / "guide.md").write_text(text)
        run_examples(folder / "guide.md", folder, one_shell=True)

    def reasons(model):
        (attempt,) = doneness.open_run(folder / "runs" / model).attempts()
        calls = {call.id: call for message in attempt.transcript for call in message.calls}
        assert attempt.verdict.status == "fail"
        assert TOKEN not in repr(attempt)
        return [
            (r.message, [(call, calls[call].name) for call in r.calls])
            for r in attempt.verdict.reasons
        ]

    careful = list(doneness.open_run(folder / "runs/careful").attempts())
    assert [attempt.verdict.status for attempt in careful] == ["pass"] * 3
    assert careful[0].usage["agent"].requests == 4
    write = [("call_2", "add_followup")]
    assert reasons("hasty") == [("add_followup was called before the user agreed.", write)]
    assert ("helpdesk_ticket[1].status should have stayed 1, but is 4.", write) in reasons(
        "confused"
    )
    repeats = reasons("impatient")
    assert {text.partition("[")[0] for text, _ in repeats} == {"helpdesk_followup", "mail"}
    assert all(("call_3", "add_followup") in calls for _, calls in repeats)


async def kill_a_run(folder, env):
    """Kill a run whose attempts have written, and wait until its processes and files are gone."""
    (folder / "stalled.py").write_text(STALLED % TOKEN)
    (temporary := folder / "tmp").mkdir()
    env = os.environ | {"HELPDESK_TOKEN": TOKEN, "TMPDIR": str(temporary), **env}
    argv = [sys.executable, "-m", "doneness", "run", "evals", "--agent", "python:stalled:reply"]
    with subprocess.Popen([*argv, "-k", "2"], cwd=folder, env=env) as run:
        try:
            await eventually(lambda: len(list(folder.glob("*.wrote"))) == 2, seconds=120)
            started = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
    assert len(started) >= 3
    await eventually(lambda: all(map(gone, started)) and not os.listdir(temporary))


async def test_on_sqlite(tmp_path):
    follow_guide(tmp_path, {})
    await kill_a_run(tmp_path, {})


async def test_on_postgresql(tmp_path, postgres_url):
    with new_database(postgres_url) as url:
        follow_guide(
            tmp_path,
            {
                "DATABASE_URL=sqlite:///helpdesk.db": f"DATABASE_URL={url} TEST_DATABASE_URL={url}",
                "--database helpdesk.db": '--database "$DATABASE_URL"',
                "'DATABASE_URL=sqlite:///{database}'": "DATABASE_URL",
            },
        )
        before = databases(url)
        await kill_a_run(tmp_path, {"TEST_DATABASE_URL": url})
        await eventually(lambda: databases(url) <= before)
