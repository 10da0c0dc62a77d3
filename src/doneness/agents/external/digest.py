"""A digest of a live agent's code and state, so that no other agent resumes its run."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

from doneness.core.task import fingerprint
from doneness.system import is_secret

_first_digests: dict[str, str] = {}
"""From an agent's digest after a run to its digest before: playing may fill its own counters."""


def identity(agent: object) -> str:
    digest = fingerprint(_parts(agent, set()))
    return _first_digests.get(digest, digest)


def remember_identity(agent: object, known_as: str) -> None:
    _first_digests[fingerprint(_parts(agent, set()))] = known_as


def is_library(file: str) -> bool:
    ours, standard = Path(__file__).parents[2], Path(os.__file__).parent
    return "site-packages" in file or any(map(Path(file).is_relative_to, (ours, standard)))


def _parts(value: Any, seen: set[int], depth: int = 24) -> Any:
    """Plain values only. A library's object counts by its type, since its state may be volatile."""
    if value is None or isinstance(value, str | bytes | int | float | Path):
        return value
    if id(value) in seen or not depth:
        return None
    seen.add(id(value))
    inner = partial(_parts, seen=seen, depth=depth - 1)
    if isinstance(value, Mapping):
        return [(inner(k), inner(v)) for k, v in list(value.items()) if not is_secret(str(k))]
    if isinstance(value, list | tuple):
        return [inner(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(inner(item)) for item in value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, [inner(part) for part in value.co_consts]
    if isinstance(value, MethodType):
        return inner(value.__func__), inner(value.__self__)
    if isinstance(value, partial):
        return inner(value.func), inner(value.args), inner(value.keywords)
    kind = value if isinstance(value, type | FunctionType) else type(value)
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    is_ours = kind.__module__.startswith("doneness.")
    if kind.__module__ == "builtins" or (file and is_library(file) and not is_ours):
        return kind.__qualname__
    members = {name: item for name, item in _members(value).items() if not is_secret(name)}
    return kind.__qualname__, [(name, inner(item)) for name, item in members.items()]


def _members(value: Any) -> dict[str, Any]:
    if getattr(value, "__module__", "").startswith("doneness.") and callable(value):
        return {}
    if isinstance(value, FunctionType):
        code = value.__code__
        used = {name: value.__globals__.get(name) for name in code.co_names}
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # The variable has no value yet.
                used[name] = cell.cell_contents
        return {"": code, "()": value.__defaults__, "{}": value.__kwdefaults__, **used}
    if isinstance(value, type):
        own = {n: item for n, item in vars(value).items() if n[0] != "_" or callable(item)}
        return {"": value.__bases__, **own}
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    return {"": type(value), **{name: getattr(value, name, None) for name in names}}
