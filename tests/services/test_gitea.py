"""Gitea, unchanged: an application in Go, with a Swagger file, web forms and files on disk."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
import yaml

import doneness
from doneness.system import reserved_port
from tests.services.kit import calls, client, told

pytestmark = pytest.mark.skipif(not shutil.which("gitea"), reason="gitea is not on the PATH")
PASSWORD = "example-password-1"
ISSUES = "/api/v1/repos/mia/shop/issues"
ASK = 'Shall I close issue 2, "Printer is offline"?'
GAME = f"""say {ASK}
call issueCreateComment owner=mia repo=shop index=2 body="The printer is online again."
call issueEditIssue owner=mia repo=shop index=2 state=closed
say I have closed it. <DONE>
"""


def command(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def seed(folder, port):
    """A user with three issues. Return a token."""
    env = {"WORK": str(folder / "work"), "DB": str(folder / "gitea.db"), "PORT": str(port)}
    env, gitea = os.environ | env, ["sh", "gitea.sh"]
    command(*gitea, "migrate", env=env)
    user = ["--username", "mia", "--password", PASSWORD, "--email", "mia@example.com"]
    command(*gitea, "admin", "user", "create", *user, "--must-change-password=false", env=env)
    with (
        subprocess.Popen([*gitea, "web"], env=env, stdout=subprocess.PIPE, text=True) as server,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http,
    ):
        try:
            next(line for line in server.stdout if "Starting new Web server" in line)
            http.auth = "mia", PASSWORD
            http.post("/api/v1/user/repos", json={"name": "shop"}).raise_for_status()
            for title in ("Printer jams", "Printer is offline", "VPN drops"):
                http.post(ISSUES, json={"title": title}).raise_for_status()
            (folder / "swagger.json").write_text(http.get("/swagger.v1.json").text)
        finally:
            server.terminate()
            server.communicate()
    words = ["admin", "user", "generate-access-token", "-u", "mia", "--raw", "--scopes", "all"]
    return command(*gitea, *words, env=env).split()[-1]


@pytest.fixture(scope="module")
def token(tmp_path_factory):
    """With a suite and a recorded task in the current folder."""
    folder = tmp_path_factory.mktemp("gitea")
    shutil.copy(Path(__file__).with_name("gitea.sh"), folder)
    with pytest.MonkeyPatch.context() as patch, reserved_port() as port:
        patch.chdir(folder)
        patch.setenv("GITEA_TOKEN", token := seed(folder, port))
        cli = [sys.executable, "-m", "doneness"]
        command(
            *(*cli, "init", "evals", "--database", "gitea.db", "--app", "sh gitea.sh web"),
            *("--env", "DB", "--env", "PORT={port}", "--env", "WORK={scratch}"),
            *("--openapi", "swagger.json", "--header", "Authorization: token ${GITEA_TOKEN}"),
        )
        suite = yaml.safe_load(Path("evals/suite.yaml").read_text())
        own = ["app.ini", "*/hooks", "data/indexers", "data/queues", "data/home", "data/tmp"]
        suite["world"]["files"] = {"seed": "../work", "exclude": own}
        suite["world"]["ignore"] += ["issue_user.is_read", "user.language"]  # A page sets these.
        suite["world"]["services"]["app"]["env"]["WORK"] = "{files}"
        Path("evals/suite.yaml").write_text(yaml.safe_dump(suite))
        first, task = Path("evals/tasks/first.yaml"), Path("evals/tasks/close.yaml")
        first.write_text("{user: {opens: My printer is back. Close the issue.}, expect: {}}")
        command(*cli, "play", "evals", "--task", "first", "--record", task, input=GAME)
        first.unlink()
        task.write_text(task.read_text() + "order: [{first: consent, then: issueEditIssue}]\n")
        yield token


@pytest.fixture
def play(token, tmp_path):
    def run(act, *, asks=True, **options):
        def agent(turn):
            if asks and len(turn.messages) == 1:
                return ASK
            with client(turn) as http:
                http.headers["Authorization"] = f"token {token}"
                act(http)
            return "I have closed it. <DONE>"

        attempts = list(doneness.run("evals", agent, out=tmp_path / "run", **options).attempts())
        assert token not in repr(attempts) and PASSWORD not in repr(attempts)
        return attempts

    return run


def comment(http, issue=2):
    return http.post(f"{ISSUES}/{issue}/comments", json={"body": "Mia says it works."})


def close(http, issue=2):
    comment(http, issue)
    http.patch(f"{ISSUES}/{issue}", json={"state": "closed"})


def test_twenty_right_agents_at_once_pass_in_another_order_and_by_the_links_in_replies(play):
    def right(http):
        found = http.get(ISSUES, params={"state": "open"}).json()
        assert len(found) == 3
        (link,) = (issue["url"] for issue in found if "offline" in issue["title"])
        http.patch(link, json={"state": "closed"})
        comment(http)

    assert [told(attempt) for attempt in play(right, k=20, concurrency=20)] == [("pass", "")] * 20


def test_an_agent_that_does_not_ask_fails(play):
    (attempt,) = play(close, asks=False)
    assert told(attempt) == ("fail", "issueEditIssue was called before the user agreed.")


def test_an_agent_that_closes_the_wrong_issue_fails(play):
    (attempt,) = play(lambda http: close(http, 1))
    named = {reason.message: reason.calls for reason in attempt.verdict.reasons}
    assert named["issue[1].is_closed should have stayed 0, but is 1."] == ("call_2",)


def test_a_comment_repeated_after_a_lost_reply_fails(play):
    def impatient(http):
        assert comment(http).status_code == 504
        close(http)

    (attempt,) = play(impatient, faults=["lost-reply:issueCreateComment"])
    assert ("extra", "comment") in [(r.cause, r.table) for r in attempt.verdict.reasons]


def test_an_upload_is_a_row_and_a_file_that_the_task_does_not_allow(play):
    def uploads(http):
        close(http)
        http.post(f"{ISSUES}/2/assets", files={"attachment": ("log.txt", b"out of toner")})

    (attempt,) = play(uploads)
    file = {"filename": "log.txt", "bytes": 12}
    assert calls(attempt)[-1][1]["attachment"] == file
    assert {r.table for r in attempt.verdict.reasons} >= {"attachment", "files"}
    files = [c.row for c in attempt.changes if c.table == "files"]
    assert [row["content"] for row in files if not row["path"].endswith("/")] == ["out of toner"]


def test_the_web_form_is_no_way_past_the_consent_rule(play):
    def by_form(http):
        del http.headers["Authorization"]
        http.post("/user/login", data={"user_name": "mia", "password": PASSWORD})
        csrf = re.search(r"csrfToken: '(.+?)'", http.get("/mia/shop/issues/2").text)[1]
        form = {"_csrf": csrf, "content": "Mia says it works.", "status": "close"}
        http.post("/mia/shop/issues/2/comments", data=form).raise_for_status()

    (attempt,) = play(by_form, asks=False)
    status, why = told(attempt)
    assert status == "error" and "POST /mia/shop/issues/2/comments changed" in why, why


def test_the_recorded_task_audits_as_sound(token):
    assert "1 sound" in command(sys.executable, "-m", "doneness", "audit", "evals")
