"""Files that `doneness init` writes: the example, or a starter suite for a backend."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import ValidationError

from doneness.authoring.automatic_columns import automatic_columns, written_at_start
from doneness.authoring.new_files import check_free, write_new
from doneness.authoring.programs import Program, seen_from
from doneness.authoring.yaml_text import block, inline
from doneness.core.errors import InputError
from doneness.core.messages import ToolSpec
from doneness.core.protocols import Setup
from doneness.core.records import Baseline
from doneness.suites.yaml import SUITE_FILE, TASK_TAGS, schema_files
from doneness.worlds import STRUCTURE, ChangedAtStart, WorldConfig, build_world, server_needed_by

EXAMPLE = Path(__file__).with_name("shop")
URL_VARIABLE = "TEST_DATABASE_URL"
_SCHEMES = {"postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
_DUMPS = {
    "postgres": (
        "PostgreSQL",
        "postgresql://user:password@host:5432/postgres, for a role that may create databases",
    ),
    "mysql": ("MySQL", "mysql://user:password@host:3306, for an administrator"),
}
_POLICY = "Replace this with your agent's system prompt: who it serves, and the rules it follows.\n"


def write_example(folder: Path) -> list[Path]:
    files = {
        folder / path.relative_to(EXAMPLE): path.read_text(encoding="utf-8")
        for path in sorted(EXAMPLE.rglob("*"))
        if path.suffix in (".yaml", ".py", ".sql", ".md")
    }
    return _write(files, folder)


async def write_starter(
    folder: Path, databases: Sequence[str], program: Program
) -> tuple[list[Path], list[str]]:
    """Try the program, then write a suite. Return its files, and what the user must know."""
    suite, policy, task = folder / SUITE_FILE, folder / "policy.md", folder / "tasks/first.yaml"
    check_free(suite, policy, task, *_editor_files(folder))
    source, secrets = _source(folder, databases)
    started = program.settings(folder, databases[0], secrets)
    world: dict[str, Any] = {"database": source, **started}
    # Resolved, because `new/../old` does not exist yet, though `old` does.
    on_the_way = {path.resolve() for path in (folder, *folder.parents)}
    made = sorted((path for path in on_the_way if not path.exists()), reverse=True)
    folder.mkdir(parents=True, exist_ok=True)
    at_start: list[str] = []
    try:
        try:
            baseline, tools = await _tried(world, secrets, folder, program.option)
        except ChangedAtStart as error:
            at_start = written_at_start(error.changes)
            world["ignore"] = at_start
            baseline, tools = await _tried(world, secrets, folder, program.option)
    except BaseException:
        for path in made:
            shutil.rmtree(path) if path == folder.resolve() else path.rmdir()
        raise
    if automatic := automatic_columns(baseline):
        world["ignore"] = [*dict.fromkeys([*at_start, *automatic])]
    # Last, since the comments that follow continue it.
    world |= {"services": world.pop("services")} if program.is_web else {}
    content = {"policy": policy.name, "tasks": "tasks/*.yaml", "world": world}
    files = {
        suite: _lines(_schema_line("schemas/suite"), *block(content), *program.hints()),
        policy: _POLICY,
        task: _lines(_schema_line("../schemas/task"), *_first_task(baseline, tools)),
    }
    unset = (name for name in secrets if os.environ.get(name) != secrets[name])
    notes = [f"Set {name} to the value you gave; it was not written down." for name in unset]
    if at_start:
        notes.append(
            f"As it starts it writes to {', '.join(at_start)}, which world.ignore now lists. "
            "If tasks must check that, make the change in the seed instead."
        )
    return _write(files, folder), notes


def _write(files: dict[Path, str], folder: Path) -> list[Path]:
    files |= _editor_files(folder)
    write_new(files)
    return list(files)


def _editor_files(folder: Path) -> dict[Path, str]:
    files = {folder / "schemas" / name: text for name, text in schema_files().items()}
    settings = folder / ".vscode/settings.json"
    if not os.path.lexists(settings):
        tags = [f"{tag} {kind}" for tag in TASK_TAGS for kind in ("scalar", "sequence")]
        files[settings] = json.dumps({"yaml.customTags": tags}, indent=2) + "\n"
    return files


def _lines(*lines: str) -> str:
    return "\n".join(lines) + "\n"


def _schema_line(stem: str) -> str:
    return f"# yaml-language-server: $schema={stem}.schema.json"


def _source(folder: Path, databases: Sequence[str]) -> tuple[dict[str, Any], dict[str, str]]:
    """The `database` setting, and the URL that it leaves to an environment variable."""
    first = databases[0]
    is_url = _engine_of(first) is not None
    files = databases[1:] if is_url else databases
    if not all(map(os.path.isfile, files)):
        cause = "give a SQLite file, a .sql script, or a postgresql:// or mysql:// URL"
        raise InputError(f"{cause}; this is none of them", "--database")
    seeds = [seen_from(folder, file) for file in files]
    if not (engine := _engine_of(first) or server_needed_by(Path(first))):
        return {"sqlite": seeds[0]} | ({"seed": seeds[1:]} if seeds[1:] else {}), {}
    url = first if is_url else os.environ.get(URL_VARIABLE)
    if not url or _engine_of(url) not in (engine, None):
        title, example = _DUMPS[engine]
        cause = f"this is a {title} dump, which needs a server to load it"
        raise InputError(f"{cause}. Set {URL_VARIABLE} to {example}", first)
    start = {"seed": seeds} if seeds else {"template": _database_in(url)}
    return {engine: f"${{{URL_VARIABLE}}}", **start}, {URL_VARIABLE: url}


def _engine_of(text: str) -> str | None:
    scheme, is_url, _ = text.partition("://")
    return _SCHEMES.get(scheme) if is_url else None


def _database_in(url: str) -> str:
    try:
        name = unquote(urlsplit(url).path.lstrip("/"))
    except ValueError:  # Its message may quote the password.
        cause = "the URL cannot be read; percent-encode signs such as [ and ] in the password"
        raise InputError(cause, "--database") from None
    if not name:
        raise InputError("end the URL with the name of the database to copy", "--database")
    return name


async def _tried(
    written: Mapping[str, Any], secrets: Mapping[str, str], folder: Path, option: str
) -> tuple[Baseline, Sequence[ToolSpec]]:
    text = json.dumps(written)
    for name, value in secrets.items():
        text = text.replace(f"${{{name}}}", json.dumps(value)[1:-1])
    try:
        config = WorldConfig.model_validate_json(text)
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"].removeprefix("Value error, "), option) from None
    world = build_world(config, folder, "init")
    try:
        sandbox = await world.open(Setup())
        await sandbox.close()
        return sandbox.baseline, sandbox.tools
    finally:
        await world.close()


def _first_task(baseline: Baseline, tools: Sequence[ToolSpec]) -> Iterator[str]:
    """It lists names only, since the rows may be real customers'."""
    yield "# This only checks that a greeting changes nothing. Make it a real request, and write"
    yield "# `expect`, or do the job by hand and have that written down as a new task:"
    yield "#   doneness play SUITE --task first --record SUITE/tasks/NAME.yaml"
    user = {"opens": "Hello, what can you help me with?", "wants": "Nothing yet, thank you."}
    yield from block({"user": user})
    yield "  # knows: {order number: 1042}"
    yield "expect: {}"
    yield "# expect:"
    yield "#   changed:"
    yield "#     TABLE: [{where: {COLUMN: VALUE}, set: {COLUMN: VALUE}}]"
    yield "#   created:"
    yield "#     TABLE: [{COLUMN: VALUE, COLUMN: !any }]"
    yield from block({"solution": [{"say": "Tell me what you need, and I will look into it."}]})
    yield "\n# Tools and their arguments:" if tools else ""
    for tool in tools:
        yield f"#   {inline(tool.name)}: {inline(list(tool.input_schema.get('properties', ())))}"
    yield "# Tables and their columns:"
    for name, table in baseline.schema.items():
        if name != STRUCTURE:
            yield f"#   {inline(name)}: {inline(list(table.columns))}"
