"""The docs' marked examples run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^<!-- run -->\n+```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNERS = {"bash": ["bash", "-e", "-c"], "sh": ["sh", "-e", "-c"], "python": [sys.executable, "-c"]}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@each([page for page in PAGES if "<!-- run -->" in page.read_text()])
def test_examples_run(page, tmp_path):
    text = page.read_text()
    examples = EXAMPLE.findall(text)
    assert len(examples) == len(re.findall(r"^<!-- run -->$", text, re.MULTILINE))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in examples:
        done = subprocess.run(
            [*RUNNERS[language], code],
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"


@each(PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists():
            broken.append(link)
        elif anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            if anchor not in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ]:
                broken.append(link)
    assert broken == []
