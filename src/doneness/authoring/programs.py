"""The MCP server or web application that `doneness init` is given, as settings of a world."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from doneness.core.errors import InputError
from doneness.system import is_secret, split_command, without_passwords

_CAPTURES = {"{smtp_port}": "mail", "{webhook_url}": "webhooks"}


@dataclass(frozen=True, slots=True)
class Program:
    command: str
    env: Sequence[str] = ()
    is_web: bool = False
    openapi: str | None = None
    headers: Sequence[str] = ()

    @property
    def option(self) -> str:
        return "--app" if self.is_web else "--server"

    @property
    def noun(self) -> str:
        return "application" if self.is_web else "server"

    def settings(self, folder: Path, database: str, secrets: dict[str, str]) -> dict[str, Any]:
        """Values that are left to environment variables are added to `secrets`."""
        try:
            command = split_command(self.command)
        except ValueError as error:
            raise InputError(str(error).lower(), self.option) from None
        words = [_word(word, n == 0, folder, database) for n, word in enumerate(command)]
        if any(without_passwords(word) != word and "${" not in word for word in words):
            cause = "write {database} for the database, and '${VARIABLE}' for any other secret"
            raise InputError(cause, self.option)
        variables = {"PYTHONPATH": seen_from(folder, ".")} if _imports_from_here(command) else {}
        for setting in self.env:
            name, has_value, value = setting.partition("=")
            value = _word(value, False, folder, database) if has_value else "{database}"
            variables[name] = _without_secret(name, value, name, secrets)
        texts = repr([words, variables])
        if "{database" not in texts:
            raise InputError(
                f"the {self.noun} must be told of each attempt's own copy of the database: name "
                f"the variable that it reads with --env NAME, or put {{database}} in {self.option}"
            )
        started = {
            "command": words,
            "env": variables,
            "headers": dict(_header(line, secrets) for line in self.headers),
            "openapi": self.openapi and seen_from(folder, self.openapi),
        }
        started = {key: value for key, value in started.items() if value or key == "command"}
        world = {"services": {"app": started}} if self.is_web else {"server": started}
        captured = [kind for placeholder, kind in _CAPTURES.items() if placeholder in texts]
        return world | ({"capture": captured} if captured else {})

    def hints(self) -> Iterator[str]:
        """Comments that continue the section `services`."""
        if self.is_web and self.openapi is None:
            yield "      # Name the requests that rules and solutions need:"
            yield "      # operations:"
            yield "      #   cancel_order: POST /orders/{id}/cancel"


def seen_from(folder: Path, path: str) -> str:
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def _imports_from_here(command: Sequence[str]) -> bool:
    """As with `python -m shop`, `gunicorn shop.wsgi` and `flask --app shop`."""
    servers = ("flask", "uvicorn", "gunicorn", "hypercorn", "daphne", "granian", "waitress-serve")
    return command[1:2] == ["-m"] or any(Path(word).name in servers for word in command[:1])


def _without_secret(name: str, value: str, variable: str, secrets: dict[str, str]) -> str:
    if "{database" in value or "${" in value:
        return value
    if is_secret(name) or without_passwords(value) != value:
        secrets[variable] = value
        return f"${{{variable}}}"
    return value


def _header(line: str, secrets: dict[str, str]) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in line.partition(":"))
    if not colon or not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise InputError("write a header as 'NAME: VALUE'", "--header")
    return name, _without_secret(name, value, f"APP_{name.upper().replace('-', '_')}", secrets)


def _word(word: str, is_program: bool, folder: Path, database: str) -> str:
    """The program runs in the suite's folder, and must never be given the original database."""
    option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
    both = os.path.isfile(value) and os.path.isfile(database)
    if value == database or (both and os.path.samefile(value, database)):
        return option + equals + "{database}"
    if is_program and word in ("python", "python3"):
        found = shutil.which(word)
        return word if found and Path(found).parent != Path(sys.executable).parent else "{python}"
    is_path = os.path.isfile(value) or (value.startswith(".") and os.path.isdir(value))
    if is_path and not os.path.isabs(value) and (not is_program or os.path.dirname(word)):
        return option + equals + ("./" if is_program else "") + seen_from(folder, value)
    return word
