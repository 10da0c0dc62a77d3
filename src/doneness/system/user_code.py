"""Imports the Python files that a suite names."""

import ast
import asyncio
import hashlib
import importlib.util
import inspect
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from doneness.core.errors import InputError
from doneness.core.names import unknown
from doneness.system.redaction import is_secret

_importing = threading.RLock()
_CONSTANT = (str, int, float)


def source_of(spec: str, folder: Path) -> Path:
    """The file behind `file.py`, `file.py:name` or `package.module:name`."""
    where = spec if spec.endswith(".py") else spec.rpartition(":")[0] or spec
    if not where.endswith(".py"):
        where = where.replace(".", "/") + ".py"
    return (folder / where).absolute()


def load(spec: str, folder: Path) -> Any:
    """The named object, or the module itself where `spec` names only a file."""
    path = source_of(spec, folder)
    with _importing:
        module = _imported(path, folder.absolute())
    if spec.endswith(".py") or ":" not in spec:
        return module
    name = spec.rpartition(":")[2]
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise InputError(unknown("name", name, public), str(path))
    return getattr(module, name)


def finished(result: Any) -> Any:
    """Run `result` if it is a coroutine, else return it. Not for the event loop's thread."""
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def place_of(error: BaseException, path: Path) -> str:
    """The last line of the user's file that the error passed through."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}:{error.lineno}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    return f"{path}:{lines[-1]}" if lines else str(path)


def function_source(function: Callable[..., Any]) -> str:
    """The source of a function, and of the constants and same-module functions that it uses."""
    found, parts = [inspect.unwrap(function)], []
    for one in found:
        if not hasattr(one, "__code__"):
            parts.append(getattr(one, "__qualname__", type(one).__qualname__))
            continue
        codes = [one.__code__]
        for code in codes:
            codes += [value for value in code.co_consts if isinstance(value, CodeType)]
        try:
            parts.append(inspect.getsource(one))
        except OSError:  # Typed at a prompt, so only its bytecode is left.
            constants = [v for code in codes for v in code.co_consts if isinstance(v, _CONSTANT)]
            parts.append(repr([constants, [(code.co_code, code.co_names) for code in codes]]))
        used = {name: one.__globals__.get(name) for code in codes for name in code.co_names}
        for name, value in (used | dict(inspect.getclosurevars(one).nonlocals)).items():
            if isinstance(value, _CONSTANT) and not is_secret(name) and name[:2] != "__":
                parts.append(f"{name} = {value!r}")
            elif inspect.isfunction(value) and value.__module__ == one.__module__:
                found += {inspect.unwrap(value)}.difference(found)
    return "\n".join(parts)


def with_local_imports(paths: Sequence[Path], folder: Path) -> list[Path]:
    """The files, and those beside them or in the folder that they import, however indirectly."""
    found = list(dict.fromkeys(paths))
    for path in found:
        for name, level in _imports_in(path) if path.suffix == ".py" else ():
            for root in path.parents[level - 1 : level] if level else (path.parent, folder):
                found += [file for file in module_files(name, root) if file not in found]
    return found


def module_files(name: str, root: Path) -> list[Path]:
    """The files under `root` that importing the dotted name would run."""
    files = []
    for part in filter(None, name.split(".")):
        files += [root / f"{part}.py", root / part / "__init__.py"]
        root /= part
    return [file for file in files if file.is_file()]


def _imports_in(path: Path) -> Iterator[tuple[str, int]]:
    try:
        tree = ast.parse(path.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, 0) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((f"{node.module or ''}.{alias.name}", node.level) for alias in node.names)


def _imported(path: Path, folder: Path) -> ModuleType:
    if not path.is_file():
        raise InputError("there is no such Python file", str(path))
    # The file's neighbours import it by its plain name, and must get the same module. Another
    # suite's file, or a library, may have that name already.
    name = path.stem
    if not _is_free(name, path):
        name += "_" + hashlib.sha256(bytes(path)).hexdigest()[:12]
    if name in sys.modules:
        return sys.modules[name]
    for directory in (str(folder), str(path.parent)):
        if directory not in sys.path:
            sys.path.append(directory)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        cause = f"importing it raised {type(error).__name__}: {error}"
        raise InputError(cause, place_of(error, path)) from error
    return module


def _is_free(name: str, path: Path) -> bool:
    if not name.isidentifier():
        return False
    if name in sys.modules:
        return getattr(sys.modules[name], "__file__", None) == str(path)
    found = importlib.util.find_spec(name)
    return found is None or found.origin == str(path)
