"""Imports a server's libraries once, then runs the server's own code afresh in each child.

The server's own modules are only parsed: they may open the database as they load. This file runs
under the suite's interpreter, so it imports only the standard library.
"""

import ast
import contextlib
import importlib
import importlib.util
import os
import re
import runpy
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def preload(config: dict[str, Any]) -> Callable[[dict[str, Any]], None]:
    os.environ.clear()
    os.environ.update(config["env"])
    first, *rest = config["arguments"]
    if first == "-m":
        sys.path.insert(0, os.getcwd())
        own = {rest[0].partition(".")[0]}
        own |= _named_modules(rest[1:])
        files = [file for top in own for file in _files_of(top)]
    else:
        sys.path.insert(0, str(Path(first).resolve().parent))
        own, files = set(), [Path(first)]
    with _unread(config["varying"]):
        _import_libraries(files, own)
    if not (settings := _django_settings(config["arguments"])):
        return serve
    django = runpy.run_path(str(Path(__file__).with_name("preload_django.py")))
    reconfigure = django["preload"](settings, config["varying"], config["mark"], _is_library)
    return lambda payload: serve(payload, reconfigure)


def _named_modules(arguments: list[str]) -> set[str]:
    """The application that a server such as uvicorn, gunicorn or Flask is told to load."""
    words = [word.rpartition("=")[2] for word in (*arguments, os.environ.get("FLASK_APP", ""))]
    tops = {re.split(r"[.:]", word)[0] for word in words}
    return {top for top in tops if top.isidentifier() and not _is_library(top)}


def _django_settings(arguments: list[str]) -> str | None:
    """The settings module, as an option, the environment or `manage.py` names it."""
    if option := re.search(r"--settings[= ]([\w.]+)", " ".join(arguments)):
        return option[1] if arguments[0].endswith("manage.py") or "django" in arguments else None
    script = Path(arguments[0]).read_bytes() if os.path.isfile(arguments[0]) else b""
    named = re.search(rb"""setdefault\(\s*["']DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""", script)
    return os.environ.get("DJANGO_SETTINGS_MODULE") or (named and named[1].decode())


def serve(payload: dict[str, Any], reconfigure: Callable[[], None] = lambda: None) -> None:
    os.environ.update(payload["env"])
    if not payload["stdio"]:
        os.dup2(2, 1)
    # The host's object still takes its descriptor for the seekable file that it began as.
    sys.stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
    reconfigure()
    first, *rest = payload["arguments"]
    if first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = [first, *rest]
        runpy.run_path(os.path.abspath(first), run_name="__main__")


def _import_libraries(files: list[Path], own: set[str]) -> None:
    while files:
        for name in _imports_in(files.pop()):
            top = name.partition(".")[0]
            if top in own:
                continue
            if _is_library(top):
                # If the import matters, it fails again in the child, with its usual message.
                with contextlib.suppress(Exception):
                    importlib.import_module(name)
            else:
                own.add(top)
                files += _files_of(top)


def _imports_in(file: Path) -> Iterator[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _places_of(top: str) -> list[Path]:
    with contextlib.suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(top):
            return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    return []


def _files_of(top: str) -> list[Path]:
    places = _places_of(top)
    return [file for place in places for file in (place, *place.rglob("*.py"))]


def _is_library(top: str) -> bool:
    standard = sysconfig.get_path("stdlib")
    return top in sys.modules or all(
        {"site-packages", "dist-packages"} & set(place.parts) or place.is_relative_to(standard)
        for place in _places_of(top)
    )


@contextlib.contextmanager
def _unread(varying: dict[str, str]) -> Iterator[None]:
    """A library that reads the database's address now would keep it for every attempt."""
    kind: Any = type(os.environ)
    get = kind.__getitem__

    def guarded(environ: Any, name: str) -> Any:
        if name in varying:
            sys.exit(f"an installed package reads {name} as it is imported; turn preload off")
        return get(environ, name)

    kind.__getitem__ = guarded
    try:
        yield
    finally:
        kind.__getitem__ = get
