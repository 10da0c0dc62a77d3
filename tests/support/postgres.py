"""A real PostgreSQL for tests: TEST_DATABASE_URL, or else a throwaway cluster on loopback."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from doneness.system.ports import LOOPBACK, reserved_port

PASSWORD = "throwaway-cluster-pass"


def find_binaries():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(installed, key=lambda path: float(path.parts[-3]), default=None)
    return newest and newest.parent


@contextlib.contextmanager
def throwaway_cluster(binaries):
    import psycopg

    with tempfile.TemporaryDirectory(prefix="cluster-") as name, reserved_port() as port:
        folder = Path(name)
        (folder / "password").write_text(PASSWORD)
        options = {"cwd": folder}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root.
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
            shutil.chown(folder / "password", "nobody")
        initdb = [binaries / "initdb", "-D", "data", "-U", "tester", "--pwfile=password"]
        initdb += ["--auth=password", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        command = [binaries / "postgres", "-D", "data", "-h", LOOPBACK, "-p", str(port)]
        command += ["-k", "", "-c", "fsync=off", "-c", "max_connections=200"]
        url = f"postgresql://tester:{PASSWORD}@{LOOPBACK}:{port}/postgres"
        with (
            (folder / "log").open("wb") as log,
            subprocess.Popen(command, stdout=log, stderr=log, **options) as server,
        ):
            try:
                while True:
                    assert server.poll() is None, (folder / "log").read_text()
                    with contextlib.suppress(psycopg.OperationalError), psycopg.connect(url):
                        break
                    time.sleep(0.05)
                yield url
            finally:
                server.send_signal(signal.SIGQUIT)


def unavailable(reason):
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI must test PostgreSQL, but {reason}")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def postgres_url():
    try:
        import psycopg  # noqa: F401
    except ImportError:
        unavailable("psycopg is not installed")
    if url := os.environ.get("TEST_DATABASE_URL"):
        yield url
        return
    binaries = find_binaries()
    if binaries is None:
        unavailable("TEST_DATABASE_URL is not set and PostgreSQL is not installed")
    with throwaway_cluster(binaries) as url:
        yield url
