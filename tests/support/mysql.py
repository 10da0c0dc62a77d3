"""A real MySQL for tests: TEST_MYSQL_URL, or else a throwaway MariaDB on loopback."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from doneness.system.ports import LOOPBACK, reserved_port

PASSWORD = "throwaway-server-pass"
_SMALL = [
    *("--no-defaults", "--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M"),
    *("--innodb-flush-log-at-trx-commit=0", "--innodb-file-per-table=0", "--debug-no-sync"),
]


@contextlib.contextmanager
def throwaway_server():
    import pymysql

    with tempfile.TemporaryDirectory(prefix="mariadb-") as name, reserved_port() as port:
        folder = Path(name)
        options = [*_SMALL, f"--datadir={folder / 'data'}", f"--tmpdir={folder}"]
        options += ["--user=root"] * (os.getuid() == 0)
        install = ["mariadb-install-db", *options, "--skip-test-db", "--skip-name-resolve"]
        subprocess.run(install, check=True, capture_output=True)
        account = f"tester@'{LOOPBACK}'"
        grant = f"GRANT ALL ON *.* TO {account} IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        (folder / "init.sql").write_text(grant)
        command = ["mariadbd", *options, f"--bind-address={LOOPBACK}", f"--port={port}"]
        command += [f"--socket={folder / 'socket'}", f"--init-file={folder / 'init.sql'}"]
        command += ["--skip-name-resolve", "--character-set-server=utf8mb4"]
        with (
            (folder / "log").open("wb") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as server,
        ):
            try:
                while True:
                    assert server.poll() is None, (folder / "log").read_text()
                    with contextlib.suppress(pymysql.OperationalError):
                        pymysql.connect(
                            host=LOOPBACK, port=port, user="tester", password=PASSWORD
                        ).close()
                        break
                    time.sleep(0.05)
                yield f"mysql://tester:{PASSWORD}@{LOOPBACK}:{port}"
            finally:
                server.kill()


def require(module, program):
    """Skip the test without them, except in CI."""
    try:
        __import__(module)
        missing = program and not shutil.which(program) and f"{program} is not on the PATH"
    except ImportError:
        missing = f"{module} is not installed"
    if missing:
        (pytest.fail if os.environ.get("CI", "").lower() == "true" else pytest.skip)(missing)


@pytest.fixture(scope="session")
def mysql_url():
    url = os.environ.get("TEST_MYSQL_URL")
    require("pymysql", None if url else "mariadbd")
    with contextlib.nullcontext(url) if url else throwaway_server() as url:
        yield url
