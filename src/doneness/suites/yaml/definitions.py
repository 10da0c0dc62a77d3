"""Task definitions: finds task files, validates them and fingerprints them. Starts nothing."""

import glob
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from doneness.core.names import unknown
from doneness.core.task import fingerprint
from doneness.suites.yaml.cases import TEMPLATE_TAGS, expanded
from doneness.suites.yaml.document import Document
from doneness.suites.yaml.files import TaskFile
from doneness.suites.yaml.reader import read_yaml
from doneness.system import function_source, source_of, with_local_imports
from doneness.worlds import read_csv


@dataclass(frozen=True, slots=True)
class TaskDefinition:
    id: str
    file: TaskFile
    source: Document
    sheets: Mapping[str, Path]
    """By table, the CSV file that holds its given rows."""
    check_functions: Sequence[Callable[..., Any]]
    fingerprint: str
    """Of what the task says and of the files that it names, however they are laid out."""


def by_id(definitions: Iterable[TaskDefinition]) -> dict[str, TaskDefinition]:
    found: dict[str, TaskDefinition] = {}
    for task in definitions:
        if (earlier := found.setdefault(task.id, task)) is not task:
            cause = f"the id {task.id!r} is taken by the task at {earlier.source.place()}"
            raise task.source.error(cause, "id")
    return found


def task_files(patterns: Sequence[str], suite: Document) -> Iterator[Path]:
    folder = suite.path.parent
    for number, pattern in enumerate(patterns):
        pattern = pattern.replace("\\", "/")
        if (folder / pattern).is_dir():
            pattern = f"{glob.escape(pattern)}/**/*.yaml"
        # A task saved under the other usual ending must not drop out of the suite unnoticed.
        stem = pattern.removesuffix("*.yaml").removesuffix("*.yml")
        endings = [f"{stem}*.[yY][aA][mM][lL]", f"{stem}*.[yY][mM][lL]"]
        names = {
            Path(name).as_posix()
            for each in ([pattern] if stem == pattern else endings)
            for name in glob.glob(each, root_dir=folder, recursive=True)
        }
        paths = [folder / name for name in sorted(names) if not (folder / name).is_dir()]
        paths = [path for path in paths if path.resolve() != suite.path.resolve()]
        if not paths:
            raise suite.error(f"no task file fits {pattern} in {folder}", "tasks", number)
        yield from paths


def read_definitions(path: Path, folder: Path) -> Iterator[TaskDefinition]:
    document = read_yaml(path, TEMPLATE_TAGS)
    several = isinstance(document.data, list)
    if document.data == []:
        raise document.error("the file lists no task")
    for source in map(document.at, range(len(document.data))) if several else [document]:
        tasks = definitions_of(source, folder)
        if several and source.data.get("id") is None:
            raise source.error("each task in a list needs an id")
        yield from tasks


def definitions_of(
    source: Document, folder: Path, *, checks: Sequence[Callable[..., Any]] = ()
) -> list[TaskDefinition]:
    """The task, or one for each of its cases."""
    documents = expanded(source, lambda name, at: existing(name, folder, at))
    return [_definition(document, folder, checks) for document in documents]


def _definition(
    source: Document, folder: Path, checks: Sequence[Callable[..., Any]]
) -> TaskDefinition:
    file = source.parse(TaskFile)
    sheets = {
        table: existing(rows.csv, folder, source.at("given", table))
        for table, rows in file.given.items()
        if rows.csv is not None
    }
    code = [_code(spec, folder, source.at("checks", n)) for n, spec in enumerate(file.checks)]
    code += [[function_source(check).encode()] for check in checks]
    digest = fingerprint(file, [[*read_csv(s).values()] for s in sheets.values()], code)
    task_id = file.id or "-".join(source.path.stem.split())
    return TaskDefinition(task_id, file, source, sheets, check_functions=checks, fingerprint=digest)


def _code(spec: str, folder: Path, source: Document) -> list[bytes]:
    if spec.endswith(".py") or ":" not in spec:
        raise source.error(f"name a check as file.py:function, not as {spec}")
    path = existing(str(source_of(spec, folder)), folder, source)
    return [
        file.read_bytes().replace(b"\r\n", b"\n") for file in with_local_imports([path], folder)
    ]


def existing(name: str, folder: Path, source: Document) -> Path:
    path = folder / name.replace("\\", "/")
    try:
        if path.is_file():
            return path
        beside = [file.name for file in path.parent.glob("*") if file.is_file()]
    except (OSError, ValueError):
        raise source.error("this must be the name of a file") from None
    raise source.error(f"{unknown('file', path.name, beside)} (looked in {path.parent})")
