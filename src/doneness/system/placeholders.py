"""`${VARIABLE}` and `{placeholder}` in the texts of a world."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from doneness.core.errors import InputError

NEEDS = {
    "python": "",
    "folder": "",
    "scratch": "",
    "now": "",
    "database": "a database, or a backend whose reset returns a path or a URL",
    "backend": "both a database and a backend whose reset returns a path or a URL",
    "database_name": "a PostgreSQL or MySQL database",
    "database_host": "a MySQL database",
    "database_port": "a MySQL database",
    "database_user": "a MySQL database",
    "database_password": "a MySQL database",
    "files": "`files: {}` in the world",
    "redis": "`redis: {}` in the world",
    "redis_port": "`redis: {}` in the world",
    "redis_password": "`redis: {}` in the world",
    "port": "a url on the same server",
    "smtp_port": "`capture: mail`",
    "webhook_url": "`capture: webhooks`",
}
"""Every placeholder, with what a world must have for it to be set."""

_SLOT = re.compile(
    r"\$\{(?P<variable>\w+)(?::-(?P<default>[^}]*))?\}"
    r"|\{(?P<name>services\.(?P<service>[\w-]+)|" + "|".join(NEEDS) + r")\}"
)


def expand(text: str, values: Mapping[str, str], place: str) -> str:
    """Fill in one pass, so that a value is never expanded again. Other braces stay as they are."""

    def fill(slot: re.Match[str]) -> str:
        if name := slot["name"]:
            if name not in values:
                needs = f"needs {NEEDS[name]}" if NEEDS.get(name) else "cannot be used here"
                raise InputError(f"{{{name}}} {needs}", place)
            return values[name]
        value = os.environ.get(slot["variable"]) or slot["default"]
        if value is None:
            raise InputError(f"the environment variable {slot['variable']} is not set", place)
        return value

    return _SLOT.sub(fill, text)


def variables_in(text: str) -> list[str]:
    return [slot["variable"] for slot in _SLOT.finditer(text) if slot["variable"]]


def services_in(texts: Iterable[str]) -> set[str]:
    return {slot["service"] for text in texts for slot in _SLOT.finditer(text) if slot["service"]}


def python_for(folder: Path) -> str:
    """The folder's own `.venv` where there is one, else the interpreter that runs us."""
    for candidate in (".venv/bin/python", ".venv/Scripts/python.exe"):
        if (folder / candidate).exists():
            # Not resolved: following the link would leave the virtual environment.
            return str((folder / candidate).absolute())
    return sys.executable
