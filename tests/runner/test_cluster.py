import importlib.util
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from doneness.runner.suite_archive import pack_folder
from tests.runner.shop import clerk, on, places, run, verdicts
from tests.support.model_server import ModelServer

# The process namespace makes sure that no part of Ray outlives the test.
APART = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
LOOPBACK_ONLY = [*APART, "sh", "-c", 'ip link set lo up && "$@"', "-"]
KEY = "sk-travels-in-memory-only"


@pytest.fixture
def logs():
    """Ray's sockets lie in this folder too, and a socket's path must be short."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def apart(tmp_path, logs):
    """Runs Python where Ray can reach nothing but loopback."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the ray extra")
    if not shutil.which("unshare") or subprocess.run([*LOOPBACK_ONLY, "true"]).returncode:
        pytest.skip("cannot make a loopback-only network namespace")
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    env = {
        **os.environ,
        "HOME": str(tmp_path),
        "RAY_TMPDIR": str(logs),
        "RAY_raylet_start_wait_time_s": "300",
        "RAY_agent_register_timeout_ms": "300000",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
    }

    def python(*arguments):
        command = [*LOOPBACK_ONLY, sys.executable, *map(str, arguments)]
        root = Path(__file__).parents[2]
        return subprocess.run(command, env=env, cwd=root, capture_output=True, timeout=900)

    return python


def test_two_nodes_of_which_one_is_lost_equal_the_local_run(shop, tmp_path, logs, apart):
    tools = shop / "tools.py"
    noted = f"with open({str(tmp_path / 'prepared')!r}, 'a') as _log: print(os.getpid(), file=_log)"
    tools.write_text(f"{tools.read_text()}\n{noted}\n")
    done = apart("-m", "tests.runner.two_nodes", tmp_path, KEY)
    assert done.returncode == 0, done.stderr.decode()
    written = [file for file in (*logs.rglob("*"), *tmp_path.rglob("*")) if file.is_file()]
    assert any(file.name.startswith("worker-") for file in written)
    assert [file for file in written if KEY.encode() in file.read_bytes()] == []
    found = json.loads((tmp_path / "found.json").read_text())
    assert found["status"] == 0, found["complaints"]
    summary = json.loads(found["said"])
    assert (summary["attempts"], summary["errors_retried"]) == (40, 0)

    played = places(tmp_path / "ray")
    early = {played.pop(tuple(slot)) for slot in found["before"]}
    assert len(early) == 2 and len(set(played.values())) == 1 and set(played.values()) < early
    assert str(shop) not in {folder for _, folder in early}
    prepared = (tmp_path / "prepared").read_text().split()
    assert [prepared.count(str(process)) for process, _ in early] == [1, 1]

    with ModelServer(clerk) as server:
        run(shop, *on(server, "-k", 10, "--out", tmp_path / "local"))
    assert verdicts(tmp_path / "ray") == verdicts(tmp_path / "local")


def test_a_cluster_that_is_not_there_is_bad_input(shop, out, apart):
    done = apart("-m", "doneness", "run", shop, "--agent", "nothing", "--ray", "auto", "--out", out)
    assert (done.returncode, out.exists()) == (2, False)
    assert b"cannot join the cluster" in done.stderr and b"Traceback" not in done.stderr


def test_a_suite_travels_without_keys_environments_and_runs(shop, tmp_path):
    before = {file.relative_to(shop) for file in shop.rglob("*") if file.is_file()}
    for name in (".env", "env/pyvenv.cfg", "env/lib.py", "runs/a/run.sqlite", "runs/a/report.html"):
        (shop / name).parent.mkdir(parents=True, exist_ok=True)
        (shop / name).touch()
    copy, _ = pack_folder(shop).unpack(tmp_path / "there")
    assert {file.relative_to(copy) for file in copy.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("here", [".", "..", "../.."])
def test_relative_paths_into_the_suite_hold_on_a_node(shop, tmp_path, monkeypatch, here):
    monkeypatch.chdir(shop / here)
    copy, current = pack_folder(shop).unpack(tmp_path / "there")
    assert (current / os.path.relpath(shop / "tools.py")).samefile(copy / "tools.py")
    assert copy.name == "shop"
