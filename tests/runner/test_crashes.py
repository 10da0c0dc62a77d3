import json
import os
import random
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from doneness.cli import main
from tests.runner.shop import (
    assert_nothing_left,
    clerk,
    on,
    order_in,
    run,
    start,
    stored,
    until,
    verdicts,
    workers,
    write_shop,
)
from tests.support.model_server import CUT, HANG, ModelServer, Status, calls

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


class Rationed:
    """Lets so many attempts begin, and leaves every later one hanging."""

    def __init__(self, attempts):
        self.left, self.hanging = attempts, 0

    def __call__(self, request):
        if request.turn == 0:
            if self.left <= 0:
                self.hanging += 1
                return HANG
            self.left -= 1
        return clerk(request)


def report(folder):
    result = CliRunner().invoke(main, ["report", str(folder), "--json"])
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize(
    ("kind", "processes"),
    [(signal.SIGKILL, 1), (signal.SIGKILL, 2), (signal.SIGINT, 1), (signal.SIGTERM, 2)],
)
def test_a_stopped_run_loses_nothing_leaves_nothing_and_goes_on(
    shop, out, scratch, kind, processes
):
    script = Rationed(3)
    with ModelServer(script) as server:
        flags = [shop, *on(server, "-k", 2, "--concurrency", 2, "--out", out)]
        command = start(scratch, *flags, "--processes", processes)
        until(lambda: script.hanging == 2)
        before = stored(out)
        status, found = report(out)
        assert (status, found["attempts"], found["complete"]) == (3, 3, False)

        second = run(*flags)
        assert (second.exit_code, server.count) == (2, 8)
        assert "another process is writing" in second.stderr

        os.killpg(command.pid, kind)
        said, complaints = command.communicate(timeout=60)
        assert "Traceback" not in complaints
        if kind != signal.SIGKILL:
            assert command.returncode == 3
            assert "3 of 8 graded" in said and f"--out {out}" in complaints
        assert_nothing_left(scratch)
        assert stored(out) == before

        script.left = 5
        assert run(*flags).exit_code == 0
    assert len(stored(out)) == 8 and before.items() <= stored(out).items()
    assert sorted(file.name for file in out.iterdir()) == ["report.html", "run.sqlite"]


def test_a_torn_write_hides_nothing_that_was_finished(shop, out, scratch):
    script = Rationed(6)
    with ModelServer(script) as server:
        flags = [shop, *on(server, "-k", 3, "--concurrency", 1, "--out", out)]
        for kills in (1, 2):
            command = start(scratch, *flags)
            until(lambda: script.hanging == kills)  # noqa: B023
            command.kill()
            command.communicate()
        with (out / "run.sqlite-wal").open("ab") as log:
            log.write(b"half a page" * 100)
        before = stored(out)
        script.left = 6
        assert run(*flags).exit_code == 0
    assert (len(before), len(stored(out)), script.left) == (6, 12, 0)
    assert before.items() <= stored(out).items()


def test_a_full_disk_stops_the_run_which_goes_on_once_there_is_room(shop, tmp_path, scratch):
    mounting = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run(["sh", "-c", f"{' '.join(mounting)} true"], check=False).returncode:
        pytest.skip("cannot make a mount namespace")
    disk, out = tmp_path / "disk", tmp_path / "out"
    disk.mkdir()
    fill = 'mount -t tmpfs -o size=300k none disk && "$@"; s=$?; cp -r disk/run out; exit $s'
    flags = [shop, "--agent", "reference", "-k", 25]
    command = start(scratch, *flags, "--out", "disk/run", before=[*mounting, "sh", "-c", fill, "-"])
    said, complaints = command.communicate(timeout=120)
    assert command.returncode == 3
    assert "disk is full" in complaints and "Traceback" not in complaints
    assert "Incomplete" in said
    assert_nothing_left(scratch)
    before = stored(out)
    assert 0 < len(before) < 100
    assert run(*flags, "--out", out).exit_code == 0
    assert len(stored(out)) == 100 and before.items() <= stored(out).items()


@pytest.mark.parametrize(("tool", "flags"), [("hang", []), ("die", ["--processes", 2])])
def test_a_tool_that_hangs_or_dies_costs_only_its_own_attempt(shop, out, scratch, tool, flags):
    def script(request):
        return calls((tool, {})) if order_in(request) == 1 else clerk(request)

    with ModelServer(script) as server:
        patience = ["--tool-timeout", 3, "--error-retries", 0]
        command = start(scratch, shop, *on(server, *patience, *flags, "--out", out, "--json"))
        said, _ = command.communicate(timeout=120)
    assert (command.returncode, json.loads(said)["errors"]) == (3, 1)
    assert [status for status, _ in verdicts(out).values()] == ["pass", "error", "pass", "fail"]
    assert_nothing_left(scratch)


def test_chaos_changes_no_verdict(tmp_path, out, scratch):
    shop = write_shop(tmp_path / "shop", tasks=10)
    with ModelServer(clerk) as server:
        assert run(shop, *on(server, "-k", 10, "--out", tmp_path / "calm")).exit_code == 0

    faults, kills = random.Random(1), random.Random(2)
    kinds = [Status(429, headers={"retry-after": "0"}), Status(500), CUT, HANG]
    struck = set()

    def unreliable(request):
        if faults.random() >= 0.2:
            return clerk(request)
        struck.add(kind := faults.randrange(len(kinds)))
        return kinds[kind]

    with ModelServer(unreliable) as server:
        flags = [shop, *on(server, "-k", 10, "--concurrency", 8, "--out", out)]
        flags += ["--request-timeout", 1, "--request-retries", 2]
        graded = {}

        def let_it_run():
            goal = server.count + kills.randint(1, 25)
            until(lambda: server.count >= goal)

        for processes in (2, 1, 2, 1):
            command = start(scratch, *flags, "--processes", processes)
            let_it_run()
            if processes > 1:
                kills.choice(workers(command)).kill()
                let_it_run()
            command.kill()
            command.communicate()
            assert graded.items() <= stored(out).items()
            graded = {s: one for s, one in stored(out).items() if one.verdict.status != "error"}
        assert 0 < len(graded) < 100
        sittings = (run(*flags).exit_code for _ in range(5))
        assert 0 in sittings
    assert len(struck) == len(kinds)
    assert verdicts(out) == verdicts(tmp_path / "calm")
    assert graded.items() <= stored(out).items()
    assert_nothing_left(scratch)
