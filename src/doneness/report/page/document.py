"""Assemble an HTML page: its overview, style and script, then the packed attempts."""

import base64
import hashlib
import json
import re
import shutil
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from doneness.core.messages import Json
from doneness.report import summary_text, words
from doneness.report.files import written
from doneness.report.page import overview
from doneness.report.page.packs import Packs

_STYLES = ("base", "overview", "tasks", "attempt")
_SCRIPTS = ("dom", "route", "data", "place", "shell", "cells", "steps", "attempt", "pair")
_IMPORT = re.compile(r'^import \{[^}]*\} from "[^"]+";\n', re.MULTILINE)


def write_document(
    path: Path,
    *,
    template: str,
    values: Mapping[str, object],
    index: Mapping[str, Json],
    packs: Packs,
    scripts: Sequence[str],
    styles: Sequence[str] = (),
) -> None:
    """Write the page, with attempts last so that a browser shows the overview early."""
    style = "\n".join(_asset(f"{name}.css") for name in (*_STYLES, *styles))
    # The modules share one scope here, which makes their imports needless.
    script = _IMPORT.sub("", "\n".join(_asset(f"{name}.js") for name in (*_SCRIPTS, *scripts)))
    data = json.dumps({**index, "causes": words.CAUSES}, separators=(",", ":"))
    page = _environment().get_template(template)
    head = page.render(
        values,
        index=Markup(data.replace("<", "\\u003c")),
        style=Markup(style),
        script=Markup(script),
        policy=_policy(style, script),
    )
    packs.file.seek(0)
    with written(path) as out:
        out.write(head)
        shutil.copyfileobj(packs.file, out)
        out.write("</body>\n</html>\n")


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: words.printable(value) if type(value) is str else value,
    )
    environment.globals.update(summary_text=summary_text, words=words, overview=overview)
    return environment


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
