"""A real model behind llama.cpp's server. Opt-in: see docs/models.md."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

SERVER, GGUF = os.environ.get("DONENESS_LLAMA_SERVER"), os.environ.get("DONENESS_GGUF")
# A short policy, since a processor reads a built-in one for minutes.
SUITE = Path(__file__).parents[1] / "fixtures" / "format-1" / "suite"
pytestmark = pytest.mark.skipif(
    not (SERVER and GGUF), reason="set DONENESS_LLAMA_SERVER and DONENESS_GGUF"
)


@pytest.fixture(scope="module")
def base_url():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [SERVER, "-m", GGUF, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--jinja", "-c", "8192", "-np", "1", "-t", "1", "--no-warmup"]
    # Batches this small bypass BLAS, which is slower than llama.cpp's own code on some processors.
    command += ["--ubatch-size", "16"]
    with subprocess.Popen(command) as server:
        try:
            wait_for(server, f"http://127.0.0.1:{port}/health")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def wait_for(server, url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return direct.open(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    return pytest.fail("llama-server did not start")


def doneness(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "doneness", *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("provider", ["openai", "responses", "anthropic"])
def test_every_attempt_is_graded(provider, base_url, tmp_path):
    flags = f"--agent {provider}/local --base-url {base_url}"
    flags += " --no-rubrics --max-turns 1 --max-calls 5 --concurrency 1 --error-retries 0"
    flags += " --request-timeout 900"
    flags += " --agent-option max_tokens=48 --agent-option seed=1 --json"
    summary = json.loads(doneness("run", SUITE, *flags.split(), "--out", tmp_path / "r"))
    print(provider, {name: summary[name] for name in ("passed", "failed", "errors")})
    assert (summary["attempts"], summary["errors"], summary["complete"]) == (3, 0, True)
    for line in doneness("export", tmp_path / "r").splitlines():
        assert any(m["role"] == "assistant" for m in json.loads(line)["transcript"])
