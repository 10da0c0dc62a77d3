"""Runs the examples that a Markdown page marks with `<!-- run -->`."""

import os
import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = re.compile(r"^<!-- run -->\n+```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNERS = {"bash": ["bash", "-e", "-c"], "sh": ["sh", "-e", "-c"], "python": [sys.executable, "-c"]}


def run_examples(page, folder, *, one_shell=False):
    """Run them in order, all in one folder. Each must exit with status 0."""
    text = page.read_text()
    examples = EXAMPLE.findall(text)
    assert 0 < len(examples) == len(re.findall(r"^<!-- run -->$", text, re.MULTILINE))
    if one_shell:  # Variables carry over, and a failure still stops what runs in the background.
        stop = "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n"
        examples = [("bash", stop + "".join(code for _, code in examples))]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in examples:
        done = subprocess.run(
            [*RUNNERS[language], code],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
