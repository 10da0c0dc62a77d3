"""The docs' marked examples run, and their links lead somewhere."""

import re
from pathlib import Path

import pytest

from tests.support.doc_examples import run_examples

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
WEB_GUIDE = ROOT / "docs/web-guide.md"
"""`tests/services/test_helpdesk.py` follows it, on two databases."""


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@each([page for page in PAGES if "<!-- run -->" in page.read_text() and page != WEB_GUIDE])
def test_examples_run(page, tmp_path):
    run_examples(page, tmp_path)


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
