"""Test files, Python or YAML, read into cases. Each file is parsed once and then cached."""

import ast
import contextlib
import hashlib
import json
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from doneness.core.errors import InputError
from doneness.core.messages import Json
from doneness.suites.thinkingbox import framework
from doneness.suites.thinkingbox.files import Yaml, read_cached, write_cached
from doneness.system import read_text

TEST_FUNCTION = "__tb_test_fn"

_CACHE_FORMAT = 1


class _Settings(BaseModel):
    scenario: str
    query: str
    user_context: str | None = None
    bot_instructions: str | None = None
    history: str | list[dict[str, Json]] | None = None
    tags: list[str] | None = None
    max_user_sim_turns: int = Field(10, ge=0)
    max_agent_sim_turns: int | None = Field(None, ge=0)


class _Written(_Settings):
    init: dict[str, Json] | None = None
    format_query: bool = False


class _WrittenInYaml(_Written):
    uid: str
    test_code: str


class _YamlFile(BaseModel):
    test_cases: list[_WrittenInYaml]


class CaseDefinition(_Settings):
    model_config = ConfigDict(frozen=True)

    name: str
    line: int
    init: str
    """JSON text, since only a task that is played needs it parsed."""
    code: str
    """A module that binds `TEST_FUNCTION`, without the docstring and the file's other tests."""
    code_lines: tuple[int, ...]
    """The line of the file that each line of `code` came from."""
    rubrics: int
    problem: str | None
    """Why the test cannot be run. It is raised only when the task is asked for."""


_CASES = TypeAdapter(list[CaseDefinition])


def read_cases(path: Path) -> list[CaseDefinition]:
    text = read_text(path)
    digest = hashlib.sha256(f"{_CACHE_FORMAT} {path.suffix} {text}".encode()).hexdigest()
    name = f"cases-{digest}.json"
    if cached := read_cached(name):
        with contextlib.suppress(ValidationError):
            return _CASES.validate_json(cached)
    cases = list(_python_cases(text, path) if path.suffix == ".py" else _yaml_cases(text, path))
    write_cached(name, _CASES.dump_json(cases))
    return cases


def _syntax_tree(code: str, path: Path, first_line: int = 1) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError) as error:
        line = first_line - 1 + (getattr(error, "lineno", None) or 1)
        cause = getattr(error, "msg", error)
        raise InputError(f"invalid Python: {cause}", f"{path}:{line}") from None


def _settings_in(node: ast.stmt, path: Path) -> Yaml | None:
    match node:
        case ast.Expr(ast.Constant(str(text))) if text.startswith("!"):
            return Yaml(textwrap.dedent(text[1:]), path, node.lineno)
    return None


def _span(node: ast.stmt) -> range:
    decorators = getattr(node, "decorator_list", ())
    first = min([node.lineno, *(decorator.lineno for decorator in decorators)])
    return range(first, (node.end_lineno or node.lineno) + 1)


def _python_cases(text: str, path: Path) -> Iterator[CaseDefinition]:
    tree = _syntax_tree(text, path)
    lines = text.split("\n")
    defaults: dict[str, Json] = {}
    tests: dict[str, tuple[ast.FunctionDef, _Written]] = {}
    shared: list[ast.stmt] = []
    for node in tree.body:
        if source := _settings_in(node, path):
            defaults |= source.mapping()
        elif isinstance(node, ast.FunctionDef) and (source := _settings_in(node.body[0], path)):
            tests[node.name] = (node, _merged(source, defaults))
        else:
            shared.append(node)
    shared_lines = {number for node in shared for number in _span(node)}
    for name, (function, written) in tests.items():
        docstring = _span(function.body[0])
        numbers = sorted(shared_lines | set(_span(function)) - set(docstring[1:]))
        opening = lines[docstring[0] - 1][: function.body[0].col_offset] + "pass"
        code = [opening if n == docstring[0] else lines[n - 1] for n in numbers]
        code.append(f"{TEST_FUNCTION} = {name}")
        module = ast.Module([*shared, function], [])
        yield _case(written, name, function.lineno, "\n".join(code), numbers, module, function)


def _merged(source: Yaml, defaults: dict[str, Json]) -> _Written:
    own = source.mapping()
    for key in own:
        if key not in _Written.model_fields:
            known = ", ".join(_Written.model_fields)
            raise InputError(f"unknown key {key!r}; a test takes {known}", source.place(key))
    merged = defaults | own
    if isinstance(defaults.get("tags"), list) and isinstance(own.get("tags"), list):
        merged["tags"] = defaults["tags"] + own["tags"]
    return source.parse(_Written, merged)


def _yaml_cases(text: str, path: Path) -> Iterator[CaseDefinition]:
    source = Yaml(text, path)
    for index, written in enumerate(source.parse(_YamlFile).test_cases):
        first = source.line("test_cases", index, "test_code") + 1
        module = _syntax_tree(written.test_code, path, first)
        numbers = list(range(first, first + written.test_code.count("\n") + 1))
        line = source.line("test_cases", index)
        yield _case(written, written.uid, line, written.test_code, numbers, module, _bound(module))


def _bound(module: ast.Module) -> ast.FunctionDef | ast.Lambda | None:
    """The function that a YAML test binds, where that can be seen without running it."""
    name = TEST_FUNCTION
    for node in reversed(module.body):
        match node:
            case ast.Assign([ast.Name(target)], ast.Name(value)) if target == name:
                name = value
            case ast.Assign([ast.Name(target)], ast.Lambda() as value) if target == name:
                return value
            case ast.FunctionDef() if node.name == name:
                return node
    return None


def _case(
    written: _Written,
    name: str,
    line: int,
    code: str,
    code_lines: list[int],
    module: ast.Module,
    function: ast.FunctionDef | ast.Lambda | None,
) -> CaseDefinition:
    init = written.init or {}
    uses = sum(isinstance(n, ast.Name) and n.id == "judge" for n in ast.walk(function or module))
    listed = sum(len(c.get("rubrics_yesno") or ()) for c in init.values() if isinstance(c, dict))
    return CaseDefinition(
        **written.model_dump(include=set(_Settings.model_fields)),
        name=name,
        line=line,
        init=json.dumps(init),
        code=code,
        code_lines=tuple(code_lines),
        rubrics=(listed or uses) if uses else 0,
        problem=_problem(code, module, function),
    )


def _problem(
    code: str, module: ast.Module, function: ast.FunctionDef | ast.Lambda | None
) -> str | None:
    if TEST_FUNCTION not in code:
        return f"test_code must bind {TEST_FUNCTION}"
    for node in ast.walk(module):
        if isinstance(node, ast.ImportFrom):
            wanted = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            wanted = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for name in wanted:
            if name.split(".")[0] == "thinkingbox" and not framework.provides(name):
                return f"the import of {name} is not supported"
    if function is None:
        return None
    parameters = [p.arg for p in function.args.args + function.args.kwonlyargs]
    if fixtures := [name for name in parameters if name not in ("x", "judge")]:
        return f"fixtures are not supported, and the test asks for {', '.join(fixtures)}"
    acts = (ast.Assert, ast.Raise, ast.Call)
    if not any(isinstance(node, acts) for node in ast.walk(function)):
        return "the test checks nothing, so every attempt would pass"
    return None
