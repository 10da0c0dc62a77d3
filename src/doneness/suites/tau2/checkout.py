"""The files of a checkout: its domains, their tasks and their splits."""

import hashlib
import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.suites.tau2.modules import Modules
from doneness.suites.tau2.prompts import SOURCES, Prompts
from doneness.system import read_text

VERSION = "1.0.1"
UNSUPPORTED_DOMAINS = ("mock", "telecom-workflow")
_SPLITS = TypeAdapter(dict[str, list[str]])
_DATA = ("db.*", "user_db.*", "*.md", "documents/*", "prompts/**/*.md")


class _Listed(BaseModel):
    id: str
    evaluation_criteria: dict[str, Json] | None = None


_TASKS = TypeAdapter(list[_Listed])


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.package = self.root / "src/tau2"
        # Its own code looks for the data in the same way.
        self._data = Path(os.environ.get("TAU2_DATA_DIR") or self.root / "data") / "tau2"
        self.prompts = Prompts(self.package, self._data / "user_simulator")
        self._check_version()
        found = (path.parent.name for path in self.package.glob("domains/*/environment.py"))
        self.domains = sorted(name for name in found if name not in UNSUPPORTED_DOMAINS)

    def _check_version(self) -> None:
        path = self.root / "pyproject.toml"
        try:
            version = tomllib.loads(read_text(path)).get("project", {}).get("version")
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error), str(path)) from None
        if version != VERSION:
            cause = f"tau2-bench {version} is not supported; run: git checkout v{VERSION}"
            raise InputError(cause, str(path))

    @cached_property
    def modules(self) -> Modules:
        return Modules(self.package)

    def folder(self, domain: str) -> Path:
        return self._data / "domains" / domain

    def splits(self, domain: str) -> Mapping[str, list[str]]:
        path = self.folder(domain) / "split_tasks.json"
        return _checked(_SPLITS, _read_json(path), path) if path.exists() else {}

    def task_files(self, domain: str) -> list[Path]:
        """A folder of tasks wins over `tasks.json`, as in the original."""
        folder = self.folder(domain)
        return sorted(folder.glob("tasks/task_*.json")) or [folder / "tasks.json"]

    def tasks(self, domain: str) -> dict[str, tuple[Json, Path]]:
        """Each task as it is written, and its file, by id."""
        found: dict[str, tuple[Json, Path]] = {}
        for path in self.task_files(domain):
            data = _read_json(path)
            entries = data.get("tasks", [data]) if isinstance(data, dict) else data
            _checked(_TASKS, entries, path)
            found |= {entry["id"]: (entry, path) for entry in entries}
        return found

    def digest(self, domain: str) -> str:
        """Of the code, data and prompts that the domain's tasks depend on."""
        folder = self.folder(domain)
        code = [f"domains/{domain}/*.py", "environment/*.py", "data_model/tasks.py", *SOURCES]
        if (folder / "documents").is_dir():
            code.append("knowledge/**/*.py")
        digest = hashlib.sha256()
        for path in (
            *_matching(self.package, code),
            *_matching(folder, _DATA),
            *_matching(self._data, ["user_simulator/*.md"]),
        ):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.is_file()]


def _read_json(path: Path) -> Json:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON ({error.msg})", f"{path}:{error.lineno}") from None


def _checked(adapter: TypeAdapter[Json], data: Json, path: Path) -> Json:
    try:
        return adapter.validate_python(data)
    except ValidationError as error:
        raise InputError(first_problem(error), str(path)) from None


def first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
