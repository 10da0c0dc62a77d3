"""Assemble the HTML page: the overview, its style and script, then the packed attempts."""

import base64
import hashlib
import json
import re
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from doneness.report import remarks, summary_text, words
from doneness.report.diagnostics import last_words
from doneness.report.files import written
from doneness.report.page import overview
from doneness.report.page.packing import Packer
from doneness.report.results import Results
from doneness.report.summary import Summary

PAGE_NAME = "report.html"

_STYLES = ("base", "overview", "tasks", "attempt")
_SCRIPTS = ("dom", "route", "data", "cells", "tasks", "steps", "attempt", "pair", "task", "main")
_IMPORT = re.compile(r'^import \{[^}]*\} from "[^"]+";\n', re.MULTILINE)


def write_page(results: Results, summary: Summary, path: Path) -> None:
    """Write the page, with attempts last so that a browser shows the overview early."""
    with tempfile.TemporaryFile("w+", encoding="ascii") as packs:
        packer = Packer(results, packs)
        index = {"tasks": [packer.add(score) for score in summary.scores], "causes": words.CAUSES}
        style = "\n".join(_asset(f"{name}.css") for name in _STYLES)
        # The modules share one scope here, which makes their imports needless.
        script = _IMPORT.sub("", "\n".join(_asset(f"{name}.js") for name in _SCRIPTS))
        head = _template().render(
            summary=summary,
            example=packer.example,
            index=Markup(json.dumps(index, separators=(",", ":")).replace("<", "\\u003c")),
            style=Markup(style),
            script=Markup(script),
            policy=_policy(style, script),
        )
        packs.seek(0)
        with written(path) as out:
            out.write(head)
            shutil.copyfileobj(packs, out)
            out.write("</body>\n</html>\n")


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        summary_text=summary_text,
        remarks=remarks,
        words=words,
        overview=overview,
        last_words=last_words,
    )
    return environment.get_template("page.html")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _policy(style: str, script: str) -> str:
    """Only this style and this script may apply, nothing may load, and no text becomes HTML."""

    def source(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    return (
        f"default-src 'none'; style-src {source(style)}; script-src {source(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
